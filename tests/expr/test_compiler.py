"""What trees can say that Python cannot. `test_agreement` covers the rest."""

import asyncio
import inspect
import marshal
import os.path
import re
import sys
import traceback
import weakref
from types import CellType

import pytest

from clew import expr as e
from tests.expr import depth
from tests.expr.translation import parse

X, Y, ONE = e.Variable("x"), e.Variable("y"), e.Constant(1)


def run(*body):
    return e.to_function(e.Block([parse(each) if isinstance(each, str) else each for each in body]))()


def test_let_is_scoped_and_mutually_recursive():
    even = e.Binding(e.Variable("even"), parse("lambda n: n == 0 or odd(n - 1)"))
    odd = e.Binding(e.Variable("odd"), parse("lambda n: n != 0 and even(n - 1)"))
    assert run("odd = 'outer'", e.Tuple([e.Let([even, odd], parse("odd(7)")), e.Variable("odd")])) == (True, "outer")


def test_each_pass_of_a_loop_has_its_own_let():
    body = e.Let([e.Binding(Y, X)], parse("made.append(lambda: (x, y))"))
    assert run("made = []", e.For(X, parse("range(2)"), body), "[f() for f in made]") == [(1, 0), (1, 1)]


@pytest.mark.parametrize("read", ["y", "(lambda: y)()"])
def test_a_let_never_sees_the_last_pass_s_value(read):
    let = e.Let([e.Binding(X, e.If(e.Variable("i"), parse(read))), e.Binding(Y, ONE)], parse("1 / 0"))
    with pytest.raises(NameError, match="'y'"):
        run(e.For(e.Variable("i"), parse("range(2)"), e.Try(let, [e.Handler(parse("ZeroDivisionError"), ONE)])))


def test_a_let_drops_its_values_when_it_ends():
    watch = e.Call(e.Reference(weakref.ref), [X])
    assert run(e.Call(e.Let([e.Binding(X, e.Set())], watch))) is None


def test_assign_reaches_an_outer_variable_and_define_makes_a_new_one():
    setters = [e.Call(e.Function([], form(name, e.Constant(2)))) for form, name in [(e.Assign, X), (e.Define, Y)]]
    assert run("x = y = 1", *setters, "x, y") == (2, 1)


def test_assign_to_no_variable_sets_a_global():
    namespace = {}
    e.to_function(e.Assign(X, ONE), namespace)()
    assert namespace["x"] == 1


def test_a_reference_is_the_object_itself():
    objects = [[], ("".join(["inter", "ned"]),), float("nan"), run.__code__]
    inner = e.Call(e.Function([], e.Tuple([e.Reference(each) for each in objects])))
    assert all(got is wanted for got, wanted in zip(run(inner), objects, strict=True))


def test_a_cell_is_live():
    cell = CellType()
    function = e.to_function(e.Assign(e.Cell(cell), e.Binary("+", e.Cell(cell), ONE)))
    with pytest.raises(NameError):
        function()
    cell.cell_contents = 10
    assert (function(), function(), cell.cell_contents) == (11, 12, 12)


def test_globals_may_come_from_several_namespaces():
    first, second = {"x": 1}, {"x": 2}
    reads = [e.Global("x", first), e.Global("x", second), e.Global("len", second)]
    assert run(e.Assign(e.Global("x", second), e.Constant(3)), e.Tuple(reads)) == (1, 3, len)


def test_a_function_has_its_name_doc_and_signature():
    tree = parse("def f(a, /, b=1, c=[], *d, e, f=2, **g): return lambda: 'not a doc'")
    function = e.to_function(e.Function(tree.parameters, tree.body, "name", "Doc."))
    assert (function.__qualname__, function.__doc__) == ("name", "Doc.")
    assert str(inspect.signature(function)) == "(a, /, b=1, c=[], *d, e, f=2, **g)"
    assert (function(1, e=1).__qualname__, function(1, e=1).__doc__) == ("name.<locals>.<lambda>", None)


def test_any_expression_can_be_a_format_spec():
    assert run("x = 3", e.FString([e.Formatted(ONE, spec=X)])) == "  1"


@pytest.mark.parametrize("body", ["a and b or c", "(b or a) and c", "(a and b) and c", "c if a and b or a else b"])
def test_truth_is_asked_for_as_often_as_in_python(body):
    def questions(function):
        asked = []
        flag = type("Flag", (int,), {"__bool__": lambda self: asked.append(self) or self > 0})
        function(flag(0), flag(1), flag(2))
        return asked

    source = f"lambda a, b, c: {body}"
    python = eval(source)
    assert (
        questions(e.to_function(parse(source)))
        == questions(e.to_function(e.from_function(python)))
        == questions(python)
    )


def test_imports():
    assert run(e.Tuple([e.Import("os.path"), e.Import("os.path", "join")])) == (os.path, os.path.join)
    assert e.to_function(e.Import(".", "depth"), {"__package__": "tests.expr"})() is depth


def test_asynchronous_comprehensions():
    async def source():
        yield 1
        yield 2

    main = parse("async def main(source): return [x async for x in (await sleep(0, y) async for y in source())]")
    assert asyncio.run(e.to_function(main, {"sleep": asyncio.sleep})(source)) == [1, 2]


@pytest.mark.parametrize(("kind", "expected"), [("list", [1, 2, 3]), ("set", {1, 2, 3}), ("generator", (1, 2, 3))])
def test_a_comprehension_s_element_may_be_starred(kind, expected):
    result = run(e.Comprehension(kind, e.Starred(X), [e.Clause(X, parse("[(1, 2), (3,)]"))]))
    assert (tuple(result) if kind == "generator" else result) == expected


def test_a_builtin_that_may_be_inlined_can_be_shadowed():
    assert run("any = sum", "any(x for x in (1, 2))") == 3


@pytest.mark.parametrize("source", ["1 / 0", "1 << -1", "1.5 & 1", "10.0 ** 100 ** 2"])
def test_folding_leaves_errors_for_later(source):
    function = e.to_function(parse(source))
    with pytest.raises((ArithmeticError, ValueError, TypeError)):
        function()


def test_a_traceback_has_the_innermost_position():
    failing = e.Binary("/", ONE, e.Variable("x", position=e.Position(9)), position=e.Position(5, 4, 6, 2))
    function = e.to_function(e.Function([e.Parameter("x")], failing, position=e.Position(3, file="rules.txt")))
    with pytest.raises(ZeroDivisionError) as raised:
        function(0)
    frame = traceback.extract_tb(raised.tb)[-1]
    assert (frame.filename, frame.lineno, frame.colno, frame.end_lineno, frame.end_colno) == ("rules.txt", 5, 4, 6, 2)
    assert function.__code__.co_firstlineno == 3


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (e.Block([e.Break(position=e.Position(4))]), "line 4: 'break' is outside a loop, in Break()"),
        (e.While(X, e.Function([], e.Continue())), "'continue' is outside a loop, in Continue()"),
        (e.While(X, X, e.Break(ONE)), "'break' is outside a loop, in Break(Constant(1))"),
        (e.While(X, e.Comprehension("list", e.Break(), [e.Clause(X, X)])), "in a comprehension, not a loop, in Break"),
        (e.Comprehension("generator", e.Yield(), [e.Clause(X, X)]), "in a generator comprehension, in Yield()"),
        (e.Comprehension("generator", e.Return(), [e.Clause(X, X)]), "'return' is outside a function, in Return()"),
        (e.Block([e.Await(X), e.YieldFrom(X)]), "'yield from' is in an asynchronous function, in YieldFrom("),
        (e.Function([e.Parameter("x", e.Yield())], X), "outside a function, in Yield()"),
        (e.Function([e.Parameter("x", e.Return())], X), "outside a function, in Return()"),
        (e.Starred(X), "only an Expr can be compiled, in Starred("),
    ],
)
def test_a_node_out_of_place_is_named(tree, message):
    with pytest.raises(e.TreeError, match=re.escape(message)):
        e.to_function(tree)


def test_finally_within_finally_has_a_limit():
    tree = ONE
    for _ in range(10_000):
        tree = e.Try(X, finally_=tree)
    with pytest.raises(e.TreeError, match="'finally' clauses nest so deeply"):
        e.to_function(tree)


def test_a_module_defines_globals_and_keeps_its_lets_to_itself():
    let = e.Let([e.Binding(X, ONE), e.Binding(Y, parse("lambda: x"))], parse("z = y(), any(i for i in [z])"))
    code = marshal.loads(marshal.dumps(e.to_module(e.Block([parse("x = y = z = 5"), let]))))
    namespace = {}

    def debugger(frame, event, arg):
        return frame.f_locals is not None and debugger

    previous = sys.gettrace()
    sys.settrace(debugger)
    try:
        exec(code, namespace)
    finally:
        sys.settrace(previous)
    assert [namespace[name] for name in "xyz"] == [5, 5, (1, True)]


@pytest.mark.parametrize("node", [e.Reference([]), e.Cell(CellType(), "count"), e.Global("x", {})])
def test_a_captured_object_prevents_a_module(node):
    with pytest.raises(e.TreeError, match="could not be marshalled") as raised:
        e.to_pyc(e.Define(X, e.Function([], node)))
    assert raised.value.node is node


@pytest.mark.parametrize("name", depth.NESTINGS)
def test_depth_is_not_limited_by_recursion(name):
    """`python -m benchmarks.expr depth` takes them all to 10,000."""
    levels = 10_000 if name in ("binary, to the right", "conditional") else sys.getrecursionlimit()
    assert e.to_function(depth.nested(name, levels))() == 7
