"""The rules for binding, control and functions."""

from clew.expr import _forms as f
from clew.expr import _values as n
from clew.expr._compiler.driver import Context, Steps, compute, effect, evaluate, statement, value
from clew.expr._compiler.values import branch, collect, iterable
from clew.expr._node import Node, TreeError

# Binding


def store(node: Node, c: Context, defining: bool) -> Steps:
    """Pop a value into a target."""
    b = c.b
    match node:
        case n.Variable(name):
            b.define(name) if defining else b.assign(name)
        case n.Cell(cell, name):
            b.store_cell(cell, name)
        case n.Global(name, namespace) if namespace is c.namespace:
            b.store_global(name)
        case n.Global(name, namespace):
            yield store, n.Item(n.Reference(namespace), n.Constant(name)), c, defining
        case n.Attribute(owner, name):
            yield value, owner, c
            b.store_attribute(name)
        case n.Item(container, key):
            yield value, container, c
            yield value, key, c
            b.store_item()
        case n.Starred(target):
            yield store, target, c, defining
        case n.Tuple(items) | n.List(items):
            b.unpack(len(items), next((i for i, item in enumerate(items) if isinstance(item, n.Starred)), None))
            for item in items:
                yield store, item, c, defining


@statement
def _assignment(node: f.Define | f.Assign, c: Context, wanted: bool) -> Steps:
    yield value, node.value, c
    if wanted:
        c.b.copy()
    yield store, node.target, c, isinstance(node, f.Define)


@statement
def _let(node: f.Let, c: Context, wanted: bool) -> Steps:
    with c.b.scope(*(name for binding in node.bindings for name in f.bound_names(binding.target))):
        for binding in node.bindings:
            yield _bind, binding, c
        yield evaluate(node.body, c, wanted)


def _bind(node: f.Binding, c: Context) -> Steps:
    yield value, node.value, c
    yield store, node.target, c, True


# Control


@statement
def _block(node: f.Block, c: Context, wanted: bool) -> Steps:
    *first, last = node.body or [n.NONE]
    for each in first:
        yield effect, each, c
    yield evaluate(last, c, wanted)


@effect.register
def _constant(node: n.Constant, c: Context) -> None:
    pass


@statement
def _if(node: f.If, c: Context, wanted: bool) -> Steps:
    otherwise, end = c.b.label(), c.b.label()
    yield branch, node.test, c, False, otherwise
    yield evaluate(node.then, c, wanted)
    c.b.jump(end)
    c.b.place(otherwise)
    yield evaluate(node.otherwise, c, wanted)
    c.b.place(end)


@statement
def _while(node: f.While, c: Context, wanted: bool) -> Steps:
    c.loops.append(wanted)
    with c.b.loop() as done:
        yield branch, node.test, c, False, done
        yield from _body_and_else(node, c, wanted)


@statement
def _for(node: f.For, c: Context, wanted: bool) -> Steps:
    yield value if node.is_async else iterable, node.iterable, c
    c.loops.append(wanted)
    with c.b.for_(is_async=node.is_async):
        yield store, node.target, c, True
        yield from _body_and_else(node, c, wanted)


def _body_and_else(node: f.While | f.For, c: Context, wanted: bool) -> Steps:
    yield effect, node.body, c
    c.loops.pop()
    c.b.else_()
    yield evaluate(node.otherwise, c, wanted)


@statement
def _exit(node: f.Break | f.Continue | f.Return | f.Raise, c: Context, wanted: bool) -> Steps:
    b = c.b
    if isinstance(node, f.Break | f.Continue) and c.loops[-1:] == [None]:
        raise TreeError(f"'{type(node).__name__.lower()}' is in a comprehension, not a loop", node)
    if isinstance(node, f.Return) and c.is_outermost:
        raise TreeError("'return' is outside a function", node)
    carry = not isinstance(node, f.Break) or c.loops[-1:] == [True]
    for child in node.children():
        yield evaluate(child, c, carry)
    match node:
        case f.Break():
            b.break_(carry=carry)
        case f.Continue():
            b.continue_()
        case f.Return():
            b.return_()
        case f.Raise(exception, cause):
            b.raise_(cause=cause is not None) if exception else b.reraise()
    if wanted:
        b.load_const(None)


@statement
def _try(node: f.Try, c: Context, wanted: bool) -> Steps:
    with c.b.try_():
        yield evaluate(node.body, c, wanted and not node.otherwise)
        for handler in node.handlers:
            yield _handle, handler, c, wanted
        if node.otherwise:
            c.b.else_()
            yield evaluate(node.otherwise, c, wanted)
        if node.finally_:
            for _ in c.b.finally_():
                yield effect, node.finally_, c


def _handle(node: f.Handler, c: Context, wanted: bool) -> Steps:
    c.b.except_()
    if node.type:
        yield value, node.type, c
        c.b.match_exception()
    with c.b.scope(*[] if node.name is None else [node.name]):
        c.b.pop() if node.name is None else c.b.define(node.name)
        yield evaluate(node.body, c, wanted)


@statement
def _with(node: f.With, c: Context, wanted: bool) -> Steps:
    yield value, node.manager, c
    with c.b.with_(is_async=node.is_async):
        if node.target:
            yield store, node.target, c, True
        else:
            c.b.pop()
        yield evaluate(node.body, c, wanted)


@compute.register
def _suspension(node: f.Yield | f.YieldFrom | f.Await, c: Context) -> Steps:
    if c.is_outermost or (c.is_generator_expression and not isinstance(node, f.Await)):
        place = "outside a function" if c.is_outermost else "in a generator comprehension"
        raise TreeError(f"'{'await' if isinstance(node, f.Await) else 'yield'}' is {place}", node)
    yield value, node.value, c
    {f.Yield: c.b.yield_, f.YieldFrom: c.b.yield_from, f.Await: c.b.await_}[type(node)]()


# Comprehensions and functions


@compute.register
def _comprehension(node: f.Comprehension, c: Context) -> Steps:
    b, first = c.b, node.clauses[0]
    names = [name for clause in node.clauses for name in f.bound_names(clause.target)]
    yield iterable, first.iterable, c
    if node.kind == "generator":
        with b.generator_expression(*names, is_async=first.is_async) as builder:
            inner = c.within(builder)
            inner.is_generator_expression, inner.loops = True, [None]
            yield _pass, first, inner, node, 0
        return
    # These run inline on every version, where CPython 3.11 would call a function.
    {"list": b.build_list, "set": b.build_set, "dict": b.build_dict}[node.kind](0)
    b.swap()
    c.loops.append(None)
    with b.scope(*names), b.for_(is_async=first.is_async):
        yield _pass, first, c, node, 0
    c.loops.pop()


def _pass(node: f.Clause, c: Context, whole: f.Comprehension, index: int) -> Steps:
    """Compile the body of one clause's loop, which starts with the item on top."""
    b, skip = c.b, c.b.label()
    yield store, node.target, c, True
    for condition in node.conditions:
        yield branch, condition, c, False, skip
    if index + 1 < len(whole.clauses):
        clause = whole.clauses[index + 1]
        yield iterable, clause.iterable, c
        with b.for_(is_async=clause.is_async):
            yield _pass, clause, c, whole, index + 1
    elif whole.kind != "generator":
        yield collect, whole.element, c, whole.kind
    elif isinstance(whole.element, n.Starred):
        yield value, whole.element.value, c
        with b.for_():
            b.yield_()
            b.pop()
    else:
        yield value, whole.element, c
        b.yield_()
        b.pop()
    b.place(skip)


def _signature(node: f.Function) -> list[str]:
    """Spell the parameters as the builder takes them."""
    kinds = [parameter.kind for parameter in node.parameters]
    stars = {"var_positional": "*", "var_keyword": "**"}
    words = [stars.get(each.kind, "") + each.name + "=" * bool(each.default) for each in node.parameters]
    if "keyword_only" in kinds and "var_positional" not in kinds:
        words.insert(kinds.index("keyword_only"), "*")
    if "positional_only" in kinds:
        words.insert(kinds.count("positional_only"), "/")
    return words


@compute.register
def _function(node: f.Function, c: Context) -> Steps:
    for parameter in node.parameters:
        if parameter.default:
            yield value, parameter.default, c
    with c.b.function(
        node.name,
        _signature(node),
        doc=node.doc,
        is_async=node.is_async,
        qualname=node.name if c.is_outermost else None,
        filename=node.position.file if node.position else None,
    ) as builder:
        yield _return_body, node, c.within(builder)


def _return_body(node: f.Function, c: Context) -> Steps:
    yield value, node.body, c
    c.b.return_()
