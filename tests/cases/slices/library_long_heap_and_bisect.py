"""Long heaps and sorted lists are followed whole, with no assumption."""
import bisect
import heapq
heap = []  # in
for n in range(3000):
    heapq.heappush(heap, (n * 7 % 3001, n))  # in
marks = list(range(0, 9000, 2))  # in
marks[10] = 19  # in
other = sorted(heap)  # out
bisect.insort(marks, 3)  # in
heapq.heappop(heap)  # in
result = bisect.bisect(marks, 19), heap[0]  # in
