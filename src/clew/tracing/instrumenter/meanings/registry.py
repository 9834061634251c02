"""The table of meanings, and the meanings of the instructions that need none of their own."""

from collections.abc import Callable, Sequence

from clew.bytecode.versions import Action, Kind
from clew.catalogue import guessed
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.values import EMPTY, NOT_OBJECTS, Fact, Value
from clew.tracing.summary import FLAGS

_GATHERERS = guessed("gives_dict")

Meaning = Callable[[Machine, Turn], Sequence[Value]]
MEANINGS: dict[Action, Meaning] = {}


def means(*actions: Action) -> Callable[[Meaning], Meaning]:
    """Register a function that summarises these actions, and returns what they push."""

    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(actions, meaning))
        return meaning

    return register


@means(*Action.__members__.values())
def _by_default(machine: Machine, turn: Turn) -> Sequence[Value]:
    """The results depend on all the inputs, and if other code may run, on their whole values."""
    pushes = turn.effect.pushes
    if not turn.effect.runs_code:
        is_bool = len(pushes) == 1 and pushes[0].kind == Kind.BOOL
        return turn.pushing(turn.merged(fact=Fact.BOOL if is_bool else Fact.NONE))
    places = [place for place in turn.places() if turn.stack[place].fact not in NOT_OBJECTS]
    return turn.pushing(machine.apply("value", turn.offset, places))


def loaded(name: str, value: Value) -> Value:
    """Return a variable or an attribute, with what its name says of it."""
    return value.known_as(Fact.GATHERER) if name in _GATHERERS else value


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
    return turn.pushing(EMPTY)
