"""Flat instructions as text, for error messages and listings. It is not public."""

import reprlib
from collections.abc import Callable
from types import CodeType

from clew.bytecode._errors import BytecodeError
from clew.bytecode.columns import Columns
from clew.bytecode.flat import FlatCode, Instruction, unpack
from clew.bytecode.versions import Action, Operand

__all__ = ["describe", "fault"]

_CONTEXT = 4
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 48
_SYMBOLIC = (Action.BINARY, Action.COMPARE, Action.CONTAINS, Action.IS, Action.LOAD_SPECIAL_METHOD, Action.CONVERT)


def describe(flat: FlatCode, instruction: Instruction, name_target: Callable[[Instruction], str]) -> str:
    """Return the opcode and what its argument stands for."""
    op, arg = instruction.op, instruction.arg
    if instruction.target:
        return f"{op.name} to {name_target(instruction.target)}"
    if op.operand is Operand.NONE:
        return op.name
    if op.operand is Operand.INTEGER and arg > 255:
        return f"{op.name} {arg}"
    try:
        effect, operand = op.effect(arg), flat.operand(instruction)
    except (ValueError, IndexError):
        return f"{op.name} {arg}"
    if op.operand is Operand.CONSTANT or effect.action is Action.LOAD_CONSTANT:
        text = f"<code {operand.co_qualname}>" if isinstance(operand, CodeType) else _constant(operand)
    elif op.operand is Operand.LOCAL_PAIR:
        text = ", ".join(operand)
    elif effect.action in _SYMBOLIC:
        text = effect.detail
    elif op.operand in (Operand.INTRINSIC_1, Operand.INTRINSIC_2, Operand.BINARY_OPERATOR):
        text = f"{arg} ({effect.action.name.lower().replace('_', ' ')})"
    elif op.flag_bits and len(effect.pushes) == 2:
        text = f"{operand} (for a call)"
    else:
        text = str(operand)
    return f"{op.name} {text}"


def _constant(value: object) -> str:
    try:
        return _SHORT.repr(value)
    except ValueError:  # an integer past the limit on digits
        return f"<{type(value).__name__}>"


def fault(code: Columns, at: int, rule: str, problem: str) -> BytecodeError:
    """Return the error for a broken rule, showing the instructions around the one that breaks it."""
    flat = unpack(code)
    index_of = {instruction: index for index, instruction in enumerate([*flat.instructions, flat.end])}
    culprit = flat.instructions[at] if 0 <= at < len(flat.instructions) else flat.end
    lines = []
    for instruction in flat.instructions[max(0, at - _CONTEXT) : at + _CONTEXT + 1]:
        text = describe(flat, instruction, lambda target: str(index_of[target]))
        lines.append(f"{'-->' if instruction is culprit else '':3} {index_of[instruction]:4}  {text}")
    line = culprit.position[0]
    place = flat.qualname + (f", line {line}" if line else "")
    return BytecodeError(rule, f"{place}: {problem}", "\n".join(lines))
