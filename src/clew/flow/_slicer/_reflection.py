"""Where a program reaches its own variables or source in ways that no analysis of its text can follow."""

import ast
from collections.abc import Iterator, Mapping

from clew.flow._slicer._routine import Routine, evaluated
from clew.flow._slicer._store import WORLD, Things

_FUNCTIONS = {"eval", "exec", "globals", "locals", "vars", "dir", "breakpoint"}
_ATTRIBUTES = {
    "_getframe",
    "currentframe",
    "f_globals",
    "f_locals",
    "__globals__",
    "__closure__",
    "__code__",
}
_ATTRIBUTES |= {"__defaults__", "__kwdefaults__", "__wrapped__", "__doc__", "__subclasses__", "__builtins__"}


def reflection(routine: Routine, values: Mapping[ast.AST | None, Things]) -> Iterator[tuple[int, str]]:
    """Yield the line and the assumption for each such place in a body."""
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
                case ast.Name(id=name) if name in _FUNCTIONS and WORLD in values[part]:
                    yield part.lineno, f"`{name}` is taken to read and change no variable of this file"
                case ast.Attribute(attr="modules", value=ast.Name(id="sys")):
                    yield part.lineno, "no variable of this file is taken to be reached through `sys.modules`"
                case ast.Attribute(attr=name) if name in _ATTRIBUTES:
                    yield part.lineno, f"what is reached through `{name}` is taken not to matter"
