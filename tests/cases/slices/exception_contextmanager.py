"""A generator-based manager yields a value, and later sees the exception."""
from contextlib import contextmanager
state = {}  # in
@contextmanager
def guard(start):
    try:
        yield start + 1  # in
    except ValueError as error:
        state["why"] = error.args[0]  # in
start = 4  # in
with guard(start) as n:  # in
    spare = 3  # out
    raise ValueError(n * 2)  # in
result = state["why"]  # in
