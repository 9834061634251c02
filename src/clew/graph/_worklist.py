"""The worklist solver.

It sweeps in reverse postorder and skips what has not changed, so a bit-vector problem takes at most two sweeps more
than its loops are deep: Kam and Ullman, "Global Data Flow Analysis and Iterative Algorithms" (1976).
"""

from collections.abc import Callable, Iterable

from clew.graph._traversal import Successors, reverse_postorder


def solve(successors: Successors, starts: Iterable[int], visit: Callable[[int], object]) -> None:
    """Visit every node reachable from `starts`, and go on until nothing changes.

    `visit(node)` updates the caller's own state, and returns true if the node's successors must be visited again.
    For a backward problem, pass the predecessors.
    """
    order = reverse_postorder(successors, starts)
    rank = [0] * len(successors)
    for position, node in enumerate(order):
        rank[node] = position

    pending = bytearray(b"\1") * len(order)
    position = pending.find(1)
    while position >= 0:
        pending[position] = 0
        node = order[position]
        if visit(node):
            for target in successors[node]:
                pending[rank[target]] = 1
        position = pending.find(1, position + 1)
        if position < 0:
            position = pending.find(1)
