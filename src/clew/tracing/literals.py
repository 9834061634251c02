"""A function's docstring and its constant defaults have no instructions on their own lines.

To be in a slice, each is given code of its own that loads it.
"""

import _ast
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from clew.bytecode.flat import decode
from clew.bytecode.versions import Action
from clew.tracing.models.plans.namespaces import compile_quietly

_Function = _ast.FunctionDef | _ast.AsyncFunctionDef


def code_of_literal(source: bytes, filename: str, line: int, name: str) -> tuple[CodeType, tuple[int, ...]] | None:
    """Return code that loads a function's `__doc__`, its `__defaults__` or one default, and the offsets that do."""
    if not (literals := _literals(source).get((line, name))):
        return None
    call = _ast.Call(_ast.Name("_", _ast.Load(), lineno=1, col_offset=0), literals, [], lineno=1, col_offset=0)
    code = compile(_ast.Expression(call), filename, "eval")
    return code, tuple(each.offset for each in decode(code).instructions if each.op.action is Action.LOAD_CONSTANT)


def _statements(node: object) -> Iterator[object]:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, field, ()):
            yield statement
            yield from _statements(statement)


def _literals_of(function: _Function) -> Iterator[tuple[str, _ast.expr]]:
    match function.body[0]:
        case _ast.Expr(_ast.Constant(str()) as docstring):
            yield "__doc__", docstring
    parameters = reversed([*function.args.posonlyargs, *function.args.args])
    for parameter, default in zip(parameters, reversed(function.args.defaults), strict=False):
        if default.lineno > function.lineno:
            yield from ((parameter.arg, default), ("__defaults__", default))


@lru_cache(maxsize=64)
def _literals(source: bytes) -> dict[tuple[int, str], list[_ast.expr]]:
    """Return the literals of each function, by its first line and their name."""
    found: dict[tuple[int, str], list[_ast.expr]] = {}
    for node in _statements(compile_quietly(source, "exec", _ast.PyCF_ONLY_AST)):
        if isinstance(node, _Function):
            first_line = min(each.lineno for each in (node, *node.decorator_list))
            for name, literal in _literals_of(node):
                found.setdefault((first_line, name), []).append(literal)
    return found
