"""What observers share."""

from collections.abc import Collection

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.values import NOT_OBJECTS

LOADS = frozenset(
    Action[f"LOAD_{what}"]
    for what in ("LOCAL", "CELL", "GLOBAL", "NAME", "NAME_OR_CELL", "NAME_OR_GLOBAL", "ATTRIBUTE")
)
STORES = frozenset(Action[f"STORE_{what}"] for what in ("LOCAL", "CELL", "GLOBAL", "NAME", "ATTRIBUTE"))
# These mean nothing at their position, or can have no probe beside them.
UNOBSERVED = frozenset(
    {Action.RESUME, Action.MAKE_CELL, Action.COPY_FREE_VARIABLES, Action.MAKE_GENERATOR, Action.SAVE_LOCAL}
    | {Action.END_LOOP, Action.END_SEND, Action.END_THROW, Action.SWAP, Action.COPY, Action.PUSH_NULL}
    | {Action.KEYWORD_NAMES, Action.PREPARE_CALL, Action.ENTER_HANDLER, Action.LEAVE_HANDLER, Action.RERAISE}
)


class Observer:
    """Is called around instructions."""

    wanted: Collection[Instruction] | None = ()
    """Those for which `before` and `after` are called, or None for all."""
    is_exact = False
    """Whether it needs each operator to have a result of its own."""

    def begin(self, machine: Machine) -> None:
        """No block has been run yet."""

    def before(self, machine: Machine, turn: Turn) -> None:
        """The inputs are on the stack."""

    def after(self, machine: Machine, turn: Turn) -> None:
        """The results are on the stack. This is not called for an instruction that jumps or leaves."""

    def at_branch(self, machine: Machine, turn: Turn) -> None:
        """The instruction is about to jump or not, on `machine.condition` if that is not None."""

    def finish(self, instructions: list[Instruction]) -> list[Instruction]:
        """Return the instrumented code, which is about to be encoded."""
        return instructions


def result_place(machine: Machine, turn: Turn) -> int | None:
    """Return the place of the one new object that the instruction pushed, if it may be looked at now."""
    if turn.action in UNOBSERVED or turn.action is Action.YIELD:
        return None
    pushed = range(len(machine.stack) - len(turn.effect.pushes), len(machine.stack))
    places = [place for place in pushed if machine.stack[place].fact not in NOT_OBJECTS]
    return places[0] if len(places) == 1 else None
