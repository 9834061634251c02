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
_END = _CODES["END"]
_MAKE_NODES = {name for name, operation in OPERATIONS.items() if "on" in operation.fields}
_PADDINGS = [(NOTHING,) * (INPUT_COUNT - count) for count in range(INPUT_COUNT + 1)]

Words = int | Sequence[int]
"""A field of an operation."""


class Writer:
    """A library's code has no sites and no lines, so those of one that `is_hidden` are dropped."""

    def __init__(self, is_hidden: bool) -> None:
        self._is_hidden = is_hidden
        self.probes: dict[Instruction, int] = {}
        """The segment that each probe runs."""
        self.words = [0]
        self.objects: list[Any] = []
        self.models: dict[int, str] = {}
        self.sites: dict[tuple[int, ...], int] = {(): 0}
        self.lines: dict[int, tuple[int, ...]] = {}
        self.pending_lines: set[int] = set()
        self._places: dict[Hashable, int] = {}
        self._failures: list[tuple[Instruction, tuple[int, int, int], tuple[int, ...]]] = []
        self.segment = 0
        self._open()

    def _open(self) -> None:
        self.segment = len(self.words)
        self.words += [0] * _HEADER

    def __len__(self) -> int:
        """The number of words of operations in the open segment."""
        return len(self.words) - self.segment - _HEADER

    def write(self, operation: str, *fields: Words, flags: int = 0) -> None:
        words = self.words
        words.append(_CODES[operation] | flags << FLAG_SHIFT)
        has_inputs = operation in _MAKE_NODES
        for field in fields:
            if isinstance(field, int):
                words.append(field)
            elif has_inputs:
                words += field
                words += _PADDINGS[len(field)]
                has_inputs = False
            else:
                words.append(len(field))
                words += field

    def close(self, exception: int = 0) -> int:
        """End the open segment and return its place."""
        segment = self.segment
        self.words[segment + _EXCEPTION] = exception
        self.words.append(_END)
        if self.pending_lines:
            self.lines[segment] = tuple(self.pending_lines)
            self.pending_lines.clear()
        self._open()
        return segment

    def close_as_tail_of(self, segment: int) -> None:
        self.words[segment + _TAIL] = self.close()

    def discard(self) -> None:
        del self.words[self.segment + _HEADER :]
        self.pending_lines.clear()

    def site(self, offsets: Sequence[int]) -> int:
        return 0 if self._is_hidden else self.sites.setdefault(tuple(offsets), len(self.sites))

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
