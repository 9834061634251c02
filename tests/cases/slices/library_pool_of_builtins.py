"""A pool runs built-in functions and methods by their own models."""
from concurrent.futures import ThreadPoolExecutor
rows = [[1], [2]]  # in
rows[0].append(4)  # in
with ThreadPoolExecutor(1) as p:
    a = list(p.map(sum, rows))  # in
    p.submit(rows[1].append, 3).result()  # in
    result = a, p.submit(sum, rows[1]).result()  # in
