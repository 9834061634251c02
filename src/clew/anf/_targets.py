"""Assignment to targets, each of which is evaluated only after those before it have been assigned."""

import ast
from collections.abc import Callable

from clew.anf._lowering import Frame
from clew.anf._nodes import load, make, rebuild, store
from clew.anf._plan import Reason, is_constant_set

Pending = list[tuple[ast.expr, str]]


def split_target(frame: Frame, target: ast.expr) -> tuple[ast.expr, Pending]:
    """Return a target that needs no statements before it, and the parts that are then to be filled from temporaries."""
    if not frame.emits(target):
        frame.variables.bind_target(target)
        return frame.copy(target), []
    if not isinstance(target, ast.Tuple | ast.List):
        return stand_in(frame, target)
    elements: list[ast.expr] = []
    pending: Pending = []
    for element in target.elts:
        inner = element.value if isinstance(element, ast.Starred) else element
        new, more = stand_in(frame, inner) if pending else split_target(frame, inner)
        elements.append(new if inner is element else rebuild(element, value=new))
        pending += more
    return rebuild(target, elts=elements), pending


def stand_in(frame: Frame, target: ast.expr) -> tuple[ast.expr, Pending]:
    """Return a temporary to receive the value for `target`."""
    name = frame.code.temporary()
    return store(name, target), [(target, name)]


def fill(frame: Frame, pending: Pending) -> None:
    """Finish what `split_target` began."""
    for target, name in pending:
        assign(frame, target, load(name, target))
        frame.code.delete([name], target)


def assign(frame: Frame, target: ast.expr, value: ast.expr) -> None:
    """Assign a value that can wait."""
    code, mark = frame.code, frame.code.mark()
    if isinstance(target, ast.Attribute | ast.Subscript):
        code.assign_to(frame.residue(target), value)
        code.release(mark, target)
    else:
        first, pending = split_target(frame, target)
        code.assign_to(first, value)
        fill(frame, pending)


def iterable(frame: Frame, node: ast.expr) -> ast.expr:
    """Lower what a loop runs over."""
    if is_constant_set(node):
        frame.plan.leave(node, Reason.CONSTANT_SET)
    residue: ast.expr = frame.value(node)
    return residue


def loop(
    frame: Frame,
    cls: type[ast.For | ast.AsyncFor],
    target: ast.expr,
    items: ast.expr,
    mark: int,
    body: Callable[[], object],
    at: ast.AST,
    orelse: Callable[[], object] | None = None,
) -> None:
    """Emit a loop over `items`, which consumes the temporaries above `mark`."""
    code, variables = frame.code, frame.variables
    consumed = code.take(mark)
    bound = variables.mark()
    variables.forget_deleted()
    with code.nested(blocks=1) as block:
        code.discard(consumed, items)
        target, pending = split_target(frame, target)
        fill(frame, pending)
        body()
    variables.rollback(bound)
    with code.nested() as last:
        code.discard(consumed, items)
        if orelse:
            orelse()
    variables.rollback(bound)
    code.emit(make(cls, at, target=target, iter=items, body=block, orelse=last))
