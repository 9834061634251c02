"""Refuses code that could crash the interpreter.

CPython trusts its compiler: it does not check that a slot holds what an instruction takes it for. This proves it, as
the JVM's verifier does (Leroy, "Java bytecode verification: algorithms and formalizations", 2003), by running the code
on sets of possible kinds until nothing changes. `_entry` and `_neighbours` check the order of instructions,
`_machine` applies the stack pictures in `versions`, and `_frame` has the rules that say more than those.

It does not know what lies inside cells and containers, and it trusts the variables that the compiler keeps for itself.
"""

from types import CodeType

from clew.bytecode._errors import BytecodeError
from clew.bytecode.flat import FlatCode, decode
from clew.bytecode.simulator import Simulator
from clew.bytecode.verifier import _mending
from clew.bytecode.verifier._entry import check_early_calls, check_entry, generator_index
from clew.bytecode.verifier._machine import Machine
from clew.bytecode.versions import VERSION

__all__ = ["check", "mend", "verify"]


def _run(flat: FlatCode, mending: bool) -> Machine:
    generator = generator_index(flat)
    check_entry(flat, generator)
    machine = Machine(flat, generator, mending)
    machine.run()
    if generator > 0 and VERSION.exposes_incomplete_frames:
        check_early_calls(machine, generator)
    return machine


def check(flat: FlatCode) -> Simulator:
    """Raise `BytecodeError` if flat code breaks a rule. The result has its `size` and `depths`."""
    return _run(flat, mending=False)


def mend(flat: FlatCode) -> Simulator:
    """Do as `check` does, but first add to the code where that is enough to make it safe."""
    _mending.mend_entry(flat)
    machine = _run(flat, mending=True)
    if not machine.repairs:
        return machine
    for remedy in _mending.REMEDIES:
        if remedy in machine.repairs:
            remedy(flat, machine.repairs[remedy])
    _mending.mend_entry(flat)
    return check(flat)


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
