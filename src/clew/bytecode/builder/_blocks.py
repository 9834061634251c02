"""The stack's depth, labels, and leaving nested blocks.

A block is a construct that is still open. It may hold slots of its own, such as a loop's iterator, and how many
depends on the version. They lie between its `base` and its `floor`, and user code neither sees nor counts them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from clew.bytecode.builder._jumps import BRANCHES, KEEPING_BRANCHES, MARK
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.fragment import Operations, misuse
from clew.bytecode.versions import Operand


class Block:
    """An open construct."""

    def __init__(self, name: str, base: int, floor: int, outer: Handler | None) -> None:
        self.name = name
        self.base = base
        self.floor = floor
        self.outer = outer
        # A label serves only where this is the same object, as a jump cannot enter or leave a construct.
        self.region = object()
        self.clean_up: Callable[[int], None] | None = None
        """Emits what leaving takes besides popping, given how many values (0 or 1) are being carried out on top."""
        self.exits: dict[tuple[Label | None, int], Exit] | None = None
        """If the way out is not yet known, the exits that wait for it, by their destination and what they carry."""


class Label:
    """A place to jump to."""

    def __init__(self, region: object, depth: int | None = None) -> None:
        self._mark = Instruction(MARK)
        self._region = region
        self._depth = depth
        self._reached = self._placed = False


class Exit:
    """A `break`, `continue` or `return` on its way out. A return has no label, and no block to stop in."""

    def __init__(self, label: Label | None, within: Block | None, carried: int, depth: int) -> None:
        self.label = label
        self.within = within
        self.carried = carried
        self.depth = depth
        self.stubs: dict[Block, Label] = {}


B = TypeVar("B", bound=Block)


class Blocks(Operations):
    """Operations with a known stack depth, and the jumps that need one."""

    def __init__(self, flat: FlatCode) -> None:
        super().__init__(flat)
        self._depth = 0
        self._reachable = True
        self._blocks = [Block("function", 0, 0, None)]
        self._labels: list[Label] = []
        self._deferred: dict[Instruction, Callable[[], None]] = {}

    def _later(self, emit: Callable[[], None]) -> None:
        """Keep a place for instructions that cannot be chosen until the code is finished."""
        self._emit("NOP")
        self._deferred[self._code[-1]] = emit

    @property
    def _top(self) -> Block:
        if not self._blocks:
            raise misuse(f"the code of {self._flat.name!r} is finished")
        return self._blocks[-1]

    def _stack(self, pops: int, pushes: int) -> None:
        available = self._depth - self._top.floor
        if pops > available and self._reachable:
            raise misuse(f"an operation takes {pops} from the stack, but this {self._top.name} has only {available}")
        self._depth += pushes - pops

    def _reach(self, depth: int) -> int:
        wanted, top = depth, self._depth
        for block in reversed(self._blocks):
            if 0 < wanted <= top - block.floor:
                return self._depth - top + wanted
            wanted -= top - block.floor
            top = block.base
        if self._reachable:
            raise misuse(f"there is no value at depth {depth}: the stack has {depth - wanted}")
        return depth

    def _left_over(self, most: int = 0) -> int:
        """Return how many values the innermost block leaves."""
        count = self._depth - self._top.floor
        if count > most and self._reachable:
            raise misuse(f"this {self._top.name} leaves {count} on the stack, but may leave at most {most}")
        return min(max(count, 0), most)

    def _open(self, block: B) -> B:
        self._blocks.append(block)
        return block

    def _close(self, block: Block) -> None:
        if self._top is not block:
            raise misuse(f"a {self._top.name} is still open at the end of this {block.name}")
        self._blocks.pop()

    @contextmanager
    def _inside(self, block: B) -> Iterator[B]:
        yield self._open(block)
        self._close(block)

    # Labels

    def label(self) -> Label:
        """Return a new label, to be placed once and jumped to within the construct that is open now."""
        self._labels.append(Label(self._top.region))
        return self._labels[-1]

    def place(self, label: Label) -> None:
        """Put `label` here. The stack must be as deep as it is at every jump to it."""
        if self._usable(label)._placed:
            raise misuse("a label is placed twice")
        self._place(label)
        # A later jump may yet come back to it.
        self._reachable = label._reached = True

    def jump(self, label: Label) -> None:
        """Go to `label`."""
        self._jump(self._usable(label))

    def jump_if(self, truth: bool, label: Label, *, keep: bool = False) -> None:
        """`value --`, and go to `label` if its truth is `truth`. With `keep`, a jump takes the value along."""
        self._jump_if(bool(truth), self._usable(label), keep)

    def _usable(self, label: Label) -> Label:
        if not isinstance(label, Label):
            raise misuse(f"{label!r} is not a label from `label()`")
        if label._region is not self._top.region:
            raise misuse("a label belongs to another construct: only `break_`, `continue_` and `return_` leave one")
        return label

    def _arrive(self, label: Label) -> Instruction:
        """Note one more way to `label`. In code that cannot run, depths are only a guess."""
        if self._reachable and label._reached and label._depth != self._depth:
            surplus = abs(self._depth - (label._depth or 0))
            raise misuse(f"two paths join with stacks whose depths differ by {surplus}")
        if self._reachable or label._depth is None:
            label._depth = self._depth
        label._reached |= self._reachable
        return label._mark

    def _place(self, label: Label) -> None:
        mark = self._arrive(label)
        assert label._depth is not None
        mark.handler = self._handler
        self._code.append(mark)
        self._depth, self._reachable, label._placed = label._depth, label._reached, True

    def _jump(self, label: Label) -> None:
        self._emit("JUMP_FORWARD", target=self._arrive(label))
        self._reachable = False

    def _jump_if(self, truth: bool, label: Label, keep: bool = False) -> None:
        when = "true" if truth else "false"
        self._stack(1, keep)
        target = self._arrive(label)
        self._depth -= keep
        last = self._code[-1]
        if last.op.name == "LOAD_CONST" and type(value := self._flat.consts[last.arg]) in (bool, int, type(None)):
            taken = bool(value) is truth
            if not (taken and keep):
                self._code.pop()
            if taken:
                self._emit("JUMP_FORWARD", target=target)
        elif keep and KEEPING_BRANCHES and not label._placed:
            self._emit(KEEPING_BRANCHES[when].name, target=target)
        else:
            if keep:
                self._emit("COPY", 1)
            self._emit("truth")
            self._emit(BRANCHES[when, Operand.FORWARD].name, target=target)
            if keep:
                self._emit("POP_TOP")

    # Handlers and exits

    def _catch(self, handler: Handler) -> None:
        """Start the code of `handler`, which nothing falls into."""
        self._code.append(handler.target)
        self._depth, self._reachable = handler.depth + handler.lasti + 1, True

    def _drop_to(self, depth: int, carried: int) -> None:
        """Pop down to `depth`, but for the `carried` value on top."""
        surplus = self._depth - carried - depth
        if surplus > 0 and carried:
            self._emit("SWAP", surplus + 1)
        for _ in range(surplus):
            self._emit("POP_TOP")
        self._depth = depth + carried

    def _leave(self, block: Block, carried: int) -> None:
        self._drop_to(block.floor, carried)
        self._handler = block.outer
        if block.clean_up:
            block.clean_up(carried)

    def _unwind(self, exit: Exit) -> None:
        """Leave each block between here and the destination, or as far as one whose way out comes later."""
        self._stack(exit.carried, exit.carried)
        depth, handler = self._depth - exit.carried, self._handler
        for block in reversed(self._blocks if self._reachable else []):
            if block is exit.within:
                break
            self._leave(block, exit.carried)
            if block.exits is not None:
                waiting = block.exits.setdefault((exit.label, exit.carried), exit)
                self._jump(waiting.stubs.setdefault(block, Label(None)))
                break
        if self._reachable:
            self._drop_to(exit.depth, exit.carried)
            if exit.label:
                self._jump(exit.label)
            else:
                self._emit_return()
        self._depth, self._handler, self._reachable = depth, handler, False

    def _emit_return(self) -> None:
        self._emit("RETURN_VALUE")
