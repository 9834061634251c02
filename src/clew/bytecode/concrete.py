"""The names that PyPI `bytecode` has in its module `concrete`."""

from clew.bytecode._units import ConcreteInstr, ExceptionTableEntry
from clew.bytecode.bytecode import ConcreteBytecode

__all__ = ["ConcreteBytecode", "ConcreteInstr", "ExceptionTableEntry"]
