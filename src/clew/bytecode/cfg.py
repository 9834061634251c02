"""Code as basic blocks, in which a jump's argument is a block.

The blocks keep the order in which they are written out. A `TryBegin` holds from where it stands to its `TryEnd` in
that order, so it may span blocks.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from types import CodeType
from typing import Any, Self, SupportsIndex

from clew.bytecode._lifting import Item
from clew.bytecode._lowering import lower
from clew.bytecode._regions import repeat_markers, without_repeats
from clew.bytecode.base import CheckedList
from clew.bytecode.blocks import spans
from clew.bytecode.bytecode import AbstractCode, Bytecode, shape
from clew.bytecode.depths import settle
from clew.bytecode.instr import Instr, SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import Label, Target
from clew.bytecode.versions import OPS

__all__ = ["BasicBlock", "ControlFlowGraph"]

_BlockItem = Instr | SetLineno | TryBegin | TryEnd
_MARKER = OPS["NOP"]


class BasicBlock(CheckedList[_BlockItem], Target):
    """Instructions that run one after another. Only the last may jump; otherwise control goes to `next_block`."""

    _ITEM_TYPES = (Instr, SetLineno, TryBegin, TryEnd)

    def __init__(self, instructions: Iterable[_BlockItem] | None = None) -> None:
        self.next_block: BasicBlock | None = None
        if instructions:
            self.extend(instructions)

    def _empty_copy(self) -> Self:
        twin = type(self)()
        twin.next_block = self.next_block
        return twin

    def __iter__(self) -> Iterator[_BlockItem]:
        for item in super().__iter__():
            _target_of(item)
            yield item

    def append(self, item: _BlockItem, /) -> None:
        self.extend((item,))

    def extend(self, items: Iterable[_BlockItem], /) -> None:
        items = list(items)
        _check_jumps([self.get_last_non_artificial_instruction(), *items])
        super().extend(items)

    def insert(self, index: SupportsIndex, item: _BlockItem, /) -> None:
        start = slice(index, None).indices(len(self))[0]
        before = next((self[at] for at in reversed(range(start)) if isinstance(self[at], Instr)), None)
        after = next((self[at] for at in range(start, len(self)) if isinstance(self[at], Instr)), None)
        _check_jumps([before, item, after])
        super().insert(index, item)

    def get_last_non_artificial_instruction(self) -> Instr | None:
        """Return the last item that is not a marker."""
        return next((item for item in reversed(self) if isinstance(item, Instr)), None)

    def get_jump(self) -> "BasicBlock | None":
        """Return the target of the last instruction, if it has one."""
        last = self.get_last_non_artificial_instruction()
        return None if last is None else _target_of(last)

    def get_trailing_try_end(self, index: int) -> TryEnd | None:
        """Return the first `TryEnd` after `index`."""
        return next((item for item in self[index + 1 :] if isinstance(item, TryEnd)), None)

    def legalize(self, first_lineno: int) -> int:
        """Give every instruction a location, and remove each `SetLineno`. Return the last line."""
        _check_jumps(self)
        return self._spread_lines(first_lineno)

    def _falls_through(self) -> bool:
        last = self.get_last_non_artificial_instruction()
        return last is None or not last.is_final()


def _target_of(item: _BlockItem) -> BasicBlock | None:
    """Return the block that an item leads to, if any. A label there is an error."""
    if isinstance(item, TryBegin):
        target = item.target
    elif isinstance(item, Instr) and item._op.has_target:
        target = item._arg
    else:
        return None
    if not isinstance(target, BasicBlock):
        raise ValueError(f"in a block, a target must be a BasicBlock, not a {type(target).__name__}")
    return target


def _check_jumps(items: Iterable[object]) -> None:
    """Refuse neighbours in a block if an instruction follows a jump."""
    jump = None
    for item in items:
        if isinstance(item, Instr):
            if jump:
                raise ValueError(f"only the last instruction of a block can jump, but {item.name} follows {jump.name}")
            if item._op.has_target:
                jump = item


def _runs(items: list[Item]) -> list[tuple[Label | None, list[Any]]]:
    """Split into basic blocks, each with the label that starts it. No `TryEnd` follows a conditional jump."""
    ops = [item._op if isinstance(item, Instr) else _MARKER for item in items]
    entries = [index for index, item in enumerate(items) if isinstance(item, Label)]
    # END_ASYNC_FOR does not jump, but its argument is a block, which only a block's last instruction can have.
    entries += [index for index, op in enumerate(ops, 1) if op.has_target]
    runs: list[tuple[Label | None, list[Any]]] = []
    for start, stop in spans(bytes([op.number for op in ops]), entries):
        run = items[start:stop]
        if isinstance(run[0], Label):
            runs.append((run[0], run[1:]))
            continue
        follows_end = start and not ops[start - 1].falls_through
        ends = list(takewhile(lambda item: isinstance(item, TryEnd), run)) if follows_end else []
        if ends:
            runs[-1][1].extend(ends)
        if len(ends) < len(run):
            runs.append((None, run[len(ends) :]))
    return runs


class _Copier:
    """Copies the items of one form of code into the other, replacing each target and keeping markers paired."""

    def __init__(self, targets: dict[int, Any]) -> None:
        self._targets = targets
        self.entries: dict[TryBegin, TryBegin] = {}

    def target(self, old: object) -> Any:
        if id(old) not in self._targets:
            raise ValueError(f"a jump or a handler leads to a {type(old).__name__} that is not in this code")
        return self._targets[id(old)]

    def entry(self, old: TryBegin) -> TryBegin:
        if old not in self.entries:
            self.entries[old] = TryBegin(self.target(old.target), old.push_lasti, old.stack_depth)
        return self.entries[old]

    def copy(self, item: _BlockItem) -> _BlockItem:
        if isinstance(item, Instr):
            item = item.copy()
            if item._op.has_target:
                item._arg = self.target(item._arg)
        elif isinstance(item, TryBegin):
            return self.entry(item)
        elif isinstance(item, TryEnd):
            return TryEnd(self.entry(item.entry))
        return item


class ControlFlowGraph(AbstractCode):
    """A sequence of `BasicBlock`, with the attributes of a code object. The first block is the entry."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks = [BasicBlock()]
        self._indices: dict[int, int] = {}

    @staticmethod
    def from_bytecode(bytecode: Bytecode) -> "ControlFlowGraph":
        """Split at each label that is a target, and after each jump or final instruction."""
        graph = ControlFlowGraph()
        graph._adopt(bytecode)
        wanted = {id(item.arg) for item in bytecode._instructions() if item.has_jump()}
        wanted |= {id(item.target) for item in bytecode if isinstance(item, TryBegin)}
        block = graph[0]
        targets = {}
        for label, items in _runs([item for item in bytecode if not isinstance(item, Label) or id(item) in wanted]):
            if any(not isinstance(item, TryEnd) for item in list.copy(block)):
                previous, block = block, graph.add_block()
                previous.next_block = block if previous._falls_through() else None
            list.extend(block, items)
            targets[id(label)] = block
        copier = _Copier(targets)
        for block in graph:
            block[:] = map(copier.copy, list.copy(block))
        if copier.entries:
            repeat_markers(graph._blocks)
        return graph

    def _flatten(self) -> tuple[Bytecode, _Copier]:
        bytecode = Bytecode()
        bytecode._adopt(self)
        labels = {id(block): Label() for block in self}
        copier = _Copier(labels)
        items: list[Any] = []
        for index, block in enumerate(self):
            _check_jumps(block)
            items += labels[id(block)], *block
            if block.next_block is not None and id(block.next_block) in labels and block._falls_through():
                distance = self.get_block_index(block.next_block) - index
                if distance != 1:
                    items.append(Instr("JUMP_FORWARD" if distance > 0 else "JUMP_BACKWARD", block.next_block))
        items = list(map(copier.copy, without_repeats(items)))
        wanted = {item.arg for item in items if isinstance(item, Instr) and item.has_jump()}
        wanted |= {item.target for item in items if isinstance(item, TryBegin)}
        list.extend(bytecode, (item for item in items if not isinstance(item, Label) or item in wanted))
        return bytecode, copier

    def to_bytecode(self) -> Bytecode:
        """Convert to labels. A `next_block` that is not the next in order is reached by an added jump."""
        return self._flatten()[0]

    def to_code(
        self,
        stacksize: int | None = None,
        *,
        check_pre_and_post: bool = True,
        compute_exception_stack_depths: bool = True,
        verify: bool = True,
    ) -> CodeType:
        """Write a code object. The parameters are those of `Bytecode.to_code`."""
        return self.to_bytecode().to_code(
            stacksize=stacksize,
            check_pre_and_post=check_pre_and_post,
            compute_exception_stack_depths=compute_exception_stack_depths,
            verify=verify,
        )

    def compute_stacksize(self, *, check_pre_and_post: bool = True, compute_exception_stack_depths: bool = True) -> int:
        """Return the number of stack slots that the reachable blocks need, and bring each `stack_depth` up to date."""
        bytecode, copier = self._flatten()
        code = self._write_header()
        guards = lower(bytecode, code, self._tables, self.argnames, self.docstring)
        size = settle(code, None, infer=compute_exception_stack_depths, underflow=check_pre_and_post).size
        depth = 0
        for block in self:
            for item in block:
                if isinstance(item, TryBegin):
                    # A marker that was not copied continues the one before it.
                    depth = guards[copier.entries[item]].depth if item in copier.entries else depth
                    item.stack_depth = max(0, depth)
        return size

    def legalize(self) -> None:
        """Give every instruction a location, and remove each `SetLineno`."""
        line = self.first_lineno
        for block in self:
            line = block.legalize(line)

    def add_block(self, instructions: Iterable[_BlockItem] | None = None) -> BasicBlock:
        """Add a block at the end, and return it."""
        self._blocks.append(BasicBlock(instructions))
        return self._blocks[-1]

    def get_block_index(self, block: BasicBlock) -> int:
        """Return the place of a block in the order."""
        index = self._indices.get(id(block), len(self))
        if index >= len(self) or self._blocks[index] is not block:
            self._indices = {id(each): index for index, each in enumerate(self._blocks)}
        if id(block) not in self._indices:
            raise ValueError("the block is not part of this graph")
        return self._indices[id(block)]

    def split_block(self, block: BasicBlock, index: int) -> BasicBlock:
        """Move the items from `index` on into a block of their own, and return the block in which they now start."""
        if not isinstance(block, BasicBlock):
            raise TypeError(f"expected a BasicBlock, not {type(block).__name__}")
        place = self.get_block_index(block)
        if not 0 <= index <= len(block):
            raise ValueError(f"the index must be positive and within the block's {len(block)} items, not {index}")
        if index == 0:
            return block
        if index == len(block) and place + 1 < len(self):
            return self._blocks[place + 1]
        rest = block[index:]
        del block[index:]
        block.next_block = rest
        self._blocks.insert(place + 1, rest)
        return rest

    def get_dead_blocks(self) -> list[BasicBlock]:
        """Return the blocks that no jump, handler or fall-through leads to from the entry."""
        successors: dict[int, list[Any]] = {}
        region = None
        for block, following in zip(self._blocks, [*self._blocks[1:], None], strict=False):
            found = successors[id(block)] = [block.get_jump()]
            if block._falls_through():
                found.append(following if block.next_block is None else block.next_block)
            for item in block:
                if isinstance(item, TryBegin):
                    region = item
                elif isinstance(item, TryEnd) and item.entry is region:
                    region = None
                if region and not isinstance(item, TryEnd):
                    found.append(region.target)
        work = self._blocks[:1]
        while work:
            work += successors.pop(id(work.pop()), ())
        return [block for block in self if id(block) in successors]

    def _instructions(self) -> Iterator[Instr]:
        return (item for block in self for item in block if isinstance(item, Instr))

    def __len__(self) -> int:
        return len(self._blocks)

    def __iter__(self) -> Iterator[BasicBlock]:
        return iter(self._blocks)

    def __getitem__(self, index: int | BasicBlock) -> BasicBlock:
        return self._blocks[self.get_block_index(index) if isinstance(index, BasicBlock) else index]

    def __delitem__(self, index: int | BasicBlock) -> None:
        """Remove a block. A marker whose partner is in another block moves to a neighbour, which stays covered."""
        place = self.get_block_index(index) if isinstance(index, BasicBlock) else range(len(self))[index]
        block = self._blocks.pop(place)
        begun = [item for item in block if isinstance(item, TryBegin)]
        ends = [item for item in block if isinstance(item, TryEnd)]
        if place:
            before = self._blocks[place - 1]
            list.extend(before, (end for end in ends if end.entry not in begun))
            if before.next_block is block:
                before.next_block = block.next_block
        if begun and all(end.entry is not begun[-1] for end in ends) and place < len(self):
            after = self._blocks[place]
            if after and isinstance(first := after[0], TryEnd) and first.entry is begun[-1]:
                del after[0]
            else:
                after.insert(0, begun[-1])

    def _shape(self) -> tuple[list[Any], list[int | None]]:
        indices = {id(block): index for index, block in enumerate(self)}
        return shape(each for block in self for each in (block, *block)), [indices.get(id(b.next_block)) for b in self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ControlFlowGraph) and super().__eq__(other) and other._shape() == self._shape()

    def __repr__(self) -> str:
        return f"<ControlFlowGraph block#={len(self)}>"
