"""The public graph: one node for each piece of syntax, projected from the steps."""

import ast
import enum
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from types import MappingProxyType
from typing import NoReturn

from clew.collector import collector_paused
from clew.flow import _steps
from clew.flow._steps import EXCEPTION, FAULT, Edges, Steps, followed_by, lower
from clew.flow._syntax import Function, definitions, heading
from clew.graph import control_dependence, dominators, post_dominators, predecessors


class EdgeKind(enum.Flag):
    """Why control passes along an edge. One edge may have several kinds, such as `FALSE | BACK`."""

    NEXT = _steps.NEXT
    """The node finished."""
    TRUE = _steps.TRUE
    """A test held, an iterator gave an item, or a handler or pattern matched."""
    FALSE = _steps.FALSE
    BACK = _steps.BACK
    """To the next pass of a loop."""
    BREAK = _steps.BREAK
    """The statement itself, or the end of a `finally` block that it entered. So too for the next three."""
    CONTINUE = _steps.CONTINUE
    RETURN = _steps.RETURN
    RAISE = _steps.RAISE
    EXCEPTION = _steps.EXCEPTION
    """An exception that comes from no `raise` statement of this body."""
    SWALLOWED = _steps.SWALLOWED
    """An exception that a context manager suppressed."""

    def __str__(self) -> str:
        return ", ".join(str(kind.name).lower() for kind in self)


class Node:
    """A simple statement, a signature, a test, a loop's iterable, a with-item, a handler or a case."""

    __slots__ = ("_ast_node", "_graph", "_number")

    def __init__(self, graph: "Graph", number: int, ast_node: ast.AST) -> None:
        self._graph = graph
        self._number = number
        self._ast_node = ast_node

    def __repr__(self) -> str:
        return heading(self._ast_node) if isinstance(self._ast_node, ast.AST) else str(self._ast_node)

    @property
    def ast_node(self) -> ast.AST:
        """The syntax that this node stands for."""
        return self._ast_node

    @property
    def graph(self) -> "Graph":
        """The graph that holds this node."""
        return self._graph

    @property
    def next(self) -> Set["Node"]:
        """The nodes that may run directly after this one, in source order."""
        return self._graph._ordered(self._graph._edges[self._number])

    @property
    def prev(self) -> Set["Node"]:
        """The nodes that may run directly before this one, in source order."""
        return self._graph._ordered(self._graph._sources[self._number])

    @property
    def edges(self) -> Mapping["Node", EdgeKind]:
        """The kind of the edge to each of `next`."""
        kinds = self._graph._edges[self._number]
        return {node: EdgeKind(kinds[node._number]) for node in self.next}


class Graph:
    """The control flow of one body. It cannot be changed, and `build` or a `GraphBuilder` makes one."""

    ast_node: ast.AST
    """The function, lambda, class or module."""
    entry: Node
    """A function's signature, or else the first node. An empty module has a node for itself."""

    _steps: Steps
    _nodes: list[Node]
    _edges: list[dict[int, int]]
    _exits: set[int]
    _live: set[int]

    def __init__(self, root: ast.AST, steps: Steps) -> None:
        nodes = [Node(self, number, syntax) for syntax, number in steps.numbers.items()]
        edges, exits, live = _project(steps)
        vars(self).update(ast_node=root, entry=nodes[0], _steps=steps, _nodes=nodes)
        vars(self).update(_edges=edges, _exits=exits, _live=live)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError("a Graph cannot be changed")

    __delattr__ = __setattr__

    def __repr__(self) -> str:
        return f"<Graph of {getattr(self.ast_node, 'name', type(self.ast_node).__name__)}: {len(self._nodes)} nodes>"

    @cached_property
    def exit(self) -> Set[Node]:
        """The reachable nodes after which the body may end: by running out, by `return` or by an uncaught `raise`."""
        return self._ordered(self._exits)

    @cached_property
    def index(self) -> Mapping[ast.AST, Node]:
        """Every node by its syntax, in source order."""
        return MappingProxyType(dict(zip(self._steps.numbers, self._nodes, strict=True)))

    @cached_property
    def error(self) -> Set[Node]:
        """The `raise` statements."""
        return self._ordered(node._number for node in self._nodes if isinstance(node.ast_node, ast.Raise))

    @cached_property
    def unreachable(self) -> Set[Node]:
        """The nodes that no run can get to."""
        return self._ordered(set(range(len(self._nodes))) - self._live)

    @cached_property
    def stmt_prev(self) -> Mapping[ast.stmt, Set[Node]]:
        """For each compound statement, the nodes outside it that have an edge into it."""
        return self._across_borders(self._sources)

    @cached_property
    def stmt_next(self) -> Mapping[ast.stmt, Set[Node]]:
        """For each compound statement, the nodes outside it that it has an edge to."""
        return self._across_borders(self._targets)

    @cached_property
    def dominators(self) -> Mapping[Node, Node | None]:
        """For each reachable node, the last other node on every path to it."""
        return self._tree(dominators(self._live_targets))

    @cached_property
    def post_dominators(self) -> Mapping[Node, Node | None]:
        """For each reachable node, the first other node on every path from it to an exit."""
        return self._tree(post_dominators(self._live_targets, sorted(self._exits)))

    @cached_property
    def control_dependence(self) -> Mapping[Node, Set[Node]]:
        """For each reachable node, the nodes that decide directly whether it runs."""
        branches = control_dependence(self._live_targets, sorted(self._exits))
        return MappingProxyType({self._nodes[at]: self._ordered(branches[at]) for at in sorted(self._live)})

    def as_dot(self) -> str:
        """Return the graph in Graphviz's language."""
        lines = [f"{node._number} [label={_quote(repr(node))}]" for node in self._nodes]
        for node in self._nodes:
            for target, kind in node.edges.items():
                label = "" if kind is EdgeKind.NEXT else f' [label="{kind}"]'
                lines.append(f"{node._number} -> {target._number}{label}")
        return "digraph CFG {\n  node [shape=box]\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    @cached_property
    def _targets(self) -> list[list[int]]:
        return [list(edges) for edges in self._edges]

    @cached_property
    def _sources(self) -> list[list[int]]:
        return predecessors(self._targets)

    @property
    def _live_targets(self) -> list[list[int]]:
        return [targets if number in self._live else [] for number, targets in enumerate(self._targets)]

    def _ordered(self, numbers: Iterable[int]) -> Set[Node]:
        # The keys of a dictionary are the standard library's one set that is both ordered and read-only.
        return {self._nodes[number]: None for number in sorted(numbers)}.keys()

    def _tree(self, parents: list[int | None]) -> Mapping[Node, Node | None]:
        nodes = self._nodes
        pairs = ((number, parents[number]) for number in sorted(self._live))
        return MappingProxyType({nodes[child]: None if parent is None else nodes[parent] for child, parent in pairs})

    def _across_borders(self, neighbours: list[list[int]]) -> Mapping[ast.stmt, Set[Node]]:
        """Find the outside neighbours of each statement from those of the statements directly within it."""
        result = {}
        widest: dict[int, tuple[int, Iterable[int]]] = {}  # For a first node, the end and the neighbours of its span.
        for statement, span in self._steps.spans.items():
            found: set[int] = set()
            number = span.start
            while number < span.stop:
                number, more = widest.get(number) or (number + 1, neighbours[number])
                found.update(more)
            outside = [other for other in found if other not in span]
            if span:
                widest[span.start] = span.stop, outside
            result[statement] = self._ordered(outside)
        return MappingProxyType(result)


@collector_paused()
def build(tree: ast.AST, *, implicit_exceptions: bool = True) -> dict[ast.AST, Graph]:
    """Return a graph for `tree` and for every function, lambda and class in it, keyed by their syntax.

    Without `implicit_exceptions`, only a `raise` statement raises. A misplaced `break`, `continue` or `return` is a
    SyntaxError.
    """
    return {root: Graph(root, lower(root, implicit_exceptions)) for root in bodies(tree)}


def bodies(tree: ast.AST) -> Iterable[ast.AST]:
    """Return a tree and every function, lambda and class in it, each before those within it."""
    return dict.fromkeys([checked(tree), *definitions(tree)])


def checked(tree: ast.AST) -> ast.AST:
    if not isinstance(tree, ast.Module | ast.Interactive | ast.Expression | ast.ClassDef | Function):
        raise TypeError(f"expected the syntax tree of a module, class, function or lambda, not {type(tree).__name__}")
    return tree


def _project(steps: Steps) -> tuple[list[dict[int, int]], set[int], set[int]]:
    """Return the edges between nodes with their kinds, the exits and the reachable nodes."""
    owners, edges = steps.owners, steps.edges
    live_steps = steps.reachable()
    live = set(map(owners.__getitem__, live_steps))
    ends = {step for step, kind in steps.ends if not kind & EXCEPTION and step in live_steps}
    exits = set(map(owners.__getitem__, ends))
    result: list[dict[int, int]] = [{} for _ in steps.numbers]
    has_hidden = owners.count(-1) > 1  # The start is one.
    for step, owner in enumerate(owners):
        # A dead copy of a `finally` block must not give its edges to the live one.
        if owner < 0 or (step not in live_steps and owner in live):
            continue
        kinds = result[owner]
        for target, kind in _through_hidden(steps, step) if has_hidden else edges[step]:
            if (node := owners[target]) < 0:
                if target in ends and owner in live:
                    exits.add(owner)
            elif node != owner or target == step:
                kinds[node] = kinds.get(node, 0) | (kind & ~FAULT | EXCEPTION if kind & FAULT else kind)
    return result, exits - {-1}, live - {-1}


def _through_hidden(steps: Steps, step: int) -> Edges:
    """Return a step's edges, and those of the paths from it on which all steps in between belong to no node."""
    found = list(steps.edges[step])
    passed = set()
    for target, kind in found:
        if steps.owners[target] < 0 and (target, kind) not in passed:
            passed.add((target, kind))
            found += [(beyond, followed_by(kind, second)) for beyond, second in steps.edges[target]]
    return found


def _quote(text: str) -> str:
    return '"' + text.translate({ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}) + '"'
