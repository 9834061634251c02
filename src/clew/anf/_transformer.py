"""Conversion as a class, for those who extend it."""

import ast
import itertools
from typing import Any

from clew.anf._config import ANY, Config, combine
from clew.anf._convert import convert
from clew.anf._plan import LeftInPlace


class Transformer(ast.NodeTransformer):
    """Converts the tree that it is asked to `visit`, and then lets a subclass's `visit_` methods rewrite the result."""

    def __init__(self, config: Config | None = None, *, cleanup: bool = True) -> None:
        self.cleanup = cleanup
        self.left: list[LeftInPlace] = []
        """What the last conversion left in place."""
        self._config = config
        self._wanted = combine(config)
        self._numbers = itertools.count(1001)
        self._is_converted = False

    def should_name(self, parent: ast.AST, field: str, child: ast.expr) -> bool:
        """Say whether an operand gets a name. Unless this is overridden, the configuration decides."""
        return bool(self._wanted(parent, field, child))

    def new_name(self) -> str:
        """Return a name for a temporary. One that the tree uses already is passed over."""
        return f"tmp_{next(self._numbers)}"

    def visit(self, node: ast.AST) -> Any:
        """Return a module or a statement, converted. Within a `visit_` method, only dispatch as usual."""
        if self._is_converted:
            return super().visit(node)
        config = self._config if type(self).should_name is Transformer.should_name else [(ANY, self.should_name)]
        tree, self.left = convert(node, config, namer=self.new_name, cleanup=self.cleanup)
        self._is_converted = True
        try:
            return super().visit(tree)
        finally:
            self._is_converted = False
