"""An exception crosses a builtin on its way from a sort key."""
bad = 2  # in
def key(n):
    if n == bad:  # in
        raise ValueError(n)  # in
    return n
try:
    sorted([1, 2], key=key)  # in
except ValueError as error:
    result = error.args[0]  # in
