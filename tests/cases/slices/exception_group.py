"""Each except* clause gets its own part of a group."""
first = 3  # in
found = {}  # in
try:
    raise ExceptionGroup("both", [ValueError(first), KeyError("k")])  # in
except* ValueError as group:
    found["value"] = group.exceptions[0].args[0]  # in
except* KeyError:
    found["key"] = True  # out
result = found["value"]  # in
