"""Every node of a run, in chunks that are expanded one at a time. The engine's `graph/tape.h` has their layout."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from clew.errors import ClewError
from clew.tracing import engine
from clew.tracing.recording.blocks import Block, Store, compress, expand, little_endian
from clew.tracing.recording.graph import COUNT_BITS, SEED, Dependences, Graph, Node, Site, packed, unpacked

CHUNK_NODES = 1 << 16
EXCERPT = 200_000
"""How many nodes an excerpt takes before it is thinned."""
_WORD = 1 << 32
_IN_MEMORY = Store("the recording")


class Tape:
    """A node is named by its ordinal, from 1. `store` is to blame if a chunk makes no sense."""

    def __init__(
        self,
        chunks: Sequence[bytes | Block],
        node_count: int,
        site_count: int,
        store: Store = _IN_MEMORY,
        follows_control: bool = True,
        originals: Mapping[Node, Node] = MappingProxyType({}),
    ) -> None:
        self.chunks, self.node_count, self.site_count, self.store = chunks, node_count, site_count, store
        self.follows_control = follows_control
        self.originals = originals
        """For a node that stands for part of another, that one."""
        self.values: dict[bool, Any] = {}
        self._indexed: dict[int, tuple[Sequence[int], Sequence[int]]] = {}
        self._latest: tuple[tuple[object, int], Graph] | None = None

    @classmethod
    def of(cls, nodes: Iterable[Dependences]) -> "Tape":
        return cls([packed((0, 0))], 1, SEED + 1).extended(nodes)

    def extended(self, nodes: Iterable[Dependences], originals: Mapping[Node, Node] = MappingProxyType({})) -> "Tape":
        """Return the tape with some more nodes, the first of which is `node_count`."""
        added: dict[int, list[int]] = defaultdict(list)
        node, site_count = self.node_count, self.site_count
        for site, control, data in nodes:
            if len(data) >> COUNT_BITS or not all(0 <= each < node for each in (control, *data)):
                raise ValueError(f"node {node} depends on a later one, or on more than 15")
            edges = ((each - node) % _WORD if each and each ^ node < CHUNK_NODES else each for each in (*data, control))
            added[node // CHUNK_NODES] += (*edges, site << COUNT_BITS | len(data))
            node, site_count = node + 1, max(site_count, site + 1)
        chunks = list(self.chunks)
        for number, words in added.items():
            chunks[number : number + 1] = [(self.words(number) if number < len(chunks) else b"") + packed(words)]
        return Tape(chunks, node, site_count, self.store, self.follows_control, {**self.originals, **originals})

    def with_control(self, follows_control: bool) -> "Tape":
        return Tape(self.chunks, self.node_count, self.site_count, self.store, follows_control, self.originals)

    def without_control(self) -> "Tape":
        return self.with_control(False)

    def words(self, number: int) -> bytes:
        chunk = self.chunks[number]
        return chunk if isinstance(chunk, bytes) else little_endian(chunk.read())

    def _ask(self, question: Callable[..., Any], *arguments: object) -> Any:
        try:
            return question(*arguments)
        except ValueError as error:
            raise self.store.damaged(error) from None
        except MemoryError:
            raise ClewError("ran out of memory while following the run's dependences") from None

    def scan(self, name: str, number: int, words: bytes, given: Iterable[int] = (), control: bool = False) -> Any:
        """Ask one of the questions of the engine's `graph/scan.h`."""
        first = number * CHUNK_NODES
        count = min(self.node_count - first, CHUNK_NODES)
        return self._ask(engine.scan, name, words, first, count, self.site_count, packed(given), control)

    def at(self, node: Node) -> Dependences:
        number, place = divmod(node, CHUNK_NODES)
        if number not in self._indexed:
            if len(self._indexed) > 32:
                del self._indexed[next(iter(self._indexed))]
            chunk = self.words(number)
            self._indexed[number] = unpacked(chunk), unpacked(self.scan("starts", number, chunk))
        words, starts = self._indexed[number]
        *edges, header = words[starts[place] : starts[place + 1]]
        *data, control = (node + each - _WORD if each > _WORD - CHUNK_NODES else each for each in edges)
        return Dependences(header >> COUNT_BITS, control * self.follows_control, tuple(data))

    def executions(self, sites: Collection[Site], newest_first: bool = True) -> Iterator[Sequence[Node]]:
        """Yield the nodes of some sites, chunk by chunk, in order within each."""
        for number in range(len(self.chunks))[:: -1 if newest_first else 1] if sites else ():
            if nodes := unpacked(self.scan("executions", number, self.words(number), sites)):
                yield nodes

    def behind(self, roots: Iterable[Node] | None, budget: int = EXCERPT) -> Graph:
        """Return an excerpt of what some nodes depend on, or of everything. This is one pass over the run."""
        ordered = None if roots is None else sorted(set(roots) - {0})
        if not self._latest or self._latest[0] != (ordered, budget):
            question = packed(ordered or ()), ordered is None, self.follows_control, budget
            arena, *parts = self._ask(engine.sweep, self.words, self.node_count, self.site_count, *question)
            self._latest = (ordered, budget), Graph(arena, *map(unpacked, parts))
        return self._latest[1]

    def slice(self, roots: Iterable[Node]) -> set[Site]:
        """Return the sites that some nodes depend on."""
        roots = sorted(set(roots) - {0})
        return (self._latest[1] if self._latest and self._latest[0][0] == roots else self.behind(roots, 0)).sites()

    def affected(self, sites: Collection[Site] = (SEED,), nodes: Iterable[Node] = ()) -> set[Site]:
        """Return the sites that depend on some nodes, or on any execution of some sites."""
        flow = Flow(self, dict.fromkeys(nodes, 1), sites, self.follows_control)
        flow.label(self.node_count - 1)
        return flow.sites


class Flow:
    """Labels from 1 to 255, which pass from some nodes to all that depends on them. Chunks are read as they are needed.

    Each execution of `seed_sites` has the label 1.
    """

    def __init__(
        self, tape: Tape, seeds: Mapping[Node, int], seed_sites: Collection[Site] = (), follows_control: bool = False
    ) -> None:
        self.sites: set[Site] = set()
        """Those of the labelled nodes so far."""
        self._tape, self._seed_sites, self._follows_control = tape, seed_sites, follows_control
        self._seeds: dict[int, list[int]] = defaultdict(list)
        for node, label in seeds.items():
            self._seeds[node // CHUNK_NODES] += node, label
        self._labels: dict[int, bytes] = {}
        self._done = 0
        self._expand = lru_cache(256)(expand)

    def label(self, node: Node) -> int:
        number, place = divmod(node, CHUNK_NODES)
        while self._done <= number:
            self._spread(self._done)
            self._done += 1
        return self._expand(self._labels[number])[place] if number in self._labels else 0

    def _spread(self, number: int) -> None:
        tape, seeds = self._tape, self._seeds.pop(number, [])
        if not (seeds or self._labels or self._seed_sites):
            return
        words = tape.words(number)
        for node in unpacked(tape.scan("executions", number, words, self._seed_sites)) if self._seed_sites else ():
            seeds += node, 1
        for node in sorted(unpacked(tape.scan("imports", number, words))) if self._labels else ():
            if label := self.label(node):
                seeds += node, label
        if seeds:
            labels, sites = tape.scan("spread", number, words, seeds, self._follows_control)
            self._labels[number] = compress(labels)
            self.sites.update(unpacked(sites))
