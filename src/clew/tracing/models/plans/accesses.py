"""What plans are made of."""

import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

from clew.catalogue import EFFECTS
from clew.tracing.engine import Mark, original_of, read, reset
from clew.tracing.models.names import attribute, is_a

READS, READS_VALUE, READS_ALL = EFFECTS["ITEMS"], EFFECTS["VALUE"], EFFECTS["ALL"]
WRITES = EFFECTS["CHANGE"]
READS_AFTERWARDS = READS | EFFECTS["AGAIN"]
UPDATES = READS | WRITES
REPLACES = WRITES | EFFECTS["RESET"]
WRECKS = READS_ALL | EFFECTS["WRECK"] | EFFECTS["BOUNDED"] | EFFECTS["KEEPS"]
CALLS = EFFECTS["CALLS"] | EFFECTS["SHAPE"] | EFFECTS["KEEPS"]

RESULT = ...
"""As the target of a write to a name: what the call returns. If the engine will not see that, the name is read."""


class Access(NamedTuple):
    """An effect on an object or, given a `name`, on that key of a dict; with no object, on that local variable.

    With no effect, `name` is the text of an assumption, and must be a constant.
    """

    effect: int
    target: object
    name: str | None = None
    source: object = None
    """For a write to a name, the dict or table that it is copied from."""


class State:
    """Stands for something outside the heap, such as a file."""

    __slots__ = ()


Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Accesses = Iterator[Access]
_Plan = Callable[[Any, Arguments, Keywords], Accesses]

PLANS: dict[str, _Plan] = {}
_states: dict[object, State] = {}


def state(name: object) -> State:
    return _states.get(name) or _states.setdefault(name, State())


def forget(*holders: object) -> None:
    """Have nothing depend on what has changed these so far."""
    for each in holders:
        reset(each, Mark())


def copy_state(source: State, target: State) -> None:
    """Have what reads the target depend on what has changed the source so far."""
    reset(target, read(target) | read(source))


def running_traced_frame() -> FrameType:
    frame = sys._getframe(1)
    while original_of(frame.f_code) is frame.f_code and frame.f_back:
        frame = frame.f_back
    return frame


def plan(accesses: _Plan) -> _Plan:
    """Let rows use this function by its name."""
    PLANS[accesses.__name__] = accesses
    return accesses


def argument(arguments: Arguments, place: int, keywords: Keywords, *names: str, otherwise: object = None) -> Any:
    """Return an argument that may be given by position or by one of some names."""
    if place < len(arguments):
        return arguments[place]
    return next((keywords[name] for name in names if name in keywords), otherwise)


def imported(module: str, name: str) -> Any:
    """Return a global of the program's copy of a module, if it has one."""
    return attribute(sys.modules.get(module), name)


def listed(value: Any) -> list[Any]:
    """Return the items of a list or a tuple, and nothing for anything else."""
    kind = next((each for each in (list, tuple) if is_a(value, each)), None)
    return list(kind.__iter__(value)) if kind else []


def text_of(value: Any) -> str:
    """Return a plain copy of a string, and an empty one for anything else."""
    return str.__str__(value) if is_a(value, str) else ""
