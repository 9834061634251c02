"""Reversing and walking a graph."""

from collections.abc import Iterable, Sequence

Successors = Sequence[Sequence[int]]


def predecessors(successors: Successors) -> list[list[int]]:
    """Return the graph with every edge reversed."""
    reverse: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            reverse[target].append(node)
    return reverse


def reachable(successors: Successors, starts: Iterable[int]) -> set[int]:
    """Return `starts` and every node that a path from one of them leads to."""
    seen = set(starts)
    stack = list(seen)
    while stack:
        for target in successors[stack.pop()]:
            if target not in seen:
                seen.add(target)
                stack.append(target)
    return seen


def reverse_postorder(successors: Successors, starts: Iterable[int]) -> list[int]:
    """Return the nodes reachable from `starts`, each before its successors unless the edge closes a cycle."""
    seen = bytearray(len(successors))
    order = []
    stack = list(starts)[::-1]
    while stack:
        node = stack.pop()
        if node < 0:  # `~node` waits on the stack until all below it are finished.
            order.append(~node)
        elif not seen[node]:
            seen[node] = True
            stack.append(~node)
            stack += successors[node]
    order.reverse()
    return order
