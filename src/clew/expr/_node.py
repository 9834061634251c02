"""What all nodes share: checked fields, equality, hashing and pickling, none of them recursive.

A node class declares its fields and nothing else. The annotations are the schema: they say which values the
constructor accepts and which fields hold children.
"""

import reprlib
from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self, TypeVar, dataclass_transform

from clew.errors import ClewError
from clew.expr._pickling import flatten, unflatten
from clew.expr._printing import abbreviate, pieces
from clew.expr._structure import Field, Structure


class Position(NamedTuple):
    """Where a node came from. Lines count from 1; columns count UTF-8 bytes from 0, as in `ast`.

    A function takes its file from its own position, or else from the code around it.
    """

    line: int
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    file: str | None = None


class TreeError(ClewError, ValueError):
    """An ill-formed tree. `node` is the node at fault."""

    def __init__(self, problem: str, node: "Node") -> None:
        super().__init__(problem, node)
        self.node = node

    def __str__(self) -> str:
        position = self.node.position
        place = ""
        if isinstance(position, Position):
            place = f"{position.file}:{position.line}: " if position.file else f"line {position.line}: "
        return f"{place}{self.args[0]}, in {abbreviate(self.node)}"


@dataclass(frozen=True, eq=False, repr=False)
class Node(Structure):
    """A part of a tree. Nodes are equal when their classes and fields are, whatever their positions."""

    position: Position | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        state = vars(self)
        for spec in self._fields:
            value = state[spec.name]
            if spec.many:
                if not isinstance(value, list | tuple):
                    raise TreeError(f"'{spec.name}' takes a list or tuple, not {reprlib.repr(value)}", self)
                value = state[spec.name] = tuple(value)
            for item in value if spec.many else (value,):
                if problem := spec.problem_with(item):
                    raise TreeError(problem, self)
        if problem := _position_problem(self.position) or self._problem():
            raise TreeError(problem, self)
        state["_hash"] = hash((type(self), self._label(), *self.children()))

    def _problem(self) -> str | None:
        """Say what is wrong with this node beyond the types of its fields."""
        return None

    def _label(self) -> Hashable:
        """What two nodes of one class must share to be equal, apart from the children themselves."""
        return tuple(
            (len(value) if spec.many else value is None) if spec.holds_nodes else value
            for spec in self._fields
            for value in [getattr(self, spec.name)]
        )

    def __hash__(self) -> int:
        known: int = vars(self)["_hash"]
        return known

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        pending: list[tuple[Node, Node]] = [(self, other)]
        seen = set()
        while pending:
            left, right = pending.pop()
            if left is right or (pair := (id(left), id(right))) in seen:
                continue
            if type(left) is not type(right) or hash(left) != hash(right) or left._label() != right._label():
                return False
            seen.add(pair)
            pending += zip(left.children(), right.children(), strict=True)
        return True

    def __repr__(self) -> str:
        return "".join(pieces(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return unflatten, (flatten(self),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Expr(Node):
    """A node that has a value. The other nodes are parts of one: a parameter, a keyword, a handler."""


def _position_problem(position: object) -> str | None:
    if position is None:
        return None
    if not isinstance(position, Position) or not isinstance(position.file, str | None):
        return f"'position' takes a Position, not {position!r}"
    line, column, end_line, end_column, _ = position
    numbers = [line, *(number for number in (column, end_line, end_column) if number is not None)]
    if not all(isinstance(number, int) and 0 <= number < 2**30 for number in numbers):
        return f"{position} has a number that is out of range"
    if end_line not in (None, line):
        backward = end_line is not None and end_line < line
    else:
        backward = column is not None and end_column is not None and end_column < column
    return f"{position} ends before it starts" if backward else None


N = TypeVar("N", bound=Node)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[N]) -> type[N]:
    """Make `cls` a node class, with the fields that it annotates."""
    dataclass(frozen=True, eq=False, repr=False)(cls)
    cls._fields = tuple(Field.annotated(f.name, f.type, f.default) for f in fields(cls) if not f.kw_only)
    return cls
