"""A function keeps a count in an attribute of its own."""
def tick():
    tick.count += 1  # in
tick.count = 0  # in
tick.label = "t"  # out
tick()  # in
result = tick.count  # in
