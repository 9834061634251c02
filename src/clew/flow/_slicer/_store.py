"""Abstract objects, the cells that hold them, and the worklist that runs a task again when what it read has grown."""

import enum
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Sort(enum.Enum):
    """What an abstract object stands for. Each comment gives its `site` and its `detail`."""

    FUNCTION = enum.auto()  # the definition
    CLASS = enum.auto()  # the definition
    INSTANCE = enum.auto()  # where it is made; its class, or None for a built-in one
    CONTAINER = enum.auto()  # where it is made; for an iterator or a `defaultdict`, the unit that makes its items
    METHOD = enum.auto()  # a FUNCTION, or the name of a container's method; the receiver
    WRAPPER = enum.auto()  # where it is made; "property", "classmethod" or "staticmethod"
    SUPER = enum.auto()  # the CLASS in which it is made; the receiver
    LIBRARY = enum.auto()  # a dotted name that has a model, or leads to one
    WORLD = enum.auto()  # Any other object from outside the file, and anything that has been handed to one.


class Thing(int):
    """An abstract object. Numbers, strings and the like have none, since sharing them has no effect.

    It is its own serial number, so that sets of things are in the same order on every run, and so slices are the same.
    """

    sort: Sort
    site: Any
    detail: Any

    def __new__(cls, serial: int, sort: Sort, site: Any = None, detail: Any = None) -> "Thing":
        self = super().__new__(cls, serial)
        self.sort, self.site, self.detail = sort, site, detail
        return self


Things = Set[Thing]
NOTHING: frozenset[Thing] = frozenset()
WORLD = Thing(1, Sort.WORLD)


class Arguments(NamedTuple):
    """What a call passes. Anything in `spread` may fill any parameter after those that `positional` fills."""

    positional: tuple[frozenset[Thing], ...] = ()
    keywords: tuple[tuple[str, frozenset[Thing]], ...] = ()
    spread: frozenset[Thing] = NOTHING

    @classmethod
    def of(cls, *positional: Things, spread: Things = NOTHING) -> "Arguments":
        return cls(tuple(map(frozenset, positional)), (), frozenset(spread))

    def after(self, first: Thing) -> "Arguments":
        """Return these arguments with one more in front."""
        return self._replace(positional=(frozenset([first]), *self.positional))

    def at(self, position: int) -> frozenset[Thing]:
        return self.positional[position] if position < len(self.positional) else self.spread

    def named(self, name: str) -> frozenset[Thing]:
        return dict(self.keywords).get(name, self.spread)

    def unnamed(self, start: int = 0) -> frozenset[Thing]:
        return self.spread.union(*self.positional[start:])

    def all(self, start: int = 0) -> frozenset[Thing]:
        return self.unnamed(start).union(*(things for _, things in self.keywords))


class Link(enum.Enum):
    """How a dependence crosses calls, seen from the unit that depends."""

    LOCAL = enum.auto()  # It stays within one call.
    CALLEE = enum.auto()
    CALLER = enum.auto()
    FAR = enum.auto()  # It may go to any call of any function: by the heap, a global or a closure.


@dataclass(eq=False, slots=True)
class Unit:
    """What a slice takes or leaves as a whole: mostly, one node of a graph."""

    lines: frozenset[int] = frozenset()
    reads: dict[tuple["Cell", Link], None] = field(default_factory=dict)
    callees: dict["Unit", None] = field(default_factory=dict)
    """The units that this one sets running: the start of a body, the maker of an iterator, or the library."""
    catches: bool = False
    """Whether an exception from a callee may be caught, here or by this body."""
    throws: bool = False
    """Whether this stops the program on purpose: `raise`, `assert` or `exit`."""


class Task(NamedTuple):
    unit: Unit
    work: Callable[[], object]


@dataclass(eq=False, slots=True)
class Cell:
    """A variable's definition, a field, a parameter or a result."""

    things: set[Thing] = field(default_factory=set)
    writers: dict[Unit, None] = field(default_factory=dict)
    watchers: dict[Task, None] = field(default_factory=dict)


class Store:
    """Every cell, and the tasks that wait to run. Reads and writes are put down to the running task's unit."""

    def __init__(self) -> None:
        self.task = Task(Unit(), tuple)
        self.memo: dict[Hashable, Things] = {}
        """Results for the running task alone."""
        self.absorbed: set[Thing] = set()
        """Instances that have escaped. `WORLD` is read in their place, which says as much and keeps sets small."""
        self._things: dict[tuple[Sort, Any, Any], Thing] = {}
        self._cells: dict[Hashable, Cell] = {}
        self._queue: deque[Task] = deque()
        self._queued: set[Task] = set()

    def thing(self, sort: Sort, site: Any, detail: Any = None) -> Thing:
        """Return the one abstract object with this description."""
        key = (sort, site, detail)
        return self._things.get(key) or self._things.setdefault(key, Thing(WORLD + 1 + len(self._things), *key))

    def peek(self, key: Hashable) -> Things:
        """Return what a cell holds, without depending on its writers."""
        return self._watch(self._cell(key))

    def read(self, key: Hashable, link: Link = Link.FAR) -> frozenset[Thing]:
        cell = self._cell(key)
        self.task.unit.reads[cell, link] = None
        return self._watch(cell)

    def write(self, key: Hashable, things: Things = NOTHING) -> None:
        cell = self._cell(key)
        cell.writers[self.task.unit] = None
        if not things <= cell.things:
            cell.things.update(things)
            self.schedule(cell.watchers)

    def schedule(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if task not in self._queued:
                self._queued.add(task)
                self._queue.append(task)

    def settle(self) -> None:
        """Run tasks until no cell grows."""
        while self._queue:
            self.task, self.memo = self._queue.popleft(), {}
            self._queued.remove(self.task)
            self.task.work()

    def _watch(self, cell: Cell) -> frozenset[Thing]:
        cell.watchers[self.task] = None
        things = frozenset(cell.things)
        return things if things.isdisjoint(self.absorbed) else things - self.absorbed | {WORLD}

    def _cell(self, key: Hashable) -> Cell:
        return self._cells.get(key) or self._cells.setdefault(key, Cell())
