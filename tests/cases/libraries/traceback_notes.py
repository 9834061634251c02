import traceback
try:
    error = ValueError("bad " + "input")  # in
    error.add_note("see row 3")  # in
    raise error  # in
except ValueError:
    result = traceback.format_exc()  # in
