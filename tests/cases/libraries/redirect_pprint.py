import contextlib
import io
import pprint
data = {"a": [1]}  # in
data["a"].append(2)  # in
with contextlib.redirect_stdout(io.StringIO()) as heard:
    pprint.pprint(data, width=5)  # in
result = heard.getvalue()  # in
