"""The walk over the dependence graph.

It keeps calls apart as in Horwitz, Reps and Binkley, "Interprocedural Slicing Using Dependence Graphs" (1990):
once it has gone into a callee, it does not come out into the other callers. A call is one unit with its arguments, so
no summary edges are needed.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable

from clew.flow._slicer._dependence import Dependence, Edge, Vertex
from clew.flow._slicer._store import Link, Unit


def walk(dependence: Dependence, seeds: Iterable[Unit], forward: bool, data_only: bool) -> set[Unit]:
    """Return the units that `seeds` depend on, or with `forward` those that depend on them."""
    edges, times = dependence.edges, dependence.times
    inward, outward = Link.CALLEE, Link.CALLER
    if forward:  # The same walk, with the edges, the calls and time all reversed.
        edges = defaultdict(list)
        for vertex, leaving in dependence.edges.items():
            for edge in leaving:
                edges[edge.target].append(Edge(vertex, edge.link, edge.is_control))
        times = {unit: (-latest, -earliest) for unit, (earliest, latest) in times.items()}
        inward, outward = outward, inward

    # A state is a vertex, whether the walk came into its call from a caller, and a deadline. The latest goes first.
    deadlines: dict[tuple[Vertex, bool], float] = {}
    heap: list[tuple[float, int, Vertex, bool]] = []
    tiebreak = itertools.count()

    def reach(vertex: Vertex, inside: bool, deadline: float) -> None:
        if isinstance(vertex, Unit):
            earliest, latest = times[vertex]
            if earliest > deadline:
                return
            deadline = min(deadline, latest)
        if (vertex, inside) not in deadlines or deadlines[vertex, inside] < deadline:
            deadlines[vertex, inside] = deadline
            heapq.heappush(heap, (-deadline, next(tiebreak), vertex, inside))

    for seed in seeds:
        reach(seed, False, math.inf)
    while heap:
        priority, _, vertex, inside = heapq.heappop(heap)
        for target, link, is_control in edges.get(vertex, ()):
            if not (is_control and data_only) and not (inside and link is outward):
                reach(target, link is inward or (inside and link is Link.LOCAL), -priority)
    return {vertex for vertex, _ in deadlines if isinstance(vertex, Unit)}
