"""What is assigned to a function, and its docstring, are read by its callers."""
def scale(n, by=2, *, plus=0):
    """Scale a number,
    by default twice."""  # in
    return n * by + plus  # in
def other():
    "Not read."  # out
scale.__defaults__ = (3,)  # in
scale.__kwdefaults__ = {"plus": 1}  # in
other.__defaults__ = ()  # out
result = scale(len(scale.__doc__))  # in
