"""Read, edit, verify and write CPython bytecode, under the public names of PyPI `bytecode`.

    code = Bytecode.from_code(function.__code__)
    code.insert(1, Instr("NOP"))
    function.__code__ = code.to_code()      # raises BytecodeError rather than let the interpreter crash

Code has three public forms: `Bytecode` (labels), `ControlFlowGraph` (blocks) and `ConcreteBytecode` (numbers). They
convert through the private one in `columns`. Whatever depends on the version of CPython is in `versions`.
"""

from typing import TYPE_CHECKING

from clew.exports import exported_from

if TYPE_CHECKING:
    from clew.bytecode._public import *  # noqa: F403
else:
    __getattr__, __dir__ = exported_from("clew.bytecode._public", globals())
