"""Values and a return value pass through a delegation."""
def inner(n):
    spare = n * 9  # out
    got = yield n  # in
    return got + 1  # in
def outer(n):
    total = yield from inner(n)  # in
    yield total * 2  # in
gen = outer(3)  # in
next(gen)  # in
sent = 10  # in
result = gen.send(sent)  # in
