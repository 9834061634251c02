"""The rules for values and operations, and for branching on them. The order of evaluation is CPython's."""

from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile

from clew.bytecode.builder import Builder, Label
from clew.bytecode.versions import VERSION
from clew.expr import _values as n
from clew.expr._compiler.driver import Context, Steps, compute, value
from clew.expr._forms import Comprehension, If
from clew.expr._node import Expr, Node

_INLINED = {each.__name__: each for each in (any, all, tuple, list, set) if each in VERSION.common_constants.values()}
"""The builtins whose loop over a generator expression this version's compiler writes out, as that is faster."""


@compute.register
def _reference(node: n.Reference, c: Context) -> None:
    c.b.load_reference(node.value)


@compute.register
def _cell(node: n.Cell, c: Context) -> None:
    c.b.load_cell(node.cell, node.name)


@compute.register
def _variable(node: n.Variable, c: Context) -> None:
    c.b.load(node.name)


@compute.register
def _global(node: n.Global, c: Context) -> None:
    if node.namespace is c.namespace:
        c.b.load_global(node.name)
        return
    # A function has only one set of globals, so another function reads this one.
    reader = Builder(node.name)
    reader.load_global(node.name)
    reader.return_()
    c.b.load_reference(reader.to_function(node.namespace))
    with c.b.call():
        pass


@compute.register
def _import(node: n.Import, c: Context) -> None:
    if node.name is None:
        c.b.import_module(node.module)
    else:
        c.b.import_from(node.module, node.name)


# Collections and strings


def _values(nodes: Iterable[Node], c: Context) -> Steps:
    return ((value, node, c) for node in nodes)


def _literal_items(node: Node, c: Context) -> tuple[object, ...] | frozenset[object] | None:
    """Return the items of a list or a set, if they are all literals."""
    if isinstance(node, n.List | n.Set) and all(id(item) in c.literals for item in node.items):
        return (tuple if isinstance(node, n.List) else frozenset)(c.literals[id(item)] for item in node.items)
    return None


def iterable(node: Node, c: Context) -> Steps | None:
    """Push something that will only be searched or iterated over, so that a constant may stand in for it."""
    if (items := _literal_items(node, c)) is None:
        return value(node, c)
    c.b.load_const(items)
    return None


def collect(node: Node, c: Context, kind: str) -> Steps:
    """Add an item, or each of a starred one's, to the list, set or dict on top."""
    b = c.b
    if isinstance(node, n.Starred | n.DoubleStarred):
        yield value, node.value, c
        {"list": b.list_extend, "set": b.set_update, "dict": b.dict_update}[kind]()
    else:
        yield from _values(node.children() if isinstance(node, n.Pair) else [node], c)
        {"list": b.list_append, "set": b.set_add, "dict": b.dict_add}[kind]()


@compute.register
def _display(node: n.Tuple | n.List | n.Set, c: Context) -> Steps:
    b, is_set = c.b, isinstance(node, n.Set)
    if len(node.items) > 2 and (items := _literal_items(node, c)):
        b.build_set(0) if is_set else b.build_list(0)
        b.load_const(items)
        b.set_update() if is_set else b.list_extend()
        return
    plain = list(takewhile(lambda item: isinstance(item, Expr), node.items))
    yield from _values(plain, c)
    if isinstance(node, n.Tuple) and len(plain) == len(node.items):
        b.build_tuple(len(plain))
        return
    b.build_set(len(plain)) if is_set else b.build_list(len(plain))
    for item in node.items[len(plain) :]:
        yield collect, item, c, "set" if is_set else "list"
    if isinstance(node, n.Tuple):
        b.list_to_tuple()


@compute.register
def _dict(node: n.Dict, c: Context) -> Steps:
    return _mapping(node.items, c, are_keywords=False)


def _mapping(items: Sequence[n.Pair | n.Keyword | n.DoubleStarred], c: Context, are_keywords: bool) -> Steps:
    """Push a dict. Each run of plain items becomes a dict of its own, which is merged into the first."""
    merge = c.b.merge_keywords if are_keywords else c.b.dict_update
    started = not items or isinstance(items[0], n.DoubleStarred)
    if started:
        c.b.build_dict(0)
    for starred, group in groupby(items, lambda item: isinstance(item, n.DoubleStarred)):
        run = list(group)
        for item in run:
            if isinstance(item, n.Keyword):
                c.b.load_const(item.name)
            yield from _values(item.children(), c)
            if starred:
                merge()
        if not starred:
            c.b.build_dict(len(run))
            if started:
                merge()
            started = True


@compute.register
def _f_string(node: n.FString, c: Context) -> Steps:
    yield from _values(node.parts, c)
    if len(node.parts) != 1:
        c.b.build_string(len(node.parts))


@compute.register
def _formatted(node: n.Formatted, c: Context) -> Steps:
    yield value, node.value, c
    with c.b.format(node.conversion):
        match node.spec:
            case n.FString() | n.Constant(str()):
                yield value, node.spec, c
            case Expr():
                yield compute, n.Formatted(node.spec), c


@compute.register
def _slice(node: n.Slice, c: Context) -> Steps:
    has_step = node.step != n.NONE
    yield from _values([node.start, node.stop, node.step][: 2 + has_step], c)
    c.b.build_slice(has_step)


# Operations


@compute.register
def _attribute(node: n.Attribute, c: Context) -> Steps:
    yield value, node.value, c
    c.b.load_attribute(node.name)


@compute.register
def _item(node: n.Item, c: Context) -> Steps:
    yield from _values(node.children(), c)
    c.b.load_item()


@compute.register
def _unary(node: n.Unary, c: Context) -> Steps:
    yield value, node.operand, c
    c.b.unary(node.operator)


@compute.register
def _binary(node: n.Binary, c: Context) -> Steps:
    yield from _values(node.children(), c)
    c.b.binary(node.operator)


@compute.register
def _call(node: n.Call, c: Context) -> Steps:
    match node:
        case n.Call(n.Variable(name) | n.Global(name), [Comprehension("generator")], []) if name in _INLINED:
            yield from _values(node.children(), c)
            _consume(c.b, _INLINED[name])
            return
    function = node.function
    if any(isinstance(part, n.Starred | n.DoubleStarred) for part in node.children()):
        yield value, function, c
        with c.b.call_unpacked():
            match node.arguments:
                case [n.Starred(only)]:
                    yield value, only, c
                case _:
                    yield compute, n.Tuple(node.arguments), c
            if node.keywords:
                yield from _mapping(node.keywords, c, are_keywords=True)
        return
    names = [keyword.name for keyword in node.keywords if isinstance(keyword, n.Keyword)]
    yield value, function.value if isinstance(function, n.Attribute) else function, c
    with c.b.call_method(function.name, names) if isinstance(function, n.Attribute) else c.b.call(names):
        yield from _values([*node.arguments, *(keyword.value for keyword in node.keywords)], c)


def _consume(b: Builder, builtin: object) -> None:
    """`function generator -- result`, without a call if the function turns out to be `builtin`."""
    b.copy(2)
    b.load_const(builtin)
    b.compare("is")
    with b.if_():
        if builtin in (any, all):
            with b.for_():
                undecided = b.label()
                b.jump_if(builtin is all, undecided)
                b.load_const(builtin is any)
                b.break_(carry=True)
                b.place(undecided)
                b.else_()
                b.load_const(builtin is all)
        else:
            b.build_set(0) if builtin is set else b.build_list(0)
            b.swap()
            with b.for_():
                b.set_add() if builtin is set else b.list_append()
            if builtin is tuple:
                b.list_to_tuple()
        b.else_()
        b.copy(2)
        with b.call():
            b.copy()
        b.swap()
        b.pop()
    b.swap()
    b.pop()


def _comparisons(node: n.Compare, c: Context, failed: Label, keep: bool) -> Steps:
    """Push the result of the last comparison. An earlier one that is false goes to `failed`, with its right operand."""
    yield value, node.left, c
    for operator, right in zip(node.operators[:-1], node.rights, strict=False):
        yield value, right, c
        c.b.swap()
        c.b.copy(2)
        c.b.compare(operator)
        c.b.jump_if(False, failed, keep=keep)
    yield iterable if node.operators[-1].endswith("in") else value, node.rights[-1], c
    c.b.compare(node.operators[-1])


@compute.register
def _compare(node: n.Compare, c: Context) -> Steps:
    failed, end = c.b.label(), c.b.label()
    yield from _comparisons(node, c, failed, keep=True)
    if len(node.rights) > 1:
        c.b.jump(end)
        c.b.place(failed)
        c.b.swap()
        c.b.pop()
        c.b.place(end)


@compute.register
def _junction(node: n.And | n.Or, c: Context) -> Steps:
    end = c.b.label()
    for operand in node.operands[:-1]:
        yield branch, operand, c, isinstance(node, n.Or), end, True
    yield value, node.operands[-1], c
    c.b.place(end)


# Branching


def branch(node: Node, c: Context, truth: bool, label: Label, keep: bool = False) -> Steps:
    """Go to `label` if the node's truth is `truth`. With `keep`, the jump takes the node's value along."""
    if isinstance(node, n.And | n.Or) and not (keep and VERSION.retests_short_circuits):
        decisive, decided = isinstance(node, n.Or), c.b.label()
        for operand in node.operands[:-1]:
            yield (
                (branch, operand, c, truth, label, keep)
                if truth is decisive
                else (branch, operand, c, decisive, decided)
            )
        yield branch, node.operands[-1], c, truth, label, keep
        c.b.place(decided)
    elif keep:
        yield value, node, c
        c.b.jump_if(truth, label, keep=True)
    else:
        yield from _test(node, c, truth, label)


def _test(node: Node, c: Context, truth: bool, label: Label) -> Steps:
    b = c.b
    match node:
        case n.Unary("not", operand):
            yield branch, operand, c, not truth, label
        case If(test, then, otherwise):
            second, end = b.label(), b.label()
            yield branch, test, c, False, second
            yield branch, then, c, truth, label
            b.jump(end)
            b.place(second)
            yield branch, otherwise, c, truth, label
            b.place(end)
        case n.Compare(operators=[_, _, *_]):
            failed, end = b.label(), b.label()
            yield from _comparisons(node, c, failed, keep=False)
            b.jump_if(truth, label)
            b.jump(end)
            b.place(failed)
            b.pop()
            b.jump(end if truth else label)
            b.place(end)
        case _:
            yield value, node, c
            b.jump_if(truth, label)
