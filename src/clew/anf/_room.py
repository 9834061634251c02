"""CPython's limits on nested statements, which the converted program has to stay within."""

import ast
from collections.abc import Iterable

from clew.anf._reflection import own_edges
from clew.scopes import Scope

MAX_BLOCKS = 20
"""Loops, `with` items and parts of `try` statements around one point of a function."""
MAX_INDENT = 95
"""The tokenizer's 99 levels, less what one simple statement may turn into."""
FLAT_INDENT = 20
"""From here on, conditions are kept in flags rather than by nesting."""


class Heights:
    """The most blocks and levels of indentation that statements can need once converted, apart from clean-up."""

    def __init__(self, module: Scope) -> None:
        self._known: dict[ast.stmt, tuple[int, int]] = {}
        self._maybe_lazy = {node for _, node in own_edges(module)} if "__lazy_modules__" in module.bound else set()

    def of(self, node: ast.stmt) -> tuple[int, int]:
        if type(node) in _COMPOUND:
            if node not in self._known:
                self._known[node] = self._measure(node)
            return self._known[node]
        if type(node) in (ast.Import, ast.ImportFrom) and self.is_lazy(node):
            return MAX_BLOCKS, 0  # It cannot be put in a `try`.
        return 0, 0

    def is_lazy(self, node: ast.stmt) -> bool:
        """Tell whether an import may be put off until its name is read (PEP 810)."""
        return node in self._maybe_lazy or bool(getattr(node, "is_lazy", False))

    def _measure(self, node: ast.stmt) -> tuple[int, int]:
        match node:
            case ast.If():
                links = chain(node)
                return self._over([*(link.body for link in links), links[-1].orelse], 0, min(len(links), 3))
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._over([node.body, node.orelse], 1, 1)
            case ast.With() | ast.AsyncWith():
                return self._over([node.body], len(node.items), 2 * len(node.items))
            case ast.Match():
                return self._over([case.body for case in node.cases], 0, 4)
            case ast.Try() | ast.TryStar():
                final = bool(node.finalbody)
                body = self._over([node.body, node.orelse, node.finalbody], 1 + final, 1)
                handlers = self._over([handler.body for handler in node.handlers], 2 + final, 1)
                return max(body[0], handlers[0]), max(body[1], handlers[1])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return 0, self._over([node.body], 0, 1)[1]
        raise AssertionError(node)

    def _over(self, bodies: Iterable[list[ast.stmt]], blocks: int, indent: int) -> tuple[int, int]:
        most_blocks = most_indent = 0
        for body in bodies:
            for statement in body:
                if type(statement) in _MEASURED:
                    height = self.of(statement)
                    most_blocks, most_indent = max(most_blocks, height[0]), max(most_indent, height[1])
        return blocks + most_blocks, indent + most_indent


def chain(node: ast.If) -> list[ast.If]:
    """Return an `if` statement and each of its `elif` clauses."""
    links = [node]
    while len(orelse := links[-1].orelse) == 1 and isinstance(orelse[0], ast.If):
        links.append(orelse[0])
    return links


_COMPOUND = {
    *(ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Match, ast.Try, ast.TryStar),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
}
_MEASURED = {*_COMPOUND, ast.Import, ast.ImportFrom}
