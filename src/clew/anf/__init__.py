"""A-normal form for Python source: every intermediate value gets a name, and the program does what it did before.

>>> import ast
>>> tree = ast.parse("def f(a, b): return len(a + b) * 2")
>>> print(ast.unparse(transform(tree, cleanup=False)))
def f(a, b):
    tmp_1001 = a + b
    tmp_1002 = len(tmp_1001)
    tmp_1003 = tmp_1002 * 2
    return tmp_1003

After Flanagan, Sabry, Duba and Felleisen, "The Essence of Compiling with Continuations" (1993). Each statement is first
planned (`_plan`: what is to be named), then lowered (`_lowering`, with one rule for each kind of node) into new code
(`_code`). Not preserved: what frames, tracebacks and code objects show, and when an object dies within its statement.
"""

from clew.anf._config import ANY, LEAVE, REPLACE, ASTEdgePattern, ConfigError
from clew.anf._convert import Conversion, convert, transform
from clew.anf._plan import LeftInPlace, Reason
from clew.anf._transformer import Transformer

__all__ = [
    "ANY",
    "LEAVE",
    "REPLACE",
    "ASTEdgePattern",
    "ConfigError",
    "Conversion",
    "LeftInPlace",
    "Reason",
    "Transformer",
    "convert",
    "transform",
]
