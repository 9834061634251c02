"""Splitting code into basic blocks, each given as the range of its instructions' indices. It is not public."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, starmap

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import Op

__all__ = ["basic_blocks", "split"]


def split(ops: Sequence[Op], entries: Iterable[int]) -> list[range]:
    """Start a block at each of `entries`, and after each operation that may not go on to the next."""
    starts = {0, len(ops), *entries, *[index for index, op in enumerate(ops, 1) if op.ends_block]}
    return list(starmap(range, pairwise(sorted(starts))))


def basic_blocks(flat: FlatCode, is_tied: Callable[[Instruction, Instruction], bool] | None = None) -> list[range]:
    """Split flat code so that each block has one way in, and its exceptions go to one place.

    Neighbours for which `is_tied` is true are not parted merely because their handlers differ.
    """
    instructions = flat.instructions
    blocks = split([each.op for each in instructions], flat.joins().values())
    goals = [each.handler and each.handler.target for each in instructions]
    if not any(goals):
        return blocks
    parts = []
    for block in blocks:
        start = block.start
        for index in block[1:]:
            if goals[index] is not goals[start] and not (is_tied and is_tied(*instructions[index - 1 : index + 1])):
                parts.append(range(start, index))
                start = index
        parts.append(range(start, block.stop))
    return parts
