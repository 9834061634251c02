"""The statements without which a line that ran would raise. This goes by names, within one file.

No oracle may depend on such a statement, and yet it cannot simply go: any test would notice the exception.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator

from clew.checked.rules import last_name

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def _demanded(node: ast.AST) -> list[ast.expr]:
    """Return the parts of a node that must not be None."""
    match node:
        case ast.Await(part) | ast.Attribute(part) | ast.Subscript(part) | ast.Starred(part) | ast.Call(part):
            return [part]
        case ast.YieldFrom(part) | ast.For(iter=part) | ast.comprehension(iter=part) | ast.withitem(part):
            return [part]
        case ast.Assign([ast.Tuple()], part):
            return [part]
        case ast.BinOp(left, _, right):
            return [left, right]
    return []


def _demanded_calls(nodes: list[ast.AST]) -> Iterator[tuple[str, bool]]:
    """Yield the name of each function whose result must not be None, and whether that is the awaited result."""
    for part in (each for node in nodes for each in _demanded(node)):
        match part:
            case ast.Call(function):
                yield last_name(function), False
            case ast.Await(ast.Call(function)):
                yield last_name(function), True


def _first_bindings(nodes: list[ast.AST], kind: type[ast.Name | ast.Attribute]) -> Iterator[int]:
    """Yield the lines that first bind a name which is read."""
    read, bound = set(), defaultdict(list)
    for node in nodes:
        if isinstance(node, kind) and isinstance(node.ctx, ast.Load):
            read.add(last_name(node))
        elif isinstance(node, ast.Name | kind) and isinstance(node.ctx, ast.Store):
            bound[last_name(node)].append(node.lineno if isinstance(node, kind) else 0)
        elif isinstance(node, ast.arg) and kind is ast.Name:
            bound[node.arg].append(0)
    return (min(bound[name]) for name in read.intersection(bound))


def _item_stores(nodes: list[ast.AST]) -> Iterator[int]:
    """Yield the lines that store an item of what is subscripted elsewhere."""
    items = [each for each in nodes if isinstance(each, ast.Subscript) and last_name(each.value)]
    read = {last_name(each.value) for each in items if not isinstance(each.ctx, ast.Store)}
    return (each.lineno for each in items if isinstance(each.ctx, ast.Store) and last_name(each.value) in read)


def _returns_demanded(nodes: list[ast.AST]) -> Iterator[tuple[str, bool]]:
    """Yield each function whose result is bound to a name which must not be None."""
    names = {last_name(part) for node in nodes for part in _demanded(node)}
    for node in nodes:
        match node:
            case ast.Assign([target], ast.Call(function)) if last_name(target) in names:
                yield last_name(function), False


def needed_lines(tree: ast.Module, has_run: Callable[[int], bool]) -> set[int]:
    def ran_in(scope: ast.AST) -> list[ast.AST]:
        return [each for each in ast.walk(scope) if not hasattr(each, "lineno") or has_run(each.lineno)]

    whole = ran_in(tree)
    demanded, lines = set(_demanded_calls(whole)), {*_first_bindings(whole, ast.Name)}
    lines.update(_first_bindings(whole, ast.Attribute), _item_stores(whole))
    demanded.update(_returns_demanded(whole))
    for definition in (each for each in whole if isinstance(each, ast.ClassDef)):
        lines.update(_first_bindings(ran_in(definition), ast.Attribute))
    for function in (each for each in whole if isinstance(each, _FUNCTIONS)):
        nodes = ran_in(function)
        lines.update(_first_bindings(nodes, ast.Name))
        if (function.name, isinstance(function, ast.AsyncFunctionDef)) in demanded:
            lines.update(each.lineno for each in nodes if isinstance(each, ast.Return))
    return lines
