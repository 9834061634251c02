"""Walking and rewriting trees of any depth."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from clew.expr._node import Node


def walk(tree: Node) -> Iterator[Node]:
    """Yield every node, each before its children."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        pending += reversed(list(node.children()))


def visit(tree: Node, enter: Callable[[Node], bool | None], leave: Callable[[Node], object] | None = None) -> None:
    """Call `enter` on each node before its children and `leave` after them.

    Where `enter` returns False, the node's children are skipped and it is not left.
    """
    pending = [(tree, False)]
    while pending:
        node, entered = pending.pop()
        if entered:
            if leave:
                leave(node)
        elif enter(node) is not False:
            pending.append((node, True))
            pending += ((child, False) for child in reversed(list(node.children())))


def distinct_nodes(tree: Node) -> list[Node]:
    """Return each node once, however often it is shared, and after its children."""
    nodes: dict[int, Node] = {}
    visit(tree, lambda node: id(node) not in nodes, lambda node: nodes.setdefault(id(node), node))
    return list(nodes.values())


def map_children(node: Node, function: Callable[[Any], object]) -> dict[str, Any]:
    """Return the fields of `node` that hold children, with `function` applied to each child."""
    return {
        spec.name: tuple(map(function, value)) if spec.many else function(value)
        for spec in node._fields
        if spec.holds_nodes and (value := getattr(node, spec.name)) is not None
    }


def rewrite(tree: Node, rule: Callable[[Node], Node | None]) -> Node:
    """Return `tree` with each node replaced by `rule(node)`, children first. A rule returns None to keep a node.

    Unchanged subtrees are shared with the original. A replacement with no position takes that of the node it
    replaces.
    """
    done: dict[int, Node] = {}
    for original in distinct_nodes(tree):
        node = original
        if any(done[id(child)] is not child for child in node.children()):
            node = replace(node, **map_children(node, lambda child: done[id(child)]))
        result = rule(node)
        if result is None:
            result = node
        elif not isinstance(result, Node):
            raise TypeError(f"the rule returned {result!r} for a {type(node).__name__}, not a node or None")
        elif node.position and not result.position:
            result = replace(result, position=node.position)
        done[id(original)] = result
    return done[id(tree)]
