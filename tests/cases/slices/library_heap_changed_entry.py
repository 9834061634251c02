"""An entry that is changed inside a heap changes later comparisons."""
import heapq
first = [1, "a"]  # in
heap = [first]  # in
heapq.heappush(heap, [2, "b"])
first[0] = 9  # in
heapq.heappush(heap, [3, "c"])
heapq.heapify(heap)  # in
result = heapq.heappop(heap)[1]  # in
