"""What a slice takes on trust: reflection, imports that are not followed, and the callers that are not there."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from clew.flow._slicer._machine import Machine
from clew.flow._slicer._project import Module, Project
from clew.flow._slicer._routine import Routine, Work
from clew.flow._slicer._store import Unit

_BUILT_INS = {
    "eval": "`eval` is taken to assign no variable",
    "breakpoint": "`breakpoint` is taken to read and change no variable",
    "__import__": "`__import__` is taken to import none of the project's files",
}
_ATTRIBUTES = {"__closure__", "__code__", "__wrapped__", "__builtins__"}
_OF_FRAMES = {"f_globals", "f_locals", "__globals__"}
"""These are followed in a program, and not in a library."""
_MOST_NAMES = 8


def assumptions(machine: Machine, entries: list[Unit], units: set[Unit]) -> tuple[str, ...]:
    """Return a sentence for each. Reflection is listed wherever it runs, since it is why a line would be missing."""
    project, parts = machine.project, {unit.part for unit in units}
    found: set[tuple[str, int, str]] = set()
    for routine in machine.activations.routines.values():
        file = _file(project, routine.module)
        for part in routine.parts:
            for work in part.work:
                found.update((file, *note) for note in _reflection(routine, work, not machine.setting.entry))
                if machine.as_library and _has_metaclass(work.syntax):
                    found.add((file, work.syntax.lineno, "the methods of the metaclass are taken not to matter"))
                found.update((file, *note) for note in _imports(project, routine.module, work.syntax, part in parts))
    notes = [f"{file}{':' if file else 'line '}{line}: {note}" for file, line, note in sorted(found)]
    homes = {unit.home for unit in units}
    called = (callee.home for callee in entries if callee.home in homes and callee.home)
    if names := list(dict.fromkeys(activation.routine.body.scope.qualname for activation in called)):
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        notes.append(
            "code outside these files is taken to call, after they have run and with arguments that share nothing: "
            + ", ".join(names[:_MOST_NAMES])
            + more
        )
    return tuple(notes)


def _has_metaclass(node: ast.AST) -> bool:
    keywords = node.keywords if isinstance(node, ast.ClassDef) else ()
    return any(keyword.arg == "metaclass" and "ABCMeta" not in ast.unparse(keyword.value) for keyword in keywords)


def _file(project: Project, module: Module) -> str:
    """Name a file after its module. The first file needs no name."""
    if module is project.main or not module.path:
        return ""
    return Path(*module.path.parts[-module.name.count(".") - 1 - bool(module.folder) :]).as_posix()


def _imports(project: Project, module: Module, node: ast.AST, is_in_slice: bool) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import):
        modules = names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        modules = [module.absolute(node)]
        names = [*modules, *(f"{modules[0]}.{alias.name}" for alias in node.names)]
        if node.names[0].name == "*" and not project.find(modules[0]):
            yield node.lineno, "`import *` is taken to replace no built-in, and no name that this file binds"
    else:
        return
    for name in project.skipped.keys() & names:
        yield node.lineno, f"`{name}` is not followed ({project.skipped[name]})"
    for name in modules if is_in_slice else ():
        is_standard = name.partition(".")[0] in sys.stdlib_module_names
        if not (is_standard or project.find(name) or name in project.skipped):
            yield node.lineno, f"`{name}` is not followed, and is taken to reach only what it is given"


def _reflection(routine: Routine, work: Work, is_whole_program: bool) -> Iterator[tuple[int, str]]:
    """Find where a program reaches its own variables or source in ways that no analysis of its text can follow."""
    if isinstance(work.syntax, ast.FunctionDef) and work.syntax.name == "__del__":
        yield work.syntax.lineno, "the moment at which `__del__` runs is taken not to matter"
    chains = routine.module.chains
    targets = getattr(work.syntax, "targets", ())
    if any(type(target) is ast.Subscript and ast.unparse(target.value) == "sys.modules" for target in targets):
        yield work.syntax.lineno, "`sys.modules` is taken to keep the project's own modules"
    for piece in (*work.expressions, *targets):
        if type(piece) is ast.Name and piece.id in _BUILT_INS:
            if type(piece.ctx) is ast.Load and not any(map(chains.sources, chains.uses.get(piece, ()))):
                yield piece.lineno, _BUILT_INS[piece.id]
        elif type(piece) is ast.Name and piece.id == "exec" and not is_whole_program:
            yield piece.lineno, "in earlier calls, `exec` is taken to change no global"
        elif type(piece) is ast.Attribute:
            if piece.attr == "import_module":
                yield piece.lineno, "`import_module` is taken to import none of the project's files"
            elif not is_whole_program and piece.attr == "modules" and getattr(piece.value, "id", None) == "sys":
                yield piece.lineno, "no variable of this file is taken to be reached through `sys.modules`"
            elif piece.attr in _ATTRIBUTES or (not is_whole_program and piece.attr in _OF_FRAMES):
                yield piece.lineno, f"what is reached through `{piece.attr}` is taken not to matter"
