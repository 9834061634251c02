import contextlib
events = []
@contextlib.contextmanager
def step(name):
    yield
    events.append(name)  # in
with contextlib.ExitStack() as stack:
    stack.enter_context(step("a"))  # in
    stack.callback(events.append, "b")  # in
result = events  # in
