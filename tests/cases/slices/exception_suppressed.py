"""A statement in a suppressing block runs only because the one before it did not raise."""
from contextlib import suppress
table = {"a": 1}  # in
key = "a"  # in
found = False  # out
with suppress(KeyError):
    table[key]  # in
    found = True  # in
result = found  # in
