"""A run as a value. Slices, why-chains, checked coverage and the views read nothing else.

graph, (_, price, total) = Graph.of([Dependences(site=2, control=0, data=[]), Dependences(3, 0, [1])])
Recording(graph, Places()).slice([total])       # {2, 3}
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from types import CodeType, MappingProxyType
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.tracing.recording.graph import Dependences, FoldedGraph, Graph, Node, Site
from clew.tracing.recording.places import Places
from clew.tracing.recording.values import Captured, Hidden, Values

__all__ = [
    "Assumption",
    "Dependences",
    "Ending",
    "Graph",
    "Hidden",
    "Node",
    "Places",
    "Recording",
    "Site",
    "Values",
    "Watched",
    "Watchpoint",
    "Write",
]

_NONE: Mapping[Any, Any] = MappingProxyType({})


class Assumption(NamedTuple):
    """Something that could not be followed. It has a site of its own, so it is in just the slices that rest on it."""

    made_at: Site
    text: str


class Watchpoint(NamedTuple):
    """A line, or one name on it. `path` is a real path, or the end of one from a separator on."""

    path: str
    line: int
    name: str | None = None
    hit: int = 0
    """Which execution of the line, or 0 for the last, or for all if it is `forward`."""
    forward: bool = False
    """Whether its values are the seeds of a forward slice."""

    def is_in(self, filename: str) -> bool:
        return any(each.endswith(self.path) for each in (os.path.realpath(filename), filename))


class Watched(NamedTuple):
    node: Node
    found: bool
    hits: int


class Write(NamedTuple):
    """What one step wrote to standard output."""

    node: Node
    text: str


class Ending(NamedTuple):
    """How the run ended."""

    node: Node = 0
    """What was returned or raised."""
    error: str | None = None
    """The name of the exception or the signal."""
    status: int = 0
    raised_at: Sequence[tuple[CodeType, int]] = ()
    """The traced instructions that an uncaught exception passed through."""
    is_uncaught: bool = False
    """Whether the error is an exception other than `SystemExit`."""


class Recording(NamedTuple):
    graph: Graph | FoldedGraph
    places: Places
    texts: Mapping[str, bytes] = _NONE
    """The source of each file as it was traced, by the name that its code has."""
    executed: Mapping[str, AbstractSet[int]] = _NONE
    assumptions: Mapping[Site, Assumption] = _NONE
    captured: Captured = Captured()

    # What a criterion can ask for.
    ending: Ending = Ending()
    variables: Mapping[str, Node] = _NONE
    """The main module's globals at the end."""
    watched: Mapping[Watchpoint, Watched] = _NONE
    writes: Sequence[Write] = ()
    output: Node = 0
    """All that was printed."""
    checked: Node = 0
    """All that oracles read."""

    def without_control(self) -> "Recording":
        """Return the run with its data dependences alone."""
        return self._replace(graph=self.graph.without_control())

    def slice(self, roots: Iterable[Node]) -> set[Site]:
        return self.graph.slice(roots)

    def whole_graph(self, purpose: str) -> Graph:
        """Refuse if the graph has been folded, which keeps slices and loses all else."""
        if isinstance(self.graph, Graph):
            return self.graph
        raise ClewError(
            f"the run outgrew the memory for its dependence graph, which {purpose} needs whole; allow more megabytes"
            " with --memory or with `memory` in [tool.clew], or use a smaller input. `clew slice` has no such limit"
        )

    def values(self, roots: Iterable[Node], shows_secrets: bool = False) -> Values:
        return Values(self.whole_graph("a value"), self.captured, roots, shows_secrets)
