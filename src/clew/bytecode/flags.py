"""The flags of a code object, and inferring them from its instructions."""

from collections.abc import Iterator
from enum import IntFlag
from typing import Protocol

from clew.bytecode import flag_bits
from clew.bytecode._opcode_sets import ASYNC_OPCODES, GENERATOR_LIKE_OPCODES, UNOPTIMIZED_OPCODES, YIELD_VALUE_OPCODE
from clew.bytecode.instr import BaseInstr
from clew.bytecode.operands import Variable
from clew.bytecode.versions import Action, Operand

__all__ = [
    "ASYNC_OPCODES",
    "GENERATOR_LIKE_OPCODES",
    "UNOPTIMIZED_OPCODES",
    "YIELD_VALUE_OPCODE",
    "CompilerFlags",
    "infer_flags",
]


class CompilerFlags(IntFlag):
    """The bits of `co_flags`. Bits that have no name here are kept."""

    OPTIMIZED = flag_bits.OPTIMIZED
    NEWLOCALS = flag_bits.NEWLOCALS
    VARARGS = flag_bits.VARARGS
    VARKEYWORDS = flag_bits.VARKEYWORDS
    NESTED = flag_bits.NESTED
    GENERATOR = flag_bits.GENERATOR
    NOFREE = flag_bits.NOFREE
    COROUTINE = flag_bits.COROUTINE
    ITERABLE_COROUTINE = flag_bits.ITERABLE_COROUTINE
    ASYNC_GENERATOR = flag_bits.ASYNC_GENERATOR
    FUTURE_GENERATOR_STOP = 0x800000
    FUTURE_ANNOTATIONS = 0x1000000


_CELLS = {
    Action.MAKE_CELL,
    Action.COPY_FREE_VARIABLES,
    Action.LOAD_CLOSURE,
    Action.LOAD_CELL,
    Action.STORE_CELL,
    Action.DELETE_CELL,
    Action.LOAD_NAME_OR_CELL,
}
_AFTER_AWAIT = 3


class _Code(Protocol):
    """Any of the three forms."""

    @property
    def flags(self) -> CompilerFlags: ...

    def _instructions(self) -> Iterator[BaseInstr]: ...


def infer_flags(bytecode: _Code, is_async: bool | None = None) -> CompilerFlags:
    """Return the flags with OPTIMIZED, NOFREE, GENERATOR, COROUTINE and ASYNC_GENERATOR set to suit the instructions.

    `is_async` forces the code to be asynchronous or not. With None it is so if its instructions or its flags are.
    """
    if not hasattr(bytecode, "_instructions"):
        raise ValueError(f"expected a Bytecode, ConcreteBytecode or ControlFlowGraph, not {type(bytecode).__name__}")
    actions = set()
    yields = awaits = 0
    needs_async = by_name = False
    for instr in bytecode._instructions():
        action = instr._op.action
        if instr._op.operand is Operand.INTRINSIC_1 and instr.arg:
            action = instr._op.effect(instr.arg).action
        actions.add(action)
        if instr._op.operand in (Operand.LOCAL, Operand.LOCAL_PAIR):
            variables = instr.arg if isinstance(instr.arg, tuple) else (instr.arg,)
            actions.update(Action.LOAD_CLOSURE for each in variables if isinstance(each, Variable))
        yields += action is Action.YIELD
        awaits += action is Action.RESUME and instr.arg & 3 == _AFTER_AWAIT
        needs_async |= instr.opcode in ASYNC_OPCODES
        by_name |= instr.opcode in UNOPTIMIZED_OPCODES
    is_generator = yields > awaits or Action.WRAP_ASYNC_YIELD in actions
    needs_async |= bool(awaits) or Action.WRAP_ASYNC_YIELD in actions
    if is_async is False and needs_async:
        raise ValueError("is_async is False, but the code has instructions that only asynchronous code can have")

    old = bytecode.flags
    flags = CompilerFlags(int(old) & ~int(flag_bits.RESUMABLE | CompilerFlags.OPTIMIZED | CompilerFlags.NOFREE))
    if not by_name:
        flags |= CompilerFlags.OPTIMIZED
    if not actions & _CELLS:
        flags |= CompilerFlags.NOFREE
    if is_async is None:
        is_async = needs_async or bool(old & (CompilerFlags.COROUTINE | CompilerFlags.ASYNC_GENERATOR))
    if not is_async:
        # The compiler removes a yield that cannot be reached, but the function is a generator all the same.
        return flags | CompilerFlags.GENERATOR if is_generator or Action.MAKE_GENERATOR in actions else flags
    if old & CompilerFlags.ITERABLE_COROUTINE:
        if needs_async:
            raise ValueError("code with the flag ITERABLE_COROUTINE is a generator, so it cannot await")
        return flags | CompilerFlags.GENERATOR
    if is_generator or old & CompilerFlags.ASYNC_GENERATOR:
        return flags | CompilerFlags.ASYNC_GENERATOR
    return flags | CompilerFlags.COROUTINE
