"""Run code ahead of time, on a stack whose slots hold whatever the caller wants to know of each value."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import Action, Effect, Kind
from clew.tracing.instrumenter.blocks import Block

Slot = TypeVar("Slot")


class Worklist(Generic[Slot]):
    """Yields each block that is reached, once, with the stack that first reached it."""

    def __init__(self, first: Block) -> None:
        self.entries: dict[Block, list[Slot]] = {first: []}
        self._waiting = [first]

    def reach(self, block: Block | None, stack: Sequence[Slot]) -> None:
        if block and block not in self.entries:
            self.entries[block] = list(stack)
            self._waiting.append(block)

    def __iter__(self) -> Iterator[tuple[Block, list[Slot]]]:
        while self._waiting:
            block = self._waiting.pop()
            yield block, list(self.entries[block])


class Move(Generic[Slot]):
    """One instruction, with its inputs still on the stack."""

    __slots__ = ("base", "effect", "following", "instruction", "offset", "stack")

    def __init__(self, instruction: Instruction, effect: Effect, stack: list[Slot], following: Action | None) -> None:
        self.instruction = instruction
        self.offset = instruction.offset
        self.effect = effect
        self.stack = stack
        self.following = following
        """What the next instruction of the block does."""
        self.base = len(stack) - len(effect.peeks) - len(effect.pops)

    def places(self, *roles: str) -> list[int]:
        """Return the places on the stack of the inputs that have these roles, or of all that it uses."""
        slots = enumerate(self.effect.peeks + self.effect.pops, self.base)
        return [place for place, slot in slots if (slot.role in roles if roles else slot.role != "_")]

    def place(self, role: str) -> int:
        return self.places(role)[0]

    def results(self, new: Slot, null: Slot, other: Slot) -> list[Slot]:
        """Return what it pushes. An input that passes through stays as it was, and `new` is any new object."""
        return [
            self.stack[self.base + source]
            if source is not None
            else new
            if slot.kind in Kind.OBJECT
            else null
            if slot.kind == Kind.NULL
            else other
            for slot, source in zip(self.effect.pushes, self.effect.sources, strict=True)
        ]

    def finish(self, results: Sequence[Slot]) -> None:
        self.stack[self.base + len(self.effect.peeks) :] = results
