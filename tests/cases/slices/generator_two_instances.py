"""Two generators of one function keep their own state."""
def count(n):
    while True:
        yield n  # in
        n += 1  # in
a = count(1)  # in
b = count(50)  # out
next(a)  # in
next(b)  # out
result = next(a)  # in
