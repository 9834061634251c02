"""Slice from within Python."""

import os
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType, MethodType
from typing import Any

from clew.bytecode.flag_bits import OPTIMIZED
from clew.errors import ClewError
from clew.slicing.criteria import Criterion, Variable, criteria_of, focus_on, interest_in
from clew.slicing.result import DynamicSlice, slice_of
from clew.slicing.why import STEPS, Chain, explain
from clew.tracing import Recording, find_module
from clew.tracing.launch.in_process import record_call, record_module
from clew.tracing.recording.file import read as read_recording


def slice_function_at_return(
    function_or_code: Callable[..., Any] | CodeType, /, *args: Any, **kwargs: Any
) -> DynamicSlice:
    """Call a function, and return the slice of what it returns. If it raises, so does this.

    What it calls is traced too, if that is in its file, its directory or the working directory. A code object is given
    empty globals, and must have no free variables.
    """
    called: Any = function_or_code
    if isinstance(called, CodeType):
        if called.co_freevars or not called.co_flags & OPTIMIZED:
            raise ClewError(f"{called.co_qualname} is not the code of a function that has no free variables")
        called = FunctionType(called, {"__name__": "__main__"})
    function = called.__func__ if isinstance(called, MethodType) else called
    while not isinstance(function, FunctionType) or "__wrapped__" in vars(function):
        if not hasattr(function, "__wrapped__"):
            raise ClewError(f"cannot slice {function_or_code!r}: it is not a function written in Python")
        function = function.__wrapped__
    recording = record_call(lambda: called(*args, **kwargs), function)
    return DynamicSlice(recording, recording.slice([recording.ending.node]))


def slice_module_at_return(path_or_module_name: str | os.PathLike[str], variable: str = "result") -> DynamicSlice:
    """Run a module afresh, as an import would, and return the slice of the final value of one of its globals.

    The traced modules that it imports are run afresh too, and `sys.modules` is left without the traced copies.
    """
    target = os.fspath(path_or_module_name)
    is_name = (
        not os.path.isfile(target) and all(map(str.isidentifier, target.split("."))) and not target.endswith(".py")
    )
    found = find_module(target) if is_name else None
    if is_name and not (found and found.origin):
        raise ClewError(f"there is no module {target!r}")
    path = os.path.abspath(found.origin if found and found.origin else target)
    name = target if is_name else os.path.splitext(os.path.basename(path))[0]
    recording = record_module(name, path, interest_in([Variable(variable)]), imports_beside=not is_name)
    if variable not in recording.variables:
        raise ClewError(f"the variable {variable!r} is not set at the end of {target}")
    return slice_of(recording, [Variable(variable)])


class RecordedRun:
    """A run that `clew record` has written. The criteria of its methods are the options of the same names."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def slice(self, *, data_only: bool = False, forward: bool = False, **criteria: Any) -> DynamicSlice:
        asked = _criteria(forward, **criteria)
        if forward and not criteria.get("at"):
            raise ClewError("a forward slice needs `at`")
        return slice_of(self._recording.without_control() if data_only else self._recording, asked, forward)

    def why(self, *, steps: int = STEPS, data_only: bool = False, **criteria: Any) -> Chain:
        focus = focus_on(
            self._recording.without_control() if data_only else self._recording, _criteria(False, **criteria)
        )
        return explain(focus.recording, focus.roots, steps)


def _criteria(
    forward: bool,
    *,
    var: str | Sequence[str] = (),
    at: str | Sequence[str] = (),
    printed: str | Sequence[str] = (),
    not_: str | Sequence[str] = (),
    part: str | None = None,
    hit: int = 0,
    when: str | None = None,
) -> list[Criterion]:
    several = ([each] if isinstance(each, str) else each for each in (var, at, printed, not_))
    return criteria_of(*several, part=part, hit=hit, when=when, forward=forward)


def open_recording(path: str | os.PathLike[str]) -> RecordedRun:
    """Read a file that `clew record` has written. Raises `ClewError` if it is damaged, or is no such file."""
    return RecordedRun(read_recording(os.fspath(path)))
