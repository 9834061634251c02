"""The interface of AutoGraph's `anf` module: `from clew.anf import autograph as anf`.

As there, temporaries are never deleted. A context is accepted and kept, but nothing in it is needed.
"""

import ast

from clew.anf._config import ANY, LEAVE, REPLACE, ASTEdgePattern, Config
from clew.anf._transformer import Transformer

__all__ = ["ANY", "LEAVE", "REPLACE", "ASTEdgePattern", "AnfTransformer", "DummyGensym", "transform"]


class DummyGensym:
    """Numbers names from 1001."""

    def __init__(self) -> None:
        self._last = 1000

    def new_name(self, stem: str = "tmp") -> str:
        self._last += 1
        return f"{stem}_{self._last}"


class AnfTransformer(Transformer):
    """A `Transformer` that takes its names from `_gensym`, which a subclass may replace."""

    def __init__(self, ctx: object, config: Config | None = None) -> None:
        super().__init__(config, cleanup=False)
        self.ctx = ctx
        self._gensym = DummyGensym()

    def new_name(self) -> str:
        return self._gensym.new_name()


def transform(node: ast.AST, ctx: object, config: Config | None = None) -> ast.AST:
    """Return a module or a statement, converted."""
    converted: ast.AST = AnfTransformer(ctx, config).visit(node)
    return converted
