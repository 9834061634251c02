"""In a long heap, a changed entry counts once it is compared."""
import heapq
heap = [[n, "job"] for n in range(3000)]  # in
heap[2][0] = 0.5  # in
heap[2998].append("never compared")  # out
heapq.heappop(heap)  # in
result = heap[0][0]  # in
