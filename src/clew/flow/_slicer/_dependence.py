"""The dependence graph of a program that has been interpreted. A vertex's edges are worked out when asked for."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clew.flow._slicer._clock import ALWAYS, Time, in_order, spread
from clew.flow._slicer._control import Control, catchers, controllers, protected
from clew.flow._slicer._heap import Slot
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._routine import Activation, Part, Routine
from clew.flow._slicer._store import Cell, Link, Unit
from clew.flow._slicer._things import WORLD, Sort, Thing
from clew.flow._steps import Role
from clew.graph import predecessors, reachable


class Outcome(NamedTuple):
    """Whether a call returns or raises: for any reason if it is `guarded`, and otherwise on purpose."""

    callee: Unit
    guarded: bool


class Raising(NamedTuple):
    """That a `raise` statement runs, where nothing catches it and so it does not matter what it raises."""

    unit: Unit


Vertex = Unit | Cell | Thing | Outcome | Raising
"""A cell stands between its writers and its readers, and a thing for all within it. That keeps the graph linear."""


class Edge(NamedTuple):
    target: Vertex
    link: Link = Link.LOCAL
    is_control: bool = False
    gate: Part | None = None
    """If there is one, the edge counts only in a slice that holds this part."""


class Dependence:
    """What each unit depends on."""

    def __init__(self, machine: Machine, earlier: Unit, last: Unit) -> None:
        """`earlier` and `last` make the calls of an importer."""
        activations = machine.activations.all
        self._machine, self._main, self._importers = machine, activations[0], (earlier, last)
        entered = [callee.home for callee in (*earlier.callees, *last.callees) if callee.home]
        self._entries = {activation.routine for activation in entered}
        self._focus: set[Activation] | None = None
        self.units = [machine.library, earlier, last]
        self.units += (unit for activation in activations for unit in activation.units.values())
        self._callers: dict[Unit, list[Unit]] = defaultdict(list)
        for unit in self.units:
            for callee in unit.callees:
                self._callers[callee].append(unit)
        for activation in activations:
            for part in protected(activation):
                activation.units[part].catches = True

        runs = _runs(self.units, activations)
        catching = [at for at, unit in enumerate(self.units) if unit.catches and unit not in self._importers]
        self._guarded = {self.units[at] for at in reachable(runs, [other for at in catching for other in runs[at]])}
        """The units whose exceptions a caller may catch. Those of the others end the program, which is not followed."""
        throwing = [at for at, unit in enumerate(self.units) if unit.throws]
        self.throwing = {self.units[at] for at in reachable(predecessors(runs), throwing)}
        """The units that may stop the program on purpose, themselves or by a callee."""
        if last.callees:  # The import has succeeded, or there would be no call to slice.
            for activation in {self._main} | (called_from([self._main]) - called_from(entered)):
                self.throwing.difference_update(activation.units.values())
        self.times = spread(self.units, runs, self._fixed_times(earlier, last))
        self._controls: dict[tuple[Routine, Control], dict[Part, set[Part]]] = {}
        self._local: dict[Activation, dict[Unit, list[Edge]]] = {}
        self.probes: dict[Unit, list[Edge]] = {}
        """Units that are no part of the program, with their edges apart from what they read."""

    def _fixed_times(self, earlier: Unit, last: Unit) -> dict[Unit, Time]:
        after = len(self._main.routine.steps.numbers)
        # The library has threads, and it keeps what it is given.
        fixed = {self._machine.library: ALWAYS, earlier: (after, after), last: (after + 1, math.inf)}
        for start in last.callees:
            runs_once = start.is_start and self._callers[start] == [last] and not start.home.routine.suspends
            if runs_once and start.home.routine.root is self._machine.setting.entry:
                fixed |= in_order(start.home, after + 1)
        return fixed | in_order(self._main, 0)

    def edges(self, vertex: Vertex) -> Iterator[Edge]:
        """Yield what a vertex depends on."""
        if isinstance(vertex, Cell):
            return self._of_cell(vertex)
        if isinstance(vertex, Unit):
            return self._of_unit(vertex)
        if isinstance(vertex, Raising):
            return (edge for edge in self.local_edges(vertex.unit) if edge.is_control)
        return self._of_outcome(vertex) if isinstance(vertex, Outcome) else self._of_thing(vertex)

    def focus(self, starts: Iterable[Activation]) -> None:
        """Slice a library for some of the importer's calls. Its other calls only supply the state that those find."""
        self._focus = called_from(starts) | called_from([self._main])

    def _is_in_focus(self, activation: Activation | None) -> bool:
        return self._focus is None or activation in self._focus

    def _of_cell(self, cell: Cell) -> Iterator[Edge]:
        yield from (Edge(unit) for unit, is_known in cell.writers.items() if is_known or self._is_in_focus(unit.home))
        yield from map(Edge, cell.sources)
        yield from (Edge(source) for source, homes in cell.ties.items() if any(map(self._is_in_focus, homes)))

    def _of_unit(self, unit: Unit) -> Iterator[Edge]:
        if unit in self._importers:  # What the importer does is input.
            return
        guarded = unit.catches or unit in self._guarded
        yield from (Edge(source, link) for source, link in unit.reads if guarded or link is not Link.FAULT)
        yield from (Edge(Outcome(callee, guarded), Link.CALLEE, True) for callee in unit.callees if callee.is_start)
        link = Link.CALLER if unit.is_start else Link.FAR
        yield from (Edge(caller, link, True) for caller in self._deciding_callers(unit))
        if unit.is_start and unit.home.routine in self._entries:  # No line calls it, so none names its definition.
            maker = unit.home.thing.detail
            if definition := maker and maker.routine.doing.get((Role.RUN, unit.part.syntax)):
                yield Edge(maker.units[definition], Link.CALLEE, True)
        yield from self.probes[unit] if unit in self.probes else self.local_edges(unit)

    def _deciding_callers(self, unit: Unit) -> list[Unit]:
        """A module runs once, so if one import of it is sure to run, the others change nothing."""
        callers = self._callers.get(unit, [])
        if callers and unit.is_start and unit.home.thing.sort is Sort.MODULE:
            first = callers[0]
            if first.home and first.part.syntax in first.part.module.tree.body:
                return [first]
        return callers

    def _of_outcome(self, outcome: Outcome) -> Iterator[Edge]:
        activation: Activation = outcome.callee.home
        fallible = activation.routine.steps.fallible
        for step, part in activation.routine.at_step.items():
            unit = activation.units[part]
            if fallible[step] and (outcome.guarded or unit in self.throwing):
                only_leaves = isinstance(part.syntax, ast.Raise) and not (outcome.guarded or unit.catches)
                yield Edge(Raising(unit) if only_leaves else unit, is_control=True)

    def _of_thing(self, thing: Thing) -> Iterator[Edge]:
        cell = self._machine.store.cell(WORLD if thing is WORLD else (thing, Slot.ALL))
        yield Edge(cell, Link.FAR)
        if thing.sort is not Sort.MODULE:
            yield from map(Edge, [thing.detail] if thing.sort is Sort.METHOD else [*cell.things, *(cell.unseen or ())])

    def local_edges(self, unit: Unit) -> list[Edge]:
        """Return the edges that stay within a unit's activation."""
        if unit.home and unit.home not in self._local:
            edges = self._local[unit.home] = defaultdict[Unit, list[Edge]](list)
            self._add_control(unit.home, edges)
            self._add_parts(unit.home, edges)
        return self._local[unit.home][unit] if unit.home else []

    def _add_control(self, activation: Activation, edges: dict[Unit, list[Edge]]) -> None:
        routine, units = activation.routine, activation.units
        control = Control(
            may_throw=activation.start in self._guarded or activation.start in self.throwing,
            leaving=frozenset(part for part, unit in units.items() if unit in self._guarded or unit in self.throwing),
            catching=frozenset(part for part, unit in units.items() if unit.catches),
            calling=frozenset(part for part, unit in units.items() if any(one.is_start for one in unit.callees)),
        )
        if (routine, control) not in self._controls:
            self._controls[routine, control] = controllers(routine, control)
        for part, branches in self._controls[routine, control].items():
            edges[units[part]] += [Edge(units[other], is_control=True) for other in (routine.start, *branches)]
        for catcher, raisers, keeps_exception in catchers(activation):
            edges[units[catcher]] += [Edge(units[part], is_control=not keeps_exception) for part in raisers]

    def _add_parts(self, activation: Activation, edges: dict[Unit, list[Edge]]) -> None:
        """Tie arguments to their statements, and make every call in a slice run the same parts of its function."""
        for part, unit in activation.units.items():
            edges[activation.start].append(Edge(unit, is_control=True, gate=part))
            if not part.within:
                continue
            whole = activation.units[part.within]
            edges[unit].append(Edge(whole))
            if not isinstance(part.syntax, ast.arg):
                gates = activation.receivers.get(part)
                if not gates or unit.callees or unit in self._guarded:
                    gates = {None}
                edges[whole] += [Edge(unit, gate=gate) for gate in gates]


def called_from(activations: Iterable[Activation]) -> set[Activation]:
    """Return some activations and all that they set running, other than through the library unit."""
    stack = list(seen := set(activations))
    while stack:
        homes = {callee.home for unit in stack.pop().units.values() for callee in unit.callees if callee.home}
        stack += homes - seen
        seen |= homes
    return seen


def _runs(units: list[Unit], activations: list[Activation]) -> list[list[int]]:
    """Return by position what each unit sets running: its callees, the parts of its body, or its arguments."""
    position = {unit: at for at, unit in enumerate(units)}
    runs = [[position[callee] for callee in unit.callees] for unit in units]
    for activation in activations:
        for part in activation.routine.parts[1:]:
            whole = activation.units[part.within or activation.routine.start]
            runs[position[whole]].append(position[activation.units[part]])
    return runs
