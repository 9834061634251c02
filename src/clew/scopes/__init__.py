"""Name resolution for source: which variable each name in a syntax tree denotes.

>>> import ast
>>> tree = ast.parse("def counter(n): return lambda: n + step")
>>> outer = resolve(tree)[tree.body[0]]
>>> (inner,) = outer.children
>>> inner.owner("n") is outer, outer.binding("n").name, inner.binding("step").name
(True, 'CELL', 'GLOBAL')

Scopes are those of the language, not of the compiler: a comprehension has one even where CPython inlines it, and the
compiler's hidden variables are absent. Names made by `exec` or `import *` are not modelled, and nothing is validated.
"""

from clew.scopes._resolve import resolve
from clew.scopes._scope import Annotations, Binding, Kind, Scope, Scopes

__all__ = ["Annotations", "Binding", "Kind", "Scope", "Scopes", "resolve"]
