"""An exit stack runs what it was given when it closes."""
import contextlib
log = []  # in
@contextlib.contextmanager
def r(n):
    yield n * 2  # in
    log.append(n)  # in
def bye(x):
    log.append(x)  # in
with contextlib.ExitStack() as s:
    v = s.enter_context(r(1))  # in
    w = "w"  # in
    s.callback(bye, w)  # in
result = v, log  # in
