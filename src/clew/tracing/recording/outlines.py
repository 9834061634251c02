"""All that a view needs to know of a code object, as data that means the same on every version of Python."""

from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

from clew.bytecode.flat import FlatCode, Instruction, decode, split
from clew.bytecode.versions import Action

Position = tuple[int | None, int | None, int | None, int | None]


class Row(NamedTuple):
    """An instruction. One that loads or stores two locals is two rows, the second at an odd offset."""

    offset: int
    name: str
    action: Action
    operand: Any
    """The constant or name that it refers to, or else its argument. A file keeps no constant but None."""
    position: Position
    successors: Sequence[int]
    """The offsets at which it may go on without raising."""
    handler: int | None


class Outline(NamedTuple):
    """The fields are named as a code object's."""

    co_filename: str
    co_qualname: str
    co_firstlineno: int
    rows: Sequence[Row]

    def co_positions(self) -> Iterator[Position]:
        """Yield one for each two bytes."""
        for row, following in zip(self.rows, [*(each.offset for each in self.rows[1:]), None], strict=True):
            yield from [row.position] * ((following or row.offset + 2) // 2 - row.offset // 2)


def _rows(flat: FlatCode, instruction: Instruction, following: Instruction | None) -> list[Row]:
    op, offset, position = instruction.op, instruction.offset, instruction.position
    after = [each.offset for each in (following if op.falls_through else None, instruction.target) if each]
    handler = instruction.handler.target.offset if instruction.handler else None
    action = op.effect(instruction.arg).action
    if action is not Action.LOCAL_PAIR:
        return [Row(offset, op.name, action, flat.operand(instruction), position, after, handler)]
    halves = zip(split(instruction), (offset, offset + 1), ([offset + 1], after), strict=True)
    return [
        Row(at, op.name, half.op.effect(half.arg).action, flat.variables[half.arg], position, successors, handler)
        for half, at, successors in halves
    ]


def outline_of(code: CodeType | Outline) -> Outline:
    if isinstance(code, Outline):
        return code
    flat = decode(code)
    pairs = zip(flat.instructions, [*flat.instructions[1:], None], strict=True)
    rows = [row for each, following in pairs for row in _rows(flat, each, following)]
    return Outline(code.co_filename, code.co_qualname, code.co_firstlineno, rows)
