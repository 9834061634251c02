"""Refuses code that could crash the interpreter.

CPython trusts its compiler: it does not check that a slot holds what an instruction takes it for. This proves it, as
the JVM's verifier does (Leroy, "Java bytecode verification: algorithms and formalizations", 2003), by running the code
on sets of possible kinds until nothing changes. `_layout` checks what depends only on the order of instructions,
`_machine` follows the paths, and `_frame` has the rules that say more than the stack pictures in `versions`.

It does not know what lies inside cells and containers, and it trusts the variables that the compiler keeps for itself.
"""

from types import CodeType

from clew.bytecode._errors import BytecodeError
from clew.bytecode.flat import FlatCode, decode
from clew.bytecode.verifier._layout import check_entry
from clew.bytecode.verifier._machine import Machine

__all__ = ["check", "stack_depths", "verify"]


def _run(flat: FlatCode) -> Machine:
    machine = Machine(flat, check_entry(flat))
    machine.run()
    return machine


def check(flat: FlatCode) -> int:
    """Raise `BytecodeError` if flat code breaks a rule. Return the greatest depth of the stack."""
    return _run(flat).size


def stack_depths(flat: FlatCode) -> list[int | None]:
    """Check flat code, and return the depth before each instruction, or None for one that cannot be reached."""
    return _run(flat).depths


def verify(code: CodeType) -> dict[int, int]:
    """Raise `BytecodeError` if running `code` could crash the interpreter. Code among its constants is not checked.

    Return the depth of the stack before each reachable instruction, by its offset as `dis` shows it.
    """
    if not isinstance(code, CodeType):
        raise TypeError(f"expected a code object, not {type(code).__name__}")
    flat = decode(code)
    machine = _run(flat)
    if machine.size > code.co_stacksize:
        problem = f"{flat.qualname} needs {machine.size} stack slots, but co_stacksize is {code.co_stacksize}"
        raise BytecodeError("stack-size", problem)
    reached = zip(flat.instructions, machine.depths, strict=True)
    return {instruction.offset: depth for instruction, depth in reached if depth is not None}
