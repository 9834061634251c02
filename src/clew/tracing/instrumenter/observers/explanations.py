"""Set aside the code with which pytest explains an `assert` that has failed.

It is most of a test module's instructions, and nothing depends on it. So it runs as one step, with no probes inside.
A message of the user's own is left where it is.
"""

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import OPS, VERSION, Action, Operand, spell
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.observers.base import Observer
from clew.tracing.instrumenter.values import Value
from clew.tracing.summary import SCRATCH

REWRITER = "@pytest_ar"
_LAST_HELPER, _OWN_MESSAGE = "_format_explanation", "_format_assertmsg"


def has_explanations(flat: FlatCode) -> bool:
    """With `enable_assertion_pass_hook`, pytest explains what has passed too."""
    return REWRITER in flat.names and "_call_assertion_pass" not in flat.names


def _start_of_arm(instructions: list[Instruction], end: int) -> int:
    """Return where the code begins that can only lead to the instruction at `end`."""
    ahead, start = {instructions[end]}, end
    while start:
        previous = instructions[start - 1]
        if previous.target not in ahead if previous.op.jumps else not previous.op.falls_through:
            break
        ahead.add(previous)
        start -= 1
    return start + (instructions[start].op.name == VERSION.idioms["not_taken"])


class Explanations(Observer):
    """Until `finish`, the first instruction of each explanation stands for it, and only loads `AssertionError`."""

    def __init__(self, flat: FlatCode) -> None:
        self._by_stand_in: dict[Instruction, list[Instruction]] = {}
        kept: list[Instruction] = []
        helpers: set[str] = set()  # the names since the last `raise`
        for each in flat.instructions:
            kept.append(each)
            if each.op.operand is Operand.NAME:
                helpers.add(flat.operand(each))
            elif each.op.action is Action.RAISE:
                if {REWRITER, _LAST_HELPER} <= helpers and _OWN_MESSAGE not in helpers:
                    start = _start_of_arm(kept, len(kept) - 1)
                    self._set_aside(kept[start:-1], each)
                    del kept[start + 1 : -1]
                helpers.clear()
        flat.instructions, self.wanted = kept, self._by_stand_in

    def _set_aside(self, explanation: list[Instruction], raising: Instruction) -> None:
        first = explanation[0]
        self._by_stand_in[first] = [Instruction(first.op, first.arg, first.position, first.handler), *explanation[1:]]
        for each in self._by_stand_in[first]:
            each.handler = each.handler and raising.handler
        ((first.op, first.arg),) = spell("load_assertion_error", 0)

    def before(self, machine: Machine, turn: Turn) -> None:
        machine.step("STEP", Value((turn.offset,)), result=SCRATCH, risky=False)

    def finish(self, instructions: list[Instruction]) -> list[Instruction]:
        restored = []
        for each in instructions:
            restored.append(each)
            if each in self._by_stand_in:
                each.op, each.arg = OPS["NOP"], 0
                restored += self._by_stand_in[each]
        return restored
