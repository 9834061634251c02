"""The names of the package."""

from clew.bytecode._errors import BytecodeError
from clew.bytecode.base import BaseBytecode
from clew.bytecode.builder import Builder
from clew.bytecode.bytecode import Bytecode
from clew.bytecode.cfg import BasicBlock, ControlFlowGraph
from clew.bytecode.concrete import ConcreteBytecode, ConcreteInstr, ExceptionTableEntry
from clew.bytecode.dump import dump_bytecode, format_bytecode
from clew.bytecode.flags import CompilerFlags, infer_flags
from clew.bytecode.instr import Instr, InstrLocation, SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import (
    UNSET,
    BinaryOp,
    CellVar,
    CommonConstant,
    Compare,
    FormatValue,
    FreeVar,
    Intrinsic1Op,
    Intrinsic2Op,
    Label,
    SpecialMethod,
)
from clew.bytecode.verifier import verify

__version__ = "0.19.3"
"""The release of PyPI `bytecode` whose interface this follows."""

__all__ = [
    "UNSET",
    "BaseBytecode",
    "BasicBlock",
    "BinaryOp",
    "Builder",
    "Bytecode",
    "BytecodeError",
    "CellVar",
    "CommonConstant",
    "Compare",
    "CompilerFlags",
    "ConcreteBytecode",
    "ConcreteInstr",
    "ControlFlowGraph",
    "ExceptionTableEntry",
    "FormatValue",
    "FreeVar",
    "Instr",
    "InstrLocation",
    "Intrinsic1Op",
    "Intrinsic2Op",
    "Label",
    "SetLineno",
    "SpecialMethod",
    "TryBegin",
    "TryEnd",
    "__version__",
    "dump_bytecode",
    "format_bytecode",
    "infer_flags",
    "verify",
]
