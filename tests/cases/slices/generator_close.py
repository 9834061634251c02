"""Closing a generator runs its finally block."""
state = {}  # in
def rows(tag):
    try:
        yield 1
    finally:
        state["closed"] = tag  # in
tag = "a"  # in
gen = rows(tag)  # in
next(gen)  # in
gen.close()  # in
result = state["closed"]  # in
