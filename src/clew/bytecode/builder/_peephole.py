"""Rules that replace neighbouring instructions by what CPython's own compiler would have written."""

from clew.bytecode.builder._jumps import BRANCHES, beside
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import OPS, VERSION, Action, Operand

_LOADS = {"LOAD_CONST", "LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_DEREF", "LOAD_NAME", "LOAD_GLOBAL"}
_AS_BOOL = {arg: VERSION.comparisons.get(index | 16) for index, arg in VERSION.comparisons.items()}
_SENSES = {BRANCHES[when, Operand.FORWARD]: when == "true" for when in ("true", "false")}
_PAIRS = {op.halves: op for op in OPS.values() if op.halves}
_WINDOW = 4


def simplify(flat: FlatCode, code: list[Instruction]) -> list[Instruction]:
    """Apply the rules to the end of the output each time that an instruction joins it."""
    output: list[Instruction] = []
    for instruction in code:
        output.append(instruction)
        while True:
            window = output[-_WINDOW:]
            while any(each.handler is not window[-1].handler for each in window):
                del window[0]
            if not (rewritten := _rewrite(flat, window)):
                break
            count, replacement = rewritten
            output[-count:] = replacement
    return output


def _is_plain_load(instruction: Instruction) -> bool:
    return instruction.op.name in _LOADS and not instruction.arg & (1 << instruction.op.flag_bits) - 1


def _with_null(load: Instruction) -> list[Instruction]:
    """Put NULL on the side of a callable where this version wants it."""
    if load.op.name == "LOAD_GLOBAL":
        return [beside(load, "LOAD_GLOBAL", load.arg | 1)]
    null = beside(load, "PUSH_NULL")
    return [null, load] if VERSION.null_goes_before_callable else [load, null]


def _rewrite(flat: FlatCode, window: list[Instruction]) -> tuple[int, list[Instruction]] | None:
    """Return how many instructions to take from the end of `window`, and what to put there."""
    if len(window) < 2:
        return None
    *_, before, last = window
    match [each.op.name for each in window]:
        case [*_, "LOAD_CONST" | "COPY", "POP_TOP"]:
            return 2, []
        case [*_, "LOAD_GLOBAL", "PUSH_NULL"] if not VERSION.null_goes_before_callable and _is_plain_load(before):
            return 2, _with_null(before)
        case [*_, _, "PUSH_NULL", "SWAP"] if last.arg == 2 and _is_plain_load(window[-3]):
            return (3, _with_null(window[-3])) if VERSION.null_goes_before_callable else None
        case [*_, "IS_OP" | "CONTAINS_OP" | "UNARY_NOT" | "CHECK_EXC_MATCH", "TO_BOOL"]:
            return 1, []
        case [*_, "COMPARE_OP", "TO_BOOL"] if arg := _AS_BOOL[before.arg]:
            return 2, [beside(before, "COMPARE_OP", arg)]
        case [*_, "LOAD_CONST", "IS_OP", _] if last.op in _SENSES and flat.consts[window[-3].arg] is None:
            when = "none" if _SENSES[last.op] != bool(before.arg) else "not none"
            return 3, [beside(last, BRANCHES[when, Operand.FORWARD].name, target=last.target)]
        case [*_, "BUILD_TUPLE", "UNPACK_SEQUENCE"] if before.arg == last.arg in (2, 3):
            return 2, [beside(last, "SWAP", last.arg)]
        case [*_, "SWAP", "STORE_FAST", "STORE_FAST"] if window[-3].arg == 2 and before.arg != last.arg:
            return 3, [last, before]
        case ["SWAP", "STORE_FAST", "STORE_FAST", "STORE_FAST"] if (
            window[0].arg == len({s.arg for s in window[1:]}) == 3
        ):
            return 4, window[:0:-1]
        case [*_, "BUILD_SLICE", _] if before.arg == 2:
            name = {Action.LOAD_ITEM: "BINARY_SLICE", Action.STORE_ITEM: "STORE_SLICE"}.get(
                last.op.effect(last.arg).action
            )
            return (2, [beside(last, name)]) if name and name in OPS else None
    return None


def inline_small_integers(flat: FlatCode, code: list[Instruction]) -> None:
    """Load a small integer without `co_consts`, where the version can."""
    if "LOAD_SMALL_INT" in OPS:
        for load in code:
            if load.op.name == "LOAD_CONST" and type(value := flat.consts[load.arg]) is int and 0 <= value < 256:
                load.op, load.arg = OPS["LOAD_SMALL_INT"], value


def pair_up(code: list[Instruction]) -> list[Instruction]:
    """Join two instructions on one line where the version has an opcode that does both."""
    output = code[:2]
    for second in code[2:]:
        before, first = output[-2:]
        pair = _PAIRS.get((first.op.name, second.op.name))
        pair = pair or _PAIRS.get((first.op.owning or first.op.name, second.op.owning or second.op.name))
        if pair and first.handler is second.handler and first.position[0] == second.position[0]:
            if pair.operand is not Operand.LOCAL_PAIR:
                output[-1] = beside(first, pair.name, first.arg)
                continue
            # `text += more` takes linear time only if a plain STORE_FAST follows.
            appends = first.op.name == "STORE_FAST" and before.op.effect(before.arg).detail in ("+", "+=")
            if first.arg < 16 and second.arg < 16 and not appends:
                output[-1] = beside(first, pair.name, first.arg << 4 | second.arg)
                continue
        output.append(second)
    return output
