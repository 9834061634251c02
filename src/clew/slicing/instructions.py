"""The lines and columns of instructions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from clew.bytecode.versions import Action
from clew.tracing.recording.outlines import outline_of
from clew.tracing.recording.places import Code

if TYPE_CHECKING:
    from clew.bytecode.instr import InstrLocation

# A constant at the position of one of these is a part of it that the source does not spell out, such as a name.
_MAKERS = frozenset(
    Action[name]
    for name in ("MAKE_FUNCTION", "LOAD_BUILD_CLASS", "CALL", "CALL_UNPACKED", "IMPORT", "BUILD_DICT", "STORE_NAME")
)
_UNMARKED = frozenset(
    Action[name]
    for name in ("NOTHING", "RESUME", "POP", "COPY", "SWAP", "PUSH_NULL", "JUMP", "PREPARE_CALL", "KEYWORD_NAMES")
)
END_OF_LINE = 1 << 30


class SlicedInstruction(NamedTuple):
    """An instruction of the code as it was before tracing."""

    name: str
    arg: Any
    """The constant or name that it refers to, or else its argument as a number."""
    location: "InstrLocation"
    code: Code
    """In a recording that was read from a file, this has only the `co_filename`, `co_qualname` and `co_firstlineno`."""
    offset: int


class Extent(NamedTuple):
    """Part of a line. Columns count UTF-8 bytes."""

    line: int
    start: int
    end: int


class Listing:
    """The instructions of one code object, by offset."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.outline = outline_of(code)
        self._at = {row.offset: row for row in self.outline.rows}
        self._made = {row.position for row in self.outline.rows if row.action in _MAKERS}

    def instruction(self, offset: int) -> SlicedInstruction:
        from clew.bytecode.instr import InstrLocation

        row, second = self._at[offset], self._at.get(offset + 1)
        operand = (row.operand, second.operand) if second else row.operand
        return SlicedInstruction(row.name, operand, InstrLocation(*row.position), self.code, offset)

    def line(self, offset: int) -> int:
        return self._at[offset].position[0] or 0

    def extents(self, offset: int) -> Iterator[Extent]:
        """Yield an instruction's part of its first line. A constant, which may have been folded, has all its lines."""
        position = first, last, start, end = self._at[offset].position
        if not first:
            return
        last = last or first
        is_constant = self._at[offset].action is Action.LOAD_CONSTANT
        is_literal = is_constant and position not in self._made and self._at[offset].operand is not None
        for line in range(first, (last if is_literal else first) + 1):
            yield Extent(
                line, start or 0 if line == first else 0, end if line == last and end is not None else END_OF_LINE
            )

    def marked_offsets(self) -> Iterator[int]:
        """Yield the instructions whose part of the source says something of whether it mattered."""
        return (offset for offset, row in self._at.items() if row.action not in _UNMARKED and not offset % 2)


class Listings:
    """Decodes each code object once. Equal code objects may come from different files, so identity is what counts."""

    def __init__(self) -> None:
        self._listings: dict[int, Listing] = {}

    def of(self, code: Code) -> Listing:
        if id(code) not in self._listings:
            self._listings[id(code)] = Listing(code)
        return self._listings[id(code)]
