"""The dependence graph of a file that has been interpreted.

Besides data and control, it knows roughly when each unit runs. The clock is the order of the module's own nodes, where
a whole loop is one moment, and a function runs whenever its callers do. Nothing depends on what can only come later.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clew.flow._slicer._interpreter import Interpreter
from clew.flow._slicer._routine import Routine
from clew.flow._slicer._store import Cell, Link, Unit
from clew.flow._steps import EXCEPTION, FAULT, Role
from clew.graph import control_dependence, predecessors, reachable, solve

Vertex = Unit | Cell
"""A cell stands between its writers and its readers, which keeps the graph linear in size."""


class Edge(NamedTuple):
    target: Vertex
    link: Link
    is_control: bool


class Dependence:
    """What each unit depends on."""

    def __init__(self, interpreter: Interpreter, module: Routine, outside: Unit) -> None:
        self._library = interpreter.library
        routines = list(interpreter.routines.values())
        members = {routine.start: list(dict.fromkeys(routine.units.values()))[1:] for routine in routines}
        units = [interpreter.library, outside, *members, *(unit for body in members.values() for unit in body)]
        number = {unit: position for position, unit in enumerate(units)}
        runs = [[number[other] for other in (*unit.callees, *members.get(unit, ()))] for unit in units]

        catching = [number[callee] for unit in units if unit.catches for callee in unit.callees]
        self._guarded = {units[position] for position in reachable(runs, catching)}
        """The units whose exceptions a caller may catch. Those of the others end the program, which is not followed."""
        throwing = [number[unit] for unit in units if unit.throws]
        self.throwing = {units[position] for position in reachable(predecessors(runs), throwing)}
        """The units that may stop the program on purpose, themselves or by a callee."""
        fixed = {**_module_times(module), outside: (math.inf, math.inf)}
        self.times = dict(zip(units, _times(runs, {number[unit]: time for unit, time in fixed.items()}), strict=True))
        """The earliest and the latest moment at which each unit may run."""

        self.edges: dict[Vertex, list[Edge]] = defaultdict(list)
        self.controllers: dict[Unit, set[Unit]] = defaultdict(set)
        self._outcomes: dict[tuple[Unit, bool], Cell] = defaultdict(Cell)
        for routine in routines:
            self._add_control(routine)
            self._add_exceptions(routine)
        for unit in units:
            self.add_data(unit)
            for callee in unit.callees:
                self.edges[callee].append(Edge(unit, Link.CALLER if callee in members else Link.FAR, True))
                outcome = self._outcomes[callee, unit.catches or unit in self._guarded]
                self.edges[unit].append(Edge(outcome, Link.CALLEE, True))

    def add_data(self, unit: Unit) -> None:
        """Add the edges for what a unit has read."""
        for cell, link in unit.reads:
            self.edges[unit].append(Edge(cell, link, False))
            if cell not in self.edges:
                self.edges[cell] = [Edge(writer, Link.LOCAL, False) for writer in cell.writers]

    def _add_control(self, routine: Routine) -> None:
        steps, units = routine.steps, routine.units
        may_throw = routine.start in self._guarded or routine.start in self.throwing
        # Whether the program goes on after an exception is for an `__exit__` to say, if this file has it.
        asking = {step for step, unit in units.items() if steps.roles[step] is Role.LEAVE and self._calls_ours(unit)}
        exits = [step for step, kind in steps.ends if may_throw or step in asking or not kind & EXCEPTION]
        for step, unit in units.items():
            matters = unit in self._guarded or unit in self.throwing
            if steps.fallible[step] and matters and all(kind != FAULT for _, kind in steps.edges[step]):
                exits.append(step)
        successors = [targets if step in units else [] for step, targets in enumerate(steps.successors())]
        branches = control_dependence(successors, exits)
        for step, unit in units.items():
            self.controllers[unit].update(units[branch] for branch in branches[step])
        for unit in set(units.values()) - {routine.start}:
            self.edges[unit] += [Edge(other, Link.LOCAL, True) for other in (routine.start, *self.controllers[unit])]

    def _calls_ours(self, unit: Unit) -> bool:
        return any(callee is not self._library for callee in unit.callees)

    def _add_exceptions(self, routine: Routine) -> None:
        """Make what catches an exception, here or in a caller, depend on all that may raise it."""
        steps = routine.steps
        raisers: dict[int, set[Unit]] = defaultdict(set)
        for step, unit in routine.units.items():
            if steps.fallible[step]:
                raisers[steps.owners[step]].add(unit)
                self.edges[self._outcomes[routine.start, True]].append(Edge(unit, Link.LOCAL, True))
                if unit in self.throwing:
                    self.edges[self._outcomes[routine.start, False]].append(Edge(unit, Link.LOCAL, True))
        for catcher, nodes, sees_exception in _catchers(routine):
            units = {unit for node in nodes for unit in raisers[node]}
            self.edges[catcher] += [Edge(unit, Link.LOCAL, not sees_exception) for unit in units]


def _catchers(routine: Routine) -> Iterator[tuple[Unit, range, bool]]:
    """Yield each unit that takes exceptions, the nodes that they come from, and whether it keeps the exception."""
    numbers, work = routine.steps.numbers, routine.work
    for statement, span in routine.steps.spans.items():
        if isinstance(statement, ast.Try | ast.TryStar):
            for handler in statement.handlers:
                if unit := work.get((Role.RUN, handler)):
                    yield unit, range(span.start, numbers[statement.handlers[0]]), bool(handler.name)
        elif isinstance(statement, ast.With | ast.AsyncWith):
            for item in statement.items:
                if unit := work.get((Role.LEAVE, item)):
                    yield unit, span, False


def _module_times(module: Routine) -> dict[Unit, tuple[float, float]]:
    steps = module.steps
    times = [(number, number) for number in range(len(steps.numbers))]
    leaving = {}
    for statement, span in steps.spans.items():  # An outer loop comes later, and overrules those within it.
        if isinstance(statement, ast.For | ast.AsyncFor | ast.While):
            times[span.start : span.stop] = [(span.start, span.stop - 1)] * len(span)
        elif isinstance(statement, ast.With | ast.AsyncWith):
            leaving.update(dict.fromkeys(statement.items, span.stop - 1))
    result: dict[Unit, tuple[float, float]] = {module.start: (0, 0)}
    for step, unit in list(module.units.items())[1:]:
        syntax, owner = steps.syntax[step], steps.owners[step]
        number = owner if owner >= 0 else steps.numbers[syntax]
        last = len(times) - 1 if steps.roles[step] is Role.UNBIND else number
        result[unit] = times[number][0], times[leaving[syntax] if steps.roles[step] is Role.LEAVE else last][1]
    return result


def _times(runs: list[list[int]], fixed: dict[int, tuple[float, float]]) -> list[tuple[float, float]]:
    """Spread the times of the module's units to all that they set running. Unit 0 is the library."""
    times = [fixed.get(unit, (math.inf, -math.inf)) for unit in range(len(runs))]
    times[0] = (0, math.inf)  # It has threads, and it keeps what it is given.
    callers = predecessors(runs)

    def visit(unit: int) -> bool:
        old = times[unit]
        around = [old, *(times[caller] for caller in callers[unit])]
        earliest = old[0] if unit in fixed else min(time[0] for time in around)
        times[unit] = earliest, max(time[1] for time in around)
        return times[unit] != old

    solve(runs, [0, *fixed], visit)
    return times
