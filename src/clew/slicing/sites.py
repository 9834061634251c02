"""What a recording's sites are in the source: which operations, and where."""

import linecache
import re
from collections.abc import Container, Iterable
from importlib.util import decode_source
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.instructions import END_OF_LINE, Extent, Listings
from clew.slicing.masking import masked
from clew.tracing import Recording
from clew.tracing.recording.outlines import Outline
from clew.tracing.recording.places import Code

_VARIABLES = ("LOCAL", "CELL", "GLOBAL", "NAME")
LOADS = frozenset(Action[f"LOAD_{what}"] for what in (*_VARIABLES, "NAME_OR_CELL", "NAME_OR_GLOBAL", "ATTRIBUTE"))
STORES = frozenset(Action[f"STORE_{what}"] for what in (*_VARIABLES, "ATTRIBUTE", "ITEM"))
CALLS = frozenset((Action.CALL, Action.CALL_UNPACKED))
COPYING = (LOADS | STORES) - {Action.LOAD_ATTRIBUTE, Action.STORE_ATTRIBUTE, Action.STORE_ITEM} | {
    *(Action.MAKE_CELL, Action.COPY_FREE_VARIABLES, Action.RETURN),
    *(Action.COPY, Action.SWAP, Action.NOTHING, Action.PUSH_NULL),
}


def is_named(own: object, name: str) -> bool:
    """A private name goes by its class's too."""
    return type(own) is str and (own == name or (name.startswith("__") and own.endswith(name)))


class Operation(NamedTuple):
    """One thing that an instruction does."""

    path: str
    extents: tuple[Extent, ...]
    """Its part of its first line, or of all the lines of a constant."""
    action: Action
    name: str | None
    """Of the variable or attribute that it is about."""
    is_discarded: bool
    """Whether its result is thrown away."""

    @property
    def line(self) -> int:
        return self.extents[0].line

    def names(self, name: str, actions: Container[Action]) -> bool:
        return self.action in actions and is_named(self.name, name)

    def holds(self, other: "Operation") -> bool:
        """Whether the other is a smaller part of the same stretch of source."""
        (line, start, end), inner = self.extents[0], other.extents[0]
        is_within = inner.line == line and start <= inner.start and inner.end <= end
        return self.path == other.path and is_within and inner != self.extents[0]


class Sites:
    """The recording has the files as they were when they were traced. Any other is read now."""

    def __init__(self, recording: Recording, shows_secrets: bool = True) -> None:
        self._texts, self._places = recording.texts, recording.places
        self._shows_secrets = shows_secrets
        self._listings = Listings()
        self._lines: dict[str, list[str]] = {}
        self._operations: dict[int, dict[int, Operation]] = {}

    def source(self, path: str, line: int) -> str:
        if path not in self._lines:
            text = decode_source(self._texts[path]) if path in self._texts else "".join(linecache.getlines(path))
            self._lines[path] = (text if self._shows_secrets else masked(text)).split("\n")
        return self._lines[path][line - 1] if line <= len(self._lines[path]) else ""

    def text(self, operation: Operation) -> str:
        """Return as much of an operation's source as is on its first line."""
        line, start, end = operation.extents[0]
        return self.source(operation.path, line).encode()[start:end].decode(errors="ignore").strip()

    def operations(self, site: int) -> list[Operation]:
        """Return those of a site's operations that have a place in the source. The last takes in the others."""
        place = self._places.of(site)
        if not place:
            return []
        if id(place.code) not in self._operations:
            self._operations[id(place.code)] = dict(self._operations_of(place.code))
        known = self._operations[id(place.code)]
        return [known[half] for half in place.halves if half in known]

    def outline(self, code: Code) -> Outline:
        return self._listings.of(code).outline

    def _operations_of(self, code: Code) -> Iterable[tuple[int, Operation]]:
        listing = self._listings.of(code)
        rows = listing.outline.rows
        for row, following in zip(rows, [*rows[1:], None], strict=False):
            name = row.operand if type(row.operand) is str and row.action is not Action.LOAD_CONSTANT else None
            if extents := tuple(listing.extents(row.offset)):
                extents = (self._find(name or "", code, extents[0]),) if row.offset % 2 else extents
                is_discarded = following is not None and following.action is Action.POP
                yield row.offset, Operation(code.co_filename, extents, row.action, name, is_discarded)

    def _find(self, name: str, code: Code, beside: Extent) -> Extent:
        """A pair has only the position of its first half. The second is on the same line, and most often later."""
        line = self.source(code.co_filename, beside.line).encode()
        word = re.compile(rb"(?<![\w.])%s(?!\w)" % re.escape(name.encode(errors="replace")))
        found = word.search(line, beside.end) or word.search(line)
        return Extent(beside.line, *(found.span() if found else (0, END_OF_LINE)))
