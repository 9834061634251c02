"""What each instruction means for dependence. This is where Python's semantics become the engine's operations."""

from collections.abc import Callable, Sequence
from typing import Any

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import Action, Effect, Kind
from clew.tracing._engine import FLAGS
from clew.tracing.instrumenter.machine import Machine
from clew.tracing.instrumenter.values import NOT_OBJECTS, NULL, UNSAFE, Fact, Value, merge


class Turn:
    """One instruction's turn on the machine. Its inputs are still on the stack."""

    __slots__ = ("after", "base", "effect", "following", "instruction", "offset", "stack")

    after: Callable[[], None] | None
    """What to do once the instruction's results are on the stack."""

    def __init__(self, instruction: Instruction, effect: Effect, stack: list[Value], following: Action | None) -> None:
        self.instruction = instruction
        self.offset = instruction.offset
        self.effect = effect
        self.stack = stack
        self.following = following
        """What the next instruction of the block does."""
        self.base = len(stack) - len(effect.peeks) - len(effect.pops)
        self.after = None

    def places(self, *roles: str) -> list[int]:
        """Return the places on the stack of the inputs that have these roles, or of all that it uses."""
        slots = enumerate(self.effect.peeks + self.effect.pops, self.base)
        return [place for place, slot in slots if (slot.role in roles if roles else slot.role != "_")]

    def place(self, role: str) -> int:
        return self.places(role)[0]

    def merged(self, *roles: str, fact: Fact = Fact.NONE) -> Value:
        """Return the instruction itself, depending on those inputs."""
        return merge([self.stack[place] for place in self.places(*roles)], self.offset, fact=fact)

    def pushing(self, result: Value) -> list[Value]:
        """Return the usual results: an input that passes through stays as it was, and any new object is `result`."""
        return [
            self.stack[self.base + source]
            if source is not None
            else result
            if slot.kind in Kind.OBJECT
            else NULL
            if slot.kind == Kind.NULL
            else UNSAFE
            for slot, source in zip(self.effect.pushes, self.effect.sources, strict=True)
        ]


Meaning = Callable[[Any, Turn], Sequence[Value]]
MEANINGS: dict[Action, Meaning] = {}


def means(*actions: Action) -> Callable[[Meaning], Meaning]:
    """Register a function that summarises these actions, and returns what they push."""

    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(actions, meaning))
        return meaning

    return register


@means(*Action)
def _by_default(machine: Machine, turn: Turn) -> Sequence[Value]:
    """The results depend on all the inputs, and if other code may run, on their whole values."""
    pushes = turn.effect.pushes
    if not turn.effect.runs_code:
        is_bool = len(pushes) == 1 and pushes[0].kind == Kind.BOOL
        return turn.pushing(turn.merged(fact=Fact.BOOL if is_bool else Fact.NONE))
    places = [place for place in turn.places() if turn.stack[place].fact not in NOT_OBJECTS]
    return turn.pushing(machine.apply("value", turn.offset, places))


def discards(turn: Turn) -> int:
    """Return the flag for a step whose result is thrown away."""
    return FLAGS["DISCARDED"] if turn.following is Action.POP else 0


@means(
    Action.NOTHING,
    Action.RESUME,
    Action.POP,
    Action.COPY,
    Action.SWAP,
    Action.PUSH_NULL,
    Action.JUMP,
    Action.END_LOOP,
    Action.END_SEND,
    Action.ENTER_HANDLER,
    Action.LEAVE_HANDLER,
    Action.MAKE_CELL,
    Action.COPY_FREE_VARIABLES,
    Action.SET_UP_ANNOTATIONS,
)
def _shuffle(machine: Machine, turn: Turn) -> Sequence[Value]:
    return turn.pushing(Value())
