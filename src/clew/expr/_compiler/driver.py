"""Recursion without the call stack.

A rule compiles one kind of node for one purpose. It is a generator, and where it would call another rule it yields the
call instead: `yield value, node.left, c`. `run` makes those calls, and keeps the builder's position up to date.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, singledispatch
from typing import Any, TypeVar, get_type_hints

from clew.bytecode import BytecodeError
from clew.bytecode.builder import Builder
from clew.expr._node import Node, Position, TreeError

Task = tuple[Any, ...]
"""A rule, a node, a `Context`, and whatever else the rule takes."""
Steps = Iterator[Task]
R = TypeVar("R", bound=Callable[..., Steps | None])


@dataclass
class Context:
    """The code that is being built."""

    b: Builder
    literals: dict[int, Any]
    """The value of each node that is known ahead of time, by the node's id."""
    namespace: dict[str, Any] | None
    is_outermost: bool = False
    is_generator_expression: bool = False
    loops: list[bool | None] = field(default_factory=list)
    """For each open loop, whether its value is wanted; None for a comprehension's."""
    position: Position | None = None

    def within(self, builder: Builder) -> "Context":
        return Context(builder, self.literals, self.namespace)


@singledispatch
def compute(node: Node, c: Context) -> Steps | None:
    """Push the value of a node that is not a literal."""
    raise TreeError("this class of node cannot be compiled", node)


def value(node: Node, c: Context) -> Steps | None:
    """Push the node's value. One that never gives a value pushes None after it leaves, which keeps depths simple."""
    if id(node) not in c.literals:
        return compute(node, c)
    c.b.load_const(c.literals[id(node)])
    return None


@singledispatch
def effect(node: Node, c: Context) -> Steps | None:
    """Evaluate the node, and push nothing."""
    return _discard(node, c)


def _discard(node: Node, c: Context) -> Steps:
    yield value, node, c
    c.b.pop()


def evaluate(node: Node, c: Context, wanted: bool) -> Task:
    """Return the call of `value` or of `effect`."""
    return value if wanted else effect, node, c


def statement(rule: R) -> R:
    """Register a rule that does better when it knows whether its value is `wanted`."""
    node_class = get_type_hints(rule)["node"]
    compute.register(node_class, partial(rule, wanted=True))
    effect.register(node_class, partial(rule, wanted=False))
    return rule


def run(task: Task) -> None:
    """Make a call, and every call that it yields."""
    active: list[tuple[Steps, Node, Context, Position | None]] = [(iter([task]), task[1], task[2], None)]
    while active:
        steps, node, c, position = active[-1]
        try:
            _move(c, position)
            if not (call := next(steps, None)):
                active.pop()
                continue
            rule, node, c, *more = call
            position = node.position or position
            _move(c, position)
            if inner := rule(node, c, *more):
                active.append((inner, node, c, position))
        except BytecodeError as error:
            raise TreeError(error.problem, node) from None


def _move(c: Context, position: Position | None) -> None:
    if position is not c.position:
        c.position = position
        c.b.at(*position[:4] if position else (1,))
