"""From a function's bytecode back to a tree.

`steps` reduces each version's instructions to one small set, `reader` runs those over a stack of nodes, and `branches`
folds the forks that it meets back into `and`, `or` and conditionals.
"""

from dataclasses import replace
from types import FunctionType

from clew.expr._decompiler.reader import Reader, with_defaults
from clew.expr._decompiler.stack import constant
from clew.expr._decompiler.steps import DecompileError
from clew.expr._forms import Function

__all__ = ["DecompileError", "from_function"]


def from_function(function: FunctionType) -> Function:
    """Return the tree of a lambda, or of a function that only returns, from its bytecode alone.

    A variable of its closure becomes a `Cell` and a global a `Global`, so the tree sees later changes to both.
    """
    if not isinstance(function, FunctionType):
        raise TypeError(f"from_function needs a function written in Python, not {type(function).__name__}")
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    tree = Reader(code, function.__globals__, cells).function()
    tree = with_defaults(
        tree,
        [constant(default) for default in function.__defaults__ or ()],
        {name: constant(default) for name, default in (function.__kwdefaults__ or {}).items()},
    )
    return replace(tree, name=function.__name__, doc=function.__doc__ if isinstance(function.__doc__, str) else None)
