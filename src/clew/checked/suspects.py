"""Rank the lines of a failing slice by how well they go with failure.

The score is Ochiai's coefficient, as in Abreu, Zoeteweij and van Gemund, "On the Accuracy of Spectrum-based Fault
Localization" (2007), over slices in place of coverage: a passing test speaks for a line only if it checked it.
"""

import ast
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import decode_source
from math import sqrt
from typing import NamedTuple

from clew.checked.results import IMPORTING, Lines, Results, numbers
from clew.checked.statements import Rules

_Place = tuple[str, int]


class Suspect(NamedTuple):
    path: str
    line: int
    source: str
    failing: int
    passing: int
    """How many failing slices, and how many passing ones, hold the line."""


def places(lines: Lines) -> Iterator[_Place]:
    return ((path, line) for path, bits in lines.items() for line in numbers(bits))


class Spectrum:
    def __init__(self, failing: Sequence[Lines], results: Results, home: str) -> None:
        passing = [each.checked for name, each in results.tests.items() if each.passed and name != IMPORTING]
        self.failing_count, self.passing_count = len(failing), len(passing)
        self._failing = Counter(place for lines in failing for place in places(lines))
        self._passing = {
            (path, line): sum(each.get(path, 0) >> line & 1 for each in passing) for path, line in self._failing
        }
        self._sources = {
            path: _worthwhile_lines(os.path.join(home, path)) for path in {path for path, _ in self._failing}
        }

    def suspects(self, lines: Lines, nearest: Iterable[_Place]) -> list[Suspect]:
        """Return the lines of one failing slice, the likeliest first. Of equals, those in `nearest` go first."""
        order = {place: rank for rank, place in enumerate(dict.fromkeys(nearest))}
        found = [
            Suspect(path, line, self._sources[path][line], self._failing[path, line], self._passing[path, line])
            for path, line in places(lines)
            if line in self._sources[path]
        ]
        return sorted(
            found, key=lambda each: (-each.failing / sqrt(each.failing + each.passing), order.get(each[:2], len(order)))
        )


def _worthwhile_lines(path: str) -> dict[int, str]:
    """Return the lines of a file that are more than declarations. A `def` with defaults is."""
    try:
        with open(path, "rb") as file:
            text = decode_source(file.read())
        rules = Rules(ast.parse(text))
    except (OSError, SyntaxError, ValueError):  # a test has changed or removed it
        return {}
    inert = {line for first in rules.inert for line in numbers(rules.own_lines.get(first, 1 << first))}
    return {
        number: line.strip() for number, line in enumerate(text.split("\n"), 1) if number not in inert or "=" in line
    }
