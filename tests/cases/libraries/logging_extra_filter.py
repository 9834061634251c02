import io
import logging
stream = io.StringIO()
handler = logging.StreamHandler(stream)
handler.setFormatter(logging.Formatter("%(who)s %(message)s"))  # in
log = logging.getLogger("extra_filter")
log.addHandler(handler)  # in
logging.addLevelName(35, "LOUD")
context = {"who": "ann"}  # in
adapter = logging.LoggerAdapter(log, context)  # in
context["who"] += "e"  # in
adapter.error("hi")  # in
result = stream.getvalue()  # in
