"""Read, edit, verify and write CPython bytecode, under the public names of PyPI `bytecode`.

    code = Bytecode.from_code(function.__code__)
    code.insert(1, Instr("NOP"))
    function.__code__ = code.to_code()      # raises BytecodeError rather than let the interpreter crash

Code has three public forms: `Bytecode` (labels), `ControlFlowGraph` (blocks) and `ConcreteBytecode` (numbers). They
convert through the private one in `columns`. Whatever depends on the version of CPython is in `versions`.
"""

from typing import TYPE_CHECKING

from clew.bytecode._errors import BytecodeError
from clew.bytecode.base import BaseBytecode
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

if TYPE_CHECKING:
    from clew.bytecode.builder import Builder
else:

    def __getattr__(name):
        if name != "Builder":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from clew.bytecode.builder import Builder

        return Builder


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
