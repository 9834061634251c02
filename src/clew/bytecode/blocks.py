"""Splitting code into basic blocks. It is not public."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count, pairwise

from clew.bytecode.columns import by_opcode
from clew.bytecode.flat import FlatCode, Instruction

__all__ = ["basic_blocks", "block_ends", "spans"]

_ENDS_BLOCK = by_opcode(lambda op: op.ends_block)


def block_ends(opcodes: bytes, entries: Iterable[int]) -> bytearray:
    """Return a mask with a 1 for each instruction that is the last of its block.

    A block starts at each of `entries`, and after each operation that may not go on to the next.
    """
    ends = bytearray(opcodes.translate(_ENDS_BLOCK))
    if ends:
        ends[-1] = 1
        for entry in entries:
            ends[entry - 1] = 1
    return ends


def spans(opcodes: bytes, entries: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Return the start and the stop of each block that `block_ends` finds."""
    return pairwise([0, *compress(count(1), block_ends(opcodes, entries))])


def basic_blocks(flat: FlatCode, is_tied: Callable[[Instruction, Instruction], bool] | None = None) -> list[range]:
    """Return the indices in each block of flat code. A block has one way in, and its exceptions go to one place.

    Neighbours for which `is_tied` is true are not parted merely because their handlers differ.
    """
    instructions, targets = flat.instructions, flat.targets()
    entries = [index for index, each in enumerate(instructions) if each in targets] if targets else []
    goals = [each.handler and each.handler.target for each in instructions]
    has_handlers = any(goals)
    blocks = []
    for start, stop in spans(bytes([each.op.number for each in instructions]), entries):
        for index in range(start + 1, stop) if has_handlers else ():
            if goals[index] is not goals[start] and not (is_tied and is_tied(*instructions[index - 1 : index + 1])):
                blocks.append(range(start, index))
                start = index
        blocks.append(range(start, stop))
    return blocks
