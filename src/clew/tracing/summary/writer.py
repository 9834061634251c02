"""Write a summary, one segment at a time."""

from array import array
from collections.abc import Hashable, Sequence
from typing import Any

from clew.bytecode.flat import Instruction
from clew.tracing.summary.schema import (
    FLAG_SHIFT,
    INPUT_COUNT,
    NOTHING,
    OPERATIONS,
    PROBE_SPACING,
    Header,
    Layout,
    Summary,
    probe_table_size,
)

_HEADER = len(Header._fields)
_TAIL, _EXCEPTION = map(Header._fields.index, ("tail", "exception"))
_CODES = {name: operation.code for name, operation in OPERATIONS.items()}
_BETWEEN_SEGMENTS = [_CODES["END"]] + [0] * _HEADER
_PADDINGS = [(NOTHING,) * (INPUT_COUNT - count) for count in range(INPUT_COUNT + 1)]

Words = int | Sequence[int]
"""A field of an operation."""


class Writer:
    """A library's code has no sites and no lines, so those of one that `is_hidden` are dropped."""

    def __init__(self, is_hidden: bool) -> None:
        self._is_hidden = is_hidden
        self.probes: dict[Instruction, int] = {}
        """The segment that each probe runs."""
        self.words = [0] + [0] * _HEADER
        self.objects: list[Any] = []
        self.models: dict[int, str] = {}
        self.sites: dict[tuple[int, ...], int] = {(): 0}
        self.lines: dict[int, tuple[int, ...]] = {}
        self.pending_lines: set[int] = set()
        self._places: dict[Hashable, int] = {}
        self._failures: list[tuple[Instruction, tuple[int, int, int], tuple[int, ...]]] = []
        self.segment = 1

    def __len__(self) -> int:
        """The number of words of operations in the open segment."""
        return len(self.words) - self.segment - _HEADER

    def write(self, operation: str, *fields: Words) -> None:
        self.words.append(_CODES[operation])
        self._add(fields)

    def write_node(self, operation: str, flags: int, site: int, result: int, on: Sequence[int], *fields: Words) -> None:
        """Write an operation that makes a node."""
        self.words += (_CODES[operation] | flags << FLAG_SHIFT, site, result, *on, *_PADDINGS[len(on)])
        if fields:
            self._add(fields)

    def _add(self, fields: Sequence[Words]) -> None:
        words = self.words
        for field in fields:
            if isinstance(field, int):
                words.append(field)
            else:
                words.append(len(field))
                words += field

    def close(self, exception: int = 0) -> int:
        """End the open segment and return its place."""
        segment, words = self.segment, self.words
        words[segment + _EXCEPTION] = exception
        if self.pending_lines:
            self.lines[segment] = tuple(self.pending_lines)
            self.pending_lines.clear()
        self.segment = len(words) + 1
        words += _BETWEEN_SEGMENTS
        return segment

    def close_as_tail_of(self, segment: int) -> None:
        self.words[segment + _TAIL] = self.close()

    def discard(self) -> None:
        del self.words[self.segment + _HEADER :]
        self.pending_lines.clear()

    def site(self, offsets: tuple[int, ...]) -> int:
        return 0 if self._is_hidden else self.sites.setdefault(offsets, len(self.sites))

    def object(self, value: object) -> int:
        key = value if type(value) is str else id(value)
        if key not in self._places:
            self._places[key] = len(self.objects)
            self.objects.append(value)
        return self._places[key]

    def model(self, name: str) -> int:
        place = self.object(f"<model {name}>\0")
        self.models[place] = name
        return place

    def may_fail(self, instruction: Instruction, site: int) -> None:
        """Note that an instruction with no probe of its own comes here."""
        self._failures.append((instruction, (self.segment, len(self.words), site), tuple(self.pending_lines)))

    def may_be_interrupted(self, jump: Instruction) -> None:
        """Note a jump that ends a block, where signal handlers run."""
        self._failures.append((jump, (0, 0, 0), ()))

    def finish(self, variables: Sequence[str], layout: Layout) -> Summary:
        """Return the summary, once the code has been encoded and its offsets are known."""
        self.write("END")  # a failure may be in the open segment, before any operation
        self.words[0] = len(self.words)
        self.words.append(len(self._failures))
        for instruction, row, lines in self._failures:
            self.words += (instruction.final_offset, *row, 0)
            if lines:
                self.lines[len(self.words) - 1] = lines
        table = [0] * probe_table_size(layout.code_units)
        for probe, segment in self.probes.items():
            table[probe.final_offset // PROBE_SPACING] = segment
        words = array("I", self.words + table).tobytes()
        sites, flags = ([], {}) if self._is_hidden else (list(self.sites), self.lines)
        pairs = array("q", [each for place, lines in flags.items() for line in lines for each in (place, line)])
        return Summary(words, tuple(self.objects), self.models, tuple(variables), tuple(layout), sites, pairs.tobytes())
