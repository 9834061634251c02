"""A cache counts its hits."""
import functools
@functools.cache
def f(n):
    return n
f(1)  # in
f(1)  # in
result = f.cache_info().hits  # in
