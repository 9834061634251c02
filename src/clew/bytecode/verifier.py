"""Checks on flat code. So far these are the rules about stack depth."""

from clew.bytecode.depths import measure
from clew.bytecode.flat import FlatCode


def check(flat: FlatCode) -> int:
    """Raise `BytecodeError` if the code breaks a rule. Return the greatest depth of the stack."""
    return measure(flat)
