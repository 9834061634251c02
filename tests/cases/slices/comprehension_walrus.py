"""A walrus in a comprehension sets a variable outside it."""
def run(values):
    last = 0  # out
    kept = [last := v * 2 for v in values if v > 1]  # in
    return last  # in
values = [1, 2, 3]  # in
result = run(values)  # in
