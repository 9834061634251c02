"""A filter changes the record that a handler then writes."""
import io
import logging
s = io.StringIO()  # in
h = logging.StreamHandler(s)  # in
l = logging.Logger("audit")  # in
l.addHandler(h)  # in
def f(r):
    r.msg = "x" + r.msg  # in
    return True  # in
l.addFilter(f)  # in
extra = {"u": 1}  # in
extra["u"] = 2  # in
h.formatter = logging.Formatter("%(u)s %(message)s")  # in
logging.LoggerAdapter(l, extra).error("m")  # in
result = s.getvalue()  # in
