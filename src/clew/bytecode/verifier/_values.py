"""What the verifier knows about one value, packed into an int for speed.

From the lowest bit up:

- the `Kind`s that it may be, and `UNFINISHED`;
- a note, or 0, whose meaning depends on the kind: a tuple's length and the kinds of its items; the constant that is
  some code, or a function's code; that a list holds only exceptions; the instruction that made an optional exception;
- one bit for each local whose reference it may have borrowed.
"""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from types import CellType, CodeType, FunctionType, NoneType

from clew.bytecode.versions import Kind

# Arithmetic on an IntFlag is slow, so these are plain ints.
NULL, INDEX, NONE, BOOL, INT, STR = map(int, (Kind.NULL, Kind.INDEX, Kind.NONE, Kind.BOOL, Kind.INT, Kind.STR))
TUPLE, LIST, CODE, FUNCTION, CELL = map(int, (Kind.TUPLE, Kind.LIST, Kind.CODE, Kind.FUNCTION, Kind.CELL))
ITERATOR, INDEXED, EXCEPTION, OBJECT = map(int, (Kind.ITERATOR, Kind.INDEXED, Kind.EXCEPTION, Kind.OBJECT))
DICT, INTERPOLATION, OTHER = map(int, (Kind.DICT, Kind.INTERPOLATION, Kind.OTHER))

UNFINISHED = int(Kind.ANYTHING) + 1
"""A function that still lacks the closure that its code needs."""

KIND_BITS = UNFINISHED.bit_length()
KINDS = (1 << KIND_BITS) - 1
_LEADING = 3
BORROW_SHIFT = (2 + _LEADING) * KIND_BITS + 32
NOTE = (1 << BORROW_SHIFT) - 1 - KINDS
BORROWS = -1 << BORROW_SHIFT

_BY_TYPE: dict[type, int] = {
    NoneType: NONE,
    bool: BOOL,
    int: INT,
    str: STR,
    float: OTHER,
    bytes: OTHER,
    frozenset: OTHER,
    tuple: TUPLE,
    list: LIST,
    set: int(Kind.SET),
    dict: DICT,
    CodeType: CODE,
    FunctionType: FUNCTION,
    CellType: CELL,
}
_WORDS = {
    Kind.NULL: "NULL",
    Kind.INDEX: "a loop's index",
    Kind.UNBOXED_LASTI: "a handler's offset",
    Kind.LASTI: "a handler's offset",
    Kind.PHANTOM: "the slot that FOR_ITER leaves for END_FOR",
    Kind.NONE: "None",
    Kind.INT: "an int",
    Kind.CODE: "a code object",
    Kind.ITERATOR: "an iterator",
    Kind.INDEXED: "the result of GET_ITER",
    Kind.EXCEPTION: "an exception",
    Kind.INTERPOLATION: "an interpolation",
    Kind.OTHER: "some other object",
}


def noted(kinds: int, note: int) -> int:
    """Return a value with a note, which may be any number from 0 up."""
    return kinds | note + 1 << KIND_BITS


def note_of(value: int) -> int | None:
    """Return the note of a value, if it has one."""
    return ((value & NOTE) >> KIND_BITS) - 1 if value & NOTE else None


def tuple_of(items: list[int]) -> int:
    """Return the value of a tuple of these values. Its note has its length, all its kinds, and those of a few items."""
    first, second, third = [*items[:_LEADING], 0, 0, 0][:_LEADING]
    leading = ((third & KINDS) << KIND_BITS | second & KINDS) << KIND_BITS | first & KINDS
    return noted(TUPLE, (len(items) << _LEADING * KIND_BITS | leading) << KIND_BITS | reduce(or_, items, 0) & KINDS)


def length_if_all(value: int, kinds: int) -> int | None:
    """Return the length of a tuple, if that is known and so is that all its items are among `kinds`."""
    note = note_of(value)
    return None if note is None or note & KINDS & ~kinds else note >> KIND_BITS * (1 + _LEADING)


def is_tuple_of(value: int, *items: int) -> bool:
    """Whether a tuple is known to have just these few items, each among the given kinds."""
    note = note_of(value) or 0
    fits = all(not note >> KIND_BITS * place & KINDS & ~kinds for place, kinds in enumerate(items, 1))
    return fits and length_if_all(value, OBJECT) == len(items)


def kind_of(constant: object) -> int:
    """Return the kind of a real object."""
    kind = type(constant)
    if kind in _BY_TYPE:
        return _BY_TYPE[kind]
    if issubclass(kind, BaseException):
        return EXCEPTION
    return ITERATOR if any("__next__" in vars(base) for base in kind.__mro__) else OTHER


def join(these: Iterable[int], those: Iterable[int]) -> list[int]:
    """Return what is known of each slot where two paths meet."""
    return [(a | b) & ~NOTE if (a ^ b) & NOTE else a | b for a, b in zip(these, those, strict=True)]


def in_words(kinds: int) -> str:
    """Describe a set of kinds."""
    words = ["a function without its closure"] if kinds & UNFINISHED else []
    if kinds & OBJECT == OBJECT:
        words, kinds = [*words, "any object"], kinds & ~OBJECT
    words += [_WORDS.get(kind, f"a {str(kind.name).lower()}") for kind in Kind if kinds & kind]
    return " or ".join(dict.fromkeys(words))
