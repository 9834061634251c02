"""Rules for lambdas, comprehensions and generator expressions, whose parts are in a scope of their own.

A lambda or generator expression becomes a `def`. A comprehension becomes loops: in place, over temporaries, where
CPython inlines it too and nothing needs its variables under their own names, and otherwise in a `def` that is called.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from clew.anf._conditions import moved_condition
from clew.anf._interpreter import COMPREHENSIONS_ITERATE_TWICE, is_inlined_by_compiler
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import LOAD, STORE, attribute, call, constant, load, make, rebuild, starred, store
from clew.anf._operations import add_to_dict, add_to_list, add_to_set
from clew.anf._plan import CLOSURE, SUPER, SUSPENDS, LeftInPlace, Reason, needs_function
from clew.anf._room import FLAT_INDENT, MAX_BLOCKS, MAX_INDENT
from clew.anf._targets import iterable, loop
from clew.anf._variables import stored_names
from clew.scopes import Kind, Scope

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Closure = _Comprehension | ast.Lambda


def parameters(frame: Frame, node: ast.arguments, defaults: list[Any]) -> ast.arguments:
    """Copy a parameter list, given its lowered defaults."""
    bare: ast.arguments = frame.copy(rebuild(node, defaults=[], kw_defaults=[]) if defaults else node)
    bare.defaults, bare.kw_defaults = defaults[: len(node.defaults)], defaults[len(node.defaults) :]
    return bare


def _lambda(frame: Frame, node: ast.Lambda) -> ast.expr:
    mark = frame.code.mark()
    arguments = parameters(frame, node.args, frame.operands([*node.args.defaults, *node.args.kw_defaults]))
    if _stays(frame, node):
        return rebuild(node, args=arguments, body=frame.copy(node.body))

    def write(inner: Frame) -> ast.arguments:
        inner.code.leave_with(make(ast.Return, node.body, value=inner.atom(inner.value(node.body), 0)), 0)
        return arguments

    return _define(frame, node, mark, write)


def _comprehension(frame: Frame, node: _Comprehension) -> ast.expr:
    code, mark = frame.code, frame.code.mark()
    first = node.generators[0]
    items = iterable(frame, first.iter)
    inline = _unfolds(frame, node) and _can_inline(frame, node)
    if not inline and _stays(frame, node):
        kept: _Comprehension = frame.copy(rebuild(node, generators=[rebuild(first, iter=None), *node.generators[1:]]))
        kept.generators[0].iter = items
        return kept
    if isinstance(node, ast.GeneratorExp) or _iterates_twice(first):
        items = _relay(frame, first, items, mark)
    items = frame.atom(items, mark)
    if inline:
        return _inline(frame, node, items, mark)
    function = _define(frame, node, code.mark(), partial(_write_function, node=node))
    if isinstance(node, ast.GeneratorExp) or not frame.plan.inner[node] & SUSPENDS:
        return call(function, items)
    return make(ast.Await, node, value=code.save(call(function, items), mark))


def _relay(frame: Frame, clause: ast.comprehension, items: ast.expr, mark: int) -> ast.expr:
    """Name `(item for item in items)`, which asks for an iterator when and as often as `clause` would have."""
    name = next(frame.job.names)
    relayed = rebuild(clause, target=store(name, items), iter=items, ifs=[])
    return frame.code.save(make(ast.GeneratorExp, items, elt=load(name, items), generators=[relayed]), mark)


def _iterates_twice(clause: ast.comprehension) -> bool:
    return COMPREHENSIONS_ITERATE_TWICE and not clause.is_async


def _inline(frame: Frame, node: _Comprehension, items: ast.expr, mark: int) -> ast.expr:
    code, outer_renames = frame.code, frame.renames
    names = dict.fromkeys(name for clause in node.generators for name in stored_names(clause.target))
    renames = {name: code.temporary() for name in names}
    frame.renames = outer_renames | renames
    outer = frame.variables.enter(frame.job.scopes[node])
    result = _collect(frame, node, items, mark)
    frame.variables.leave(outer)
    frame.renames = outer_renames
    code.discard(list(renames.values()), node)
    return result


def _write_function(frame: Frame, node: _Comprehension) -> ast.arguments:
    # A generator keeps its source for as long as its frame lives. Any other iterable goes once it has an iterator.
    source = next(frame.job.names) if isinstance(node, ast.GeneratorExp) else frame.code.push()
    items = load(source, node.generators[0].iter)
    if isinstance(node, ast.GeneratorExp):
        _clauses(frame, node.generators, items, 0, partial(_yield, frame, node.elt))
    else:
        if is_inlined_by_compiler(node):  # Its variables had no frame to linger in when an exception passed.
            frame.code.drop_on_error(sorted(frame.scope.variables - frame.scope.cells))
        frame.code.leave_with(make(ast.Return, node, value=_collect(frame, node, items, 0)), 0)
    return ast.arguments([], [make(ast.arg, node, arg=source)], None, [], [], None, [])


def _collect(frame: Frame, node: Any, items: ast.expr, mark: int) -> ast.expr:
    """Emit the loops that build a list, set or dict."""
    code = frame.code
    result = code.temporary()
    if isinstance(node, ast.ListComp):
        code.assign(result, make(ast.List, node, elts=[], ctx=LOAD))
        add = partial(add_to_list, frame, result, node.elt)
    elif isinstance(node, ast.SetComp):
        code.assign(result, make(ast.Tuple, node, elts=[], ctx=LOAD))
        code.assign(result, make(ast.Set, node, elts=[starred(load(result, node))]))  # `set` may have been rebound.
        add = partial(add_to_set, frame, result, node.elt)
    else:
        code.assign(result, make(ast.Dict, node, keys=[], values=[]))
        add = (
            partial(add_to_dict, frame, result, node.key, node.value)
            if node.value
            else partial(_merge, frame, result, node.key)
        )
    _clauses(frame, node.generators, items, mark, add)
    code.live.append(result)
    return load(result, node)


def _merge(frame: Frame, result: str, mapping: ast.expr) -> None:
    mark = frame.code.mark()
    frame.code.emit(
        make(
            ast.AugAssign,
            mapping,
            target=store(result, mapping),
            op=ast.BitOr(),
            value=make(ast.Dict, mapping, keys=[None], values=[frame.moved(mapping)]),
        )
    )
    frame.code.release(mark, mapping)


def _yield(frame: Frame, item: ast.expr) -> None:
    code, mark = frame.code, frame.code.mark()
    if isinstance(item, ast.Starred):
        items, each = frame.moved(item.value), code.temporary()
        loop(frame, ast.For, store(each, item), items, mark, partial(_yield, frame, load(each, item)), item)
        code.discard([each], item)
    else:
        code.emit(make(ast.Expr, item, value=make(ast.Yield, item, value=frame.moved(item))))
        code.release(mark, item)


def _clauses(
    frame: Frame, clauses: list[ast.comprehension], items: ast.expr, mark: int, add: Callable[[], object]
) -> None:
    code = frame.code
    clause, *others = clauses

    def body() -> None:
        mark = code.mark()
        for test in clause.ifs:
            code.fork(moved_condition(frame, test), mark, None, partial(code.emit, make(ast.Continue, test)))
        if others:
            inner = frame.atom(frame.value(others[0].iter), mark)
            if _iterates_twice(others[0]):
                inner = _relay(frame, others[0], inner, mark)
            _clauses(frame, others, inner, mark, add)
        else:
            add()

    loop(frame, ast.AsyncFor if clause.is_async else ast.For, clause.target, items, mark, body, clause.target)


def _define(frame: Frame, node: _Closure, mark: int, write: Callable[[Frame], ast.arguments]) -> ast.expr:
    """Emit the function that stands for `node`, whose body `write` emits and whose parameters it returns.

    Their defaults consume the temporaries above `mark`.
    """
    code, scope = frame.code, frame.job.scopes[node]
    name = code.temporary()
    outer, inner = frame.variables.enter(scope), Frame(frame.job, scope, frame)
    with inner.code.region(node):
        arguments = write(inner)
    frame.variables.leave(outer)
    body = [*_declare_walruses(frame, scope, node), *inner.declarations(node), *inner.code.block]
    cls = (
        ast.AsyncFunctionDef
        if scope.kind is Kind.COMPREHENSION and frame.plan.inner[node] & SUSPENDS
        else ast.FunctionDef
    )
    code.emit(make(cls, node, name=name, args=arguments, body=body, decorator_list=[], type_params=[]))
    code.release(mark, node)
    code.live.append(name)
    code.assign_to(attribute(name, "__name__", node, STORE), constant(scope.name, node))
    code.assign_to(attribute(name, "__qualname__", node, STORE), constant(_qualname(scope), node))
    return load(name, node)


def _declare_walruses(frame: Frame, scope: Scope, at: ast.AST) -> Iterator[ast.stmt]:
    """Yield the declarations with which the function for a comprehension assigns the variables around it."""
    within = [scope] if scope.kind is Kind.COMPREHENSION else []
    for each in within:
        within += (child for child in each.children if child.kind is Kind.COMPREHENSION)
    if names := sorted({name for each in within for name in each.declared_global}):
        yield make(ast.Global, at, names=names)
    if names := sorted({name for each in within for name in each.declared_nonlocal}):
        yield make(ast.Nonlocal, at, names=names)
        while frame.scope.kind is Kind.COMPREHENSION and frame.outer:
            frame = frame.outer
        frame.declared |= dict.fromkeys(name for name in names if name not in frame.scope.declared_nonlocal)


def _qualname(scope: Scope) -> str:
    """Return the `__qualname__` that the compiler gives to a lambda or comprehension."""
    outer = scope.parent
    while outer and is_inlined_by_compiler(outer.node):
        outer = outer.parent
    if outer is None or outer.kind is Kind.MODULE:
        return scope.name
    prefix = outer.qualname if outer.kind in (Kind.CLASS, Kind.FUNCTION) else _qualname(outer)
    return f"{prefix}{'.<locals>' if outer.kind in (Kind.FUNCTION, Kind.LAMBDA) else ''}.{scope.name}"


def _unfolds(frame: Frame, node: _Closure) -> bool:
    """Tell whether the parts in the scope of `node` are to become statements."""
    inner = frame.plan.inner[node]
    return bool((inner | CLOSURE if isinstance(node, ast.Lambda | ast.GeneratorExp) else inner) & frame.emitting)


def _can_inline(frame: Frame, node: _Comprehension) -> bool:
    return (
        not needs_function(frame.job.scopes[node], frame.plan.inner[node])
        and frame.code.blocks + len(node.generators) < MAX_BLOCKS
        and _has_room(frame, node)
    )


def _has_room(frame: Frame, node: _Closure) -> bool:
    """Check all closures within `node` at once, as none may stay inside one that is rebuilt."""
    waiting = [(frame.job.scopes[node], max(frame.code.indent, FLAT_INDENT))]
    while waiting:
        scope, indent = waiting.pop()
        loops = len(getattr(scope.node, "generators", ()))
        indent += 3 + loops
        if indent > MAX_INDENT or 4 + loops > MAX_BLOCKS:
            return False
        waiting += ((child, indent) for child in scope.children)
    return True


def _stays(frame: Frame, node: _Closure) -> bool:
    """Tell whether a closure that would become a function keeps its form, and report it if it should not have."""
    if not _unfolds(frame, node):
        return True
    if _has_room(frame, node) and not (isinstance(node, _Comprehension) and frame.plan.inner[node] & SUPER):
        return False
    frame.job.left.append(LeftInPlace(node, Reason.NO_ROOM))
    return True


RULES: dict[type | None, Rule] = {
    ast.Lambda: _lambda,
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _comprehension),
}
