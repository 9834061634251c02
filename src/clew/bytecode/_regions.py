"""Try markers in a graph, where PyPI `bytecode` repeats them so that each path sees its runs begin and end.

The repeats say nothing new: in the order of the blocks, exceptions go where they went before.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clew.bytecode.instr import Instr, TryBegin, TryEnd
from clew.bytecode.operands import Label


class Continuation(TryBegin):
    """Takes a run up again after an instruction from which control does not go on."""

    __slots__ = ("previous",)

    def __init__(self, previous: TryBegin) -> None:
        super().__init__(previous.target, previous.push_lasti, previous.stack_depth)
        self.previous = previous


def repeat_markers(blocks: Sequence[list[Any]]) -> None:
    """End each run again wherever a jump leaves it. Break one that has no jumps where control does not fall through."""
    current: TryBegin | None = None
    original = None
    is_broken = has_jumps = False
    arriving: dict[int, list[TryBegin]] = {}
    for block in blocks:
        items = list.copy(block)
        ended = {None if is_broken else current}
        for entry in arriving.pop(id(block), ()):
            if entry not in ended:
                ended.add(entry)
                items.insert(0, TryEnd(entry))
        if current and is_broken:
            items.insert(len(ended) - 1, current := Continuation(current))
        last = None
        for index, item in enumerate(items):
            if isinstance(item, Instr):
                last = item
            elif isinstance(item, TryBegin) and item is not current:
                current, original, has_jumps = item, item, False
            elif isinstance(item, TryEnd) and current and item.entry is original and index >= len(ended) - 1:
                items[index], current = TryEnd(current), None
        is_broken = bool(last and last.is_final()) and not has_jumps and block is not blocks[-1]
        if current and is_broken:
            items.append(TryEnd(current))
        elif current and last and last.has_jump():
            arriving.setdefault(id(last.arg), []).append(current)
            has_jumps = True
        block[:] = items


def without_repeats(items: Iterable[Any]) -> Iterator[Any]:
    """Undo `repeat_markers`, as far as edits have left the repeats redundant."""
    current: TryBegin | None = None
    first: TryBegin | None = None
    held: list[Any] = []
    for item in items:
        if isinstance(item, TryEnd):
            if first and item.entry is current and not held:
                held.append(TryEnd(first))
        elif held and isinstance(item, Label):
            held.append(item)
        elif held and isinstance(item, Continuation) and item.previous is current and _agree(item, current):
            yield from held[1:]
            current, held = item, []
        else:
            if held:
                yield from held
                current, first, held = None, None, []
            if isinstance(item, TryBegin):
                current = first = item
            yield item
    yield from held


def _agree(one: TryBegin, other: TryBegin) -> bool:
    return one.target is other.target and (one.push_lasti, one.stack_depth) == (other.push_lasti, other.stack_depth)
