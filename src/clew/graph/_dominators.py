"""Immediate dominators, in O(m log n).

This is the simple variant in Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979).
"""

from clew.graph._traversal import Successors


def dominators(successors: Successors, entry: int = 0) -> list[int | None]:
    """Return each node's immediate dominator: the last other node that lies on every path to it from `entry`.

    The entry has None, and so has a node that it does not reach.
    """
    nodes, parent, sources = _number(successors, entry)

    # From here on, a node goes by its preorder number.
    count = len(nodes)
    semi = list(range(count))
    forest = _Forest(semi)
    waiting: list[list[int]] = [[] for _ in nodes]
    dominator = [0] * count
    for node in range(count - 1, 0, -1):
        for source in sources[node]:
            semi[node] = min(semi[node], source if source <= node else semi[forest.lowest(source)])
        waiting[semi[node]].append(node)
        above = forest.ancestor[node] = parent[node]
        for below in waiting[above]:
            lowest = forest.lowest(below)
            dominator[below] = lowest if semi[lowest] < semi[below] else above
        waiting[above].clear()

    result: list[int | None] = [None] * len(successors)
    for node in range(1, count):
        if dominator[node] != semi[node]:
            dominator[node] = dominator[dominator[node]]
        result[nodes[node]] = nodes[dominator[node]]
    return result


def _number(successors: Successors, entry: int) -> tuple[list[int], list[int], list[list[int]]]:
    """Search depth first. Return the nodes in preorder and, in preorder numbers, their parents and predecessors."""
    number = [-1] * len(successors)
    nodes: list[int] = []
    parent: list[int] = []
    sources: list[list[int]] = []
    stack = [(entry, 0)]
    while stack:
        node, source = stack.pop()
        if number[node] < 0:
            number[node] = here = len(nodes)
            nodes.append(node)
            parent.append(source)
            sources.append([])
            stack += [(target, here) for target in successors[node]]
        sources[number[node]].append(source)
    return nodes, parent, sources


class _Forest:
    """The part of the search tree that has been processed, with path compression."""

    def __init__(self, semi: list[int]) -> None:
        self.ancestor = [-1] * len(semi)
        self._semi = semi
        self._best = list(range(len(semi)))

    def lowest(self, node: int) -> int:
        """Return the node with the least semidominator from `node` up to, but without, the root of its tree."""
        ancestor, best, semi = self.ancestor, self._best, self._semi
        path = []
        top = node
        while ancestor[ancestor[top]] >= 0:
            path.append(top)
            top = ancestor[top]
        for step in reversed(path):
            above = ancestor[step]
            if semi[best[above]] < semi[best[step]]:
                best[step] = best[above]
            ancestor[step] = ancestor[above]
        return best[node]
