"""A passed assertion decides that the rest of a try block runs."""
size = 3  # in
try:
    assert size > 1  # in
    state = "ok"  # in
except AssertionError:
    state = "small"  # out
result = state  # in
