"""Ways to nest a tree. Each wraps an expression and keeps its value."""

from contextlib import nullcontext

from clew import expr as e

X, ZERO = e.Variable("x"), e.Constant(0)
NESTINGS = {
    "binary": lambda t: e.Binary("+", t, e.Variable("zero")),
    "binary, to the right": lambda t: e.Binary("+", e.Variable("zero"), t),
    "call": lambda t: e.Call(e.Variable("int"), [t]),
    "tuple": lambda t: e.Item(e.Tuple([t]), ZERO),
    "block": lambda t: e.Block([ZERO, t]),
    "conditional": lambda t: e.If(e.Variable("zero"), ZERO, t),
    "or": lambda t: e.Or([t, ZERO]),
    "let": lambda t: e.Let([e.Binding(X, e.Variable("zero"))], t),
    "while": lambda t: e.While(e.Constant(True), e.Break(t)),
    "for": lambda t: e.For(X, e.Constant((0,)), e.Break(t)),
    "comprehension": lambda t: e.Item(e.Comprehension("list", t, [e.Clause(X, e.Constant((0,)))]), ZERO),
    "try": lambda t: e.Try(t, [e.Handler(e.Variable("KeyError"), ZERO)]),
    "finally": lambda t: e.Try(t, finally_=e.Variable("zero")),
    "with": lambda t: e.With(e.Reference(nullcontext()), t),
    "function": lambda t: e.Block([e.Function([], t), e.Constant(7)]),
}


def nested(name, depth):
    """Return a function of no arguments that is over `depth` nodes deep, and returns 7."""
    wrap = NESTINGS[name]
    tree = e.Binary("+", e.Variable("zero"), e.Constant(7))
    for _ in range(depth):
        tree = wrap(tree)
    return e.Function([e.Parameter("zero", ZERO)], tree)
