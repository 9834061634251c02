"""A flag set after a risky operation depends on that operation."""
text = "12"  # in
label = "n"  # out
try:
    int(text)  # in
    numeric = True  # in
except ValueError:
    numeric = False  # out
label += "!"  # out
result = numeric  # in
