"""CPython's limits on nested statements, which the converted program has to stay within."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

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

    def of(self, statements: Iterable[ast.stmt], blocks: int = 0, indent: int = 0) -> tuple[int, int]:
        """Return the greatest heights among some statements, on top of `blocks` and `indent`."""
        most_blocks = most_indent = 0
        for statement in statements:
            if type(statement) in _MEASURES:
                if statement not in self._known:
                    self._known[statement] = _MEASURES[type(statement)](self, statement)
                own_blocks, own_indent = self._known[statement]
                if own_blocks > most_blocks:
                    most_blocks = own_blocks
                if own_indent > most_indent:
                    most_indent = own_indent
        return blocks + most_blocks, indent + most_indent

    def fit(self, statements: Iterable[ast.stmt], blocks: int, indent: int) -> bool:
        """Tell whether statements at this depth fit in a region's `try`, with another around a `return`."""
        blocks, indent = self.of(statements, blocks, max(indent, FLAT_INDENT))
        return blocks + 2 <= MAX_BLOCKS and indent < MAX_INDENT

    def is_lazy(self, node: ast.stmt) -> bool:
        """Tell whether an import may be put off until its name is read (PEP 810)."""
        return node in self._maybe_lazy or bool(getattr(node, "is_lazy", False))

    def _if(self, node: ast.If) -> tuple[int, int]:
        links = chain(node)
        inside = [statement for link in links for statement in link.body] + links[-1].orelse
        return self.of(inside, 0, min(len(links), 3))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> tuple[int, int]:
        return self.of(node.body + node.orelse, 1, 1)

    def _with(self, node: ast.With | ast.AsyncWith) -> tuple[int, int]:
        return self.of(node.body, len(node.items), 2 * len(node.items))

    def _match(self, node: ast.Match) -> tuple[int, int]:
        return self.of([statement for case in node.cases for statement in case.body], 0, 4)

    def _try(self, node: ast.Try | ast.TryStar) -> tuple[int, int]:
        final = bool(node.finalbody)
        body = self.of(node.body + node.orelse + node.finalbody, 1 + final, 1)
        handlers = self.of([statement for handler in node.handlers for statement in handler.body], 2 + final, 1)
        return max(body[0], handlers[0]), max(body[1], handlers[1])

    def _definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> tuple[int, int]:
        return 0, self.of(node.body, 0, 1)[1]

    def _import(self, node: ast.Import | ast.ImportFrom) -> tuple[int, int]:
        return MAX_BLOCKS if self.is_lazy(node) else 0, 0  # A lazy one cannot be put in a `try`.


def chain(node: ast.If) -> list[ast.If]:
    """Return an `if` statement and each of its `elif` clauses."""
    links = [node]
    while len(orelse := links[-1].orelse) == 1 and isinstance(orelse[0], ast.If):
        links.append(orelse[0])
    return links


_MEASURES: dict[type, Callable[[Heights, Any], tuple[int, int]]] = {
    ast.If: Heights._if,
    ast.Match: Heights._match,
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Heights._loop),
    **dict.fromkeys((ast.With, ast.AsyncWith), Heights._with),
    **dict.fromkeys((ast.Try, ast.TryStar), Heights._try),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), Heights._definition),
    **dict.fromkeys((ast.Import, ast.ImportFrom), Heights._import),
}
