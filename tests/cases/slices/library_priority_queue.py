"""What a priority queue gives depends on every priority."""
import queue
urgent = 1  # in
jobs = queue.PriorityQueue()  # in
jobs.put((2, "write"))  # in
jobs.put((urgent, "plan"))  # in
jobs.get()  # in
result = jobs.get_nowait()[1]  # in
