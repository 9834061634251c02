"""Keep values, for a why-chain to show."""

from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.observers.base import STORES, Observer, result_place
from clew.tracing.instrumenter.values import NOT_OBJECTS, Fact, Value

_DELIVERS = STORES | {Action.STORE_ITEM, Action.ADD_ENTRY, Action.APPEND, Action.RETURN, Action.YIELD, Action.BRANCH}
_COMPARING = (Action.COMPARE, Action.CONTAINS, Action.IS)
_FORMATTING = (Action.FORMAT, Action.BUILD_STRING)
_CALLS = (Action.CALL, Action.CALL_UNPACKED)
_HANDING_ON = (Action.CALL, Action.FORMAT, Action.BUILD_TUPLE, Action.BUILD_LIST, Action.BUILD_DICT)


def _capture(machine: Machine, place: int, register: int, search: bool = False) -> None:
    machine.look(place, "CAPTURE", register, search, 0)


class Capture(Observer):
    """Captures the value of each step, each value that is stored, returned or tested, and the operands of a test."""

    wanted, is_exact = None, True

    def __init__(self, arguments: bool) -> None:
        self._arguments = arguments
        self._latest: Value | None = None
        """What the instruction before has left on the stack, and had captured."""

    def before(self, machine: Machine, turn: Turn) -> None:
        action, latest, self._latest = turn.action, self._latest, None
        if action in _COMPARING:
            for place in turn.places():
                if machine.stack[place].offsets and machine.stack[place].fact is Fact.NONE:
                    _capture_anew(machine, place, machine.stack[place])
        if self._arguments and action in _HANDING_ON:
            for place in turn.places("argument", "item", "value"):
                if machine.stack[place].offsets and machine.stack[place].fact is Fact.NONE:
                    _capture_anew(machine, place, machine.stack[place])
        places = turn.places("value", "item", "condition") if action in _DELIVERS else []
        if places and turn.instruction not in machine.facts.sends and machine.stack[places[0]].fact not in NOT_OBJECTS:
            value = machine.stack[places[0]]
            if action is Action.RETURN:
                value = machine.returning(turn.instruction, value)
            if action is Action.STORE_ITEM:  # under a join, by which it is told from the container and the key
                value = value.held_in(machine.node(value))
            if value is not latest:
                _capture_anew(machine, places[0], value)

    def after(self, machine: Machine, turn: Turn) -> None:
        place = result_place(machine, turn)
        if place is None or turn.action is Action.LOAD_METHOD or turn.following is Action.POP:
            return
        if turn.action is Action.BINARY and _is_subterm(machine, turn):
            return
        if turn.action in _FORMATTING and machine.stack[place].offsets:
            _capture_anew(machine, place, machine.stack[place])
            self._latest = machine.stack[place]
        elif not machine.stack[place].offsets and len(machine.stack[place].registers) == 1:
            _capture(machine, place, machine.stack[place].registers[0], turn.action in _CALLS)
            self._latest = machine.stack[place]


def _is_subterm(machine: Machine, turn: Turn) -> bool:
    """Whether the result only goes into more arithmetic. Such values are most of a run's, and are seldom shown."""
    instruction, above = turn.instruction, 0
    while instruction is not machine.block.instructions[-1]:
        instruction = machine.facts.following[instruction]
        effect = instruction.op.effect(instruction.arg)
        if len(effect.pops) + len(effect.peeks) > above:
            return effect.action is Action.BINARY and not str(effect.detail).endswith("=")
        above += len(effect.pushes) - len(effect.pops)
    return False


def _capture_anew(machine: Machine, place: int, value: Value) -> None:
    register, old = machine.node(value, machine.temporary()), machine.stack[place]
    for each in range(len(machine.stack)):  # a copy, as in `a < b < c`, must not make the site's node again
        if each == place or (old.offsets and machine.stack[each] is old):
            machine.stack[each] = value.held_in(register)
    _capture(machine, place, register)
