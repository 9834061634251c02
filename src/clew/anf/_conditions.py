"""Rules for `and`, `or`, conditional expressions and chained comparisons.

An object's truth is tested exactly as often as CPython tests it. Where it is needed again, it is *settled*: kept in a
flag as `True` or `False`, which can be tested any number of times. That also keeps a long chain at one level.
Arms that can nest without limit are lambdas, because a call through `partial` takes C stack.
"""

import ast
from collections.abc import Callable
from functools import partial

from clew.anf._interpreter import SHARES_TESTS_ACROSS_LINES, SHARES_TESTS_ON_A_LINE
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import load, make, rebuild


def condition(frame: Frame, node: ast.expr) -> ast.expr:
    """Lower an expression of which only the truth matters. The residue is to be tested once."""
    if frame.emits(node) and _branches(_without_nots(node)[0]):
        return moved_condition(frame, node)
    residue: ast.expr = frame.value(node)
    return residue


def moved_condition(frame: Frame, node: ast.expr) -> ast.expr:
    """Like `condition`, for the test of an `if` that is not in the source."""
    mark = frame.code.mark()
    if not _branches(_without_nots(node)[0]):
        return frame.atom(frame.value(node), mark)
    flag = frame.code.push()
    _decide(frame, node, flag, settled=False)
    return load(flag, node)


def _branches(node: ast.expr) -> bool:
    return type(node) is ast.BoolOp or type(node) is ast.IfExp or (type(node) is ast.Compare and len(node.ops) > 1)


def _without_nots(node: ast.expr) -> tuple[ast.expr, bool]:
    negated = False
    while type(node) is ast.UnaryOp and type(node.op) is ast.Not:
        node, negated = node.operand, not negated
    return node, negated


def _decide(frame: Frame, node: ast.expr, flag: str, settled: bool) -> None:
    """Leave the truth of `node` in `flag`: settled, or else perhaps as an object that is yet to be tested."""
    code, mark = frame.code, frame.code.mark()
    inner, negated = _without_nots(node)
    if not _branches(inner):
        residue = frame.residue(node)
        if settled and isinstance(residue, ast.Name):
            _settle(frame, residue, flag)
        else:
            code.assign(flag, residue)
            code.release(mark, node)
            if settled and not _is_boolean(node):
                _settle(frame, load(flag, node), flag)
        code.release(mark, node)
        return
    settled &= not negated
    if isinstance(inner, ast.BoolOp):
        first, *rest = inner.values
        _decide(frame, first, flag, settled=True)
        for operand in rest:
            _go_on_if(frame, inner, flag, operand, lambda it: _decide(frame, it, flag, settled or it is not rest[-1]))
    elif isinstance(inner, ast.IfExp):
        code.branch(
            moved_condition(frame, inner.test),
            mark,
            lambda: _decide(frame, inner.body, flag, settled),
            lambda: _decide(frame, inner.orelse, flag, settled),
        )
    elif isinstance(inner, ast.Compare):
        _chain(frame, inner, flag, flag, settled)
    if negated:
        code.assign(flag, make(ast.UnaryOp, node, op=ast.Not(), operand=load(flag, node)))


def _is_boolean(node: ast.expr) -> bool:
    if isinstance(node, ast.Compare):
        return isinstance(node.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn)
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _settle(frame: Frame, value: ast.expr, flag: str) -> None:
    code = frame.code
    code.fork(value, code.mark(), partial(code.set_flag, flag, True, value), partial(code.set_flag, flag, False, value))


def _go_on_if(
    frame: Frame, node: ast.BoolOp, tested: str, operand: ast.expr, lower: Callable[[ast.expr], None]
) -> None:
    """Lower the next operand of `node` under the condition that `tested` does not end the operation."""

    def arm() -> None:
        lower(operand)

    then, otherwise = (arm, None) if isinstance(node.op, ast.And) else (None, arm)
    frame.code.branch(load(tested, operand), frame.code.mark(), then, otherwise)


def _choice(frame: Frame, node: ast.BoolOp | ast.IfExp) -> ast.expr:
    result = frame.code.push()
    _choose(frame, node, result, None)
    return load(result, node)


def _choose(frame: Frame, node: ast.BoolOp | ast.IfExp, result: str, tester: tuple[str, ast.BoolOp] | None) -> None:
    """Leave the value of `node` in `result`. A `tester` is a flag to settle, and the operation that needs it."""
    code, mark = frame.code, frame.code.mark()
    if isinstance(node, ast.IfExp):
        code.branch(
            moved_condition(frame, node.test),
            mark,
            lambda: _produce(frame, node.body, result, tester, may_share=False),
            lambda: _produce(frame, node.orelse, result, tester),  # Only this arm runs straight into the next test.
        )
        return
    first, *rest = node.values
    own = tester and (tester[0], node)
    if not own and (len(rest) > 1 or _shares_test(first, node)):
        own = code.push(), node

    def replace(operand: ast.expr) -> None:
        code.delete([result], operand)
        _produce(frame, operand, result, tester if operand is rest[-1] else own)

    _produce(frame, first, result, own)
    for operand in rest:
        _go_on_if(frame, node, own[0] if own else result, operand, replace)
    code.release(mark, node)


def _produce(
    frame: Frame, node: ast.expr, result: str, tester: tuple[str, ast.BoolOp] | None, may_share: bool = True
) -> None:
    if isinstance(node, ast.BoolOp | ast.IfExp) and tester and may_share and _shares_test(node, tester[1]):
        _choose(frame, node, result, tester)
        return
    if isinstance(node, ast.BoolOp | ast.IfExp) and frame.emits(node):
        _choose(frame, node, result, None)
    else:
        mark = frame.code.mark()
        frame.code.assign(result, frame.residue(node))
        frame.code.release(mark, node)
    if tester:
        _settle(frame, load(result, node), tester[0])


def _shares_test(operand: ast.expr, tester: ast.BoolOp) -> bool:
    """Tell whether a test within `operand` that ends it would also serve as the test of its value by `tester`."""
    if not SHARES_TESTS_ON_A_LINE or not isinstance(operand, ast.BoolOp | ast.IfExp):
        return False
    return SHARES_TESTS_ACROSS_LINES or getattr(operand, "lineno", 1) == getattr(tester, "lineno", 1)


def _comparison(frame: Frame, node: ast.Compare) -> ast.expr:
    if len(node.ops) == 1:
        left, right = frame.operands([node.left, *node.comparators])
        return rebuild(node, left=left, ops=node.ops[:], comparators=[right])
    code = frame.code
    result, mark = code.push(), code.mark()
    _chain(frame, node, result, code.push(), settled=False)
    code.release(mark, node)
    return load(result, node)


def _chain(frame: Frame, node: ast.Compare, result: str, flag: str, settled: bool) -> None:
    """Leave the last comparison that is made in `result`, using `flag`, which may be the same variable."""
    code, later = frame.code, frame.flags.get(node, 0)
    mark = code.mark()
    left = frame.fixed(node.left, later)
    middles: list[str] = []

    def compare(index: int) -> None:
        nonlocal left
        operand, is_last = node.comparators[index], index == len(node.ops) - 1
        own = code.mark()
        right = frame.value(operand) if is_last else frame.moved(operand, later)
        code.assign(result, rebuild(node, left=left, ops=[node.ops[index]], comparators=[right]))
        if is_last:
            code.release(own, operand)
        else:
            left = frame.copy(right)
            middles.extend(code.take(own) if index else ())
        if settled or not is_last:
            _settle(frame, load(result, operand), flag)

    compare(0)
    for index in range(1, len(node.ops)):
        code.branch(load(flag, node), code.mark(), partial(compare, index))
    code.release(mark, node)
    code.discard(middles, node)


RULES: dict[type | None, Rule] = {ast.BoolOp: _choice, ast.IfExp: _choice, ast.Compare: _comparison}
