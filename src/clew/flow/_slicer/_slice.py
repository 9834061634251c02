"""From a criterion to a slice."""

import ast
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from clew.collector import collector_paused
from clew.errors import ClewError
from clew.flow._atoms import Access, Action, Variable
from clew.flow._slicer import _walk
from clew.flow._slicer._assumptions import assumptions
from clew.flow._slicer._clock import ALWAYS, Time
from clew.flow._slicer._dependence import Dependence, Edge, Vertex, called_from
from clew.flow._slicer._heap import Setting, union
from clew.flow._slicer._importer import Importer
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._models import MODELS
from clew.flow._slicer._project import Module, Project
from clew.flow._slicer._routine import Activation, Part
from clew.flow._slicer._statements import interpret
from clew.flow._slicer._store import Limits, Tangled, Task, Unit
from clew.flow._slicer._things import NOTHING, Things
from clew.flow._slicer._variables import read
from clew.scopes import Kind

_Path = str | os.PathLike[str]
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
# Each is tried if the one before runs out of effort. It costs less, and gives larger slices.
_CHEAP = Limits(activations=0, crowd=4, effort=600)
_LIMITS = (Limits(then=_CHEAP), _CHEAP, _CHEAP._replace(effort=2_000, gives_up=True))


@dataclass(frozen=True)
class StaticSlice:
    """The lines that may influence a value on some run, or that a line may affect."""

    lines: tuple[int, ...]
    assumptions: tuple[str, ...]
    """What the slice takes on trust, a sentence each. Lines may be missing if one is false."""
    imported: Mapping[Path, tuple[int, ...]] = field(default_factory=dict, repr=False, hash=False)
    """The lines in the project's other files."""
    unused_arguments: frozenset[ast.expr] = field(default=frozenset(), repr=False, compare=False)
    """The arguments on those lines that their callees do not need for this slice."""


@collector_paused()
def static_slice(
    tree: ast.Module,
    *,
    variable: str | None = None,
    line: int | None = None,
    name: str | None = None,
    forward: bool = False,
    data_only: bool = False,
    path: _Path | None = None,
    file: _Path | None = None,
) -> StaticSlice:
    """Slice a module by the final value of a global `variable`, or by a `line`, or by one `name` that is read there.

    `forward` gives what the line, or any assignment to the variable, may affect. `data_only` leaves out what only
    decides whether something runs. Given the module's `path`, the slice follows imports within its project, and the
    line may be in another `file` of that. A criterion that the module lacks is a ClewError.
    """
    if (variable is None) == (line is None) or (name is not None and line is None):
        raise TypeError("give either `variable`, or `line` with or without `name`")
    if file is not None and (line is None or path is None):
        raise TypeError("`file` needs `line` and `path`")
    project = Project(tree, None if path is None else Path(path))
    module = project.main if file is None else _module_in(project, Path(file))
    function = None if line is None else function_at(module, line)
    slicer = _choose_slicer(project, module, function, forward)
    seeds = slicer.at_end(str(variable), forward) if line is None else slicer.at_line(line, name, forward)
    return slicer.result(slicer.forward(seeds, data_only) if forward else slicer.backward(seeds, data_only))


def _choose_slicer(project: Project, module: Module, function: ast.AST | None, forward: bool) -> "Slicer":
    """Take the module as a program if it calls the function that the criterion is in, and otherwise as a library."""
    if function and project.is_installed:
        return Slicer(project, module, as_main=False, is_imported=True, entry=function)
    slicer = Slicer(project, module, as_main=True)
    if function and not slicer.runs(function, through_libraries=forward):
        as_main = slicer.runs(function, through_libraries=True)
        return Slicer(project, module, as_main, is_imported=True, entry=function)
    return Slicer(project, module, as_main=True, is_imported=True) if forward else slicer


def _module_in(project: Project, file: Path) -> Module:
    """Find a file among the project's or, if there is no such file, the one whose path ends so."""
    ending = (file.resolve() if file.exists() else file).parts
    modules = {module.path: module for module in project.modules.values() if module and module.path}
    found = [path for path in modules if ending in (path.parts[-len(ending) :], path.resolve().parts)]
    if not found:
        raise ClewError(f"{file} is neither this file nor one of its project that it imports")
    if len(found) > 1:
        raise ClewError(f"{file} may be any of: {', '.join(map(str, found))}")
    return modules[found[0]]


def function_at(module: Module, line: int) -> ast.AST | None:
    """Return the innermost function that a line is in. A lambda shares its first line with what makes it."""
    nodes: list[Any] = [scope.node for scope in module.chains.scopes.all if scope.kind in (Kind.FUNCTION, Kind.LAMBDA)]
    around = [node for node in nodes if node.lineno + isinstance(node, ast.Lambda) <= line <= node.end_lineno]
    return around[-1] if around else None


def _reads_docstring(part: Part) -> bool:
    names = (getattr(one, "attr", getattr(one, "id", None)) for work in part.work for one in work.expressions)
    return not {"__doc__", "getdoc"}.isdisjoint(names)


class Slicer:
    """An interpreted program, of which any number of slices can be taken by criteria in one module.

    An importer may follow the program. Given an `entry`, the module is taken as a library, and a criterion in that
    function is about the importer's last call, which is of it.
    """

    def __init__(
        self, project: Project, module: Module, as_main: bool, is_imported: bool = False, entry: ast.AST | None = None
    ) -> None:
        self._project, self._module, self._as_main = project, module, as_main
        self._is_imported, self._entry = is_imported, entry
        for limits in _LIMITS[:-1]:
            with suppress(Tangled):
                self._interpret(limits)
                return
        self._interpret(_LIMITS[-1])

    def _interpret(self, limits: Limits) -> None:
        self._machine = machine = Machine(self._project, Setting(self._as_main, self._entry, limits), MODELS, interpret)
        self._run(Unit(), lambda: machine.enter(machine.module(self._project.main)))
        self._main = machine.activations.all[0]
        importer = Importer(machine)
        if self._entry:
            machine.begin_calls(are_earlier=True)
        for module in dict.fromkeys([self._project.main, self._module]) if self._is_imported else ():
            importer.call_all(module, even_if_called=bool(self._entry))
        self._earlier, self._last = importer.unit, importer.call_last(self._entry).unit if self._entry else Unit()
        machine.store.stop_counting()

    def runs(self, function: ast.AST, through_libraries: bool = False) -> bool:
        """Say whether running the first module leads to a call of a function."""
        running = self._machine.activations.all if through_libraries else called_from([self._main])
        return any(activation.routine.root is function for activation in running)

    @cached_property
    def _dependence(self) -> Dependence:
        return Dependence(self._machine, self._earlier, self._last)

    def _run(self, unit: Unit, work: Callable[[], object]) -> None:
        self._machine.store.schedule([Task(unit, work)])
        self._machine.store.settle()

    # Criteria

    def at_end(self, name: str, forward: bool) -> list[Unit]:
        """Return the units from which to slice by a global."""
        main, chains = self._main, self._project.main.chains
        body = main.routine.body
        variable = Variable(body.scope, name)
        bindings = chains.bindings.get(variable)
        if not bindings:
            known = ", ".join(sorted(one.name for one in chains.bindings if one.scope is body.scope)) or "none"
            raise ClewError(f"no global named {name!r} is assigned; there are: {known}")
        if forward:
            routines = self._machine.activations.routines
            parts = {
                routines[one.atom.root].at_step.get(one.atom.step) for one in bindings if one.atom.root in routines
            }
            return [unit for unit in self._dependence.units if unit.part and unit.part in parts]
        # The program may end at its last line or on purpose before it; with no last line, by an exception anywhere.
        endless = not body.is_reachable(body.atoms[-1])
        stops = {step for step, part in main.routine.at_step.items() if main.units[part] in self._dependence.throwing}
        ends = [atom for atom in body.atoms if endless or atom.step in stops or atom is body.atoms[-1]]
        uses = [Access(Action.READ, variable, bindings[0].site, atom, None) for atom in ends]
        return [self._probe(main, None, uses, NOTHING, ALWAYS, [])]

    def at_line(self, line: int, name: str | None, forward: bool) -> list[Unit]:
        """Return the units from which to slice by a line."""
        uses, dependence = self._module.chains.uses, self._dependence
        units = [unit for unit in dependence.units if self._is_on(unit.part, line)]
        if self._entry and not forward:
            units = [unit for unit in units if unit.home.start in self._last.callees] or units
            dependence.focus(home for unit in units for home in unit.home.homes.values())
        seeds, names = [], set()
        for unit in units:
            if name is None:
                seeds.append(unit)
            for _, syntax, expressions in unit.part.work:
                pieces = [*expressions, getattr(syntax, "target", None)]
                here = [piece for piece in pieces if piece in uses and piece.lineno == line]
                names |= {piece.id for piece in here}
                chosen = [use for piece in here if piece.id == name for use in uses[piece]]
                if forward:
                    seeds += [unit] if chosen else []
                elif name is None or chosen:
                    value = syntax if isinstance(syntax, ast.expr) else getattr(syntax, "value", None)
                    things = NOTHING if chosen else unit.home.values.get(value, NOTHING)
                    shown = Part(self._module, syntax)
                    shown.keyword = line
                    control = [edge for edge in dependence.local_edges(unit) if edge.is_control]
                    seeds.append(self._probe(unit.home, shown, chosen, things, dependence.times[unit], control))
        if seeds:
            return seeds
        if not units:
            raise ClewError(f"line {line} has no code that can run")
        raise ClewError(f"line {line} does not read {name!r}; it reads: {', '.join(sorted(names)) or 'no name'}")

    def _is_on(self, part: Part | None, line: int) -> bool:
        return part is not None and part.module is self._module and line in (part.within or part).lines

    def _probe(
        self, home: Activation, part: Part | None, uses: list[Access], things: Things, time: Time, edges: list[Edge]
    ) -> Unit:
        """Make a unit that reads some variables and objects, with all that they hold."""
        machine, unit = self._machine, Unit(part)
        self._run(unit, lambda: machine.contents(things | union(read(machine, home, use) for use in uses)))
        self._dependence.times[unit], self._dependence.probes[unit] = time, edges
        return unit

    # Slices

    def backward(self, seeds: list[Unit], data_only: bool) -> set[Unit]:
        units = _walk.backward(self._dependence, seeds, data_only)
        return units if data_only else units | set(self._jumps(units))

    def _jumps(self, units: set[Unit]) -> Iterator[Unit]:
        """Yield the jumps by which the branches in a slice have their effect."""

        def branches(unit: Unit) -> set[Vertex]:
            edges = self._dependence.probes.get(unit) or self._dependence.local_edges(unit)
            found = {edge.target for edge in edges if edge.is_control and not edge.gate}
            return found - {unit.home and unit.home.start}

        deciding = set().union(*map(branches, units))
        for activation in {unit.home for unit in units if unit.home}:
            for part, unit in activation.units.items():
                is_jump = isinstance(part.syntax, ast.Break | ast.Continue | ast.Return | ast.Raise)
                if is_jump and not deciding.isdisjoint(branches(unit)):
                    yield unit

    def forward(self, seeds: list[Unit], data_only: bool) -> set[Unit]:
        # A line is affected by a change to anything within the value that it assigns or returns.
        for unit in self._dependence.units:
            gives = unit.part and isinstance(unit.part.syntax, ast.Assign | ast.AnnAssign | ast.Return)
            if gives and (things := unit.home.values[unit.part.syntax.value]):
                self._probe(unit.home, unit.part, [], things, self._dependence.times[unit], [])
        return _walk.forward(self._dependence, seeds, data_only)

    def result(self, units: set[Unit]) -> StaticSlice:
        parts: set[Part] = {unit.part for unit in units if unit.part}
        lines: dict[Module, set[int]] = defaultdict(set)
        for part in parts:
            lines[part.module] |= part.lines
        if any(map(_reads_docstring, parts)):  # It may be that of anything in the slice.
            for module, node in [*((part.module, part.syntax) for part in parts), *((one, one.tree) for one in lines)]:
                if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
                    lines[module].update(range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1))
        own = tuple(sorted(lines.pop(self._project.main, ())))
        imported = {module.path: tuple(sorted(found)) for module, found in lines.items() if module.path and found}
        arguments = (
            part for routine in self._machine.activations.routines.values() for part in routine.arguments.values()
        )
        unused = frozenset(part.syntax for part in arguments if part.within in parts and part not in parts)
        notes = assumptions(self._machine, [*self._last.callees, *self._earlier.callees], units)
        return StaticSlice(own, notes, dict(sorted(imported.items())), unused)
