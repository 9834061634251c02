"""Walking and rewriting trees of any depth."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from clew.expr._node import Node
from clew.expr._structure import distinct_nodes, map_children


def walk(tree: Node) -> Iterator[Node]:
    """Yield every node, each before its children."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        pending += reversed(list(node.children()))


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
