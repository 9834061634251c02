"""Refuses code that could crash the interpreter.

CPython trusts its compiler: it does not check that a slot holds what an instruction takes it for. This proves it, as
the JVM's verifier does (Leroy, "Java bytecode verification: algorithms and formalizations", 2003), by running the code
on sets of possible kinds until nothing changes. `_layout` checks what depends only on the order of instructions,
`_machine` applies the stack pictures in `versions`, and `_frame` has the rules that say more than those.

It does not know what lies inside cells and containers, and it trusts the variables that the compiler keeps for itself.
"""

from types import CodeType

from clew.bytecode._errors import BytecodeError
from clew.bytecode.flat import FlatCode, decode
from clew.bytecode.simulator import Simulator
from clew.bytecode.verifier._layout import check_entry
from clew.bytecode.verifier._machine import Machine

__all__ = ["check", "verify"]


def check(flat: FlatCode) -> Simulator:
    """Raise `BytecodeError` if flat code breaks a rule. The result has its `size` and `depths`."""
    machine = Machine(flat, check_entry(flat))
    machine.run()
    return machine


def verify(code: CodeType) -> dict[int, int]:
    """Raise `BytecodeError` if running `code` could crash the interpreter. Code among its constants is not checked.

    Return the depth of the stack before each reachable instruction, by its offset as `dis` shows it.
    """
    if not isinstance(code, CodeType):
        raise TypeError(f"expected a code object, not {type(code).__name__}")
    flat = decode(code)
    machine = check(flat)
    if machine.size > code.co_stacksize:
        problem = f"{flat.qualname} needs {machine.size} stack slots, but co_stacksize is {code.co_stacksize}"
        raise BytecodeError("stack-size", problem)
    reached = zip(flat.instructions, machine.depths, strict=True)
    return {instruction.offset: depth for instruction, depth in reached if depth is not None}
