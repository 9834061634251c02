"""A partial passes on each argument by itself, to traced code and to a library."""
import functools
import heapq
import io
def pick(first, second, third=0):
    return first + third  # in
ignored = 5
wanted = 2  # in
buffer = io.StringIO()  # in
say = functools.partial(print, file=buffer)  # in
heap = [4]  # in
push = functools.partial(heapq.heappush, heap)  # in
push(functools.partial(pick, 1)(ignored, third=wanted))  # in
list(map(say, heap))  # in
result = buffer.getvalue()  # in
