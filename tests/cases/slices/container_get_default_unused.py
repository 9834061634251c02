"""A default that is not used does not matter."""
table = {}  # in
table["a"] = 1  # in
fallback = 9  # out
result = table.get("a", fallback)  # in
