"""The fields that a checked statement builds and no test checks, such as `tax` in `return dict(net=n, tax=n / 5)`."""

import ast
from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import NamedTuple

from clew.checked.results import Point
from clew.checked.rules import last_name


class Field(NamedTuple):
    start: Point
    end: Point


def _span(node: ast.expr) -> Field:
    return Field((node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0))


def _named_values(node: ast.Dict | ast.Call) -> Iterator[ast.expr]:
    """Yield the values of a dict, or the keyword arguments of what makes a dict or an object."""
    if isinstance(node, ast.Dict):
        yield from (value for key, value in zip(node.keys, node.values, strict=True) if isinstance(key, ast.Constant))
    elif (name := last_name(node.func)) == "dict" or name[:1].isupper():
        yield from (each.value for each in node.keywords if each.arg)


def _builders(tree: ast.Module) -> set[ast.Dict | ast.Call]:
    """A module's own dicts are tables, of which no suite reads every row."""
    functions = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef))
    statements = (statement for function in functions for statement in function.body)
    return {node for each in statements for node in ast.walk(each) if isinstance(node, ast.Dict | ast.Call)}


def unchecked_fields(tree: ast.Module, checked: Collection[Point]) -> list[Field]:
    """`checked` is where each checked instruction starts. A bare name has nothing to check but what it names."""
    starts, found = sorted(checked), []

    def is_checked(node: ast.expr) -> bool:
        start, end = _span(node)
        return bisect_left(starts, start) < bisect_left(starts, end)

    for node in _builders(tree):
        for value in _named_values(node):
            if not isinstance(value, ast.Name) and not is_checked(value) and is_checked(node):
                found.append(_span(value))
    return sorted(found)
