"""A built-in function that is fed its own results reaches any depth."""
import functools
d = {"a": {"b": {"c": {"d": 1}}}}  # in
d["a"]["b"]["c"]["d"] = 2  # in
result = functools.reduce(dict.get, "abcd", d)  # in
