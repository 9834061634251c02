"""Rules for expressions that evaluate all of their operands: operators, calls and displays."""

import ast
from collections.abc import Iterator
from typing import Any

from clew.anf._interpreter import STACKED_ITEMS
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import LOAD, STORE, load, make, rebuild, starred, store
from clew.anf._plan import ASSIGNS
from clew.anf._strings import formatted_by_compiler

_Pair = tuple[ast.expr | None, ast.expr]


def _wrapper(frame: Frame, node: Any) -> Any:
    return rebuild(node, value=frame.value(node.value))


def _unary(frame: Frame, node: ast.UnaryOp) -> ast.expr:
    return rebuild(node, operand=frame.value(node.operand))


def _subscript(frame: Frame, node: ast.Subscript) -> ast.expr:
    owner, index = frame.operands([node.value, node.slice])
    return rebuild(node, value=owner, slice=index)


def _slice(frame: Frame, node: ast.Slice) -> ast.expr:
    lower, upper, step = frame.operands([node.lower, node.upper, node.step])
    return rebuild(node, lower=lower, upper=upper, step=step)


def _sequence(frame: Frame, node: ast.List | ast.Tuple) -> ast.expr:
    return rebuild(node, elts=frame.operands(node.elts))


def _binary(frame: Frame, node: ast.BinOp) -> ast.expr:
    if string := formatted_by_compiler(frame, node):
        return string
    left, right = frame.operands([node.left, node.right])
    return rebuild(node, left=left, right=right)


def _call(frame: Frame, node: ast.Call) -> ast.expr:
    if len(node.args) == 1 and type(only := node.args[0]) is ast.Starred:  # Alone, it is expanded by the call itself.
        function, items, *keywords = frame.operands([node.func, only.value, *node.keywords])
        return rebuild(node, func=function, args=[rebuild(only, value=items)], keywords=keywords)
    operands, end = frame.operands([node.func, *node.args, *node.keywords]), 1 + len(node.args)
    return rebuild(node, func=operands[0], args=operands[1:end], keywords=operands[end:])


def _walrus(frame: Frame, node: ast.NamedExpr) -> ast.expr:
    value: ast.expr = frame.fixed(node.value, ASSIGNS)
    frame.code.assign_to(store(node.target.id, node.target), frame.copy(value))
    if not frame.code.conditions:
        frame.variables.bind(node.target.id)
    return value


def _set(frame: Frame, node: ast.Set) -> ast.expr:
    """Items are hashed together at the end, but one by one in a long display or from the first `*` on."""
    stars = (index for index, item in enumerate(node.elts) if isinstance(item, ast.Starred))
    together = 0 if len(node.elts) > STACKED_ITEMS else next(stars, len(node.elts))
    together = max(together, 1)
    if not frame.flags_of(node.elts[together:]) & frame.emitting:
        return rebuild(node, elts=frame.operands(node.elts))
    code, mark = frame.code, frame.code.mark()
    result = code.save(rebuild(node, elts=frame.operands(node.elts[:together])), mark)
    for item in node.elts[together:]:
        add_to_set(frame, result.id, item)
    return result


def add_to_set(frame: Frame, name: str, item: ast.expr) -> None:
    mark = frame.code.mark()
    if isinstance(item, ast.Starred):
        frame.code.call_method(name, "update", frame.moved(item.value))
    else:
        frame.code.call_method(name, "add", frame.moved(item))
    frame.code.release(mark, item)


def _dict(frame: Frame, node: ast.Dict) -> ast.expr:
    """Each part of a display is built, which hashes its keys, and merged before the next part is evaluated."""
    pairs = list(zip(node.keys, node.values, strict=True))
    parts = list(_parts(pairs))
    later = frame.flags_of(operand for pair in pairs[len(parts[0]) :] for operand in pair)
    if not later & frame.emitting and not _is_built_gradually(parts[0]):
        return _display(frame, pairs, node)
    code, mark = frame.code, frame.code.mark()
    result = code.save(_part(frame, parts[0], node), mark)
    for part in parts[1:]:
        mark = code.mark()
        merge_into_dict(frame, result.id, _part(frame, part, node))
        code.release(mark, node)
    return result


def _parts(pairs: list[_Pair]) -> Iterator[list[_Pair]]:
    """Split a dict display as the compiler does: at each `**`, and into runs of at most 17 pairs."""
    if all(isinstance(key, ast.Constant) for key, _ in pairs):  # When these are hashed cannot show.
        yield pairs
        return
    run: list[_Pair] = []
    for pair in pairs:
        if run and (pair[0] is None or run[-1][0] is None or 2 * (len(run) - 1) > STACKED_ITEMS):
            yield run
            run = []
        run.append(pair)
    yield run


def _is_built_gradually(pairs: list[_Pair]) -> bool:
    return 2 * len(pairs) > STACKED_ITEMS and not all(isinstance(key, ast.Constant) for key, _ in pairs)


def _display(frame: Frame, pairs: list[_Pair], at: ast.AST) -> ast.expr:
    operands = frame.operands([operand for pair in pairs for operand in pair])
    return make(ast.Dict, at, keys=operands[::2], values=operands[1::2])


def _part(frame: Frame, pairs: list[_Pair], at: ast.AST) -> ast.expr:
    if not _is_built_gradually(pairs):
        return _display(frame, pairs, at)
    result = frame.code.save(_display(frame, [], at), frame.code.mark())
    for key, value in pairs:
        add_to_dict(frame, result.id, key, value)
    return result


def add_to_dict(frame: Frame, name: str, key: Any, value: ast.expr) -> None:
    mark = frame.code.mark()
    index, item = frame.moved(key, frame.flags_of([value])), frame.fixed(value)
    frame.code.assign_to(make(ast.Subscript, index, value=load(name, index), slice=index, ctx=STORE), item)
    frame.code.release(mark, value)


def merge_into_dict(frame: Frame, name: str, display: ast.expr) -> None:
    if isinstance(display, ast.Dict) and display.keys == [None]:
        # `|=` would accept pairs too, and merging a copy of the mapping would hash its keys at other moments.
        frame.code.assign(name, rebuild(display, keys=[None, None], values=[load(name, display), *display.values]))
    else:
        frame.code.emit(make(ast.AugAssign, display, target=store(name, display), op=ast.BitOr(), value=display))


def add_to_list(frame: Frame, name: str, item: ast.expr) -> None:
    mark = frame.code.mark()
    element = starred(frame.moved(item.value)) if isinstance(item, ast.Starred) else frame.moved(item)
    items = make(ast.List, item, elts=[element], ctx=LOAD)
    frame.code.emit(make(ast.AugAssign, item, target=store(name, item), op=ast.Add(), value=items))
    frame.code.release(mark, item)


RULES: dict[type | None, Rule] = {
    **dict.fromkeys((ast.Attribute, ast.Starred, ast.keyword, ast.Await, ast.Yield, ast.YieldFrom), _wrapper),
    ast.UnaryOp: _unary,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.BinOp: _binary,
    ast.Call: _call,
    ast.NamedExpr: _walrus,
    ast.List: _sequence,
    ast.Tuple: _sequence,
    ast.Set: _set,
    ast.Dict: _dict,
}
