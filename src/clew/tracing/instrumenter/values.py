"""What the instrumenter knows of a slot of the operand stack."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NamedTuple


class Fact(Enum):
    """What is known of the object itself."""

    __hash__ = object.__hash__  # Enum's own is written in Python

    NONE = auto()
    CONSTANT = auto()  # `detail` is its value
    FRESH = auto()  # just computed, so its node covers what it holds
    BOOL = auto()
    CELL = auto()
    LITERAL = auto()  # has a slot for each item; `detail` is the items, merged

    # These last from block to block.
    NULL = auto()
    UNSAFE = auto()  # perhaps NULL, or not an object at all
    SAVED = auto()  # a local that a comprehension has put aside, which may be unbound
    LOOP = auto()  # an iterator; `detail` is its cursor
    GATHERER = auto()  # runs a class body or a module, and returns something made of its namespace
    ENTER = auto()  # a context manager's `__enter__`


LASTING = frozenset((Fact.NULL, Fact.UNSAFE, Fact.SAVED, Fact.LOOP, Fact.GATHERER, Fact.ENTER))
NOT_OBJECTS = frozenset((Fact.NULL, Fact.UNSAFE, Fact.SAVED))


class Value(NamedTuple):
    """A node that has not been made yet. Loads and pure operations pile up here, so that one node serves them all."""

    offsets: tuple[int, ...] = ()
    """The instructions that it stands for."""
    registers: tuple[int, ...] = ()
    """What it depends on."""
    fact: Fact = Fact.NONE
    detail: Any = None


_new = tuple.__new__
NULL = Value(fact=Fact.NULL)
UNSAFE = Value(fact=Fact.UNSAFE)


def merge(values: Iterable[Value], *offsets: int, fact: Fact = Fact.NONE) -> Value:
    """Return what the instructions at `offsets` make of `values`."""
    all_offsets: list[int] = []
    registers: list[int] = []
    for value in values:
        all_offsets += value.offsets
        registers += value.registers
    all_offsets += offsets
    return _new(Value, (_distinct(all_offsets), _distinct(registers), fact, None))


def _distinct(numbers: list[int]) -> tuple[int, ...]:
    return tuple(numbers if len(numbers) == len({*numbers}) else dict.fromkeys(numbers))
