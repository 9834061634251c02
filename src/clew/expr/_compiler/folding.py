"""Constant folding: tuples of literals, and arithmetic on small numbers."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clew.expr._node import Node
from clew.expr._values import Binary, Constant, Tuple, Unary

_UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    ">>": operator.rshift,
    "<<": operator.lshift,
    "**": operator.pow,
}
_MOST_BITS = 128
_MOST_NESTING = 8  # CPython recurses into constant tuples.


def fold(nodes: list[Node]) -> dict[int, Any]:
    """Return the value of each node that needs no code, by its id. `nodes` has children before their parents."""
    literals: dict[int, Any] = {}
    nesting: dict[int, int] = {}
    for node in nodes:
        if isinstance(node, Constant):
            literals[id(node)] = node.value
        elif isinstance(node, Tuple | Unary | Binary) and all(id(child) in literals for child in node.children()):
            operands = [literals[id(child)] for child in node.children()]
            if isinstance(node, Tuple):
                nesting[id(node)] = 1 + max((nesting.get(id(item), 0) for item in node.items), default=0)
                if nesting[id(node)] <= _MOST_NESTING:
                    literals[id(node)] = tuple(operands)
            elif _is_cheap(node.operator, operands):
                # What fails now must fail when it runs.
                with suppress(KeyError, ArithmeticError, TypeError, ValueError):
                    functions: dict[str, Callable[..., Any]] = _UNARY if isinstance(node, Unary) else _BINARY
                    literals[id(node)] = functions[node.operator](*operands)
    return literals


def _is_cheap(symbol: str, operands: list[Any]) -> bool:
    small = all(type(each) is float or (type(each) is int and each.bit_length() <= _MOST_BITS) for each in operands)
    return small and (symbol not in ("<<", "**") or operands[1] <= _MOST_BITS)
