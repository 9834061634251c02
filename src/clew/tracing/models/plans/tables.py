"""A pandas DataFrame, a column at a time.

These plans are for rows with `as columns`, and say all that the call does to the frames among its arguments. A call
that picks, orders or joins rows reads the columns that decide the rows. It carries each other column to its result.
"""

from collections.abc import Collection, Iterator
from typing import Any

from clew.tracing.models.names import attribute, is_named, type_name
from clew.tracing.models.plans.accesses import (
    READS_ALL,
    READS_VALUE,
    RESULT,
    WRECKS,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    argument,
    listed,
    plan,
)
from clew.tracing.models.plans.arrays import computes

_FRAMES = ("pandas.DataFrame", "pandas.core.frame.DataFrame")
_VECTORS = ("pandas.Series", "pandas.core.series.Series", "numpy.ndarray")
_ROWS = "\0"
"""No column has this name, so to read it is to read what has changed a frame as a whole."""


def _axes(frame: object) -> list[Any]:
    """Return the columns and the rows, as pandas' own objects."""
    return listed(attribute(attribute(frame, "_mgr"), "axes"))


def _columns(frame: object) -> list[str] | None:
    """Return the names of a frame's columns, if they are plain strings and no subclass may have other ideas."""
    axes = _axes(frame) if type_name(type(frame)) in _FRAMES else []
    names: list[Any] = axes[0].tolist() if axes and type(axes[0]).__name__ == "Index" else [None]
    return names if all(type(name) is str for name in names) else None


def _is_plain(value: object) -> bool:
    """Types are compared by identity, as a metaclass may have an `__eq__`."""
    return value is None or any(type(value) is each for each in (str, int, bool))


def _leaves(values: Collection[Any]) -> Iterator[Any]:
    for value in values:
        yield from [*value, *value.values()] if type(value) is dict else listed(value) or [value]


def _whole(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from (Access(READS_VALUE, each) for each in (*arguments, *keywords.values()))
    yield from computes(callee, arguments, keywords)


def _derive(
    callee: Any, arguments: Arguments, keywords: Keywords, omitted: Collection[str] = (), given: Arguments | None = None
) -> Accesses:
    """A column is read if the arguments, or those `given` in their place, name it or if two frames have it."""
    everything = (*arguments, *keywords.values())
    frames = [(each, _columns(each)) for each in everything if is_named(each, *_FRAMES)]
    leaves = [*_leaves([each for each in (everything if given is None else given) if not is_named(each, *_FRAMES)])]
    if (
        any(columns is None for _, columns in frames)
        or not all(map(_is_plain, leaves))
        or any(computes(callee, arguments, keywords))
    ):
        yield from _whole(callee, arguments, keywords)
        return
    deciding, seen = set(leaves), set[str]()
    for _, columns in frames:
        deciding |= seen.intersection(columns or ())
        seen.update(columns or ())
    for frame, columns in frames:
        yield from (Access(READS_ALL, frame, _ROWS), Access(READS_VALUE, attribute(frame, "_mgr")))
        for name in columns or ():
            if name in deciding:
                yield Access(READS_ALL, frame, name)
            elif name not in omitted:
                yield Access(WRITES, RESULT, name, frame)


def _axis(keywords: Keywords) -> object:
    return axis if _is_plain(axis := keywords.get("axis", 0)) else None


@plan
def keeps_columns(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return (_derive if _axis(keywords) in (0, "index") else _whole)(callee, arguments, keywords)


@plan
def sifts_rows(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Without a subset, every column has a say."""
    return (_whole if argument(arguments, 1, keywords, "subset") is None else keeps_columns)(
        callee, arguments, keywords
    )


@plan
def resets_index(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """What an index that is kept will be called depends on the columns that there are."""
    return (_derive if keywords.get("drop") is True else _whole)(callee, arguments, keywords)


@plan
def drops(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    names = argument(arguments, 1, keywords, "labels") if _axis(keywords) in (1, "columns") else keywords.get("columns")
    omitted = [each for each in _leaves([names]) if type(each) is str]
    return _derive(callee, arguments, keywords, omitted, ())


@plan
def assigns(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """A function is given the whole frame."""
    if any(callable(each) or is_named(each, *_FRAMES) for each in keywords.values()):
        return _whole(callee, arguments, keywords)
    return _derive(callee, arguments, keywords, keywords, ())


@plan
def selects(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    frame, key = argument(arguments, 0, {}), argument(arguments, 1, {})
    names = listed(key) if type(key) is list else [key]
    if all(type(name) is str for name in names):
        yield from (Access(READS_ALL, frame, name) for name in names or [_ROWS])
    elif is_named(key, *_VECTORS):
        yield from _derive(callee, arguments, keywords, (), ())
    else:
        yield from _whole(callee, arguments, keywords)


@plan
def stores_column(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """The values are aligned with the frame's rows. If there are none yet, the values make them."""
    frame, key = argument(arguments, 0, {}), argument(arguments, 1, {})
    yield from (Access(READS_VALUE, each) for each in arguments[1:])
    if type(key) is str and any(map(len, _axes(frame)[1:])):
        yield from (Access(READS_ALL, frame, _ROWS), Access(WRITES, frame, key))
    else:
        yield Access(WRECKS, frame)
