"""Arguments come out of a generator."""
def add(a, b):
    return a + b  # in
step = 4  # in
other = 7  # out
result = add(*(i * step for i in (1, 2)))  # in
