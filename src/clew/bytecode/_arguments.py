"""Which values each kind of operand accepts, and the raw numbers of those that need no table."""

import opcode
from collections.abc import Callable
from typing import Any

from clew.bytecode.operands import (
    UNSET,
    BinaryOp,
    CommonConstant,
    Compare,
    FormatValue,
    Intrinsic1Op,
    Intrinsic2Op,
    SpecialMethod,
    Target,
    Variable,
)
from clew.bytecode.versions import VERSION, Action, Op, Operand

_NONE = Operand.NONE
_ENUMS: dict[Operand, Any] = {
    Operand.COMPARISON: Compare,
    Operand.BINARY_OPERATOR: BinaryOp,
    Operand.INTRINSIC_1: Intrinsic1Op,
    Operand.INTRINSIC_2: Intrinsic2Op,
    Operand.CONVERSION: FormatValue,
    Operand.SPECIAL_METHOD: SpecialMethod,
    Operand.COMMON_CONSTANT: CommonConstant,
}

MEMBERS: dict[Operand, dict[int, Any]] = {
    **{operand: {int(member): member for member in members} for operand, members in _ENUMS.items()},
    Operand.COMPARISON: {raw: Compare(index) for index, raw in VERSION.comparisons.items()},
    Operand.INTERPOLATION: {each << 2 | 2 | spec: (bool(spec), each) for each in FormatValue for spec in (0, 1)},
}
"""For each operand with a fixed set of values, the value of each raw argument."""

NUMBERS = {operand: {member: raw for raw, member in members.items()} for operand, members in MEMBERS.items()}


def check_integer(op: Op, arg: Any) -> None:
    """Refuse anything but a number that fits an instruction."""
    if not isinstance(arg, int):
        raise TypeError(f"the argument of {op.name} must be an int, not {type(arg).__name__}")
    if not 0 <= arg < 1 << 31:
        raise ValueError(f"the argument of {op.name} must be in the range 0..2**31-1")


def check_presence(op: Op, arg: Any) -> None:
    """Refuse an argument that is missing or not wanted."""
    if (arg is UNSET) != (op.operand is Operand.NONE):
        raise ValueError(f"{op.name} needs an argument" if arg is UNSET else f"{op.name} takes no argument")


def check_argument(op: Op, arg: Any) -> None:
    """Refuse an argument that an abstract instruction cannot have."""
    operand = op.operand
    if operand is _NONE and arg is UNSET:
        return
    check_presence(op, arg)
    if operand is Operand.CONSTANT:
        if isinstance(arg, Target):
            raise ValueError(f"a {type(arg).__name__} cannot be the constant of {op.name}")
    elif operand is Operand.INTEGER:
        check_integer(op, arg)
        if op.action is Action.LOAD_CONSTANT:
            op.effect(arg)
    else:
        expected, fits = _expectation(op)
        if not fits(arg):
            raise TypeError(f"the argument of {op.name} must be {expected}, not {arg!r}")
        if operand in NUMBERS and arg not in NUMBERS[operand]:
            raise ValueError(f"{op.name} cannot have the argument {arg!r} on this version of Python")


def _one(*kinds: type) -> Callable[[Any], bool]:
    return lambda arg: isinstance(arg, kinds)


def _tuple_of(*kinds: Any) -> Callable[[Any], bool]:
    return lambda arg: isinstance(arg, tuple) and len(arg) == len(kinds) and all(map(isinstance, arg, kinds))


def _expectation(op: Op) -> tuple[str, Callable[[Any], bool]]:
    match op.operand:
        case Operand.FORWARD | Operand.BACKWARD:
            return "a Label or a BasicBlock", _one(Target)
        case Operand.NAME if op.flag_bits:
            return f"a tuple ({'bool, ' * op.flag_bits}str)", _tuple_of(*[bool] * op.flag_bits, str)
        case Operand.NAME:
            return "a str", _one(str)
        case Operand.LOCAL if not VERSION.inlines_comprehensions:
            return "a str", _one(str)
        case Operand.CELL if op.number not in opcode.haslocal:
            return "a CellVar or a FreeVar", _one(Variable)
        case Operand.LOCAL | Operand.CELL:
            return "a str, a CellVar or a FreeVar", _one(str, Variable)
        case Operand.LOCAL_PAIR:
            return "a tuple of two names", _tuple_of(str | Variable, str | Variable)
        case Operand.INTERPOLATION:
            return "a tuple (bool, FormatValue)", _tuple_of(bool, FormatValue)
        case Operand.BINARY_OPERATOR | Operand.CONVERSION:
            members = MEMBERS[op.operand]
            return f"a {_ENUMS[op.operand].__name__}", lambda arg: isinstance(arg, int) and arg in members
    return f"a {_ENUMS[op.operand].__name__}", _one(_ENUMS[op.operand])
