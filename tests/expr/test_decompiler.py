import sys
import textwrap

import pytest

from clew import expr as e
from tests.expr.differential import define, outcomes
from tests.expr.translation import parse

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

READ_AS_WRITTEN = """
    a and b or c
    a or b and c or not a
    f(a and b and c, (a or b) and c)
    a if b else c if a else f
    f(a, b if c else g)
    (a if b else c).field(g)
    a if not b and c else f
    a if b is not None and c is not None else f
    a if (b or c) and (f or g) else a.field
    a < b <= c != f
    a if a < b < c else f
    a < (b or c) < f
    not a is b is c
    a if a is b is not None else c
    f(a, k=b, j=c)
    f(*a, b, k=c, **g)
    a.method(*b)
    [a, *b, (*c, f), {a, *b}, {a: b, **c, f: g}, [1, 2, 3], {'p': a, 'q': b}]
    a[b:c], a[1:2], a[::b, 1:]
    f'{a}-{b!r:>{c}}{a!s}'
    (x := a) + x
    [x * y for x in a if x or b for y in x if not y]
    {x: [y for y in x] for x, *z in a}
    f((lambda: x) for x in a if x < b < c)
    any(x for x in a) and tuple(x for x in b)
    [(y := x) for x in a], y
    lambda x, /, y=a, *z, k=b, **w: (x, c)
    (yield a), (yield from b)
"""

# The optimiser folds, threads or copies parts of these, so only their behaviour can be expected back.
OPTIMISED = """
    f(a, [b] if (c or 1) else g, a)
    (lambda z=0: c) if (a or 1) else b
    -(a and (1 if b else c))
    not (a and (b is c if f else g))
    [x for x in a if 0]
    {x: x for x in a if b and 0}
    [x for x in a if (b or 1) if (c if x else 1)]
    [y for x in a for (y, y), z in [(f(), g())]]
    [y for x in a for y in [[z for z in x]]]
    (y for y in f())
    (x := 1) if 0 else x
    (yield) if 0 else a
    '%s %r' % (a, b)
    f([1, 2, 3], {1, 2, 3}, a in [1, 2], a in {1, 2})
    [1 if x is None else 2 for x in (None, a) if x is not None or b]
"""


def cases(text):
    return textwrap.dedent(text).strip().splitlines()


def without_globals(tree):
    return e.rewrite(tree, lambda node: e.Variable(node.name) if isinstance(node, e.Global) else None)


@pytest.mark.parametrize("body", cases(READ_AS_WRITTEN))
def test_the_tree_is_the_source_s(body):
    source = f"lambda a, b, c: ({body})"
    assert without_globals(e.from_function(define(f"main = {source}"))) == parse(source)


@pytest.mark.parametrize("body", cases(OPTIMISED) + cases(READ_AS_WRITTEN))
def test_the_tree_behaves_the_same(body):
    original = define(f"main = lambda a, b, c: ({body})")
    assert outcomes(e.to_function(e.from_function(original))) == outcomes(original)


def test_long_expressions():
    calls = [f"f({number})" for number in range(300)]
    pairs = [f"k{number}={call}" for number, call in enumerate(calls[:40])]
    chain = " else ".join(f"{call} if a == {number}" for number, call in enumerate(calls[:80]))
    source = f"lambda a: ([{', '.join(calls)}], {' or '.join(calls)}, g({', '.join(pairs)}), {chain} else a)"
    assert without_globals(e.from_function(define(f"main = {source}"))) == parse(source)


def test_closure_variables_and_globals_stay_live(monkeypatch):
    limit = 1
    copy = e.to_function(e.from_function(lambda: [(limit, OPTIMISED, lambda: limit)[:2] for _ in "x"]))
    limit = 2
    monkeypatch.setitem(globals(), "OPTIMISED", 3)
    assert copy() == [(2, 3)]


def test_a_comprehension_hides_a_closure_variable_only_inside():
    x = "outer"
    assert e.to_function(e.from_function(lambda: ([x * 2 for x in "a"], x)))() == (["aa"], "outer")


def test_a_def_keeps_its_name_doc_and_defaults():
    count, marker = 0, object()

    def bump(step=1, *, tag=marker):
        """Count."""
        nonlocal count
        if step < 0:
            return None
        return (count := count + step), tag

    copy = e.to_function(e.from_function(bump))
    assert (copy(), copy(-1), count, copy.__name__, copy.__doc__) == ((1, marker), None, 1, "bump", "Count.")


def test_an_assignment_to_a_global_reaches_its_namespace():
    original = define("def main():\n    global x\n    return (x := 1)")
    e.to_function(e.from_function(original))()
    assert original.__globals__["x"] == 1


def test_await():
    source = "async def main(a, b, c): return await a + await (b or c), [await x for x in a], (await x for x in b)"
    assert outcomes(e.to_function(e.from_function(define(source)))) == outcomes(define(source))


def test_super():
    class Child(dict):
        def size(self):
            return super().__len__(), super().get

    assert e.to_function(e.from_function(Child.size))(Child(a=1))[0] == 1


def test_nodes_have_positions():
    tree = e.from_function(define("main = lambda a: (\n    a.b)"))
    assert tree.body.position == e.Position(2, 4, 2, 7, "<string>")


@pytest.mark.parametrize(
    ("statement", "construct"),
    [
        ("x = a", "an assignment statement"),
        ("x, y = a", "an assignment statement"),
        ("a.b = 1", "an assignment to an attribute or an item"),
        ("a[0] += 1", "an augmented assignment or a match statement"),
        ("a()", "an expression statement"),
        ("del a.b", "a del statement"),
        ("for x in a: return x", "a for statement"),
        ("while a(): pass", "a while loop"),
        ("raise a", "a raise statement"),
        ("assert a", "an assert statement"),
        ("with a: return 1", "a with statement"),
        ("try:\n        return a()\n    except a: pass", "a try statement"),
        ("import os", "an import statement"),
        ("def inner(): pass", "a def statement"),
        ("class Inner: pass", "a class statement"),
        ("match a:\n        case []: return 1", "a match statement"),
        ("return [1 for a.b in a]", "a comprehension whose target is an attribute or an item"),
        ("return [x async for x in a]", "an async for"),
        *[("return t'{a}'", "a template string")] * (sys.version_info >= (3, 14)),
    ],
)
def test_what_it_cannot_express_is_named_with_its_line(statement, construct):
    with pytest.raises(e.DecompileError) as raised:
        e.from_function(define(f"\nasync def main(a):\n    {statement}\n    return a"))
    line = 4 if statement.startswith("match") else 3
    assert str(raised.value) == f"<string>:{line}: from_function cannot express {construct}"


def test_only_python_functions_have_trees():
    with pytest.raises(TypeError, match="not builtin_function_or_method"):
        e.from_function(len)
