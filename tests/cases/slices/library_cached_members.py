"""A cached property and a cached method answer from their first calls."""
import functools
class A:
    def __init__(self):
        self.a = 1  # in
        self.b = 2  # out
    @functools.cached_property
    def c(self):
        return self.a + 1  # in
    @functools.lru_cache
    def m(self, n):
        return self.c * n  # in
x = A()  # in
x.m(2)  # in
x.a = 9  # out
x.m(3)  # out
result = x.m(2)  # in
