"""Removing one key, or one global, says nothing of the others."""
table = {"a": 1, "b": 2}  # in
gone = "b"  # out
del table[gone]  # out
try:
    int("x")  # out
except ValueError as error:
    pass
table.pop("a")  # in
result = len(str(table.get("a", "none")))  # in
