from multiprocessing.pool import ThreadPool
import statistics
rows = [[1, 2], [3]]  # in
rows[1].append(9)  # in
with ThreadPool(2) as pool:
    result = pool.map(statistics.mean, rows)  # in
