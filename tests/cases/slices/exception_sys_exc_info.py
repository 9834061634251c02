"""The exception being handled is fetched by a call."""
import sys
code = 3  # in
def describe():
    return sys.exc_info()[1].args[0]  # in
try:
    raise KeyError(code)  # in
except KeyError:
    result = describe()  # in
