"""Rules for simple statements. Each plans its expressions, asks the frame to admit them, and lowers them."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from clew.anf._conditions import condition, moved_condition
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import LOAD, constant, load, rebuild, store
from clew.anf._plan import LeftInPlace, Reason
from clew.anf._targets import assign
from clew.anf._variables import name_bound_by, stored_names


def keep(frame: Frame, node: ast.stmt) -> None:
    frame.code.emit(frame.copy(node))


def report_calls(frame: Frame, nodes: Iterable[ast.expr | None], reason: Reason) -> None:
    """Report the types that call something. The others are not computations that anyone wants named."""
    for node in nodes:
        if node and type(node) is not ast.Name and ast.Call in map(type, ast.walk(node)):
            frame.job.left.append(LeftInPlace(node, reason))


def type_parameter_values(node: ast.stmt) -> Iterator[ast.expr | None]:
    for parameter in getattr(node, "type_params", ()):
        yield getattr(parameter, "bound", None)
        yield getattr(parameter, "default_value", None)


def plan_test(frame: Frame, node: ast.Assert | ast.While) -> int:
    # A constant stays: the compiler removes its test, and conversion writes `while True` and `assert False` itself.
    return 0 if isinstance(node.test, ast.Constant) else frame.plan.edge(node, "test", node.test)


def _finish(frame: Frame, statement: ast.stmt) -> None:
    """Emit a statement that consumes all temporaries. None is on the stack between statements."""
    code = frame.code
    code.block.append(statement)
    if code.live:
        code.release(0, statement)


def _expression(frame: Frame, node: ast.Expr) -> None:
    frame.admit(frame.plan.inside(node.value), [node.value])
    value = frame.residue(node.value)
    if type(value) is ast.Name and value.id in frame.code.temporaries:
        frame.code.release(0, node)
    else:
        _finish(frame, rebuild(node, value=value))


def _return(frame: Frame, node: ast.Return) -> None:
    if frame.admit(frame.plan.edge(node, "value", node.value), [node.value]):
        frame.code.leave_with(rebuild(node, value=frame.value(node.value)), 0)
    else:
        keep(frame, node)


def _raise(frame: Frame, node: ast.Raise) -> None:
    plan = frame.plan
    frame.admit(plan.edge(node, "exc", node.exc) | plan.edge(node, "cause", node.cause), [node.exc, node.cause])
    exception, cause = frame.operands([node.exc, node.cause])
    frame.code.emit(rebuild(node, exc=exception, cause=cause))
    frame.code.take(0)  # The region's handler drops them.


def _assert(frame: Frame, node: ast.Assert) -> None:
    code = frame.code
    if not frame.admit(plan_test(frame, node) | frame.plan.edge(node, "msg", node.msg), [node.test, node.msg]):
        return keep(frame, node)

    def fail() -> None:
        code.emit(rebuild(node, test=constant(False, node.test), msg=frame.value(node.msg)))
        code.take(0)

    def check() -> None:
        if frame.emits(node.msg):
            code.fork(moved_condition(frame, node.test), 0, None, fail)
        else:
            _finish(frame, rebuild(node, test=condition(frame, node.test), msg=frame.copy(node.msg)))

    bound = frame.variables.mark()
    code.fork(load("__debug__", node), 0, check)
    frame.variables.rollback(bound)
    return None


def _assignment(frame: Frame, node: ast.Assign) -> None:
    code, later = frame.code, 0
    flags = frame.plan.inside(node.value)
    for target in node.targets:
        later |= frame.plan.target(target)
    if frame.admit(flags | later, [node.value, *node.targets]) and later & frame.emitting:
        value = frame.fixed(node.value, later)
        if isinstance(value, ast.Name) and any(value.id in stored_names(target) for target in node.targets[:-1]):
            value = code.save(value, 0)
        for target in node.targets:
            assign(frame, target, frame.copy(value))
        code.release(0, node)
    else:
        _finish(frame, rebuild(node, value=frame.residue(node.value), targets=frame.copy(node.targets)))
        for target in node.targets:
            frame.variables.bind_target(target)


def _annotated_assignment(frame: Frame, node: ast.AnnAssign) -> None:
    frame.admit(frame.plan.inside(node.value) | frame.plan.target(node.target), [node.value, node.target])
    report_calls(frame, [node.annotation], Reason.ANNOTATION)
    value, target = frame.operands([node.value, node.target])
    _finish(frame, rebuild(node, value=value, target=target, annotation=frame.copy(node.annotation)))
    if value:
        frame.variables.bind_target(node.target)


def _augmented_assignment(frame: Frame, node: ast.AugAssign) -> None:
    code, target = frame.code, node.target
    later = frame.plan.inside(node.value)
    frame.admit(frame.plan.target(target) | later, [target, node.value])
    if not frame.emits(node.value) or (isinstance(target, ast.Name) and frame.can_wait(target, later)):
        _finish(frame, rebuild(node, target=frame.residue(target), value=frame.residue(node.value)))
        return
    # The target is loaded before the right side is evaluated, from parts that are evaluated once.
    place: ast.expr = frame.copy(target) if isinstance(target, ast.Name) else _fixed_place(frame, target, later)
    total = code.save(rebuild(frame.copy(place), ctx=LOAD), code.mark())
    code.emit(rebuild(node, target=store(total.id, target), value=frame.residue(node.value)))
    code.assign_to(place, total)
    code.release(0, node)


def _fixed_place(frame: Frame, target: ast.Attribute | ast.Subscript, later: int) -> ast.expr:
    if isinstance(target, ast.Attribute):
        return rebuild(target, value=frame.fixed(target.value, later))
    owner, index = frame.all_fixed([target.value, target.slice], later)
    return rebuild(target, value=owner, slice=index)


def _delete(frame: Frame, node: ast.Delete) -> None:
    flags = 0
    for target in node.targets:
        flags |= frame.plan.target(target)
    if frame.admit(flags, node.targets):
        for target in _flattened(node.targets):
            _finish(frame, rebuild(node, targets=[frame.residue(target)]))
            frame.variables.forget_deleted()
    else:
        keep(frame, node)
        frame.variables.forget_deleted()


def _flattened(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from _flattened(target.elts) if isinstance(target, ast.Tuple | ast.List) else [target]


def _import(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    keep(frame, node)
    if not frame.job.heights.is_lazy(node):  # Otherwise reading the name has an effect, which must keep its place.
        for name in filter(None, map(name_bound_by, node.names)):
            frame.variables.bind(name)


def _type_alias(frame: Frame, node: Any) -> None:
    report_calls(frame, [*type_parameter_values(node), node.value], Reason.TYPE_SCOPE)
    keep(frame, node)
    frame.variables.bind(node.name.id)


RULES: dict[type | None, Rule] = {
    **dict.fromkeys((ast.Pass, ast.Break, ast.Continue, ast.Global, ast.Nonlocal), keep),
    ast.Expr: _expression,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Assign: _assignment,
    ast.AnnAssign: _annotated_assignment,
    ast.AugAssign: _augmented_assignment,
    ast.Delete: _delete,
    ast.Import: _import,
    ast.ImportFrom: _import,
    getattr(ast, "TypeAlias", None): _type_alias,
}
