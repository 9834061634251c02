"""The length of a dict depends on what was added and removed, not on the values."""
table = {}  # in
value = 7  # out
table["a"] = value  # in
table["b"] = value  # in
del table["a"]  # in
result = len(table)  # in
