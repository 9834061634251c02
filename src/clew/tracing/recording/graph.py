"""The dependence graph of a finished run, as either sink leaves it.

A *node* is one execution of a *site*, which is a group of instructions. Node 0 is none, and site 0 only joins nodes.
"""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.tracing import engine

Node = int
Site = int
SEED: Site = 1
"""The site of the nodes that a forward slice starts from."""
_COUNT_BITS = 4


class Folding(NamedTuple):
    """The sink that turns nodes into sets of sites as it goes. It takes a run of any length, and one question."""

    data_only: bool = False
    forward: bool = False


class Keeping(NamedTuple):
    """The sink that keeps the whole graph. If that outgrows the memory, the rest of the run is folded."""

    overflow: Folding = Folding()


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


def _packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def unpacked(words: bytes) -> Sequence[int]:
    return memoryview(words).cast("I")


def _counted(words: Iterator[int]) -> list[int]:
    return list(islice(words, next(words)))


class Graph(NamedTuple):
    """Every node, laid out as in the engine's arena: its data, its control, and a header of its site and a count."""

    arena: bytes
    site_count: int

    @classmethod
    def of(cls, nodes: Iterable[Dependences]) -> tuple["Graph", list[Node]]:
        """Build a graph. Here a node goes by its position from 1, and the list gives what it has become."""
        words, made, site_count = [0], [0], SEED + 1
        for site, control, data in nodes:
            if len(data) >> _COUNT_BITS or not all(0 <= each < len(made) for each in (control, *data)):
                raise ValueError(f"node {len(made)} depends on a later one, or on more than 15")
            words += (*(made[each] for each in data), made[control], site << _COUNT_BITS | len(data))
            made.append(len(words) - 1)
            site_count = max(site_count, site + 1)
        return cls(_packed(words), site_count), made

    def _ask(self, name: Any, roots: Iterable[Node], others: Iterable[int] = (), flag: bool = False) -> Sequence[int]:
        return unpacked(engine.query(name, self.arena, self.site_count, _packed(roots), _packed(others), flag))

    def at(self, node: Node) -> Dependences:
        words = unpacked(self.arena)
        site, count = divmod(words[node], 1 << _COUNT_BITS)
        return Dependences(site, words[node - 1], tuple(words[node - 1 - count : node - 1]))

    def without_control(self) -> "Graph":
        return self._replace(arena=engine.without_control(self.arena))

    def slice(self, roots: Iterable[Node]) -> set[Site]:
        """Return the sites that some nodes depend on."""
        return set(self._ask("slice", roots))

    def affected(self, sites: Iterable[Site] = (SEED,)) -> set[Site]:
        """Return the sites that depend on some execution of these."""
        return set(self._ask("affected", (), sites))

    def origins(self, roots: Iterable[Node], sources: Iterable[Node]) -> Sequence[Node]:
        """Return, at half the number of each node behind the roots, the earliest source that gave it data, or 0."""
        return self._ask("origins", roots, sources)

    def walk(self, roots: Iterable[Node], inside: Collection[Site]) -> tuple[dict[Site, int], list[Exit]]:
        """Walk back through joins and the sites inside. Return the executions of each that it met, and its exits."""
        words = iter(self._ask("causes", roots, inside))
        executions = {site: times for site, times in zip(inside, words, strict=False) if times}
        return executions, [Exit(site, next(words), bool(next(words)), _counted(words)) for site in words]

    def path(self, roots: Iterable[Node], sites: Iterable[Site], follows_control: bool) -> list[Hop]:
        """Return a shortest way from one of the sites to one of the roots, if there is one, without its joins."""
        words = iter(self._ask("path", roots, sites, follows_control))
        return [Hop(node, next(words), bool(next(words))) for node in words]

    def edges(self, roots: Iterable[Node] | None = None) -> dict[Site, tuple[list[Site], list[Site]]]:
        """Return each site behind some nodes, or in the whole graph, with the sites that it depends on.

        Those are the nearest of all its executions, seen through joins: first by data, and then by control.
        """
        words = iter(self._ask("edges", roots or (), (), roots is None))
        return {site: (_counted(words), _counted(words)) for site in words}


class FoldedGraph(NamedTuple):
    """What is left of a graph that was folded: the answers to its question."""

    question: Folding
    slices: Mapping[Node, Collection[Site]]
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
