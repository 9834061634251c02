"""Criteria, and the walk over the dependence graph.

The walk keeps calls apart as in Horwitz, Reps and Binkley, "Interprocedural Slicing Using Dependence Graphs" (1990):
once it has gone into a callee, it does not come out into the other callers. A call is one unit with its arguments, so
no summary edges are needed.
"""

import ast
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from clew.errors import ClewError
from clew.flow._analysis import Analysis, analyze
from clew.flow._atoms import Access, Action, Variable
from clew.flow._slicer._dependence import Dependence, Edge, Vertex
from clew.flow._slicer._interpreter import Interpreter
from clew.flow._slicer._objects import union
from clew.flow._slicer._routine import Routine, evaluated
from clew.flow._slicer._store import WORLD, Arguments, Link, Sort, Task, Things, Unit
from clew.scopes import Kind

# Names through which a program reaches variables or source in ways that no analysis of its text can follow.
_REFLECTIVE_FUNCTIONS = {"eval", "exec", "globals", "locals", "vars", "dir", "breakpoint"}
_REFLECTIVE_ATTRIBUTES = {
    "_getframe",
    "currentframe",
    "f_globals",
    "f_locals",
    "__globals__",
    "__closure__",
    "__code__",
}
_REFLECTIVE_ATTRIBUTES |= {"__defaults__", "__kwdefaults__", "__wrapped__", "__doc__", "__subclasses__", "__builtins__"}


@dataclass(frozen=True)
class StaticSlice:
    """The lines that may influence a value on some run, or that a line may affect."""

    lines: tuple[int, ...]
    assumptions: tuple[str, ...]
    """What the slice takes on trust, a sentence each. Lines may be missing if one is false."""


def static_slice(
    tree: ast.Module,
    *,
    variable: str | None = None,
    line: int | None = None,
    name: str | None = None,
    forward: bool = False,
    data_only: bool = False,
) -> StaticSlice:
    """Slice a module by the final value of a global `variable`, or by a `line`, or by one `name` that is read there.

    `forward` gives what the line, or any assignment to the variable, may affect. `data_only` leaves out what only
    decides whether something runs. A criterion that the module lacks is a ClewError.
    """
    if (variable is None) == (line is None) or (name is not None and line is None):
        raise TypeError("give either `variable`, or `line` with or without `name`")
    slicer = _Slicer(analyze(tree))
    if forward or (line is not None and slicer.is_in_function(line)):
        slicer.call_the_uncalled()
    dependence = Dependence(slicer.interpreter, slicer.module, slicer.outside)
    if line is not None:
        seeds = slicer.at_line(dependence, line, name, forward)
    else:
        seeds = slicer.at_end(dependence, str(variable), forward)
    units = _walk(dependence, seeds, forward, data_only)
    if not forward and not data_only:
        units |= slicer.jumps(dependence, units)
    return StaticSlice(tuple(sorted({line for unit in units for line in unit.lines})), slicer.assumptions(units))


class _Slicer:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.interpreter = Interpreter(analysis)
        self.outside = Unit()
        """An importer, which runs when the module has."""
        self.uncalled: list[ast.AST] = []
        root = analysis._scopes.module.node
        self.run(Unit(), lambda: self.interpreter.enter(root))
        self.module = self.interpreter.routines[root]

    def run(self, unit: Unit, work: Callable[[], object]) -> None:
        self.interpreter.store.schedule([Task(unit, work)])
        self.interpreter.store.settle()

    def is_in_function(self, line: int) -> bool:
        scopes = (scope for scope in self.analysis._scopes.all if scope.kind in (Kind.FUNCTION, Kind.LAMBDA))
        return any(vars(scope.node)["lineno"] <= line <= vars(scope.node)["end_lineno"] for scope in scopes)

    def call_the_uncalled(self) -> None:
        """Call from outside each function that the file never calls, outer ones first."""
        routines = self.interpreter.routines
        waiting = [
            body for body in self.analysis._bodies.values() if body.is_made and body.scope.kind is not Kind.CLASS
        ]
        while waiting := [body for body in waiting if body.graph.ast_node not in routines]:
            ready = [body.graph.ast_node for body in waiting if body.parent and body.parent.graph.ast_node in routines]
            if not ready:
                break
            self.uncalled += ready
            for definition in ready:
                self.interpreter.store.schedule([Task(self.outside, partial(self._call_from_outside, definition))])
            self.interpreter.store.settle()

    def _call_from_outside(self, definition: ast.AST) -> None:
        interpreter, store = self.interpreter, self.interpreter.store
        arguments = Arguments.of(spread={WORLD})
        interpreter.site = definition
        parent = self.analysis._bodies[definition].parent
        if parent and parent.scope.kind is Kind.CLASS and self.analysis._scopes[definition].parameters[:1] == ("self",):
            interpreter.site = parent.scope.node
            instances = interpreter.call({store.thing(Sort.CLASS, parent.scope.node)}, arguments)
            arguments = Arguments.of(instances, spread={WORLD})
        interpreter.result_of(interpreter.call({store.thing(Sort.FUNCTION, definition)}, arguments))

    def at_end(self, dependence: Dependence, name: str, forward: bool) -> list[Unit]:
        """Return the units from which to slice by a global."""
        body = self.module.body
        variable = Variable(body.scope, name)
        bindings = self.analysis._bindings.get(variable)
        if not bindings:
            known = ", ".join(sorted(one.name for one in self.analysis._bindings if one.scope is body.scope)) or "none"
            raise ClewError(f"no global named {name!r} is assigned; there are: {known}")
        if forward:
            routines = self.interpreter.routines
            return [routines[one.atom.root].units[one.atom.step] for one in bindings if one.atom.root in routines]
        # The program may end at its last line or on purpose before it; with no last line, by an exception anywhere.
        endless = not body.is_reachable(body.atoms[-1])
        early = (atom for atom in body.atoms if endless or self.module.units.get(atom.step) in dependence.throwing)
        uses = [Access(Action.READ, variable, bindings[0].site, atom, None) for atom in (*early, body.atoms[-1])]
        return [self._probe(dependence, Unit(), uses, set(), (0, math.inf))]

    def at_line(self, dependence: Dependence, line: int, name: str | None, forward: bool) -> list[Unit]:
        """Return the units from which to slice by a line."""
        work = [item for routine in self.interpreter.routines.values() for item in routine.work.items()]
        seeds, names = [], set()
        for (role, syntax), unit in work:
            if line not in unit.lines:
                continue
            parts = [*evaluated(role, syntax), getattr(syntax, "target", None)]
            read = [part for part in parts if isinstance(part, ast.Name) and part in self.analysis._uses]
            read = [part for part in read if part.lineno == line]
            names |= {part.id for part in read}
            uses = [use for part in read if part.id == name for use in self.analysis._uses[part]]
            if name is None or (uses and forward):
                seeds.append(unit)
            if not forward and (name is None or uses):
                value = syntax if isinstance(syntax, ast.expr) else getattr(syntax, "value", None)
                things = set() if uses else self.interpreter.values.get(value, set())
                probe = self._probe(dependence, Unit(frozenset([line])), uses, things, dependence.times[unit])
                dependence.edges[probe] += [edge for edge in dependence.edges[unit] if edge.is_control]
                seeds.append(probe)
        if seeds:
            return seeds
        if not any(line in unit.lines for _, unit in work):
            raise ClewError(f"line {line} has no code that can run")
        raise ClewError(f"line {line} does not read {name!r}; it reads: {', '.join(sorted(names)) or 'no name'}")

    def _probe(
        self, dependence: Dependence, unit: Unit, uses: list[Access], things: Things, time: tuple[float, float]
    ) -> Unit:
        """Make `unit` read some variables and objects, with all that they hold."""
        interpreter = self.interpreter
        self.run(unit, lambda: interpreter.contents(things | union(map(interpreter.read_variable, uses))))
        dependence.add_data(unit)
        dependence.times[unit] = time
        return unit

    def jumps(self, dependence: Dependence, units: set[Unit]) -> set[Unit]:
        """Return the jumps by which the branches in a slice have their effect."""
        branches = {branch for unit in units for branch in dependence.controllers[unit]}
        return {
            unit
            for routine in self.interpreter.routines.values()
            for (_, syntax), unit in routine.work.items()
            if isinstance(syntax, ast.Break | ast.Continue | ast.Return | ast.Raise)
            and not branches.isdisjoint(dependence.controllers[unit])
        }

    def assumptions(self, units: set[Unit]) -> tuple[str, ...]:
        routines = self.interpreter.routines
        found = {note for routine in routines.values() for note in self._reflection(routine)}
        for definition in self.uncalled:
            if not units.isdisjoint(routines[definition].units.values()):
                name = self.analysis._scopes[definition].qualname
                note = f"{name} is not called in this file, and is taken to be called after it with any arguments"
                found.add((vars(definition)["lineno"], note))
        return tuple(f"line {line}: {note}" for line, note in sorted(found))

    def _reflection(self, routine: Routine) -> Iterator[tuple[int, str]]:
        values = self.interpreter.values
        for role, syntax in routine.work:
            match syntax:
                case ast.ImportFrom(names=[ast.alias(name="*")]):
                    yield syntax.lineno, "`import *` is taken to bind any name, but to replace no later definition"
                case ast.FunctionDef(name="__del__"):
                    yield syntax.lineno, "the moment at which `__del__` runs is taken not to matter"
            parts = list(evaluated(role, syntax))
            of_object = {part.func for part in parts if isinstance(part, ast.Call) and part.args}
            for part in parts:
                match part:
                    case ast.Name(id="vars" | "dir") if part in of_object:
                        pass
                    case ast.Name(id=name) if name in _REFLECTIVE_FUNCTIONS and WORLD in values[part]:
                        yield part.lineno, f"`{name}` is taken to read and change no variable of this file"
                    case ast.Attribute(attr="modules", value=ast.Name(id="sys")):
                        yield part.lineno, "no variable of this file is taken to be reached through `sys.modules`"
                    case ast.Attribute(attr=name) if name in _REFLECTIVE_ATTRIBUTES:
                        yield part.lineno, f"what is reached through `{name}` is taken not to matter"


def _walk(dependence: Dependence, seeds: Iterable[Unit], forward: bool, data_only: bool) -> set[Unit]:
    """Return the units that `seeds` depend on, or with `forward` those that depend on them."""
    edges, times = dependence.edges, dependence.times
    inward, outward = Link.CALLEE, Link.CALLER
    if forward:  # The same walk, with the edges, the calls and time all reversed.
        edges = defaultdict(list)
        for vertex, leaving in dependence.edges.items():
            for edge in leaving:
                edges[edge.target].append(Edge(vertex, edge.link, edge.is_control))
        times = {unit: (-latest, -earliest) for unit, (earliest, latest) in times.items()}
        inward, outward = outward, inward

    # A state is a vertex, whether the walk came into its call from a caller, and a deadline. The latest goes first.
    tiebreak = itertools.count()
    heap: list[tuple[float, int, Vertex, bool]] = [(-math.inf, next(tiebreak), seed, False) for seed in seeds]
    seen: set[tuple[Vertex, bool]] = set()
    while heap:
        priority, _, vertex, inside = heapq.heappop(heap)
        deadline = -priority
        if isinstance(vertex, Unit):
            if times[vertex][0] > deadline:
                continue
            deadline = min(deadline, times[vertex][1])
        if (vertex, inside) in seen or (vertex, False) in seen:
            continue
        seen.add((vertex, inside))
        for target, link, is_control in edges.get(vertex, ()):
            if not (is_control and data_only) and not (inside and link is outward):
                within = link is inward or (inside and link is Link.LOCAL)
                heapq.heappush(heap, (-deadline, next(tiebreak), target, within))
    return {vertex for vertex, _ in seen if isinstance(vertex, Unit)}
