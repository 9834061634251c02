"""Changes that make code safe where it would crash only on some runs, so that it need not be refused.

A run that was sound computes what it did before. One that was not raises an exception, or does the evident thing.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count

from clew.bytecode.columns import Columns
from clew.bytecode.flat import FlatCode, Instruction, pack, retarget, simplify, split, unpack
from clew.bytecode.verifier._entry import COPY_FREE_VARS, RESUME, before_closure, before_resume, first, generator_index
from clew.bytecode.versions import OPS, VERSION, Action, Op, Operand, spell

Remedy = Callable[[FlatCode, Collection[Instruction]], None]
"""Changes the code so that these instructions are safe."""

_SETTING_UP = (Action.COPY_FREE_VARIABLES, Action.MAKE_CELL)
_BEFORE_GENERATOR = 4  # the argument of a RESUME that comes before RETURN_GENERATOR


def mend_entry(code: Columns) -> Columns:
    """Move COPY_FREE_VARS and RESUME ahead of code that needs them. Add RESUME if it is needed and missing."""
    if before_closure(code) is not None and (place := first(code, COPY_FREE_VARS)) < len(code.opcodes):
        flat = unpack(code)
        _move(flat, flat.instructions[place], 0)
        code = pack(flat)
    if before_resume(code) is None:
        return code
    flat, generator, resume = unpack(code), generator_index(code), first(code, RESUME)
    instructions = flat.instructions
    place = 0 if VERSION.runs_before_generator else min(generator + 1, len(instructions))
    while place < len(instructions) and instructions[place].op.action in _SETTING_UP:
        place += 1
    if place <= generator or resume == len(instructions) or instructions[resume].arg & 3:
        arg = _BEFORE_GENERATOR if place <= generator else 0
        instructions.insert(place, Instruction(RESUME, arg, (flat.firstlineno, None, None, None)))
    elif resume > place:
        _move(flat, instructions[resume], place)
    return pack(flat)


def apply(code: Columns, repairs: Mapping[Remedy, set[int]]) -> Columns:
    """Apply each remedy to the instructions with these indices."""
    flat = unpack(code)
    places = [*flat.instructions, flat.end]
    for remedy in (trap_end, convert_to_bool, check_binding, check_presence, repeat_send):
        if remedy in repairs:
            remedy(flat, {places[index] for index in repairs[remedy]})
    return pack(flat)


def _move(flat: FlatCode, instruction: Instruction, place: int) -> None:
    """Put an instruction earlier. A NOP stays behind, since it may be a target and probes may count on the line."""
    flat.instructions.insert(place, Instruction(instruction.op, instruction.arg, instruction.position))
    instruction.op, instruction.arg = OPS["NOP"], 0


def trap_end(flat: FlatCode, _: Collection[Instruction]) -> None:
    """Make a path that runs past the last instruction raise `AssertionError`."""
    position = flat.instructions[-1].position if flat.instructions else (flat.firstlineno, None, None, None)
    steps = [
        *spell("load_assertion_error"),
        *spell("LOAD_CONST", len(flat.consts)),
        *spell("call", 0),  # as `assert` does, this passes the message in the slot of `self`
        *spell("RAISE_VARARGS", 1),
    ]
    flat.consts.append(f"{flat.qualname} ran past its last instruction")
    trap = [Instruction(op, arg, position) for op, arg in steps]
    retarget(flat, {flat.end: trap[0]})
    flat.instructions += trap


def _precede(flat: FlatCode, additions: Mapping[Instruction, Iterable[tuple[Op, int]]]) -> None:
    """Put instructions before each key, on every path to it."""
    added = {
        each: [Instruction(op, arg, each.position, each.handler) for op, arg in steps]
        for each, steps in additions.items()
    }
    retarget(flat, {each: before[0] for each, before in added.items()})
    flat.instructions = [one for each in flat.instructions for one in (*added.get(each, ()), each)]


def convert_to_bool(flat: FlatCode, users: Collection[Instruction]) -> None:
    """Make the operand of each of `users` a bool. They would take anything else for false, and leak it."""
    _precede(flat, dict.fromkeys(users, spell("truth")))


def check_binding(flat: FlatCode, loads: Collection[Instruction]) -> None:
    """Make each load raise `UnboundLocalError` if it must, as the compiler's do."""
    checked = []
    for each in flat.instructions:
        parts = [each]
        if each in loads:
            if each.op.halves:
                half, second = split(each)
                each.op, each.arg = half.op, half.arg
                parts.append(second)
            for part in parts:
                part.op = OPS["LOAD_FAST_CHECK"] if part.op.action is Action.LOAD_LOCAL else part.op
        checked += parts
    flat.instructions = checked


def check_presence(flat: FlatCode, copies: Collection[Instruction]) -> None:
    """Make each COPY raise `UnboundLocalError` if its slot is NULL, by passing that through a new local.

    Probes copy the `self` of a method call, which is NULL if the attribute turns out not to be a method.
    """
    simplify(flat)  # a local cannot hold a borrowed reference
    local = len(flat.varnames)
    flat.varnames.append(next(name for n in count() if (name := f".copied{n}") not in flat.varnames))
    for each in flat.instructions:
        each.arg += each.op.operand in (Operand.LOCAL, Operand.CELL) and each.arg >= local
    check = [(OPS[name], local) for name in ("STORE_FAST", "LOAD_FAST_CHECK", "DELETE_FAST")]
    swaps = {each: spell("SWAP", each.arg) * (each.arg > 1) for each in copies}
    _precede(flat, {each: [*swap, *check, *swap] for each, swap in swaps.items()})


def repeat_send(flat: FlatCode, yields: Collection[Instruction]) -> None:
    """Put a copy of the last SEND, which is jumped over, where `throw()` looks for it: just before each yield."""
    mended, send = [], None
    for each in flat.instructions:
        if each.op.action is Action.SEND:
            send = each
        elif send and each in yields:
            mended.append(Instruction(OPS["JUMP_FORWARD"], 0, each.position, each.handler, each))
            mended.append(Instruction(send.op, 0, each.position, each.handler, send.target))
        mended.append(each)
    flat.instructions = mended
