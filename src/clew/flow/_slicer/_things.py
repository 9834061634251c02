"""Abstract objects, and the arguments of a call."""

import enum
from collections.abc import Set
from typing import Any, NamedTuple


class Name(enum.Enum):
    """A member is part of a key millions of times, and `Enum` would hash it in Python."""

    __hash__ = object.__hash__


class Sort(Name):
    """What an abstract object stands for. Each comment gives its `site` and its `detail`."""

    MODULE = enum.auto()  # the Module
    FUNCTION = enum.auto()  # the definition; the activation that runs the definition
    CLASS = enum.auto()  # the same
    INSTANCE = enum.auto()  # where it is made; its class, or None for a built-in one
    CONTAINER = enum.auto()  # where it is made; for an iterator or a `defaultdict`, the unit that makes its items
    METHOD = enum.auto()  # a FUNCTION, the name of a built-in method, or None for any of an instance's; the receiver
    WRAPPER = enum.auto()  # where it is made; "property", "classmethod" or "staticmethod"
    SUPER = enum.auto()  # the CLASS in which it is made; the receiver
    OPAQUE = enum.auto()  # where it is made; INPUT, SHARED or None. Its type is unknown, and it stands for its parts.
    LIBRARY = enum.auto()  # the dotted name of a module, function, class or constant; a model, if it has no name
    WORLD = enum.auto()  # Any other object from outside the project, and anything that has been handed to one.


class Thing(int):
    """An abstract object. Numbers, strings and the like have none, since sharing them has no effect.

    It is its own serial number, so that sets of things are in the same order on every run, and so slices are the same.
    """

    sort: Sort
    site: Any
    detail: Any
    kind: object
    """What it has in common with the objects that it may be merged with, if there are any."""

    def __new__(cls, serial: int, sort: Sort, site: Any = None, detail: Any = None) -> "Thing":
        self = super().__new__(cls, serial)
        self.sort, self.site, self.detail, self.kind = sort, site, detail, None
        if sort is Sort.CONTAINER and not detail:
            self.kind = sort, site[1] == "tuple"
        elif sort is Sort.INSTANCE or sort is Sort.OPAQUE:
            self.kind = sort, detail, type(site)
        return self


Things = Set[Thing]
NOTHING: frozenset[Thing] = frozenset()
WORLD = Thing(1, Sort.WORLD)
INPUT = "input"
SHARED = "shared"
"""An opaque object that may share state with any library."""


class Arguments(NamedTuple):
    """What a call passes. Anything in `spread` may fill any parameter after those that `positional` fills."""

    positional: tuple[frozenset[Thing], ...] = ()
    keywords: tuple[tuple[str, frozenset[Thing]], ...] = ()
    spread: frozenset[Thing] = NOTHING
    may_omit: bool = False
    """Whether a parameter may take its default even so."""
    giver: Thing | None = None
    """The opaque object that makes the call. All its calls of a function are alike, and share an activation."""

    @classmethod
    def of(cls, *positional: Things, spread: Things = NOTHING) -> "Arguments":
        return cls(tuple(map(frozenset, positional)), (), frozenset(spread))

    def after(self, *first: Thing) -> "Arguments":
        """Return these arguments with one more in front, which may be any of `first`."""
        return self._replace(positional=(frozenset(first), *self.positional))

    def at(self, position: int) -> frozenset[Thing]:
        return self.positional[position] if position < len(self.positional) else self.spread

    def named(self, name: str) -> frozenset[Thing]:
        return dict(self.keywords).get(name, self.spread)

    def unnamed(self, start: int = 0) -> frozenset[Thing]:
        return self.spread.union(*self.positional[start:])

    def all(self, start: int = 0) -> frozenset[Thing]:
        return self.unnamed(start).union(*(things for _, things in self.keywords))
