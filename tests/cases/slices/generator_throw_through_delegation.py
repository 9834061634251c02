"""An exception thrown in is handled by the inner generator, whose result the outer one yields."""
def inner():
    try:
        yield
    except KeyError as error:
        return error.args[0] + 1  # in
def outer():
    got = yield from inner()  # in
    yield got  # in
gen = outer()  # in
next(gen)  # in
code = 6  # in
result = gen.throw(KeyError(code))  # in
