"""Mark each value that goes by a secret's name: that of a variable, an attribute, a key, an argument or a function."""

from collections.abc import Iterator

from clew.bytecode.versions import Action
from clew.catalogue.secrets import is_secret
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.observers.base import LOADS, STORES, Observer, result_place
from clew.tracing.instrumenter.values import NOT_OBJECTS, Fact, Value

_NAMING_RESULT = LOADS | {Action.LOAD_METHOD, Action.IMPORT_FROM}
_KEYED = (Action.LOAD_ITEM, Action.STORE_ITEM, Action.ADD_ENTRY, Action.BUILD_DICT, Action.CALL)


def _constant(value: Value) -> object:
    return value.detail if value.fact is Fact.CONSTANT else None


def _secret(name: object) -> str | None:
    return name if type(name) is str and is_secret(name) else None


def _named_inputs(machine: Machine, turn: Turn) -> Iterator[tuple[object, int]]:
    """Yield the place of each input that is given a name, with that name."""
    action, stack = turn.action, turn.stack
    if action in STORES:
        yield machine.flat.operand(turn.instruction), turn.place("value")
    elif action is Action.RETURN:
        yield machine.flat.name, len(stack) - 1
    elif action in _KEYED:
        values = turn.places("value", "argument")
        for place in turn.places("keys", "keyword_names"):
            yield from zip(reversed(stack[place].detail), reversed(values), strict=False)
        yield from zip(reversed(machine.keyword_names), reversed(values), strict=False)
        # In `setenv("TOKEN", text)`, an argument is the key of the next.
        keys = values if action is Action.CALL else turn.places("key")
        keyed = values[1:] if action is Action.CALL else values
        yield from ((_constant(stack[key]), value) for key, value in zip(keys, keyed, strict=False))


class Secrets(Observer):
    wanted, is_exact = None, True

    def __init__(self) -> None:
        self._result: str | None = None

    def before(self, machine: Machine, turn: Turn) -> None:
        action, self._result = turn.action, None
        if action in _NAMING_RESULT:
            self._result = _secret(machine.flat.operand(turn.instruction))
        elif action in (Action.LOAD_ITEM, Action.CALL):
            keys = (_secret(_constant(turn.stack[place])) for place in turn.places("key", "argument"))
            self._result = next(filter(None, keys), None)
        for name, place in list(_named_inputs(machine, turn)):
            _mark(machine, place, _secret(name))

    def after(self, machine: Machine, turn: Turn) -> None:
        if self._result and (place := result_place(machine, turn)) is not None:
            _mark(machine, place, self._result)


def _mark(machine: Machine, place: int, name: str | None) -> None:
    value = machine.stack[place]
    if name and value.fact not in (*NOT_OBJECTS, Fact.CELL, Fact.BOOL):
        register = machine.node(value)
        machine.stack[place] = value.held_in(register)
        machine.look(place, "SECRET", register, machine.writer.object(name))
