"""Which instructions each site stands for."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import NamedTuple

from clew.tracing.recording.outlines import Outline

Code = CodeType | Outline
"""A recording that was read from a file has outlines alone."""


class Place(NamedTuple):
    """The instructions of one site."""

    code: Code
    halves: tuple[int, ...]
    """Their offsets, plus one for the second half of an instruction that loads or stores two locals."""

    @property
    def offsets(self) -> tuple[int, ...]:
        return tuple(half & ~1 for half in self.halves)


class Places:
    """Each code object's sites are numbered in a row. Those that are here never change, so recordings share a table."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._codes: dict[int, tuple[Code, Sequence[tuple[int, ...]]]] = {}

    def add(self, first_site: int, code: Code, sites: Sequence[tuple[int, ...]]) -> None:
        self._codes[first_site] = code, sites
        self._firsts.insert(bisect_right(self._firsts, first_site), first_site)

    def copy(self) -> "Places":
        places = Places()
        places._firsts, places._codes = list(self._firsts), dict(self._codes)
        return places

    def of(self, site: int) -> Place | None:
        """Return the instructions of a site, unless it is an assumption or a seed."""
        index = bisect_right(self._firsts, site) - 1
        if index < 0:
            return None
        first = self._firsts[index]
        code, sites = self._codes[first]
        return Place(code, sites[site - first]) if site - first < len(sites) else None

    def in_files(self, is_wanted: Callable[[str], bool]) -> Iterator[tuple[int, Place]]:
        """Yield each site of some files that has a place, in order."""
        for first in self._firsts:
            code, sites = self._codes[first]
            for site in range(first, first + len(sites)) if is_wanted(code.co_filename) else ():
                if (place := self.of(site)) and place.halves:
                    yield site, place
