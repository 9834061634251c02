"""Code generation that says what to do, and leaves the choice of instructions to the running version.

    >>> b = Builder("shout", ["text"])
    >>> b.load("text")
    >>> with b.call_method("upper"):
    ...     pass
    >>> b.load_const("!")
    >>> b.binary("+")
    >>> b.return_()
    >>> b.to_function()("hey")
    'HEY!'

`Builder` is the last of a chain of classes, one a file: `Operations`, `Blocks`, `Control`, `Variables` and `Calls`.
Finishing resolves the names (`_scopes`), tidies the jumps (`_jumps`), chooses the instructions for locals (`_locals`),
applies peephole rules (`_peephole`) and verifies the result.

Class bodies, `match` and `except*` are not modelled.
"""

from clew.bytecode.builder._blocks import Label
from clew.bytecode.builder._builder import Builder

__all__ = ["Builder", "Label"]
