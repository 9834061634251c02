"""Compiling trees through `clew.bytecode.Builder`."""

import marshal
from importlib.util import MAGIC_NUMBER
from types import CodeType, FunctionType
from typing import Any

from clew.bytecode.builder import Builder
from clew.expr._compiler import forms, values  # noqa: F401 (they register their rules)
from clew.expr._compiler.driver import Context, effect, run, value
from clew.expr._compiler.folding import fold
from clew.expr._forms import Function
from clew.expr._node import Expr, Node, TreeError
from clew.expr._structure import distinct_nodes
from clew.expr._values import Global

_MOST_VERIFIED_DEPTH = 1000
"""The verifier keeps a copy of the stack at each join, so on a deeper tree it could need gigabytes."""


def _is_shallow(nodes: list[Node]) -> bool:
    heights: dict[int, int] = {}
    for node in nodes:
        heights[id(node)] = 1 + max((heights[id(child)] for child in node.children()), default=0)
    return heights[id(nodes[-1])] <= _MOST_VERIFIED_DEPTH


def _nodes_of(tree: object) -> list[Node]:
    if not isinstance(tree, Node):
        raise TypeError(f"expected a tree of clew.expr nodes, not {type(tree).__name__}")
    if not isinstance(tree, Expr):
        raise TreeError("only an Expr can be compiled", tree)
    return distinct_nodes(tree)


def to_function(tree: Expr, globals: dict[str, Any] | None = None, *, filename: str = "<expr>") -> FunctionType:
    """Return the function that a `Function` describes. Any other tree is the body of one with no parameters.

    Its globals are `globals`, or else the namespace of the first `Global` in the tree, or else its own.
    """
    nodes = _nodes_of(tree)
    if globals is None:
        globals = next((node.namespace for node in nodes if isinstance(node, Global)), {})
    if not isinstance(tree, Function):
        tree = Function((), tree, "<expr>", position=tree.position)
    maker = Builder("<defaults>", filename=filename)
    run((value, tree, Context(maker, fold(nodes), globals, is_outermost=True)))
    maker.return_()
    function = maker.to_function(globals, verify=_is_shallow(nodes))()
    assert isinstance(function, FunctionType)
    return function


def to_module(tree: Expr, *, filename: str = "<expr>") -> CodeType:
    """Return module code that evaluates `tree`, where a `Define` makes a global. It can be marshalled."""
    nodes = _nodes_of(tree)
    builder = Builder.module(filename=(tree.position and tree.position.file) or filename)
    run((effect, tree, Context(builder, fold(nodes), None)))
    return builder.to_code(verify=_is_shallow(nodes))


def to_pyc(tree: Expr, *, filename: str = "<expr>") -> bytes:
    """Return `to_module(tree)` as a `.pyc` file, which this version of Python can import with no source beside it."""
    no_flags_time_or_size = bytes(12)
    return MAGIC_NUMBER + no_flags_time_or_size + marshal.dumps(to_module(tree, filename=filename))
