"""Post-dominators and control dependence.

The definitions are those of Ferrante, Ottenstein and Warren, "The Program Dependence Graph and Its Use in
Optimization" (1987). They need one exit that every node reaches, so the graph is given one first.
"""

from collections.abc import Iterable

from clew.graph._dominators import dominators
from clew.graph._traversal import Successors, predecessors, reachable, reverse_postorder


def post_dominators(successors: Successors, exits: Iterable[int] = ()) -> list[int | None]:
    """Return each node's immediate post-dominator: the first other node on every path from it to an end.

    A path ends at a node without successors, may end at one of `exits`, and ends when it has done one lap of a loop
    that has no way out. Such a loop starts at its lowest-numbered node. A node whose paths never meet has None.
    """
    end = len(successors)
    tree = dominators(predecessors(_with_one_end(successors, exits)), end)
    return [None if node == end else node for node in tree[:end]]


def control_dependence(successors: Successors, exits: Iterable[int] = ()) -> list[list[int]]:
    """Return for each node, in ascending order, the branches that decide directly whether it runs.

    One way out of such a branch always leads to the node, and another may avoid it. A loop's test depends on itself.
    Paths end as they do for `post_dominators`.
    """
    end = len(successors)
    graph = _with_one_end(successors, exits)
    tree = dominators(predecessors(graph), end)
    branches: list[list[int]] = [[] for _ in successors]
    for branch in range(end):
        for target in graph[branch]:
            node: int | None = target
            while node is not None and node != tree[branch] and branches[node][-1:] != [branch]:
                branches[node].append(branch)
                node = tree[node]
    return branches


def _with_one_end(successors: Successors, exits: Iterable[int]) -> list[list[int]]:
    """Return a copy of the graph with one more node, in which all paths end."""
    end = len(successors)
    graph = [list(targets) or [end] for targets in successors]
    for node in exits:
        graph[node].append(end)
    graph.append([])

    reverse = predecessors(graph)
    ending = reachable(reverse, [end])
    if len(ending) == len(graph):
        return graph

    # As in Kosaraju's algorithm, this order meets a loop with no way out before anything that leads into it.
    stuck = [node for node in range(end) if node not in ending]
    for node in reverse_postorder(reverse, stuck):
        if node in ending:
            continue
        loop = reachable(graph, [node])
        head = min(loop)
        for member in loop:
            graph[member] = [end if target == head else target for target in graph[member]]
        stack = [node]
        while stack:
            if (source := stack.pop()) not in ending:
                ending.add(source)
                stack += reverse[source]
    return graph
