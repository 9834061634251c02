"""A bare raise passes the first exception on."""
code = 7  # in
seen = []  # out
def work():
    try:
        raise OSError(code)  # in
    except OSError:
        seen.append(1)  # out
        raise  # in
try:
    work()  # in
except OSError as error:
    result = error.args[0]  # in
