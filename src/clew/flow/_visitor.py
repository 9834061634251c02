"""Fixed points of one's own, by subclassing."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from clew.flow._graph import Graph, Node
from clew.graph import solve

_State = TypeVar("_State")


class GraphVisitor(ABC, Generic[_State]):
    """Visits every reachable node of a graph at least once, and goes on until no visit reports a change."""

    graph: Graph
    in_: dict[Node, _State]
    out: dict[Node, _State]

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.reset()

    @abstractmethod
    def init_state(self, node: Node) -> _State:
        """Return a node's first state. It is called once for `in_` and once for `out`."""

    @abstractmethod
    def visit_node(self, node: Node) -> bool:
        """Update a node's state. Return true to have the nodes that follow it, in the walk's direction, revisited."""

    def can_ignore(self, node: Node) -> bool:
        """Say whether a node is `pass`, `break`, `continue` or a bare `raise`, which touch no variable."""
        syntax = node.ast_node
        return isinstance(syntax, ast.Pass | ast.Break | ast.Continue) or (
            isinstance(syntax, ast.Raise) and not syntax.exc
        )

    def reset(self) -> None:
        """Give every node its first state."""
        self.in_ = {node: self.init_state(node) for node in self.graph.index.values()}
        self.out = {node: self.init_state(node) for node in self.graph.index.values()}

    def visit_forward(self) -> None:
        """Walk along the edges, from the entry."""
        self._walk(self.graph._targets, [0])

    def visit_reverse(self) -> None:
        """Walk against the edges, from the exits. A loop that has no exit is visited too."""
        live = self.graph._live
        sources = [[source for source in sources if source in live] for sources in self.graph._sources]
        self._walk(sources, [node._number for node in self.graph.exit] + sorted(live, reverse=True))

    def _walk(self, neighbours: list[list[int]], starts: Sequence[int]) -> None:
        nodes = self.graph._nodes
        solve(neighbours, starts, lambda number: self.visit_node(nodes[number]))
