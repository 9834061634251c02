"""Branches, loops, returns, exceptions and suspension."""

from collections.abc import Sequence
from itertools import islice

from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.meanings.objects import truth
from clew.tracing.instrumenter.meanings.registry import means
from clew.tracing.instrumenter.values import EMPTY, Fact, Value, merge
from clew.tracing.summary import FLAGS, NOTHING, SCRATCH


@means(Action.BRANCH)
def _branch(machine: Machine, turn: Turn) -> Sequence[Value]:
    machine.condition = truth(machine, turn) if turn.effect.detail in ("true", "false") else turn.merged()
    return []


@means(Action.GET_ITERATOR, Action.GET_DELEGATE)
def _iterate(machine: Machine, turn: Turn) -> Sequence[Value]:
    if turn.stack[-1].fact is Fact.LOOP:  # some versions ask a comprehension's iterator for its iterator
        return turn.pushing(turn.stack[-1])
    cursor = machine.cursor_count
    machine.cursor_count += 1
    iterator = machine.step("ITERATE", turn.merged(), turn.places(), cursor)
    return turn.pushing(iterator.known_as(Fact.LOOP, cursor))


@means(Action.NEXT)
def _next(machine: Machine, turn: Turn) -> Sequence[Value]:
    place, item = turn.place("iterator"), machine.temporary()
    cursor = turn.stack[place].detail if turn.stack[place].fact is Fact.LOOP else 0
    machine.condition = machine.step("NEXT", turn.merged(), [place], cursor, item)
    return [merge([machine.condition, Value((), (item,))])]


@means(Action.RETURN)
def _return(machine: Machine, turn: Turn) -> Sequence[Value]:
    value = turn.merged()
    value = machine.returning(turn.instruction, value)
    guards = machine.region(machine.blocks.guards) if machine.blocks.guards else NOTHING
    machine.step("RETURN", value, turn.places(), guards, result=SCRATCH, risky=False)
    # With the state gone, no handler could run.
    turn.instruction.handler = None
    machine.probes.drop_state(machine.facts.loads_of_none.get(turn.instruction))
    machine.emit()
    return []


@means(Action.RAISE, Action.RERAISE)
def _raise(machine: Machine, turn: Turn) -> Sequence[Value]:
    again = turn.action is Action.RERAISE or not turn.effect.pops
    value = turn.merged("exception", "cause")
    if turn.action is Action.RERAISE:  # the compiler's own, at whatever position came to hand
        value = Value(value.offsets[:-1], value.registers)
    machine.step("STEP", value, flags=FLAGS["RERAISING"] if again else 0, result=SCRATCH, risky=False)
    return []


@means(Action.END_THROW)
def _pass_exception(machine: Machine, turn: Turn) -> Sequence[Value]:
    return turn.pushing(turn.stack[-1].known_as(Fact.NONE))


@means(Action.SPLIT_EXCEPTION_GROUP, Action.MERGE_EXCEPTION_GROUP)
def _regroup(machine: Machine, turn: Turn) -> Sequence[Value]:
    result = machine.apply("items", turn.offset, turn.places())
    return [result] * len(turn.effect.pushes)


@means(Action.MAKE_GENERATOR)
def _make_generator(machine: Machine, turn: Turn) -> Sequence[Value]:
    machine.step("YIELD", EMPTY, [None], False, flags=FLAGS["DISCARDED"], result=SCRATCH, risky=False)
    return [EMPTY]


@means(Action.YIELD)
def _yield(machine: Machine, turn: Turn) -> Sequence[Value]:
    send = machine.facts.sends.get(turn.instruction)
    # What an `await` yields is the event loop's business. What it waits for may answer by throwing an exception in.
    delivers = not (send and machine.facts.awaits)
    operand = turn.place("value") if delivers else turn.place("value") - len(send.op.effect().peeks if send else ())
    after = [machine.facts.actions[each] for each in islice(machine.upcoming(turn.instruction), 2)]
    flags = FLAGS["DISCARDED"] * (after == [Action.RESUME, Action.POP])
    result = machine.step("YIELD", turn.merged("value"), [operand], delivers, flags=flags)
    if send:
        machine.probes.restore_send(send, turn.instruction)
        machine.emit()
    return [result]


@means(Action.GET_AWAITABLE)
def _get_awaitable(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [machine.step("STEP", turn.merged())]


@means(Action.GET_ASYNC_ITERATOR, Action.GET_ASYNC_NEXT)
def _iterate_asynchronously(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [machine.apply("operate", turn.offset, turn.places())]


@means(Action.SEND)
def _send(machine: Machine, turn: Turn) -> Sequence[Value]:
    flags = FLAGS["AWAITING"] | (FLAGS["DISCARDED"] if machine.facts.discards_result(turn.instruction) else 0)
    return [machine.apply("send", turn.offset, turn.places("receiver", "sent"), flags)]
