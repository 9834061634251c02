"""A generator that is made a context manager reads only as much of its arguments as its own code does."""
import contextlib
@contextlib.contextmanager
def override(table, key, value):
    old = table[key]
    table[key] = value  # in
    yield table[key] + 1  # in
    table[key] = old
config = {"depth": 1}  # in
config["colour"] = "red"  # out
with override(config, "depth", 5) as deeper:  # in
    result = deeper  # in
