"""Run code ahead of time, on a stack whose slots hold whatever the caller wants to know of each value."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import Action, Effect, Kind
from clew.bytecode.versions import Slot as StackSlot
from clew.tracing.instrumenter.blocks import Block

Slot = TypeVar("Slot")
_NOT_OBJECTS = int(Kind.ANYTHING) - int(Kind.OBJECT)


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


def is_object(slot: StackSlot) -> bool:
    return not int(slot.kind) & _NOT_OBJECTS


class _Shape:
    """Where an effect's inputs and results are, worked out once."""

    def __init__(self, effect: Effect) -> None:
        self.effect = effect
        self.inputs = effect.peeks + effect.pops
        self.depth = len(self.inputs)
        self.by_roles: dict[tuple[str, ...], list[int]] = {}
        self.results = [
            source if source is not None else -3 if is_object(slot) else -2 if slot.kind == Kind.NULL else -1
            for slot, source in zip(effect.pushes, effect.sources, strict=True)
        ]
        """An input, or counted from the end, one of the arguments of `Move.results`."""
        self.only_makes = set(self.results) <= {-3}

    def find(self, roles: tuple[str, ...]) -> list[int]:
        slots = enumerate(self.inputs)
        self.by_roles[roles] = [place for place, slot in slots if (slot.role in roles if roles else slot.role != "_")]
        return self.by_roles[roles]


_shapes: dict[int, _Shape] = {}
"""By the identity of an effect, which is slow to hash."""


class Move(Generic[Slot]):
    """One instruction, with its inputs still on the stack."""

    __slots__ = ("_shape", "action", "base", "effect", "following", "instruction", "offset", "stack")

    def __init__(self, instruction: Instruction, effect: Effect, stack: list[Slot], following: Action | None) -> None:
        self.instruction = instruction
        self.offset = instruction.offset
        self.effect = effect
        self.action = effect.action
        self.stack = stack
        self.following = following
        """What the next instruction of the block does."""
        self._shape = shape = _shapes.get(id(effect)) or _shapes.setdefault(id(effect), _Shape(effect))
        self.base = len(stack) - shape.depth

    def places(self, *roles: str) -> list[int]:
        """Return the places on the stack of the inputs that have these roles, or of all that it uses."""
        found = self._shape.by_roles.get(roles)
        if found is None:
            found = self._shape.find(roles)
        return [self.base + found[0]] if len(found) == 1 else [*map(self.base.__add__, found)]

    def place(self, role: str) -> int:
        return self.places(role)[0]

    def results(self, new: Slot, null: Slot, other: Slot) -> list[Slot]:
        """Return what it pushes. An input that passes through stays as it was, and `new` is any new object."""
        if self._shape.only_makes:
            return [new] * len(self._shape.results)
        return [*map([*self.stack[self.base :], new, null, other].__getitem__, self._shape.results)]

    def finish(self, results: Sequence[Slot]) -> None:
        self.stack[self.base + len(self.effect.peeks) :] = results
