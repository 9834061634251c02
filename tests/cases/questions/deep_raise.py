"""An exception under eight frames, each with guards and sums
that have nothing to do with it."""
def f8(n):
    box = {"a": n}
    key = "A".upper()  # the bug
    return box[key]  # raises
def f7(n):
    if n < 0:
        return 0
    m = n + 7
    if m > 1000:
        return 1
    return f8(m)
def f6(n):
    if n < 0:
        return 0
    m = n + 6
    if m > 1000:
        return 1
    return f7(m)
def f5(n):
    if n < 0:
        return 0
    m = n + 5
    if m > 1000:
        return 1
    return f6(m)
def f4(n):
    if n < 0:
        return 0
    m = n + 4
    if m > 1000:
        return 1
    return f5(m)
def f3(n):
    if n < 0:
        return 0
    m = n + 3
    if m > 1000:
        return 1
    return f4(m)
def f2(n):
    if n < 0:
        return 0
    m = n + 2
    if m > 1000:
        return 1
    return f3(m)
def f1(n):
    if n < 0:
        return 0
    m = n + 1
    if m > 1000:
        return 1
    return f2(m)
result = f1(1)
