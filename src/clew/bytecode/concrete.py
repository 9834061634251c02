"""The names that PyPI `bytecode` has in its module `concrete`."""

from clew.bytecode._opcode_sets import HAS_COMPARE, HAS_CONST, HAS_FREE, HAS_LOCAL, HAS_NAME
from clew.bytecode._units import ConcreteInstr, ExceptionTableEntry
from clew.bytecode.bytecode import ConcreteBytecode

__all__ = [
    "HAS_COMPARE",
    "HAS_CONST",
    "HAS_FREE",
    "HAS_LOCAL",
    "HAS_NAME",
    "ConcreteBytecode",
    "ConcreteInstr",
    "ExceptionTableEntry",
]
