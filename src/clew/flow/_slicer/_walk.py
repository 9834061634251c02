"""The walk over the dependence graph.

It keeps calls apart as in Horwitz, Reps and Binkley, "Interprocedural Slicing Using Dependence Graphs" (1990): once it
has gone into a callee, it does not come out into the other callers. Their summary edges are found on the way: the edge
from a call to an argument is *gated*, and opens when the walk comes to the parameter.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from clew.flow._slicer._clock import Time
from clew.flow._slicer._dependence import Dependence, Edge, Raising, Vertex
from clew.flow._slicer._routine import Part
from clew.flow._slicer._store import Link, Unit

_REVERSED = {Link.CALLEE: Link.CALLER, Link.CALLER: Link.CALLEE}


def backward(dependence: Dependence, seeds: Iterable[Unit], data_only: bool) -> set[Unit]:
    """Return the units that `seeds` depend on."""
    return _walk(dependence.edges, dependence.times, seeds, data_only)


def forward(dependence: Dependence, seeds: Iterable[Unit], data_only: bool) -> set[Unit]:
    """Return the units that depend on `seeds`. It is the same walk, with edges, calls and time all reversed."""
    edges: dict[Vertex, list[Edge]] = defaultdict(list)
    stack: list[Vertex] = [*dependence.times]
    seen = set(stack)
    while stack:
        vertex = stack.pop()
        for target, link, is_control, gate in dependence.edges(vertex):
            if not (gate and is_control):  # Those edges only make a backward slice fit to run.
                edges[target].append(Edge(vertex, _REVERSED.get(link, link), is_control))
            if target not in seen:
                seen.add(target)
                stack.append(target)
    times = {unit: (-latest, -earliest) for unit, (earliest, latest) in dependence.times.items()}
    starts: list[Vertex] = [vertex for seed in seeds for vertex in (seed, Raising(seed))]
    return _walk(edges.__getitem__, times, starts, data_only)


def _walk(
    edges: Callable[[Vertex], Iterable[Edge]], times: Mapping[Unit, Time], seeds: Iterable[Vertex], data_only: bool
) -> set[Unit]:
    # A state is a vertex, whether the walk came into its call from a caller, and a deadline. The latest goes first.
    deadlines: dict[tuple[Vertex, bool], float] = {}
    heap: list[tuple[float, int, Vertex, bool]] = []
    tiebreak = itertools.count()
    held: set[Part | None] = {None}
    waiting: dict[Part | None, list[tuple[Vertex, bool, float]]] = defaultdict(list)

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
        if -priority < deadlines[vertex, inside]:
            continue
        if isinstance(vertex, Unit):
            held.add(vertex.part)
            for state in waiting.pop(vertex.part, ()):
                reach(*state)
        for target, link, is_control, gate in edges(vertex):
            if not (is_control and data_only) and not (inside and link is Link.CALLER):
                state = target, link is Link.CALLEE or (inside and link is Link.LOCAL), -priority
                if gate in held:
                    reach(*state)
                else:
                    waiting[gate].append(state)
    reached = (vertex.unit if isinstance(vertex, Raising) else vertex for vertex, _ in deadlines)
    return {vertex for vertex in reached if isinstance(vertex, Unit)}
