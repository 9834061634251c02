import os
from unittest import mock
def level():
    return os.getenv("A_LEVEL", "0")  # in
with mock.patch.dict(os.environ, A_LEVEL="4"):  # in
    result = level()  # in
