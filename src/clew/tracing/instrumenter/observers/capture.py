"""Keep values, for a why-chain to show."""

from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.observers.base import STORES, Observer, result_place
from clew.tracing.instrumenter.values import NOT_OBJECTS, Fact

_DELIVERS = STORES | {Action.STORE_ITEM, Action.ADD_ENTRY, Action.APPEND, Action.RETURN, Action.YIELD, Action.BRANCH}
_CALLS = (Action.CALL, Action.CALL_UNPACKED)


def _capture(machine: Machine, place: int, register: int, search: bool = False) -> None:
    """A bool is not worth handing over to any other operation, which is given None in its place."""
    value = machine.stack[place]
    machine.stack[place] = value._replace(fact=Fact.NONE) if value.fact is Fact.BOOL else value
    machine.look(place, "CAPTURE", register, search)
    machine.stack[place] = value


class Capture(Observer):
    """Captures the value of each step, and each value that is stored, returned or tested."""

    is_exact = True

    def before(self, machine: Machine, turn: Turn) -> None:
        places = turn.places("value", "item", "condition") if turn.effect.action in _DELIVERS else []
        if places and turn.instruction not in machine.facts.sends and machine.stack[places[0]].fact not in NOT_OBJECTS:
            value = machine.stack[places[0]]
            if turn.effect.action is Action.RETURN:
                value = machine.returning(turn.instruction, value)
            register = machine.node(value, machine.temporary())
            machine.stack[places[0]] = value._replace(offsets=(), registers=(register,))
            _capture(machine, places[0], register)

    def after(self, machine: Machine, turn: Turn) -> None:
        place = result_place(machine, turn)
        if place is not None and not machine.stack[place].offsets and len(machine.stack[place].registers) == 1:
            _capture(machine, place, machine.stack[place].registers[0], turn.effect.action in _CALLS)
