"""Calls, and the making of functions and classes."""

from collections.abc import Sequence

from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Operand, Slot, Turn
from clew.tracing.instrumenter.meanings.registry import discards, means
from clew.tracing.instrumenter.values import NOT_OBJECTS, Fact, Value, merge
from clew.tracing.summary import FLAGS

_DEFAULTS = ("defaults", "keyword_defaults")


@means(Action.KEYWORD_NAMES, Action.PREPARE_CALL)
def _prepare(machine: Machine, turn: Turn) -> Sequence[Value]:
    """Nothing may come between these and their call, so they wait for its probe."""
    if turn.action is Action.KEYWORD_NAMES:
        machine.keyword_names = machine.flat.operand(turn.instruction)
    return []


@means(Action.LOAD_BUILD_CLASS)
def _load_build_class(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [Value((turn.offset,), (), Fact.GATHERER)]


def _flags(turn: Turn, callee: Value) -> int:
    return discards(turn) | FLAGS["GATHERING"] * (callee.fact is Fact.GATHERER)


def _gather(machine: Machine, turn: Turn, callee: Value, result: Value) -> None:
    if callee.fact is Fact.GATHERER:
        machine.afterwards = lambda: machine.look(len(machine.stack) - 1, "GATHERED", *result.registers)


def _call_at(
    machine: Machine, turn: Turn, head: list[int], arguments: Sequence[tuple[Operand, Value]], names: tuple[str, ...]
) -> Value:
    """Begin a call. Each argument has a node of its own, so that one that the callee ignores stays out.

    `head` is the place of the callee, and of its receiver if there is room for one. Either may hold NULL.
    """
    registers = [machine.node(Value((), value.registers) if machine.is_hidden else value) for _, value in arguments]
    operands = [*[*map(Slot, head), None][:2], *(operand for operand, _ in arguments)]
    values = [turn.stack[place] for place in head]
    callee = values[-1] if values[0].fact is Fact.NULL else values[0]
    words = (machine.writer.object(names), registers)
    result = machine.step("CALL", merge(values, turn.offset), operands, *words, flags=_flags(turn, callee))
    _gather(machine, turn, callee, result)
    return result


@means(Action.CALL)
def _call(machine: Machine, turn: Turn) -> Sequence[Value]:
    stack, base = turn.stack, turn.base
    names, machine.keyword_names = machine.keyword_names, ()
    if stack[base].fact is Fact.ENTER:
        return [machine.step("STEP", turn.merged())]
    head = [base, base + 1] if {stack[base].fact, stack[base + 1].fact} & NOT_OBJECTS else [base]
    places = [*range(base + len(head), len(stack))]
    if turn.places("keyword_names"):
        names = stack[places.pop()].detail
    return [_call_at(machine, turn, head, [(place, stack[place]) for place in places], names)]


@means(Action.CALL_UNPACKED)
def _call_unpacked(machine: Machine, turn: Turn) -> Sequence[Value]:
    operands = [*turn.places("callable", "arguments", "keywords"), None][:3]
    callee = turn.stack[turn.place("callable")]
    result = machine.step("CALL_STAR", turn.merged(), operands, flags=_flags(turn, callee))
    _gather(machine, turn, callee, result)
    return [result]


@means(Action.MAKE_FUNCTION, Action.SET_FUNCTION_ATTRIBUTE)
def _make_function(machine: Machine, turn: Turn) -> Sequence[Value]:
    """A function does not depend on its closure or its defaults. A call that uses one finds it for itself."""
    annotations = [turn.stack[place] for place in turn.places("annotations")]
    function = merge([turn.merged(), *(each.detail for each in annotations if each.fact is Fact.LITERAL)])
    if turn.places(*_DEFAULTS):
        register = machine.node(function)
        machine.afterwards = lambda: machine.look(len(machine.stack) - 1, "DEFINED", register)
        function = Value((), (register,))
    return [function]


@means(Action.ENTER_WITH)
def _enter_with(machine: Machine, turn: Turn) -> Sequence[Value]:
    manager = turn.merged()
    return [manager, machine.apply("operate", turn.offset, turn.places())]


@means(Action.LOAD_SPECIAL_METHOD)
def _load_special_method(machine: Machine, turn: Turn) -> Sequence[Value]:
    if "enter" not in turn.effect.detail:
        return turn.pushing(turn.merged())
    return turn.pushing(machine.apply("operate", turn.offset, turn.places()).known_as(Fact.ENTER))


@means(Action.EXIT_WITH)
def _exit_with(machine: Machine, turn: Turn) -> Sequence[Value]:
    place = turn.place("exception")
    exception = Value((), (machine.node(turn.stack[place]),))
    arguments = [(None, exception), (place, exception), (None, exception)]
    return [_call_at(machine, turn, turn.places("exit", "self"), arguments, ())]
