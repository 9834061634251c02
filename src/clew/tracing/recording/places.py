"""Which instructions each site stands for."""

from bisect import bisect_right
from collections.abc import Sequence
from types import CodeType
from typing import NamedTuple


class Place(NamedTuple):
    """The instructions of one site."""

    code: CodeType
    halves: tuple[int, ...]
    """Their offsets, plus one for the second half of an instruction that loads or stores two locals."""

    @property
    def offsets(self) -> tuple[int, ...]:
        return tuple(half & ~1 for half in self.halves)


class Places:
    """Each code object's sites are numbered in a row. Those that are here never change, so recordings share a table."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._codes: dict[int, tuple[CodeType, Sequence[tuple[int, ...]]]] = {}

    def add(self, first_site: int, code: CodeType, sites: Sequence[tuple[int, ...]]) -> None:
        self._codes[first_site] = code, sites
        self._firsts.insert(bisect_right(self._firsts, first_site), first_site)

    def of(self, site: int) -> Place | None:
        """Return the instructions of a site, unless it is an assumption or a seed."""
        index = bisect_right(self._firsts, site) - 1
        if index < 0:
            return None
        first = self._firsts[index]
        code, sites = self._codes[first]
        return Place(code, sites[site - first]) if site - first < len(sites) else None
