"""What the reader's stack holds: expressions, and pieces of ones that are still being built."""

from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any, Literal

from clew.expr import _values as n
from clew.expr._decompiler.steps import Step
from clew.expr._node import Expr, Node, Position


@dataclass
class Display:
    """A list, set or dict that later steps may add to; or what a generator expression will yield."""

    kind: Literal["list", "set", "dict", "generator"]
    items: list[Any]
    position: Position


@dataclass
class Chain:
    """A chained comparison that waits for its next operand."""

    operands: list[Expr]
    operators: list[Any]
    link: Step


@dataclass
class Saved:
    """What a variable held before an inlined comprehension took its name."""

    name: str


@dataclass
class Code:
    """A code object, or a comprehension's function before it is called."""

    code: CodeType


Entry = Expr | Display | Chain | Saved | Code | None
"""None is the NULL beside a callable, on either side, or in place of keywords."""
UNREADABLE = "bytecode that is not that of an expression"


def expression(entry: Entry, step: Step) -> Expr:
    """Return the finished expression that `step` takes from the stack."""
    if isinstance(entry, Display) and entry.kind != "generator":
        classes: dict[str, Callable[..., Expr]] = {"list": n.List, "set": n.Set, "dict": n.Dict}
        return classes[entry.kind](entry.items, position=entry.position)
    if not isinstance(entry, Expr):
        raise step.refuse(UNREADABLE)
    return entry


def constant(value: object, position: Position | None = None) -> Expr:
    """Return a node for an object that a function holds."""
    return (n.Constant if n.literal_key(value) else n.Reference)(value, position=position)


def folded_constant(value: object, position: Position) -> Expr:
    """Return a node for one of a code object's constants, which may be a slice that the compiler has folded."""
    if isinstance(value, slice):
        start, stop, step = (folded_constant(part, position) for part in (value.start, value.stop, value.step))
        return n.Slice(start, stop, step, position=position)
    if type(value) is tuple and not n.literal_key(value):
        return n.Tuple([folded_constant(item, position) for item in value], position=position)
    return constant(value, position)


def items_of(sequence: Node) -> list[Any] | None:
    """Return the items of a tuple, whether or not the compiler has folded it."""
    match sequence:
        case n.Tuple(items):
            return list(items)
        case n.Constant(tuple() as values):
            return [n.Constant(value, position=sequence.position) for value in values]
    return None
