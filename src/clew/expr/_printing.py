"""Trees as the constructor calls that make them, without their positions."""

from collections.abc import Iterator
from itertools import islice
from types import CellType
from typing import NamedTuple

from clew.expr._structure import Structure

_MOST_INDENT = 40  # Levels. Without a cap, the text of a deep tree would grow with the square of its depth.


class _Group(NamedTuple):
    """A bracketed run of values, each with the text that goes before it."""

    opening: str
    members: list[tuple[str, object]]
    closing: str


def _layout(value: object) -> _Group | str:
    if isinstance(value, _Group):
        return value
    if not isinstance(value, Structure):
        return repr(value)
    members: list[tuple[str, object]] = []
    for index, spec in enumerate(value._fields):
        member = getattr(value, spec.name)
        if not spec.required and type(member) is type(spec.default) and member == spec.default:
            continue
        if spec.many and isinstance(member, tuple | list):
            member = _Group("[", [("", item) for item in member], "]")
        elif spec.classes == (dict,) and isinstance(member, dict):
            member = _Group(f"<namespace {member.get('__name__', '?')}", [], ">")
        elif spec.classes == (CellType,) and isinstance(member, CellType):
            member = _Group("<cell", [], ">")
        by_position = len(members) == index and (spec.required or spec.holds_nodes)
        members.append(("" if by_position and not (members and members[-1][0]) else f"{spec.name}=", member))
    return _Group(f"{type(value).__name__}(", members, ")")


def pieces(value: object) -> Iterator[str]:
    """Yield the text of `value` on one line."""
    pending: list[_Group | str] = [_layout(value)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
            continue
        yield item.opening
        pending.append(item.closing)
        for index, (prefix, member) in reversed(list(enumerate(item.members))):
            pending += _layout(member), (", " if index else "") + prefix


def _start(value: object, width: int) -> str:
    """Return all of the text if it fits in `width`, or else a start of it that does not."""
    # No two pieces in a row are empty.
    return "".join(islice(pieces(value), 2 * max(width, 0) + 2))


def abbreviate(node: Structure, width: int = 100) -> str:
    """Return as much of a node's text as suits a message."""
    text = _start(node, width)
    return text if len(text) <= width else f"{text[: width - 3]}..."


def dump(tree: Structure, width: int = 88) -> str:
    """Return the text of `tree`, with each node that does not fit in `width` columns spread over several lines."""
    lines = []
    pending: list[tuple[int, str, object, str] | str] = [(0, "", tree, "")]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            lines.append(item)
            continue
        level, prefix, value, suffix = item
        indent = "    " * min(level, _MOST_INDENT)
        room = width - len(indent + prefix + suffix)
        layout = _layout(value)
        if isinstance(layout, str) or not layout.members or len(_start(layout, room)) <= room:
            lines.append(indent + prefix + (layout if isinstance(layout, str) else "".join(pieces(layout))) + suffix)
        else:
            lines.append(indent + prefix + layout.opening)
            pending.append(indent + layout.closing + suffix)
            pending += ((level + 1, name, member, ",") for name, member in reversed(layout.members))
    return "\n".join(lines)
