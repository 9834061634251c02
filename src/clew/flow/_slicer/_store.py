"""Abstract objects, the cells that hold them, and the worklist that runs a task again when what it read has grown."""

import enum
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clew.errors import ClewError

_EFFORT_OF_A_TASK = 30


class Limits(NamedTuple):
    """How much the analysis tells apart, and how hard it tries."""

    activations: int
    """Of one function."""
    crowd: int
    """A cell that would hold more objects than this has those of a kind merged."""
    effort: int
    """Roughly, objects read from cells, for each statement of the program."""
    gives_up: bool = False
    """Whether the instances in a cell that is still crowded after merging are left to the library."""


class Tangled(ClewError):
    """The effort has run out."""


class Sort(enum.Enum):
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

    def __new__(cls, serial: int, sort: Sort, site: Any = None, detail: Any = None) -> "Thing":
        self = super().__new__(cls, serial)
        self.sort, self.site, self.detail = sort, site, detail
        return self


Things = Set[Thing]
NOTHING: frozenset[Thing] = frozenset()
WORLD = Thing(1, Sort.WORLD)
INPUT = "input"
SHARED = "shared"
"""An opaque object that may share state with any library."""
GIVEN_UP = "given up"
"""The key of the cell that holds the instances which are to be left to the library."""


class Arguments(NamedTuple):
    """What a call passes. Anything in `spread` may fill any parameter after those that `positional` fills."""

    positional: tuple[frozenset[Thing], ...] = ()
    keywords: tuple[tuple[str, frozenset[Thing]], ...] = ()
    spread: frozenset[Thing] = NOTHING
    may_omit: bool = False
    """Whether a parameter may take its default even so."""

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


class Link(enum.Enum):
    """How a dependence crosses calls, seen from the unit that depends."""

    LOCAL = enum.auto()  # It stays within one call.
    CALLEE = enum.auto()
    CALLER = enum.auto()
    FAR = enum.auto()  # It may go to any call of any function: by the heap, a global or a closure.
    FAULT = enum.auto()  # The same, but it only decides whether the unit raises.


@dataclass(eq=False, slots=True)
class Unit:
    """What a slice takes or leaves as a whole: a `Part` of a body in one `Activation`, or code outside the project."""

    part: Any = None
    home: Any = None
    reads: dict[tuple["Cell | Thing", Link], None] = field(default_factory=dict)
    """To read a thing is to read all that it holds, at any depth."""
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

    things: frozenset[Thing] = NOTHING
    writers: dict[Unit, bool] = field(default_factory=dict)
    """Each with whether it is known to write, and has not just handed the owner to unknown code."""
    watchers: dict[Task, None] = field(default_factory=dict)
    sources: dict["Cell", Unit | None] = field(default_factory=dict)
    """The cells whose writers count as its own, each with the unit whose unknown code may have tied the two."""
    targets: list["Cell"] = field(default_factory=list)
    kinds: dict[Hashable, Thing] | None = None
    """Once it is crowded, the one object of each kind."""


class Store:
    """Every cell, and the tasks that wait to run. Reads and writes are put down to `unit`.

    The key of a field is a pair of a thing and a name.
    """

    def __init__(self, limits: Limits, statements: int) -> None:
        self.limits = limits
        self.unit = Unit()
        self.memo: dict[Hashable, Things] = {}
        """Results for the running task alone."""
        self.absorbed: set[Thing] = set()
        """Instances that have escaped. `WORLD` is read in their place, which says as much and keeps sets small."""
        self.pinned: set[Thing] = set()
        """The objects that are never merged."""
        self._task = Task(self.unit, tuple)
        self._effort_left = limits.effort * (1_000 + statements)
        self._things: dict[tuple[Sort, Any, Any], Thing] = {}
        self._cells: dict[Hashable, Cell] = {}
        self._fields: dict[Thing, list[Hashable]] = defaultdict(list)
        self._merged: dict[Thing, Thing] = {}
        self._arriving: list[tuple[Cell, Things]] = []
        self._queue: deque[Task] = deque()
        self._queued: set[Task] = set()

    def thing(self, sort: Sort, site: Any, detail: Any = None) -> Thing:
        """Return the one abstract object with this description."""
        key = (sort, site, detail)
        return self._things.get(key) or self._things.setdefault(key, Thing(WORLD + 1 + len(self._things), *key))

    def cell(self, key: Hashable) -> Cell:
        if cell := self._cells.get(key):
            return cell
        if type(key) is tuple and type(key[0]) is Thing:
            owner, name = key
            if owner in self._merged:
                return self._cells.setdefault(key, self.cell((self._leader(owner), name)))
            self._fields[owner].append(name)
        return self._cells.setdefault(key, Cell())

    def peek(self, key: Hashable) -> frozenset[Thing]:
        """Return what a cell holds, without depending on its writers."""
        return self._watch(self.cell(key))

    def read(self, key: Hashable, link: Link = Link.FAR) -> frozenset[Thing]:
        cell = self.cell(key)
        self.unit.reads[cell, link] = None
        return self._watch(cell)

    def write(self, key: Hashable, things: Things = NOTHING, is_known: bool = True) -> None:
        cell = self.cell(key)
        cell.writers[self.unit] = is_known or cell.writers.get(self.unit, False)
        if not things <= cell.things:
            self._arriving.append((cell, things))
            self._spread()

    def include(self, source: Hashable, target: Hashable) -> None:
        """Make whatever is written to one cell count as written to another."""
        self._link(self.cell(source), self.cell(target))
        self._spread()

    def depend(self, reader: Hashable, source: Hashable) -> None:
        """Make the readers of one cell depend on the writers of another, whose objects stay where they are."""
        self.cell(reader).sources.setdefault(self.cell(source), self.unit)

    def schedule(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if task not in self._queued:
                self._queued.add(task)
                self._queue.append(task)

    def settle(self) -> None:
        """Run tasks until no cell grows."""
        while self._queue:
            self._task = task = self._queue.popleft()
            self.unit, self.memo = task.unit, {}
            self._queued.remove(task)
            task.work()
            self._effort_left -= _EFFORT_OF_A_TASK
            if self._effort_left < 0:
                raise Tangled("the program is too tangled for a static slice: too many objects reach too many lines")

    def stop_counting(self) -> None:
        self._effort_left = sys.maxsize

    def _watch(self, cell: Cell) -> frozenset[Thing]:
        cell.watchers[self._task] = None
        things = cell.things
        self._effort_left -= 1 + len(things)
        return things if things.isdisjoint(self.absorbed) else things - self.absorbed | {WORLD}

    def _link(self, source: Cell, target: Cell) -> None:
        source.targets.append(target)
        target.sources[source] = None
        self._arriving.append((target, source.things))

    def _spread(self) -> None:
        while self._arriving:
            cell, things = self._arriving.pop()
            new = things - cell.things
            if cell.kinds is None and len(cell.things) + len(new) > self.limits.crowd:
                new, cell.things, cell.kinds = cell.things.union(new), NOTHING, {}
            if cell.kinds is not None:
                new = {self._join(thing, cell.kinds) for thing in sorted(new)} - cell.things
            if new:
                cell.things = cell.things.union(new)
                self.schedule(cell.watchers)
                self._arriving += [(target, new) for target in cell.targets]
                if self.limits.gives_up and len(cell.things) > 2 * self.limits.crowd:
                    self._arriving.append(
                        (self.cell(GIVEN_UP), {one for one in cell.things if one.sort is Sort.INSTANCE})
                    )

    def _join(self, thing: Thing, kinds: dict[Hashable, Thing]) -> Thing:
        """Merge an object with the first of its kind, as in Steensgaard's analysis, and return that."""
        if thing.sort is Sort.CONTAINER and not thing.detail:
            first = kinds.setdefault(thing.site[1] == "tuple", thing)
        elif thing.sort in (Sort.INSTANCE, Sort.OPAQUE) and thing not in self.pinned:
            first = kinds.setdefault((thing.sort, thing.detail), thing)
        else:
            return thing
        kept, gone = self._leader(first), self._leader(thing)
        if kept is not gone:
            self._merged[gone] = kept
            for name in self._fields.pop(gone, ()):
                old, new = self._cells[gone, name], self.cell((kept, name))
                self._link(old, new)
                self._link(new, old)
        return first

    def _leader(self, thing: Thing) -> Thing:
        while (next_up := self._merged.get(thing)) is not None:
            self._merged[thing] = self._merged.get(next_up, next_up)
            thing = next_up
        return thing
