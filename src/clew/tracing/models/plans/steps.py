"""What plans are made of."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from clew.catalogue import EFFECTS
from clew.tracing.models.names import attribute, is_a

READS, READS_VALUE, READS_ALL = EFFECTS["ITEMS"], EFFECTS["VALUE"], EFFECTS["ALL"]
WRITES = EFFECTS["CHANGE"]
READS_AFTERWARDS = READS | EFFECTS["AGAIN"]
UPDATES = READS | WRITES
REPLACES = WRITES | EFFECTS["RESET"]
WRECKS = READS_ALL | EFFECTS["WRECK"] | EFFECTS["BOUNDED"] | EFFECTS["KEEPS"]
CALLS = EFFECTS["CALLS"] | EFFECTS["SHAPE"] | EFFECTS["KEEPS"]


class Step(NamedTuple):
    """An effect on an object or, given a `name`, on that key of a dict; with no object, on that local variable."""

    effect: int
    target: object
    name: str | None = None
    source: object = None
    """For a write to a name, the dict that it is copied from."""


class State:
    """Stands for something outside the heap, such as a file."""

    __slots__ = ()


Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Steps = Iterator[Step]
_Plan = Callable[[Any, Arguments, Keywords], Steps]

PLANS: dict[str, _Plan] = {}
_states: dict[object, State] = {}


def state(name: object) -> State:
    return _states.get(name) or _states.setdefault(name, State())


def plan(steps: _Plan) -> _Plan:
    """Let rows use this function by its name."""
    PLANS[steps.__name__] = steps
    return steps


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
