"""A function's docstring is no instruction of its code. To be in a slice, it is given code of its own."""

import _ast
from collections.abc import Iterator
from functools import lru_cache

from clew.bytecode.flat import decode
from clew.tracing.models.plans.namespaces import compile_quietly
from clew.tracing.recording.places import Code, Places


def place_docstring(places: Places, site: int, function: Code, source: bytes) -> None:
    """Have a site stand for an instruction that loads a function's docstring, if that has one."""
    if docstring := _docstrings(source).get(function.co_firstlineno):
        loading = compile(_ast.Expression(docstring), function.co_filename, "eval")
        places.add(site, loading, [(decode(loading).instructions[1].offset,)])


def _statements(node: object) -> Iterator[object]:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, field, ()):
            yield statement
            yield from _statements(statement)


@lru_cache(maxsize=8)
def _docstrings(source: bytes) -> dict[int, _ast.Constant]:
    """Return each function's docstring, by the function's first line."""
    found = {}
    for node in _statements(compile_quietly(source, "exec", _ast.PyCF_ONLY_AST)):
        if isinstance(node, _ast.FunctionDef | _ast.AsyncFunctionDef):
            match node.body[0]:
                case _ast.Expr(_ast.Constant(str()) as docstring):
                    found[min(each.lineno for each in (node, *node.decorator_list))] = docstring
    return found
