"""What a recording's sites are in the source: which operations, and where."""

import linecache
import re
from collections.abc import Iterable
from importlib.util import decode_source
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from clew.bytecode.flat import Instruction, decode, split
from clew.bytecode.versions import Action
from clew.slicing.instructions import END_OF_LINE, Extent, Listings
from clew.slicing.masking import masked
from clew.tracing import Recording


class Operation(NamedTuple):
    """One thing that an instruction does."""

    path: str
    extents: tuple[Extent, ...]
    """Its part of its first line, or of all the lines of a constant."""
    action: Action
    detail: object
    is_discarded: bool
    """Whether its result is thrown away."""

    @property
    def line(self) -> int:
        return self.extents[0].line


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

    def _operations_of(self, code: CodeType) -> Iterable[tuple[int, Operation]]:
        flat, listing = decode(code), self._listings.of(code)
        actions = [each.op.effect(each.arg).action for each in flat.instructions]
        for instruction, (action, following) in zip(flat.instructions, pairwise([*actions, None]), strict=True):
            extents = tuple(listing.extents(instruction.offset))
            if not extents:
                continue
            halves: list[tuple[Instruction, tuple[Extent, ...]]] = [(instruction, extents)]
            if action is Action.LOCAL_PAIR:
                first, second = split(instruction)
                halves = [(first, extents), (second, (self._find(flat.variables[second.arg], code, extents[0]),))]
            for half, (each, where) in enumerate(halves):
                effect = each.op.effect(each.arg)
                operation = Operation(code.co_filename, where, effect.action, effect.detail, following is Action.POP)
                yield instruction.offset + half, operation

    def _find(self, name: str, code: CodeType, beside: Extent) -> Extent:
        """A pair has only the position of its first half. The second is on the same line, and most often later."""
        line = self.source(code.co_filename, beside.line).encode()
        word = re.compile(rb"(?<![\w.])%s(?!\w)" % name.encode())
        found = word.search(line, beside.end) or word.search(line)
        return Extent(beside.line, *(found.span() if found else (0, END_OF_LINE)))
