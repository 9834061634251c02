"""NumPy and pandas, which leave their arguments alone unless asked not to."""

from typing import Any

from clew.tracing.models.names import attribute, inherited, type_name
from clew.tracing.models.plans.accesses import (
    UPDATES,
    WRECKS,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    imported,
    plan,
    text_of,
)
from clew.tracing.models.plans.files import UNKNOWN, File

_OVERWRITING = {"inplace": False, "overwrite_input": False, "copy": True}


@plan
def computes(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if any(name in keywords and keywords[name] is not usual for name, usual in _OVERWRITING.items()):
        yield from (Access(WRECKS, each) for each in arguments[:1])
    if type_name(type(callee)) == "numpy.ufunc":
        yield from (Access(WRITES, each) for each in arguments[attribute(callee, "nin") :])


@plan
def draws(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if keywords.get("random_state") is None:
        yield Access(UPDATES, imported("numpy.random.mtrand", "_rand"))


def _places(arguments: Arguments, keywords: Keywords) -> list[Any]:
    """Any argument may be the path or the stream. A callback has yet to be given it."""
    return [*arguments, *keywords.values()] or [UNKNOWN]


@plan
def loads(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    for place in _places(arguments, keywords):
        yield from () if type(place) is int else File(place).read()


@plan
def saves(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    for place in _places(arguments, keywords):
        if inherited(type(place), "write") is not None or inherited(type(place), "cursor") is not None:
            yield Access(WRITES, place)
        elif type(place) is not int:
            file = File(place)
            yield from file.write()
            if file.path and text_of(attribute(callee, "__name__")).startswith("save"):
                yield from (access for suffix in (".npy", ".npz") for access in File(file.path + suffix).write())
