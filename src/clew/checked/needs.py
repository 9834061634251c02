"""The statements without which a line that ran would raise. This goes by names, within one file.

No oracle may depend on such a statement, and yet it cannot simply go: any test would notice the exception.
"""

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, TypeVar

from clew.checked.rules import last_name

_Named = ast.Name | ast.Attribute | ast.arg
_Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Placed = TypeVar("_Placed", bound=ast.AST)
_LINE = attrgetter("lineno")
_LEAVES = {ast.Name, ast.Constant}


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


def _demanded_calls(parts: list[ast.expr]) -> Iterator[tuple[str, bool]]:
    """Yield the name of each function whose result must not be None, and whether that is the awaited result."""
    for part in parts:
        match part:
            case ast.Call(function):
                yield last_name(function), False
            case ast.Await(ast.Call(function)):
                yield last_name(function), True


def _first_bindings(nodes: list[_Named], kind: type[ast.Name | ast.Attribute]) -> Iterator[int]:
    """Yield the lines that first bind a name which is read."""
    read: set[str] = set()
    bound: dict[str, list[int]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, ast.arg):
            if kind is ast.Name:
                bound[node.arg].append(0)
        elif isinstance(node.ctx, ast.Load) and isinstance(node, kind):
            read.add(last_name(node))
        elif isinstance(node.ctx, ast.Store) and isinstance(node, (ast.Name, kind)):
            bound[last_name(node)].append(node.lineno if isinstance(node, kind) else 0)
    return (min(lines) for name, lines in bound.items() if name in read)


def _item_stores(subscripts: list[ast.Subscript]) -> Iterator[int]:
    """Yield the lines that store an item of what is subscripted elsewhere."""
    items = [each for each in subscripts if last_name(each.value)]
    read = {last_name(each.value) for each in items if not isinstance(each.ctx, ast.Store)}
    return (each.lineno for each in items if isinstance(each.ctx, ast.Store) and last_name(each.value) in read)


def _returns_demanded(assignments: list[ast.Assign], parts: list[ast.expr]) -> Iterator[tuple[str, bool]]:
    """Yield each function whose result is bound to a name which must not be None."""
    names = set(map(last_name, parts))
    for node in assignments:
        match node:
            case ast.Assign([target], ast.Call(function)) if last_name(target) in names:
                yield last_name(function), False


def _within(scope: _Scope, nodes: list[_Placed]) -> list[_Placed]:
    """The nodes are in the order of their lines."""
    first = min(each.lineno for each in (scope, *scope.decorator_list))
    return nodes[bisect_left(nodes, first, key=_LINE) : bisect_right(nodes, scope.end_lineno or 0, key=_LINE)]


def needed_lines(tree: ast.Module, has_run: Callable[[int], bool]) -> set[int]:
    ran: dict[type, list[Any]] = defaultdict(list)
    for node in ast.walk(tree):
        if node._fields and (not hasattr(node, "lineno") or has_run(node.lineno)):
            ran[type(node)].append(node)
    parts = [part for kind in ran.keys() - _LEAVES for node in ran[kind] for part in _demanded(node)]
    demanded = {*_demanded_calls(parts), *_returns_demanded(ran[ast.Assign], parts)}
    names = sorted(ran[ast.Name] + ran[ast.Attribute] + ran[ast.arg], key=_LINE)
    returns = sorted(ran[ast.Return], key=_LINE)
    lines = {*_first_bindings(names, ast.Name), *_first_bindings(names, ast.Attribute)}
    lines.update(_item_stores(ran[ast.Subscript]))
    for definition in ran[ast.ClassDef]:
        lines.update(_first_bindings(_within(definition, names), ast.Attribute))
    for function in ran[ast.FunctionDef] + ran[ast.AsyncFunctionDef]:
        lines.update(_first_bindings(_within(function, names), ast.Name))
        if (function.name, isinstance(function, ast.AsyncFunctionDef)) in demanded:
            lines.update(map(_LINE, _within(function, returns)))
    return lines
