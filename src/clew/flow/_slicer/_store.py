"""The cells that hold abstract objects, and the worklist that runs a task again when what it read has grown."""

import enum
import heapq
import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.flow._slicer._things import NOTHING, WORLD, Name, Sort, Thing, Things

GIVEN_UP = "given up"
"""The key of the cell that holds the instances which are to be left to the library."""
_EFFORT_OF_A_TASK = 30


class Limits(NamedTuple):
    """How much the analysis tells apart, and how hard it tries."""

    activations: int = 16
    """Of one function."""
    crowd: int = 48
    """A cell that would hold more objects than this has those of a kind merged."""
    effort: int = 500
    """Roughly, objects read from cells, for each statement of the program."""
    gives_up: bool = False
    """Whether the instances in a cell that is still crowded after merging are left to the library."""
    then: "Limits | None" = None
    """The limits with which to carry on once the effort has run out."""


class Tangled(ClewError):
    """The effort has run out."""


class Link(Name):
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

    @property
    def is_start(self) -> bool:
        """Whether this stands for the entering of a body."""
        return self.home is not None and self is self.home.start


@dataclass(eq=False, slots=True)
class Task:
    unit: Unit
    work: Callable[[], object]
    effort: int = 0
    """What it has cost so far. The cheapest goes first, so that a costly one finds much new each time."""
    is_waiting: bool = False


@dataclass(eq=False, slots=True)
class Cell:
    """A variable's definition, a field, a parameter or a result."""

    things: frozenset[Thing] = NOTHING
    writers: dict[Unit, bool] = field(default_factory=dict)
    """Each with whether it is known to write, and has not just handed the owner to unknown code."""
    watchers: dict[Task, None] = field(default_factory=dict)
    sources: dict["Cell", None] = field(default_factory=dict)
    """The cells whose writers count as its own."""
    ties: dict["Cell", set[Any]] = field(default_factory=dict)
    """Others that count, each with the activations whose unknown code may have tied the two."""
    targets: list["Cell"] = field(default_factory=list)
    kinds: dict[Hashable, Thing] | None = None
    """The one object of each kind that has been crowded here."""
    unseen: set[Thing] | None = None
    """What it holds besides `things`, while nothing has looked at it. A crowd does no harm there."""


class Store:
    """Every cell, and the tasks that wait to run. Reads and writes are put down to `unit`.

    The key of a field is a pair of a thing and a name.
    """

    def __init__(self, limits: Limits, statements: int) -> None:
        self._statements = statements
        self.limit(limits)
        self.unit = Unit()
        self.memo: dict[Hashable, Things] = {}
        """Results for the running task alone."""
        self.absorbed: set[Thing] = set()
        """Instances that have escaped. `WORLD` is read in their place, which says as much and keeps sets small."""
        self.pinned: set[Thing] = set()
        """The objects that are never merged."""
        self._frozen: dict[Unit, dict[Task, None]] = {}
        """The units that have run for the last time, each with the tasks that would run again otherwise."""
        self._task = Task(self.unit, tuple)
        self._things: dict[tuple[Sort, Any, Any], Thing] = {}
        self._cells: dict[Hashable, Cell] = {}
        self._fields: dict[Thing, list[Hashable]] = defaultdict(list)
        self._merged: dict[Thing, Thing] = {}
        self._arriving: list[tuple[Cell, Things]] = []
        self._queue: list[tuple[int, int, Task]] = []
        self._turns = itertools.count()

    def limit(self, limits: Limits) -> None:
        """Set the limits, and begin to count effort."""
        self.limits, self._effort_left = limits, limits.effort * (2_000 + self._statements)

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

    def note(self, key: Hashable, link: Link = Link.FAR) -> None:
        """Depend on a cell's writers, whatever objects it holds."""
        self.unit.reads[self.cell(key), link] = None

    def write(self, key: Hashable, things: Things = NOTHING, is_known: bool = True) -> None:
        cell = self.cell(key)
        cell.writers[self.unit] = is_known or cell.writers.get(self.unit, False)
        if not things <= cell.things:
            self._arriving.append((cell, things))
            self._spread()

    def add(self, key: Hashable, things: Things) -> None:
        """Put objects in a cell, and blame no unit for it."""
        cell = self.cell(key)
        if not things <= cell.things:
            self._arriving.append((cell, things))
            self._spread()

    def include(self, source: Hashable, target: Hashable) -> None:
        """Make whatever is written to one cell count as written to another."""
        if self.cell(source) not in self.cell(target).sources:
            self._link(self.cell(source), self.cell(target))
            self._spread()

    def depend(self, reader: Hashable, source: Hashable) -> None:
        """Make the readers of one cell depend on the writers of another, whose objects stay where they are."""
        self.cell(reader).ties.setdefault(self.cell(source), set()).add(self.unit.home)

    def schedule(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if task.unit in self._frozen:
                self._frozen[task.unit][task] = None
            elif not task.is_waiting:
                task.is_waiting = True
                heapq.heappush(self._queue, (task.effort, next(self._turns), task))

    def freeze(self, units: Iterable[Unit]) -> None:
        """Keep from some units all that is written from now on."""
        self._frozen = {unit: {} for unit in units} | self._frozen

    def thaw(self, first: Unit) -> None:
        """Let a unit run again, with all that it sets running: a generator is resumed, for one."""
        stack = [first] if first in self._frozen else []
        while stack:
            if (unit := stack.pop()) in self._frozen:
                self.schedule(self._frozen.pop(unit))
                is_call = unit.is_start and unit.home.thing.sort is Sort.FUNCTION
                stack += unit.home.units.values() if is_call else unit.callees

    def settle(self) -> None:
        """Run tasks until no cell grows."""
        while self._queue:
            self._task = task = heapq.heappop(self._queue)[-1]
            self.unit, self.memo, task.is_waiting, before = task.unit, {}, False, self._effort_left
            task.work()
            self._effort_left -= _EFFORT_OF_A_TASK
            task.effort += before - self._effort_left
            if self._effort_left < 0 and self.limits.then:
                self.limit(self.limits.then)
            elif self._effort_left < 0:
                raise Tangled("the program is too tangled for a static slice: too many objects reach too many lines")

    def spend(self, effort: int) -> None:
        """Count work that reads no cell."""
        self._effort_left -= effort

    def stop_counting(self) -> None:
        self._effort_left = sys.maxsize

    def _watch(self, cell: Cell) -> frozenset[Thing]:
        cell.watchers[self._task] = None
        if cell.unseen:
            self._reveal(cell)
            self._spread()
        things = cell.things
        self._effort_left -= 1 + len(things)
        return things if things.isdisjoint(self.absorbed) else things - self.absorbed | {WORLD}

    def _link(self, source: Cell, target: Cell) -> None:
        source.targets.append(target)
        target.sources[source] = None
        self._arriving.append((target, source.things))
        self._reveal(source)

    def _reveal(self, cell: Cell) -> None:
        if cell.unseen:
            self._arriving.append((cell, cell.unseen))
            cell.unseen = None

    def _spread(self) -> None:
        while self._arriving:
            cell, things = self._arriving.pop()
            new = things - cell.things
            if not self._merged.keys().isdisjoint(new):
                new = set(map(self._leader, new)) - cell.things
            if cell.kinds:
                new = {self._join(thing, cell.kinds) for thing in sorted(new)} - cell.things
            if new and len(cell.things) + len(new) > self.limits.crowd:
                if not (cell.watchers or cell.targets):
                    cell.unseen = cell.unseen or set()
                    cell.unseen.update(new)
                    continue
                new = self._thinned(cell, new)
            if new:
                cell.things = cell.things.union(new)
                self.schedule(cell.watchers)
                self._arriving += [(target, new) for target in cell.targets]
                if self.limits.gives_up and len(cell.things) > 2 * self.limits.crowd:
                    self._arriving.append(
                        (self.cell(GIVEN_UP), {one for one in cell.things if one.sort is Sort.INSTANCE})
                    )

    def _thinned(self, cell: Cell, new: Things) -> Things:
        """Merge each kind that makes up a third of a crowd. Return what is left of the new objects."""
        alike: dict[Hashable, list[Thing]] = defaultdict(list)
        for thing in sorted(cell.things.union(new) - self.pinned):
            alike[thing.kind].append(thing)
        self._effort_left -= len(cell.things)
        kinds = {kind: things[0] for kind, things in alike.items() if kind and len(things) > self.limits.crowd // 3}
        if kinds:
            cell.kinds = kinds = kinds | (cell.kinds or {})
            cell.things = frozenset(thing for thing in sorted(cell.things) if self._join(thing, kinds) is thing)
            new = {self._join(thing, kinds) for thing in sorted(new)} - cell.things
        return new

    def _join(self, thing: Thing, kinds: dict[Hashable, Thing]) -> Thing:
        """Merge an object with the first of its kind, as in Steensgaard's analysis, and return that."""
        if thing.kind not in kinds or thing in self.pinned:
            return thing
        first = kinds[thing.kind]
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
