"""From a criterion to a slice."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from clew.errors import ClewError
from clew.flow._atoms import Access, Action, Variable
from clew.flow._chains import Chains
from clew.flow._graph import build
from clew.flow._slicer._dependence import Dependence
from clew.flow._slicer._interpreter import Interpreter
from clew.flow._slicer._objects import union
from clew.flow._slicer._reflection import reflection
from clew.flow._slicer._routine import evaluated
from clew.flow._slicer._store import WORLD, Arguments, Sort, Task, Things, Unit
from clew.flow._slicer._walk import walk
from clew.scopes import Kind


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
    slicer = _Slicer(Chains(tree, build(tree)))
    if forward or (line is not None and slicer.is_in_function(line)):
        slicer.call_the_uncalled()
    dependence = Dependence(slicer.interpreter, slicer.module, slicer.outside)
    if line is not None:
        seeds = slicer.at_line(dependence, line, name, forward)
    else:
        seeds = slicer.at_end(dependence, str(variable), forward)
    if forward:
        slicer.watch_values(dependence)
    units = walk(dependence, seeds, forward, data_only)
    if not forward and not data_only:
        units |= slicer.jumps(dependence, units)
    return StaticSlice(tuple(sorted({line for unit in units for line in unit.lines})), slicer.assumptions(units))


class _Slicer:
    def __init__(self, chains: Chains) -> None:
        self.chains = chains
        self.interpreter = Interpreter(chains)
        self.outside = Unit()
        """An importer, which runs when the module has."""
        self.uncalled: list[ast.AST] = []
        root = chains.scopes.module.node
        self.run(Unit(), lambda: self.interpreter.enter(root))
        self.module = self.interpreter.routines[root]

    def run(self, unit: Unit, work: Callable[[], object]) -> None:
        self.interpreter.store.schedule([Task(unit, work)])
        self.interpreter.store.settle()

    def is_in_function(self, line: int) -> bool:
        scopes = (scope for scope in self.chains.scopes.all if scope.kind in (Kind.FUNCTION, Kind.LAMBDA))
        return any(vars(scope.node)["lineno"] <= line <= vars(scope.node)["end_lineno"] for scope in scopes)

    def call_the_uncalled(self) -> None:
        """Call from outside each function that the file never calls, outer ones first."""
        routines = self.interpreter.routines
        waiting = [body for body in self.chains.bodies.values() if body.is_made and body.scope.kind is not Kind.CLASS]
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
        parent = self.chains.bodies[definition].parent
        if parent and parent.scope.kind is Kind.CLASS and self.chains.scopes[definition].parameters[:1] == ("self",):
            interpreter.site = parent.scope.node
            instances = interpreter.call({store.thing(Sort.CLASS, parent.scope.node)}, arguments)
            arguments = Arguments.of(instances, spread={WORLD})
        interpreter.result_of(interpreter.call({store.thing(Sort.FUNCTION, definition)}, arguments))

    def at_end(self, dependence: Dependence, name: str, forward: bool) -> list[Unit]:
        """Return the units from which to slice by a global."""
        body = self.module.body
        variable = Variable(body.scope, name)
        bindings = self.chains.bindings.get(variable)
        if not bindings:
            known = ", ".join(sorted(one.name for one in self.chains.bindings if one.scope is body.scope)) or "none"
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
            read = [part for part in parts if isinstance(part, ast.Name) and part in self.chains.uses]
            read = [part for part in read if part.lineno == line]
            names |= {part.id for part in read}
            uses = [use for part in read if part.id == name for use in self.chains.uses[part]]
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

    def watch_values(self, dependence: Dependence) -> None:
        """Let a line be affected by a change to anything within the value that it assigns or returns."""
        for routine in self.interpreter.routines.values():
            for (_, syntax), unit in routine.work.items():
                gives = isinstance(syntax, ast.Assign | ast.AnnAssign | ast.Return)
                if gives and (things := self.interpreter.values[syntax.value]):
                    self._probe(dependence, Unit(unit.lines), [], things, dependence.times[unit])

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
        found = {note for routine in routines.values() for note in reflection(routine, self.interpreter.values)}
        for definition in self.uncalled:
            if not units.isdisjoint(routines[definition].units.values()):
                name = self.chains.scopes[definition].qualname
                note = f"{name} is not called when the file runs, and is taken to be called afterwards with anything"
                found.add((vars(definition)["lineno"], note))
        return tuple(f"line {line}: {note}" for line, note in sorted(found))
