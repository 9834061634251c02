"""The nodes for values and operations. Each docstring says what the node's value is; evaluation order is Python's."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from types import CellType, EllipsisType, NoneType
from typing import Any, Literal

from clew.expr._node import Expr, Node, node

UnaryOperator = Literal["-", "+", "~", "not"]
BinaryOperator = Literal[
    "+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^",
    "+=", "-=", "*=", "/=", "//=", "%=", "**=", "@=", "<<=", ">>=", "&=", "|=", "^=",
]  # fmt: skip
Comparison = Literal["<", "<=", "==", "!=", ">", ">=", "is", "is not", "in", "not in"]


def literal_key(value: Any) -> Hashable | None:
    """Return a key that tells 1 from 1.0 and 0.0 from -0.0, or None if `value` is not a literal."""
    kind: Any = type(value)
    if kind in (tuple, frozenset):
        keys = [literal_key(item) for item in value]
        return None if None in keys else (kind, kind(keys))
    if kind in (float, complex):
        return kind, repr(value)
    return (kind, value) if kind in (NoneType, EllipsisType, bool, int, str, bytes) else None


def duplicate_among(what: str, names: Iterable[str]) -> str | None:
    """Name the first of `names` that is repeated."""
    return next((f"duplicate {what} {name!r}" for name, count in Counter(names).items() if count > 1), None)


# Values and names


@node
class Constant(Expr):
    """A literal: None, ..., a bool, number, str or bytes, or a tuple or frozenset of literals."""

    value: object

    def _problem(self) -> str | None:
        return None if literal_key(self.value) else "the value is not a literal (a Reference holds any object)"

    def _label(self) -> Hashable:
        return literal_key(self.value)


NONE = Constant(None)


@node
class Reference(Expr):
    """One of the host's objects, held and compared by identity."""

    value: object

    def _label(self) -> Hashable:
        return id(self.value)


@node
class Cell(Expr):
    """What one of the host's cells holds when this runs. `name` is for messages and debuggers."""

    cell: CellType
    name: str = "cell"

    def _label(self) -> Hashable:
        return id(self.cell)


@node
class Global(Expr):
    """What `name` means in one of the host's namespaces, or in its builtins, when this runs."""

    name: str
    namespace: dict[str, Any]

    def _label(self) -> Hashable:
        return self.name, id(self.namespace)


@node
class Variable(Expr):
    """The innermost variable of this name, wherever in its scope it is defined, or else a global."""

    name: str


# Collections and strings


@node
class Starred(Node):
    """`*value`, in a display, a call or a target."""

    value: Expr


@node
class DoubleStarred(Node):
    """`**value`, in a dict or a call."""

    value: Expr


@node
class Pair(Node):
    """`key: value`."""

    key: Expr
    value: Expr


@node
class Tuple(Expr):
    """A tuple. As a target, it unpacks."""

    items: Sequence[Expr | Starred] = ()


@node
class List(Expr):
    """A new list."""

    items: Sequence[Expr | Starred] = ()


@node
class Set(Expr):
    """A new set."""

    items: Sequence[Expr | Starred] = ()


@node
class Dict(Expr):
    """A new dict."""

    items: Sequence[Pair | DoubleStarred] = ()


@node
class Formatted(Node):
    """`{value!conversion:spec}`. A spec that is not a string is formatted first."""

    value: Expr
    conversion: Literal["", "s", "r", "a"] = ""
    spec: Expr | None = None


@node
class FString(Expr):
    """The parts, joined."""

    parts: Sequence[Constant | Formatted] = ()

    def _problem(self) -> str | None:
        if any(isinstance(part, Constant) and not isinstance(part.value, str) for part in self.parts):
            return "a part that is not a string must be Formatted"
        return None


@node
class Slice(Expr):
    """A slice object."""

    start: Expr = NONE
    stop: Expr = NONE
    step: Expr = NONE


# Operations


@node
class Attribute(Expr):
    """`value.name`."""

    value: Expr
    name: str


@node
class Item(Expr):
    """`value[key]`."""

    value: Expr
    key: Expr


@node
class Unary(Expr):
    """`operator operand`."""

    operator: UnaryOperator
    operand: Expr


@node
class Binary(Expr):
    """`left operator right`. An in-place operator such as "+=" gives its result and assigns nothing."""

    operator: BinaryOperator
    left: Expr
    right: Expr


@node
class Compare(Expr):
    """`left operators[0] rights[0] operators[1] rights[1]`, and so on."""

    left: Expr
    operators: Sequence[Comparison]
    rights: Sequence[Expr]

    def _problem(self) -> str | None:
        if self.operators and len(self.operators) == len(self.rights):
            return None
        return "a comparison needs one or more operators, and a right operand for each"


@node
class And(Expr):
    """The first false operand, or else the last."""

    operands: Sequence[Expr]

    def _problem(self) -> str | None:
        return None if self.operands else "'and' needs an operand"


@node
class Or(Expr):
    """The first true operand, or else the last."""

    operands: Sequence[Expr]

    def _problem(self) -> str | None:
        return None if self.operands else "'or' needs an operand"


@node
class Keyword(Node):
    """`name=value`, in a call."""

    name: str
    value: Expr


@node
class Call(Expr):
    """`function(arguments, keywords)`."""

    function: Expr
    arguments: Sequence[Expr | Starred] = ()
    keywords: Sequence[Keyword | DoubleStarred] = ()

    def _problem(self) -> str | None:
        return duplicate_among("keyword", (keyword.name for keyword in self.keywords if isinstance(keyword, Keyword)))


@node
class Import(Expr):
    """The module `module`, or what `from module import name` finds. Leading dots make the import relative."""

    module: str
    name: str | None = None

    def _problem(self) -> str | None:
        if self.name == "*":
            return "an import has one value, so it cannot import '*'"
        if self.name is None and self.module.startswith("."):
            return "a relative import needs a name to import"
        return None if self.module else "the module's name is empty"
