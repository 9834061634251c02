"""Nothing that merely declares is ever unchecked."""

import contextlib
import functools
import logging
import sys
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Callable, Optional, TypeVar

try:
    import no_such_module
except ImportError:
    pass

if TYPE_CHECKING:
    import decimal
if sys.version_info < (3,):
    text = unicode  # missing

__all__ = ["total"]
__version__ = "1.0"
T = TypeVar("T")
Hook = Optional[Callable[[], None]]
log = logging.getLogger(__name__)
lock = threading.Lock()  # unchecked
USED = 2  # checked
UNUSED = 3  # unchecked

@dataclass
class Point:
    """A docstring."""
    x: int
    def __add__(self, other): ...
    __radd__ = __add__

@functools.cache
def never_called(
    argument=1,
):
    return argument  # missing

@contextlib.contextmanager
def section():
    yield

def one_line(): return 1

def total(
    values,
):
    global log
    import os
    try:
        with lock:  # checked
            while True:  # checked
                result = sum(  # checked
                    values
                ) * USED
                break  # checked
    finally:
        pass
    spare = [  # unchecked
        1,
        len(values),
    ]
    waived = 1  # pragma: no check
    if values:  # pragma: no check
        waived = 2
    else:
        waived = 3  # missing
    if not values:  # pragma: no cover
        return 0
    return result  # checked

del functools

if __name__ == "__main__":
    total([])  # missing
