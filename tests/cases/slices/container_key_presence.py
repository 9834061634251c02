"""Whether a key is present does not depend on its value."""
table = {}  # in
value = 5 * 3  # out
table["a"] = value  # in
table["b"] = 1  # out
result = "a" in table  # in
