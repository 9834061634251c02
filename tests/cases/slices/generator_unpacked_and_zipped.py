"""Generators are unpacked and zipped."""
def two(n):
    yield n  # in
    yield n + 1  # in
base = 4  # in
a, b = two(base)  # in
result = [x * y for x, y in zip(two(a), two(b))]  # in
