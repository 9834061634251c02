"""A change to a file's text."""

from collections.abc import Iterable
from itertools import accumulate
from textwrap import dedent
from typing import NamedTuple

_MOST_LINES = 3

Position = tuple[int, int]
"""A line, and a column in UTF-8 bytes, as in `ast`."""


class Function(NamedTuple):
    """Some lines that define a function, and a line under which they compile as they do in their file."""

    header: str
    first: int
    last: int


class Change(NamedTuple):
    path: str
    start: Position
    end: Position
    replacement: str
    function: Function | None = None
    """The outermost one around it. With none, the change takes effect only as its module is imported."""

    @property
    def line(self) -> int:
        return self.start[0]


class Text:
    """Source, with newlines alone for its line ends."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        self._starts = [0, 0, *accumulate(len(line) + 1 for line in self._bytes.split(b"\n"))]

    def _offset(self, position: Position) -> int:
        return self._starts[position[0]] + position[1]

    def between(self, start: Position, end: Position) -> str:
        return self._bytes[self._offset(start) : self._offset(end)].decode()

    def lines(self, first: int, last: int) -> str:
        return self.between((first, 0), (last + 1, -1))

    def diff(self, change: Change) -> list[str]:
        """Return the first few lines that a change touches, before and after."""
        first, last = change.line, change.end[0]
        around = self.between((first, 0), change.start), self.between(change.end, (last + 1, -1))
        sides = (dedent(each).split("\n") for each in (self.lines(first, last), change.replacement.join(around)))
        return [
            f"{sign} {line if place < _MOST_LINES else '...'}"
            for sign, lines in zip("-+", sides, strict=True)
            for place, line in enumerate(lines[: _MOST_LINES + 1])
        ]

    def changed(self, changes: Iterable[Change]) -> str:
        """Every other line keeps its number."""
        text = bytearray(self._bytes)
        for _, start, end, replacement, _ in sorted(changes, key=lambda change: change.start, reverse=True):
            padding = " \\\n" * (end[0] - start[0] - replacement.count("\n"))
            text[self._offset(start) : self._offset(end)] = (replacement + padding).encode()
        return text.decode()
