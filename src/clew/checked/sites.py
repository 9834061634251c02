"""The measured lines of slices.

The slices of a suite's tests are large and much alike. So each is cut into *runs* of nearby sites, and the lines of a
run are found only once.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache

from clew.checked.results import Lines, Point, bits_of
from clew.tracing import linking
from clew.tracing.recording.graph import Site, packed, unpacked
from clew.tracing.recording.places import Place

_SITES_IN_RUN = 512
RUNS_KEPT = 1 << 14


def runs_of(sites: Collection[Site]) -> Iterator[bytes]:
    """The engine gives a slice as a view of sorted words."""
    ordered, start = sites if isinstance(sites, memoryview) else unpacked(packed(sorted(sites))), 0
    while start < len(ordered):
        stop = bisect_right(ordered, ordered[start] | _SITES_IN_RUN - 1, start)
        yield bytes(ordered[start:stop])
        start = stop


def _united(parts: Iterable[tuple[str, int]]) -> Lines:
    lines: Lines = defaultdict(int)
    for name, bits in parts:
        lines[name] |= bits
    return dict(lines)


class SiteLines:
    """`name_of` says how the results name a file, or gives nothing if it is not measured."""

    def __init__(self, name_of: Callable[[str], str]) -> None:
        self._name_of = name_of
        self._positions: dict[int, list[Point]] = {}
        self.of_site = cache(self._find)
        self._of_run = lru_cache(RUNS_KEPT)(lambda run: _united(filter(None, map(self.of_site, unpacked(run)))))

    def starts_of(self, place: Place) -> Iterator[Point]:
        if id(place.code) not in self._positions:
            positions = place.code.co_positions()
            self._positions[id(place.code)] = [(line or 0, column or 0) for line, _, column, _ in positions]
        starts = self._positions[id(place.code)]
        return (starts[half // 2] for half in place.halves if starts[half // 2][0])

    def _find(self, site: Site) -> tuple[str, int] | None:
        place = linking.places.of(site)
        if not place or not (name := self._name_of(place.code.co_filename)):
            return None
        return name, bits_of(line for line, _ in self.starts_of(place))

    def of_runs(self, runs: Iterable[bytes]) -> Lines:
        return _united(part for run in runs for part in self._of_run(run).items())
