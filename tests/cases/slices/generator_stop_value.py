"""A generator's return value arrives in StopIteration."""
def once(n):
    return n * 2  # in
    yield
n = 4  # in
try:
    next(once(n))  # in
except StopIteration as stop:
    result = stop.value  # in
