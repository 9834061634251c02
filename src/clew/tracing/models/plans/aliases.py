"""Objects that are two names for one thing."""

import sys
from gc import get_referents
from io import FileIO
from types import FrameType
from typing import Any

from clew.tracing.models.names import attribute, is_a, is_named
from clew.tracing.models.plans.accesses import imported, listed, state
from clew.tracing.models.plans.files import opened
from clew.tracing.models.plans.logs import RECORDS

_RESULTS = state("results")
_DEEPEST_VIEW = 50
_VIEWS = (
    *("builtins.memoryview", "numpy.ndarray", "numpy.flatiter", "numpy.void"),
    *("numpy.lib._stride_tricks_impl.DummyArray", "numpy.lib.stride_tricks.DummyArray"),
)


def stands_for(value: Any) -> object:
    """Return the object whose shadow this one shares.

    The results of threads stand for the future that the running thread is working on, if there is one.
    """
    if value is _RESULTS:
        return _running_future()
    if is_named(value, "multiprocessing.pool.ApplyResult", "multiprocessing.pool.IMapIterator"):
        return _RESULTS
    if is_named(value, "logging.LogRecord"):
        return RECORDS
    if is_named(value, "decimal.Context"):
        return value if (decimal := imported("decimal", "Decimal")) is None else decimal
    if is_named(value, "mmap.mmap"):
        return state("files")
    if is_a(value, FileIO):
        return value if FileIO.closed.__get__(value) else opened(value) or value
    for _ in range(_DEEPEST_VIEW):
        if (viewed := _viewed(value)) is None:
            break
        value = viewed
    return value


def _viewed(value: Any) -> object:
    if is_named(value, "_io._BytesIOBuffer"):
        return get_referents(value)[-1]
    viewed = attribute(value, "obj" if type(value) is memoryview else "base") if is_named(value, *_VIEWS) else None
    if is_named(viewed, "numpy.nditer"):
        before = [each for each in listed(attribute(viewed, "operands")) if _address(each) <= _address(value)]
        return max(before, key=_address, default=viewed)
    return viewed


def _address(array: object) -> int:
    return int(attribute(array, "__array_interface__")["data"][0])


def _running_future() -> object:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_qualname != "_WorkItem.run":
        frame = frame.f_back
    future = attribute(frame.f_locals.get("self"), "future") if frame else None
    return _RESULTS if future is None else future
