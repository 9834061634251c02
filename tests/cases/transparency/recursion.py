import sys


def depth(n=1):
    try:
        return depth(n + 1)
    except RecursionError:
        return n


def deepest_call(n):
    return deepest_call(n - 1) if n else sorted({"first use": n}.items())


print(sys.getrecursionlimit(), depth())
sys.setrecursionlimit(60)
print(depth(), deepest_call(50))
sys.setrecursionlimit(20_000)
print(depth())
nested = []
for _ in range(100_000):
    nested = [{"inner": (nested,)}]
del nested
