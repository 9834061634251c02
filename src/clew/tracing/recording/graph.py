"""The dependence graph of a finished run, as the sink that folds leaves it, or as an excerpt of a tape.

A *node* is one execution of a *site*, which is a group of instructions. Node 0 is none, and site 0 only joins nodes.
"""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.tracing import engine

Node = int
Site = int
SEED: Site = 1
"""The site of the nodes that a forward slice starts from."""
COUNT_BITS = 4


class Folding(NamedTuple):
    """The sink that turns nodes into sets of sites as it goes. It takes a run of any length, and one question."""

    data_only: bool = False
    forward: bool = False


class Keeping(NamedTuple):
    """The sink that keeps the whole graph, on a tape that spills to disk."""

    overflow: Folding | None = Folding()
    """A question to fold for as well. Its slices are then quick to take during the run, and outlast the tape."""
    megabytes: int = 4096
    """The tape ends once it takes up this much."""
    progress: Callable[[int, int], None] | None = None
    """Is told now and then how many nodes and bytes there are."""


Sink = Folding | Keeping


class Dependences(NamedTuple):
    site: Site
    control: Node
    data: Sequence[Node]


class Exit(NamedTuple):
    """Where a walk left the sites that it was to stay in."""

    site: Site
    by: Site
    """The site inside that depends on it."""
    is_control: bool
    """Whether only by control."""
    nodes: Sequence[Node]
    """Latest first."""


class Hop(NamedTuple):
    node: Node
    site: Site
    is_control: bool
    """Whether the next depends on it by control."""


def packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def unpacked(words: bytes) -> Sequence[int]:
    return memoryview(words).cast("I")


def in_order(sites: Iterable[Site]) -> Sequence[Site]:
    """Return a slice as the engine gives it."""
    return unpacked(packed(sorted(sites)))


def _counted(words: Iterator[int]) -> list[int]:
    return list(islice(words, next(words)))


class Graph(NamedTuple):
    """An excerpt of a tape, laid out as the engine's arena is. Its `graph/sweep.c` says how a long one is thinned.

    Nodes keep their names. A join that holds what a node has adopted from other executions has a negative one.
    """

    arena: bytes
    reached: Sequence[int]
    """How many nodes of each site lie behind the roots, in the whole tape."""
    ran: Sequence[int]
    """How many there were in all, in the stretches of the run that hold any of those."""
    names: Sequence[Node]
    places: Sequence[int]
    """Where each of those is in the arena."""

    @property
    def is_thinned(self) -> bool:
        return len(self.names) < sum(self.reached)

    def _place(self, node: Node) -> int:
        if node <= 0:
            return -node
        index = bisect_left(self.names, node)
        return self.places[index] if index < len(self.names) and self.names[index] == node else 0

    def _name(self, place: int) -> Node:
        index = bisect_left(self.places, place)
        return self.names[index] if index < len(self.places) and self.places[index] == place else -place

    def _ask(self, name: Any, roots: Iterable[Node], others: Iterable[int] = (), flag: bool = False) -> Iterator[int]:
        places = packed(filter(None, map(self._place, roots)))
        return iter(unpacked(engine.query(name, self.arena, len(self.reached), places, packed(others), flag)))

    def at(self, node: Node) -> Dependences:
        words, place = unpacked(self.arena), self._place(node)
        site, count = divmod(words[place], 1 << COUNT_BITS)
        *data, control = map(self._name, words[place - 1 - count : place] if place else (0,))
        return Dependences(site, control, tuple(data))

    def sites(self) -> set[Site]:
        """Return the slice of the roots."""
        return {site for site, count in enumerate(self.reached) if count and site}

    def walk(self, roots: Iterable[Node], inside: Collection[Site]) -> tuple[dict[Site, int], list[Exit]]:
        """Walk back through joins and the sites inside. Return the executions of each that it met, and its exits."""
        words = self._ask("causes", roots, inside)
        executions = {site: times for site, times in zip(inside, words, strict=False) if times}
        exits = [Exit(site, next(words), bool(next(words)), [*map(self._name, _counted(words))]) for site in words]
        return executions, exits

    def path(self, roots: Iterable[Node], sites: Iterable[Site], follows_control: bool) -> list[Hop]:
        """Return a shortest way from one of the sites to one of the roots, if there is one, without its joins."""
        words = self._ask("path", roots, sites, follows_control)
        return [Hop(self._name(place), next(words), bool(next(words))) for place in words]

    def edges(self, roots: Iterable[Node] | None = None) -> dict[Site, tuple[list[Site], list[Site]]]:
        """Return each site behind some nodes, or in the whole graph, with the sites that it depends on.

        Those are the nearest of all its executions, seen through joins: first by data, and then by control.
        """
        places = packed(self.places if roots is None else filter(None, map(self._place, roots)))
        words = iter(unpacked(engine.query("edges", self.arena, len(self.reached), places, b"", False)))
        return {site: (_counted(words), _counted(words)) for site in words}


class FoldedGraph(NamedTuple):
    """What is left of a graph that was folded: the answers to its question."""

    question: Folding
    slices: Mapping[Node, Sequence[Site]]
    """Each is `in_order`."""
    forward_slice: Collection[Site] = ()

    def _require(self, question: Folding) -> None:
        if question != self.question:
            raise ClewError("this run was folded for another kind of slice, so it must be run again")

    def without_control(self) -> "FoldedGraph":
        self._require(self.question._replace(data_only=True))
        return self

    def slice(self, roots: Iterable[Node]) -> set[Site]:
        self._require(self.question._replace(forward=False))
        return {site for root in roots if root for site in self.slices[root]}

    def affected(self) -> set[Site]:
        self._require(self.question._replace(forward=True))
        return set(self.forward_slice)
