"""Attributes, items, operators and the literals that make containers."""

from collections.abc import Sequence
from functools import cache

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import VERSION, Action, Kind
from clew.catalogue import guessed
from clew.tracing.instrumenter.machine import Machine, Operand, Turn, Variable
from clew.tracing.instrumenter.meanings.registry import loaded, means
from clew.tracing.instrumenter.values import NULL, Fact, Value, merge
from clew.tracing.summary import FIRST_LOCAL, FLAGS, NOTHING, SCRATCH

_GIVING_TABLES = guessed("gives_table")
_ARITHMETIC = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
}
_COMPARISONS = {"<": "lt gt", "<=": "le ge", "==": "eq eq", "!=": "ne ne", ">": "gt lt", ">=": "ge le"}
_Operator = tuple[int, *tuple[str, ...]]
"""Its flags, and the names of its method, its reflection and any in-place form."""
_SAFE = ("+", "-", "*")
_UNARY = {"-": "neg neg", "+": "pos pos", "~": "invert invert"}


def _operator(flags: int, names: str) -> _Operator:
    return flags, *(f"__{name}__" for name in names.split())


_OPERATORS: dict[tuple[Action, str], _Operator] = {
    **{(Action.COMPARE, sign): _operator(FLAGS["COMPARES"], names) for sign, names in _COMPARISONS.items()},
    **{(Action.UNARY, sign): _operator(0, names) for sign, names in _UNARY.items()},
    **{
        (Action.BINARY, sign + equals): _operator(
            FLAGS["SHALLOW"] * (sign in "+*") | FLAGS["IN_PLACE"] * bool(equals), f"{name} r{name} i{name}"
        )
        for sign, name in _ARITHMETIC.items()
        for equals in ("", "=")
    },
}

# A literal that goes straight into one of these is read whole, so it gains nothing from a slot for each item.
_READ_WHOLE = frozenset(
    (Action.LOAD_ITEM, Action.STORE_ITEM, Action.CONTAINS, Action.COMPARE, Action.BINARY, Action.MATCH_EXCEPTION)
)


def _unless_fresh(turn: Turn, place: int) -> Operand:
    return None if turn.stack[place].fact is Fact.FRESH else place


@means(
    Action.LOAD_ATTRIBUTE, Action.IMPORT_FROM, Action.LOAD_METHOD, Action.LOAD_SUPER_ATTRIBUTE, Action.LOAD_SUPER_METHOD
)
def _load_attribute(machine: Machine, turn: Turn) -> Sequence[Value]:
    name, operands = machine.flat.operand(turn.instruction), turn.places("class", "owner", "module")
    operation = "LOAD_SUPER" if len(operands) == 2 else "LOAD_ATTRIBUTE"
    result = loaded(name, machine.step(operation, turn.merged(), operands, machine.writer.object(name)))
    if not machine.is_hidden and name in _GIVING_TABLES:
        result = result.known_as(Fact.GATHERER)
    if len(turn.effect.pushes) == 1:
        return [result]

    # If it is a method, the slot that is taken for NULL holds the function or the receiver.
    return [NULL, result] if VERSION.null_goes_before_callable else [result, NULL]


@means(Action.STORE_ATTRIBUTE, Action.DELETE_ATTRIBUTE)
def _store_attribute(machine: Machine, turn: Turn) -> Sequence[Value]:
    name = machine.writer.object(machine.flat.operand(turn.instruction))
    operands = [turn.place("owner"), *(_unless_fresh(turn, place) for place in turn.places("value"))]
    machine.step(turn.action.name, turn.merged(), operands, name, result=SCRATCH)
    return []


@means(Action.LOAD_ITEM, Action.DELETE_ITEM)
def _load_item(machine: Machine, turn: Turn) -> Sequence[Value]:
    is_guessed = not machine.is_hidden and turn.stack[-1].fact is not Fact.CONSTANT
    flags = FLAGS["GATHERING"] * (is_guessed and turn.instruction in machine.facts.masked)
    result = machine.step(turn.action.name, turn.merged(), turn.places(), flags=flags)
    if flags:
        machine.afterwards = lambda: machine.look(len(machine.stack) - 1, "GATHERED", *result.registers)
    return turn.pushing(result)


@means(Action.STORE_ITEM, Action.ADD_ENTRY)
def _store_item(machine: Machine, turn: Turn) -> Sequence[Value]:
    container, key, value = map(turn.place, ("container", "key", "value"))
    stored = machine.node(turn.stack[value])
    # A slice is filled from an iterable, and even a fresh one has to be read for that.
    operands = [container, key, value if turn.stack[key].fact is Fact.NONE else _unless_fresh(turn, value)]
    machine.step("STORE_ITEM", turn.merged("container", "key"), operands, stored, result=SCRATCH)
    return []


@means(Action.LOAD_SLICE, Action.STORE_SLICE)
def _slice(machine: Machine, turn: Turn) -> Sequence[Value]:
    return turn.pushing(machine.apply(turn.action.name.lower(), turn.offset, turn.places()))


@means(Action.CONTAINS)
def _contains(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [machine.step("CONTAINS", turn.merged(), turn.places()).known_as(Fact.BOOL)]


def truth(machine: Machine, turn: Turn) -> Value:
    """Return the instruction, depending on the truth of the top of the stack."""
    if turn.stack[-1].fact in (Fact.BOOL, Fact.FRESH, Fact.CONSTANT) or not turn.effect.runs_code:
        return merge(turn.stack[-1:], turn.offset, fact=Fact.BOOL)
    return machine.step("TEST", merge(turn.stack[-1:], turn.offset), [len(turn.stack) - 1]).known_as(Fact.BOOL)


@means(Action.TRUTH, Action.UNARY, Action.BINARY, Action.COMPARE)
def _operate(machine: Machine, turn: Turn) -> Sequence[Value]:
    action, sign = turn.action, turn.effect.detail
    if action is Action.TRUTH or sign == "not":
        return [truth(machine, turn)]
    if turn.instruction in machine.begun:
        return [machine.begun[turn.instruction]]
    # What is fresh may still hold older objects, and these two operators look at those.
    looks_inside = action is Action.COMPARE or sign in ("%", "%=")
    operands = [*(place if looks_inside else _unless_fresh(turn, place) for place in turn.places()), None][:2]
    operators, values = [_OPERATORS[action, sign]], [turn.merged()]
    later = [*_later_operators(machine, turn)] if action is Action.BINARY else []
    for instruction, inputs in later:
        values.append(merge([value for _, value in inputs], instruction.offset))
        if any(operand is not None for operand, _ in inputs):
            operands += (operand for operand, _ in inputs)
            operators.append(_OPERATORS[action, instruction.op.effect(instruction.arg).detail])
    result = machine.step("OPERATE", merge(values), operands, machine.writer.object(_shared(*operators)))
    result = result.known_as(Fact.FRESH)
    machine.begun |= {instruction: result for instruction, _ in later}
    return [result]


@cache
def _shared(*operators: _Operator) -> tuple[_Operator, ...]:
    return operators


_Input = tuple[Operand, Value]
_RESULT: _Input = None, Value(fact=Fact.FRESH)


def _later_operators(machine: Machine, turn: Turn) -> list[tuple[Instruction, list[_Input]]]:
    """Return the rest of the arithmetic whose operands are in sight already, so that one step can begin it all.

    In `a * b + c * d`, that is the second product and the sum. Whatever is in a step is a cause of its exception, so
    nothing comes after a division but what has no variable.
    """
    stack: list[_Input] = [(_unless_fresh(turn, place), turn.stack[place]) for place in range(turn.base)]
    stack.append(_RESULT)
    found: list[tuple[Instruction, list[_Input]]] = []
    whole, may_raise = 0, machine.block.catches or turn.effect.detail not in _SAFE
    for instruction in machine.upcoming(turn.instruction):
        effect, variable = instruction.op.effect(instruction.arg), instruction.arg
        if effect.action is Action.LOAD_CONSTANT:
            stack.append((None, Value((instruction.offset,), fact=Fact.CONSTANT)))
        elif effect.action is Action.LOAD_LOCAL and (not effect.can_raise or machine.bound >> variable & 1):
            stack.append((Variable(variable), Value((instruction.offset,), (FIRST_LOCAL + variable,))))
        elif effect.action is Action.BINARY and effect.detail[0] != "%":
            inputs = [(None if value.fact is Fact.CONSTANT else operand, value) for operand, value in stack[-2:]]
            in_sight = [operand is not None for operand, _ in inputs]
            if (may_raise and any(in_sight)) or (effect.detail[-1] == "=" and in_sight[1]):
                break
            may_raise |= effect.detail not in _SAFE
            found.append((instruction, inputs))
            stack[-2:] = [_RESULT]
            whole = len(found) if stack.count(_RESULT) == 1 else whole
        else:
            break
    return found[:whole]


@means(Action.FORMAT, Action.CONVERT)
def _format(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [machine.apply("value", turn.offset, turn.places()).known_as(Fact.FRESH)]


@means(Action.BUILD_TUPLE, Action.BUILD_LIST)
def _build_sequence(machine: Machine, turn: Turn) -> Sequence[Value]:
    items = turn.stack[turn.base :]
    if items and all(item.fact is Fact.CELL for item in items):
        return [turn.merged()]
    # The lines of a long list make its length, whatever is read of it.
    long_list = turn.action is Action.BUILD_LIST and _spans_lines(turn)
    shape = Value(merge(items).offsets if long_list else ())
    return [_build(machine, turn, None, items, shape)]


@means(Action.BUILD_DICT)
def _build_dict(machine: Machine, turn: Turn) -> Sequence[Value]:
    values = [turn.stack[place] for place in turn.places("value")]
    keys = [turn.stack[place] for place in turn.places("key", "keys")]
    if any(key.fact is not Fact.CONSTANT for key in keys):
        return [merge([machine.apply("value", turn.offset, turn.places("key", "keys")), *values])]
    if turn.places("keys"):
        shape = Value(merge([*keys, *values]).offsets) if _spans_lines(turn) else keys[0]
        return [_build(machine, turn, keys[0].detail, values, shape)]
    entries = [
        merge([key, value]).known_as(value.fact) if machine.facts.line_ends.intersection(key.offsets) else value
        for key, value in zip(keys, values, strict=True)
    ]
    return [_build(machine, turn, tuple(key.detail for key in keys), entries, merge(keys))]


def _spans_lines(turn: Turn) -> bool:
    return turn.instruction.position[0] != turn.instruction.position[1]


def _build(machine: Machine, turn: Turn, keys: tuple[object, ...] | None, items: list[Value], shape: Value) -> Value:
    plain = all(item.fact is Fact.CONSTANT for item in items) and not _spans_lines(turn)
    if plain or not items or turn.following in _READ_WHOLE:
        return turn.merged()
    registers = [machine.node(item) for item in items]
    words = (machine.writer.object(keys), machine.node(shape), registers)
    machine.afterwards = lambda: machine.look(len(machine.stack) - 1, "BUILD", *words)
    return Value((), (machine.node(Value((turn.offset,))),), Fact.LITERAL, Value((), tuple(registers)))


@means(Action.APPEND, Action.EXTEND, Action.UPDATE)
def _collect(machine: Machine, turn: Turn) -> Sequence[Value]:
    container, added = turn.place("container"), len(turn.stack) - 1
    kind = turn.effect.peeks[container - turn.base].kind
    if turn.stack[added].fact is Fact.CONSTANT and turn.action is Action.EXTEND and added == container + 1:
        # This is how the compiler writes a list or set of constants.
        turn.stack[container] = turn.merged("container", "iterable")
        return []
    model = f"{Kind(kind).name}_{turn.action.name}".lower()
    words = (machine.writer.model(model), [NOTHING, machine.node(turn.stack[added])])
    machine.step("APPLY", turn.merged("container"), [None, container, added], *words, result=SCRATCH)
    return []


@means(Action.LIST_TO_TUPLE)
def _list_to_tuple(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [machine.apply("items", turn.offset, turn.places())]


@means(Action.UNPACK)
def _unpack(machine: Machine, turn: Turn) -> Sequence[Value]:
    roles = [slot.role for slot in reversed(turn.effect.pushes)]
    items = [machine.temporary() for _ in roles]
    star = roles.index("rest") if "rest" in roles else len(roles)
    result = machine.step("UNPACK", turn.merged(), turn.places(), star, items)
    return [Value(result.offsets, (*result.registers, item)) for item in reversed(items)]


@means(Action.LENGTH)
def _length(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [machine.apply("length", turn.offset, turn.places())]


@means(Action.MATCH_KEYS, Action.MATCH_CLASS)
def _match(machine: Machine, turn: Turn) -> Sequence[Value]:
    positional = [turn.instruction.arg] if turn.action is Action.MATCH_CLASS else []
    return [machine.step(turn.action.name, turn.merged(), turn.places(), *positional)]


@means(Action.PRINT)
def _display(machine: Machine, turn: Turn) -> Sequence[Value]:
    """The only interactive statements that are ever traced are doctest's examples."""
    return turn.pushing(machine.apply("display", turn.offset, turn.places()))
