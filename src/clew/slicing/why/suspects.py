"""Rank the lines of a failing slice by how well they go with failure.

The score is Ochiai's coefficient, as in Abreu, Zoeteweij and van Gemund, "On the Accuracy of Spectrum-based Fault
Localization" (2007), over slices in place of coverage: a passing test speaks for a line only if it checked it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import sqrt
from typing import NamedTuple

Line = tuple[str, int]


class Suspect(NamedTuple):
    line: Line
    failing: int
    passing: int
    """How many failing slices, and how many passing ones, hold the line."""

    @property
    def score(self) -> float:
        return self.failing / sqrt(self.failing + self.passing)


class Spectrum:
    """`passing` counts the passing slices that hold a line."""

    def __init__(self, failing: Sequence[Iterable[Line]], passing: Callable[[Line], int]) -> None:
        self._failing = Counter(line for lines in failing for line in lines)
        self._passing = cache(passing)

    def suspects(self, lines: Iterable[Line], nearest: Iterable[Line]) -> list[Suspect]:
        """Return the lines of one failing slice, the likeliest first. Of equals, those in `nearest` go first."""
        order = {line: rank for rank, line in enumerate(dict.fromkeys(nearest))}
        found = [Suspect(line, self._failing[line], self._passing(line)) for line in lines]
        return sorted(found, key=lambda each: (-each.score, order.get(each.line, len(order))))
