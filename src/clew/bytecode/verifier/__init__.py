"""Refuses code that could crash the interpreter.

CPython trusts its compiler: it does not check that a slot holds what an instruction takes it for. This proves it, as
the JVM's verifier does (Leroy, "Java bytecode verification: algorithms and formalizations", 2003), by running the code
on sets of possible kinds until nothing changes. `_entry` and `_neighbours` check the order of instructions,
`_machine` applies the stack pictures in `versions`, and `_frame` has the rules that say more than those.

It does not know what lies inside cells and containers, and it trusts the variables that the compiler keeps for itself.
"""

from itertools import compress, count
from types import CodeType

from clew.bytecode._errors import BytecodeError
from clew.bytecode.columns import Columns, by_opcode, read
from clew.bytecode.printing import fault
from clew.bytecode.simulator import Simulator
from clew.bytecode.verifier import _mending
from clew.bytecode.verifier._entry import check_early_calls, check_entry, generator_index, is_plain
from clew.bytecode.verifier._machine import Machine
from clew.bytecode.versions import OPS, VERSION, Operand

__all__ = ["check", "mend", "verify"]

_IS_NAMED = by_opcode(lambda op: op.operand is Operand.NAME)


def _run(code: Columns, mending: bool) -> Machine:
    generator = -1
    if not is_plain(code):
        code = _mending.mend_entry(code) if mending else code
        generator = generator_index(code)
        check_entry(code, generator)
    machine = Machine(code, generator, mending)
    machine.run()
    if generator > 0 and VERSION.exposes_incomplete_frames:
        check_early_calls(machine, generator)
    return machine


def check(code: Columns) -> Simulator:
    """Raise `BytecodeError` if code breaks a rule. The result has its `size` and `depths`."""
    if (index := code.opcodes.find(OPS["CACHE"].number)) >= 0:
        raise fault(code, index, "opcode", "a CACHE entry stands where an instruction should")
    for index in compress(count(), code.opcodes.translate(_IS_NAMED)):
        if (number := code.args[index] >> code.op(index).flag_bits) >= len(code.names):
            raise fault(code, index, "operand", f"there is no name number {number}")
    return _run(code, mending=False)


def mend(code: Columns) -> Simulator:
    """Check code that was lowered from abstract instructions, adding to it where that is enough to make it safe.

    The result has the `code` to write.
    """
    machine = _run(code, mending=True)
    return check(_mending.mend_entry(_mending.apply(machine.code, machine.repairs))) if machine.repairs else machine


def verify(code: CodeType) -> dict[int, int]:
    """Raise `BytecodeError` if running `code` could crash the interpreter. Code among its constants is not checked.

    Return the depth of the stack before each reachable instruction, by its offset as `dis` shows it.
    """
    if not isinstance(code, CodeType):
        raise TypeError(f"expected a code object, not {type(code).__name__}")
    columns = read(code)
    machine = check(columns)
    if machine.size > code.co_stacksize:
        problem = f"{code.co_qualname} needs {machine.size} stack slots, but co_stacksize is {code.co_stacksize}"
        raise BytecodeError("stack-size", problem)
    reached = ((index, depth) for index, depth in enumerate(machine.depths) if depth is not None)
    return {2 * (columns.locate()[index] + columns.prefixes.get(index, 0)): depth for index, depth in reached}
