"""The dependence graph of a program that has been interpreted. A vertex's edges are worked out when they are asked for.

Besides data and control, it knows roughly when each unit runs. The clock is the order of the first module's own nodes,
where a whole loop is one moment, and a function runs whenever its callers do. Nothing depends on what comes later.
"""

import ast
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clew.flow._slicer._control import Control, catchers, controllers, protected
from clew.flow._slicer._heap import Slot
from clew.flow._slicer._interpreter import Interpreter
from clew.flow._slicer._routine import Activation, Part, Routine
from clew.flow._slicer._store import Cell, Link, Unit
from clew.flow._slicer._things import WORLD, Sort, Thing
from clew.flow._steps import Role
from clew.graph import predecessors, reachable, solve

Time = tuple[float, float]
_AFTERWARDS = sys.float_info.max


class Outcome(NamedTuple):
    """Whether a call returns or raises: for any reason if it is `guarded`, and otherwise on purpose."""

    callee: Unit
    guarded: bool


Vertex = Unit | Cell | Thing | Outcome
"""A cell stands between its writers and its readers, and a thing for all within it. That keeps the graph linear."""


class Edge(NamedTuple):
    target: Vertex
    link: Link = Link.LOCAL
    is_control: bool = False
    gate: Part | None = None
    """If there is one, the edge counts only in a slice that holds this part."""


class Dependence:
    """What each unit depends on."""

    def __init__(self, interpreter: Interpreter, main: Activation, earlier: Unit, last: Unit) -> None:
        """`earlier` and `last` make the calls of an importer."""
        self._interpreter, self._main = interpreter, main
        self._entries = {callee.home.routine for callee in (*earlier.callees, *last.callees) if callee.home}
        self._focus: set[Activation] | None = None
        self.units = [interpreter.library, earlier, last]
        self.units += (unit for activation in interpreter.activations for unit in activation.units.values())
        number = {unit: position for position, unit in enumerate(self.units)}
        runs = [[number[callee] for callee in unit.callees] for unit in self.units]
        self._callers: dict[Unit, list[Unit]] = defaultdict(list)
        for unit in self.units:
            for callee in unit.callees:
                self._callers[callee].append(unit)
        for activation in interpreter.activations:
            for part in activation.routine.parts[1:]:
                runs[number[activation.units[part.within or activation.routine.start]]].append(
                    number[activation.units[part]]
                )
            for part in protected(activation):
                activation.units[part].catches = True

        catching = [
            other for unit in self.units if unit.catches and unit not in (earlier, last) for other in runs[number[unit]]
        ]
        self._guarded = {self.units[position] for position in reachable(runs, catching)}
        """The units whose exceptions a caller may catch. Those of the others end the program, which is not followed."""
        throwing = [number[unit] for unit in self.units if unit.throws]
        self.throwing = {self.units[position] for position in reachable(predecessors(runs), throwing)}
        """The units that may stop the program on purpose, themselves or by a callee."""
        if last.callees:  # The import has succeeded, or there would be no call to slice.
            self.throwing -= set(main.units.values())
        fixed = {number[unit]: time for unit, time in _module_times(main).items()}
        fixed |= {1: (_AFTERWARDS, _AFTERWARDS), 2: (math.inf, math.inf)}
        self.times = dict(zip(self.units, _times(runs, fixed), strict=True))
        """The earliest and the latest moment at which each unit may run."""
        self._controls: dict[tuple[Routine, Control], dict[Part, set[Part]]] = {}
        self._local: dict[Activation, dict[Unit, list[Edge]]] = {}
        self.probes: dict[Unit, list[Edge]] = {}
        """Units that are no part of the program, with their edges apart from what they read."""

    def edges(self, vertex: Vertex) -> Iterator[Edge]:
        """Yield what a vertex depends on."""
        if isinstance(vertex, Cell):
            return self._of_cell(vertex)
        if isinstance(vertex, Unit):
            return self._of_unit(vertex)
        return self._of_outcome(vertex) if isinstance(vertex, Outcome) else self._of_thing(vertex)

    def focus(self, starts: Iterable[Activation]) -> None:
        """Slice a library for some of the importer's calls. Its other calls only supply the state that those find."""
        self._focus = called_from(starts) | called_from([self._main])

    def _is_in_focus(self, unit: Unit) -> bool:
        return self._focus is None or unit.home in self._focus

    def _of_cell(self, cell: Cell) -> Iterator[Edge]:
        yield from (Edge(unit) for unit, is_known in cell.writers.items() if is_known or self._is_in_focus(unit))
        yield from (Edge(source) for source, unit in cell.sources.items() if not unit or self._is_in_focus(unit))

    def _of_unit(self, unit: Unit) -> Iterator[Edge]:
        if unit in self.units[1:3]:  # What the importer does is input.
            return
        guarded = unit.catches or unit in self._guarded
        # If the importer may call a function with anything, its other callers tell nothing more.
        has_inputs = unit.home and unit.home.routine in self._entries and not self._is_in_focus(unit)
        for source, link in unit.reads:
            if (guarded or link is not Link.FAULT) and not (has_inputs and link is Link.CALLER):
                yield Edge(source, link)
        yield from (Edge(Outcome(callee, guarded), Link.CALLEE, True) for callee in unit.callees if _is_start(callee))
        link = Link.CALLER if _is_start(unit) else Link.FAR
        yield from (Edge(caller, link, True) for caller in self._deciding_callers(unit) if not has_inputs)
        if _is_start(unit) and unit.home.routine in self._entries:  # No line calls it, so none names its definition.
            maker = unit.home.thing.detail
            if definition := maker and maker.routine.doing.get((Role.RUN, unit.part.syntax)):
                yield Edge(maker.units[definition], Link.CALLEE, True)
        yield from self.probes[unit] if unit in self.probes else self.local_edges(unit)

    def _deciding_callers(self, unit: Unit) -> list[Unit]:
        """A module runs once, so if one import of it is sure to run, the others change nothing."""
        callers = self._callers.get(unit, [])
        if callers and _is_start(unit) and unit.home.thing.sort is Sort.MODULE:
            first = callers[0]
            if first.home and first.part.syntax in first.part.module.tree.body:
                return [first]
        return callers

    def _of_outcome(self, outcome: Outcome) -> Iterator[Edge]:
        activation: Activation = outcome.callee.home
        fallible = activation.routine.steps.fallible
        for step, part in activation.routine.at_step.items():
            if fallible[step] and (outcome.guarded or activation.units[part] in self.throwing):
                yield Edge(activation.units[part], is_control=True)

    def _of_thing(self, thing: Thing) -> Iterator[Edge]:
        cell = self._interpreter.store.cell(WORLD if thing is WORLD else (thing, Slot.ALL))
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
            calling=frozenset(part for part, unit in units.items() if any(map(_is_start, unit.callees))),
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


def _is_start(unit: Unit) -> bool:
    return unit.home is not None and unit is unit.home.start


def _module_times(main: Activation) -> dict[Unit, Time]:
    steps = main.routine.steps
    times = [(number, number) for number in range(len(steps.numbers))]
    leaving = {}
    for statement, span in steps.spans.items():  # An outer loop comes later, and overrules those within it.
        if isinstance(statement, ast.For | ast.AsyncFor | ast.While):
            times[span.start : span.stop] = [(span.start, span.stop - 1)] * len(span)
        elif isinstance(statement, ast.With | ast.AsyncWith):
            leaving.update(dict.fromkeys(statement.items, span.stop - 1))
    result: dict[Unit, Time] = {main.start: (0, 0)}
    for step, part in list(main.routine.at_step.items())[1:]:
        syntax, owner = steps.syntax[step], steps.owners[step]
        number = owner if owner >= 0 else steps.numbers[syntax]
        last = len(times) - 1 if steps.roles[step] is Role.UNBIND else number
        end = leaving[syntax] if steps.roles[step] is Role.LEAVE else last
        result[main.units[part]] = times[number][0], times[end][1]
    return result


def _times(runs: list[list[int]], fixed: dict[int, Time]) -> list[Time]:
    """Spread the fixed times to all that those units set running. Unit 0 is the library."""
    times = [fixed.get(unit, (math.inf, -math.inf)) for unit in range(len(runs))]
    times[0] = (0, math.inf)  # It has threads, and it keeps what it is given.
    runs[min(fixed.keys() - {1, 2})] = []  # The first module runs once, even if another imports it.
    callers = predecessors(runs)

    def visit(unit: int) -> bool:
        earliest, latest = old = times[unit]
        for caller in callers[unit]:
            earliest, latest = min(earliest, times[caller][0]), max(latest, times[caller][1])
        times[unit] = old[0] if unit in fixed else earliest, latest
        return times[unit] != old

    solve(runs, [0, *fixed], visit)
    return times
