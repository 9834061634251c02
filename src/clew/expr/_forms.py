"""The nodes that bind names, direct control and make functions. Each docstring says what the node's value is."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from clew.expr._node import Expr, Node, node
from clew.expr._values import (
    NONE,
    Attribute,
    Cell,
    DoubleStarred,
    Global,
    Item,
    List,
    Pair,
    Starred,
    Tuple,
    Variable,
    duplicate_among,
)

ParameterKind = Literal["positional_only", "ordinary", "var_positional", "keyword_only", "var_keyword"]
ComprehensionKind = Literal["list", "set", "dict", "generator"]
Target = Variable | Tuple | List | Attribute | Item | Cell | Global


def _target_parts(target: Node) -> Iterator[Node]:
    pending = [target]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Tuple | List | Starred):
            pending += reversed(list(part.children()))


def bound_names(target: Target) -> list[str]:
    """Return the names of the variables that a target sets."""
    return [part.name for part in _target_parts(target) if isinstance(part, Variable)]


class _HasTarget(Node):
    def _problem(self) -> str | None:
        target = vars(self)["target"]
        for part in _target_parts(target) if target else ():
            if not isinstance(part, Target | Starred):
                return f"{type(part).__name__} cannot be a target"
            if isinstance(part, Tuple | List) and sum(isinstance(item, Starred) for item in part.items) > 1:
                return "a target has more than one Starred"
        return None


@node
class Define(_HasTarget, Expr):
    """`value`, which goes to `target`. Its variables belong to this function, unless a Let within it has them."""

    target: Target
    value: Expr


@node
class Assign(_HasTarget, Expr):
    """`value`, which goes to `target`. Its variables are the ones that a Variable would read here."""

    target: Target
    value: Expr


@node
class Binding(_HasTarget):
    """`target = value`, in a Let."""

    target: Target
    value: Expr


@node
class Let(Expr):
    """`body`, with new variables. The bindings run in order, and each can see them all."""

    bindings: Sequence[Binding]
    body: Expr

    def _problem(self) -> str | None:
        return duplicate_among("binding", (name for binding in self.bindings for name in bound_names(binding.target)))


# Control


@node
class Block(Expr):
    """The last of `body`, or None if it is empty."""

    body: Sequence[Expr] = ()


@node
class If(Expr):
    """`then if test else otherwise`."""

    test: Expr
    then: Expr
    otherwise: Expr = NONE


@node
class While(Expr):
    """The value of the Break that ends the loop, or else `otherwise`."""

    test: Expr
    body: Expr
    otherwise: Expr = NONE


@node
class For(_HasTarget, Expr):
    """The value of the Break that ends the loop, or else `otherwise`. The target is defined, as by Define."""

    target: Target
    iterable: Expr
    body: Expr
    otherwise: Expr = NONE
    is_async: bool = False


@node
class Break(Expr):
    """Ends the innermost loop, which takes `value` for its own."""

    value: Expr = NONE


@node
class Continue(Expr):
    """Starts the innermost loop's next pass."""


@node
class Clause(_HasTarget):
    """`for target in iterable if conditions[0] if conditions[1]`, and so on."""

    target: Target
    iterable: Expr
    conditions: Sequence[Expr] = ()
    is_async: bool = False


@node
class Comprehension(Expr):
    """A list, set, dict or generator. The clauses' variables are its own."""

    kind: ComprehensionKind
    element: Expr | Starred | Pair | DoubleStarred
    clauses: Sequence[Clause]

    def _problem(self) -> str | None:
        if (self.kind == "dict") != isinstance(self.element, Pair | DoubleStarred):
            return f"{type(self.element).__name__} cannot be the element of a {self.kind} comprehension"
        return None if self.clauses else "a comprehension needs a clause"


@node
class Return(Expr):
    """Ends the function with `value`."""

    value: Expr = NONE


@node
class Raise(Expr):
    """`raise exception from cause`. With no exception, raises the one being handled."""

    exception: Expr | None = None
    cause: Expr | None = None

    def _problem(self) -> str | None:
        return "a cause needs an exception" if self.cause and not self.exception else None


@node
class Handler(Node):
    """`except type as name: body`. No type matches everything; the variable is the handler's own."""

    type: Expr | None
    body: Expr
    name: str | None = None


@node
class Try(Expr):
    """The handler that ran; or else `otherwise` if there is one; or else `body`. `finally_` runs last."""

    body: Expr
    handlers: Sequence[Handler] = ()
    otherwise: Expr | None = None
    finally_: Expr | None = None

    def _problem(self) -> str | None:
        if any(handler.type is None for handler in self.handlers[:-1]):
            return "a handler with no type must come last"
        return None if self.handlers or self.finally_ else "'try' needs a handler or a 'finally_'"


@node
class With(_HasTarget, Expr):
    """`body`, or None if the manager suppresses an exception. The target is defined, as by Define."""

    manager: Expr
    body: Expr
    target: Target | None = None
    is_async: bool = False


@node
class Yield(Expr):
    """What is sent in return for `value`."""

    value: Expr = NONE


@node
class YieldFrom(Expr):
    """`yield from value`."""

    value: Expr


@node
class Await(Expr):
    """`await value`."""

    value: Expr


# Functions


@node
class Parameter(Node):
    """A parameter. Its default is evaluated where the function is made."""

    name: str
    default: Expr | None = None
    kind: ParameterKind = "ordinary"

    def _problem(self) -> str | None:
        if not self.name or self.name.startswith(("*", "/")) or self.name.endswith("="):
            return f"{self.name!r} cannot name a parameter"
        return f"a {self.kind} parameter has no default" if self.default and self.kind.startswith("var_") else None


@node
class Function(Expr):
    """A function that returns `body`. Its name binds nothing. A Yield makes it a generator, an Await async."""

    parameters: Sequence[Parameter]
    body: Expr
    name: str = "<lambda>"
    doc: str | None = None
    is_async: bool = False

    def _problem(self) -> str | None:
        rank = get_args(ParameterKind).index
        for before, after in zip(self.parameters, self.parameters[1:], strict=False):
            if rank(after.kind) < rank(before.kind) + before.kind.startswith("var_"):
                return f"{after.kind} parameter {after.name!r} follows {before.kind} parameter {before.name!r}"
            if before.default and not after.default and rank(after.kind) <= rank("ordinary"):
                return f"parameter {after.name!r} has no default but follows one that has"
        return duplicate_among("parameter", (parameter.name for parameter in self.parameters))
