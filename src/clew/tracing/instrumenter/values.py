"""What the instrumenter knows of a slot of the operand stack."""

from collections.abc import Iterable
from typing import Any

from clew.symbols import Symbols, auto


class Fact(Symbols):
    """What is known of the object itself."""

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
_Numbers = tuple[int, ...]


class Value:
    """A node that has not been made yet. Loads and pure operations pile up here, so that one node serves them all.

    It stands for the instructions at its `offsets`, and depends on its `registers`. It is never changed.
    """

    __slots__ = ("detail", "fact", "offsets", "registers")

    def __init__(
        self, offsets: _Numbers = (), registers: _Numbers = (), fact: Fact = Fact.NONE, detail: Any = None
    ) -> None:
        self.offsets = offsets
        self.registers = registers
        self.fact = fact
        self.detail = detail

    def known_as(self, fact: Fact, detail: Any = None) -> "Value":
        return Value(self.offsets, self.registers, fact, detail)

    def also_on(self, register: int) -> "Value":
        return Value(self.offsets, (*self.registers, register), self.fact, self.detail)

    def held_in(self, register: int) -> "Value":
        """Return the value once its node has been made."""
        return Value((), (register,), self.fact, self.detail)


EMPTY = Value()
NULL = Value(fact=Fact.NULL)
UNSAFE = Value(fact=Fact.UNSAFE)


def merge(values: Iterable[Value], *offsets: int, fact: Fact = Fact.NONE) -> Value:
    """Return what the instructions at `offsets` make of `values`."""
    earlier: list[int] = []
    registers: list[int] = []
    for value in values:
        earlier += value.offsets
        registers += value.registers
    if earlier:
        offsets = _distinct([*earlier, *offsets])
    return Value(offsets, _distinct(registers) if len(registers) > 1 else tuple(registers), fact)


def _distinct(numbers: list[int]) -> _Numbers:
    return tuple(numbers if len(numbers) == len({*numbers}) else dict.fromkeys(numbers))
