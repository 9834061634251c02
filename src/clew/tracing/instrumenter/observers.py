"""Optional additions to a summary: watching one line, and noting values."""

from itertools import pairwise
from typing import TYPE_CHECKING

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import Action
from clew.tracing.instrumenter.actions import Turn
from clew.tracing.instrumenter.values import NOT_OBJECTS, Fact, Value, merge

if TYPE_CHECKING:
    from clew.tracing.instrumenter.translator import Translator

_LOADS = frozenset(
    Action[f"LOAD_{what}"]
    for what in ("LOCAL", "CELL", "GLOBAL", "NAME", "NAME_OR_CELL", "NAME_OR_GLOBAL", "ATTRIBUTE")
)
_STORES = frozenset(Action[f"STORE_{what}"] for what in ("LOCAL", "CELL", "GLOBAL", "NAME", "ATTRIBUTE"))
_DELIVERS = _STORES | {Action.STORE_ITEM, Action.ADD_ENTRY, Action.APPEND, Action.RETURN, Action.YIELD, Action.BRANCH}
# These mean nothing at their position, or can have no probe beside them.
_UNOBSERVED = frozenset(
    {Action.RESUME, Action.MAKE_CELL, Action.COPY_FREE_VARIABLES, Action.MAKE_GENERATOR, Action.SAVE_LOCAL}
    | {Action.END_LOOP, Action.END_SEND, Action.END_THROW, Action.SWAP, Action.COPY, Action.PUSH_NULL}
    | {Action.KEYWORD_NAMES, Action.PREPARE_CALL, Action.ENTER_HANDLER, Action.LEAVE_HANDLER, Action.RERAISE}
)


class Observer:
    """Is called around each instruction."""

    is_exact = False
    """Whether it needs each operator to have a result of its own."""

    def before(self, machine: "Translator", turn: Turn) -> None:
        """The inputs are on the stack."""

    def after(self, machine: "Translator", turn: Turn) -> None:
        """The results are on the stack. This is not called for an instruction that jumps or leaves."""

    def at_branch(self, machine: "Translator", turn: Turn) -> None:
        """The instruction is about to jump or not, on `machine.condition` if that is not None."""


def _result(machine: "Translator", turn: Turn) -> int | None:
    """Return the place of the one new object that the instruction pushed, if it may be looked at now."""
    if turn.effect.action in _UNOBSERVED or turn.effect.action is Action.YIELD:
        return None
    pushed = range(len(machine.stack) - len(turn.effect.pushes), len(machine.stack))
    places = [place for place in pushed if machine.stack[place].fact not in NOT_OBJECTS]
    return places[0] if len(places) == 1 else None


def _capture(machine: "Translator", place: int, register: int) -> None:
    """A bool is not worth handing over to any other operation, which is given None in its place."""
    value = machine.stack[place]
    machine.stack[place] = value._replace(fact=Fact.NONE) if value.fact is Fact.BOOL else value
    machine.look(place, "CAPTURE", register)
    machine.stack[place] = value


class Capture(Observer):
    """Notes the value of each step, and each value that is stored, returned or tested."""

    is_exact = True

    def before(self, machine: "Translator", turn: Turn) -> None:
        places = turn.places("value", "item", "condition") if turn.effect.action in _DELIVERS else []
        if places and turn.instruction not in machine.sends and machine.stack[places[0]].fact not in NOT_OBJECTS:
            value = machine.stack[places[0]]
            if turn.effect.action is Action.RETURN:
                value = machine.returning(turn.instruction, value, value.fact is Fact.CONSTANT)
            register = machine.node(value, machine.temporary())
            machine.stack[places[0]] = value._replace(offsets=(), registers=(register,))
            _capture(machine, places[0], register)

    def after(self, machine: "Translator", turn: Turn) -> None:
        place = _result(machine, turn)
        if place is not None and not machine.stack[place].offsets and len(machine.stack[place].registers) == 1:
            _capture(machine, place, *machine.stack[place].registers)


class Watch(Observer):
    """Counts the executions of a line, and gathers its values, or those of one name on it, or taints them."""

    is_exact = True

    def __init__(self, flat: FlatCode, line: int, name: str | None, forward: bool) -> None:
        self._forward = forward
        self._name = name
        actions = {each: each.op.effect(each.arg).action for each in flat.instructions if each.position[0] == line}
        on_line = [each for each, action in actions.items() if action not in _UNOBSERVED]
        self.watched = set(on_line)
        if name:
            named = [each for each in on_line if actions[each] in _LOADS | _STORES and _is_named(flat, each, name)]
            self.watched = {each for each in named if actions[each] in _LOADS} or set(named)
        # The compiler copies the test of a `while` and the body of a `finally`.
        self._starts = set(on_line[:1]) | {
            each
            for before, each in pairwise(flat.instructions)
            if on_line and each.position != before.position and _is_copy(each, on_line[0])
        }
        self._laps = {each for each in on_line if actions[each] is Action.NEXT and not _is_comprehension(flat, each)}

    def before(self, machine: "Translator", turn: Turn) -> None:
        instruction = turn.instruction
        if self.watched and (instruction in self._starts or instruction in self._laps):
            machine.writer.write("HIT", instruction in self._laps)
        if instruction not in self.watched or (self._name and turn.effect.action in _LOADS):
            return
        if turn.effect.action is Action.POP and not machine.stack[-1].offsets:
            return
        places = [
            each for each in turn.places(*["value"] * bool(self._name)) if machine.stack[each].fact not in NOT_OBJECTS
        ]
        whole = turn.places("value", "argument", "item") if turn.instruction not in machine.sends else []
        for place in places:
            self._observe(machine, place, turn.offset, place in whole)
        if not places and not self._forward:
            machine.writer.write("WATCH", machine.node(Value((turn.offset,))), False)

    def after(self, machine: "Translator", turn: Turn) -> None:
        place = _result(machine, turn) if turn.instruction in self.watched else None
        if place is not None:
            self._observe(machine, place, turn.offset, bool(self._name))

    def at_branch(self, machine: "Translator", turn: Turn) -> None:
        if turn.instruction in self.watched and machine.condition and not self._forward:
            machine.writer.write("WATCH", machine.node(machine.condition), False)

    def _observe(self, machine: "Translator", place: int, offset: int, whole: bool) -> None:
        value = machine.stack[place]
        if self._forward:
            seed = machine.temporary()
            machine.writer.write("SEED", seed)
            machine.stack[place] = value._replace(registers=(*value.registers, seed))
        elif whole:
            machine.look(place, "WATCH", machine.node(merge([value], offset)), True)
        else:
            machine.writer.write("WATCH", machine.node(merge([value], offset)), False)


def _is_copy(instruction: Instruction, other: Instruction) -> bool:
    return (instruction.position, instruction.op, instruction.arg) == (other.position, other.op, other.arg)


def _is_named(flat: FlatCode, instruction: Instruction, name: str) -> bool:
    own = flat.operand(instruction)
    return bool(own == name or (name.startswith("__") and own.endswith(name)))


def _is_comprehension(flat: FlatCode, loop: Instruction) -> bool:
    """Whether the whole of a loop is on its first line, so that its laps are one execution of that line."""
    body = flat.instructions[flat.instructions.index(loop) : flat.instructions.index(loop.target or loop)]
    return all(each.position[0] in (None, loop.position[0]) for each in body)
