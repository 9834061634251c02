"""Printing goes wherever standard output points at the time."""
import contextlib
import io
import pprint
buffer = io.StringIO()  # in
print("before", end="", file=io.StringIO())  # out
with contextlib.redirect_stdout(buffer):  # in
    word = "inside"  # in
    print(word)  # in
    pprint.pprint({"a": 1})  # in
result = buffer.getvalue()  # in
