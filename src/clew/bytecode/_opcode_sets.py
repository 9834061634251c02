"""The numbers and tables of opcodes that PyPI `bytecode` exports, under its names."""

import opcode
from collections.abc import Callable

from clew.bytecode.versions import OPS, Action, Op, Operand


def _where(test: Callable[[Op], object]) -> frozenset[int]:
    return frozenset(op.number for op in OPS.values() if test(op))


def _taking(*operands: Operand) -> frozenset[int]:
    return _where(lambda op: op.operand in operands)


def _doing(*actions: Action) -> frozenset[int]:
    return _where(lambda op: op.action in actions)


CACHE_OPCODE, EXTENDEDARG_OPCODE, NOP_OPCODE, RESUME_OPCODE, YIELD_VALUE_OPCODE = (
    OPS[name].number for name in ("CACHE", "EXTENDED_ARG", "NOP", "RESUME", "YIELD_VALUE")
)
MIN_INSTRUMENTED_OPCODE = min([256, *(n for name, n in opcode.opmap.items() if name.startswith("INSTRUMENTED_"))])

# By the form of the argument.
BITFLAG_OPCODES = _where(lambda op: op.flag_bits == 1) | _taking(Operand.INTERPOLATION)
BITFLAG2_OPCODES = _where(lambda op: op.flag_bits == 2)
CACHE_ONLY_ARG_OPCODES = _where(lambda op: op.arg_is_optional)
DUAL_ARG_OPCODES = _taking(Operand.LOCAL_PAIR)
DUAL_ARG_OPCODES_SINGLE_OPS = {op.number: op.halves for op in OPS.values() if op.number in DUAL_ARG_OPCODES}
BINARY_OPS = _taking(Operand.BINARY_OPERATOR)
INTRINSIC_1OP = _taking(Operand.INTRINSIC_1)
INTRINSIC_2OP = _taking(Operand.INTRINSIC_2)
INTRINSIC = INTRINSIC_1OP | INTRINSIC_2OP
FORMAT_VALUE_OPS = _taking(Operand.CONVERSION, Operand.INTERPOLATION)
SPECIAL_OPS = _taking(Operand.SPECIAL_METHOD)
COMMON_CONSTANT_OPS = _taking(Operand.COMMON_CONSTANT)
SMALL_INT_OPS = _taking(Operand.INTEGER) & _doing(Action.LOAD_CONSTANT)
HAS_COMPARE, HAS_CONST, HAS_FREE, HAS_LOCAL, HAS_NAME = map(
    frozenset, (opcode.hascompare, opcode.hasconst, opcode.hasfree, opcode.haslocal, opcode.hasname)
)

# By where control goes.
HAS_ABSOLUTE_JUMP: frozenset[int] = frozenset()
HAS_FORWARD_RELATIVE_JUMP = _taking(Operand.FORWARD)
HAS_BACKWARD_RELATIVE_JUMP = _taking(Operand.BACKWARD)
HAS_JUMP = HAS_FORWARD_RELATIVE_JUMP | HAS_BACKWARD_RELATIVE_JUMP
HAS_UNCONDITIONAL_JUMP = _doing(Action.JUMP)
HAS_CONDITIONAL_JUMP = HAS_JUMP - HAS_UNCONDITIONAL_JUMP
MONITORING_ONLY_JUMP_OPS = _where(lambda op: op.has_target and not op.jumps)
IS_INSTR_FINAL = _where(lambda op: not op.falls_through)

# By what they imply for the flags.
GENERATOR_LIKE_OPCODES = _doing(Action.MAKE_GENERATOR)
UNOPTIMIZED_OPCODES = _doing(Action.LOAD_NAME, Action.STORE_NAME, Action.DELETE_NAME)
ASYNC_OPCODES = _doing(
    Action.GET_AWAITABLE,
    Action.GET_ASYNC_ITERATOR,
    Action.GET_ASYNC_NEXT,
    Action.END_ASYNC_LOOP,
    Action.WRAP_ASYNC_YIELD,
) | _where(lambda op: op.action is Action.ENTER_WITH and op.effect().detail == "__aenter__")
