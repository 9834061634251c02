"""What a heap pops depends on the priority of every entry."""
import heapq
low = 1  # in
heap = []  # in
spare = []  # out
heapq.heappush(heap, (5, "e"))
heapq.heappush(heap, (low, "a"))  # in
heapq.heappush(spare, (0, "z"))  # out
heapq.heappop(heap)  # in
result = heapq.heappop(heap)  # in
heapq.heappush(heap, (9, "q"))  # out
