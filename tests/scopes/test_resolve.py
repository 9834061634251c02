import ast
import doctest
import inspect
import symtable
import textwrap
import types

import pytest

import clew.scopes
from clew.scopes import Annotations, Binding, Kind, resolve
from tests.scopes.against_symtable import differences

PROGRAMS = [
    "def f(a, /, b=d, *c, k=e, **w): return lambda z=a: (b, c, k, w, z, g)",
    "def f():\n x = 1\n def g():\n  global x\n  def h(): return x",
    "def f():\n x = 1\n class C:\n  global x\n  def h(self): return x",
    "def f():\n x = 1\n class C:\n  x = 2\n  def h(self): return x",
    "def f():\n x = 1\n class C:\n  nonlocal x\n  x += 1",
    "class C:\n def m(self): return lambda: super()\n def n(self): return __class__\n y = __class__",
    "class C:\n def m(self):\n  class D:\n   y = __class__",
    "class _C:\n __a = __b__\n def __m(self, __p):\n  import __x.y, z as __z\n  global __g\n  __g = __p",
    "class __:\n def m(self, __p): return __q",
    "def f(a):\n return [[(w := i + j) for j in a] for i in a], w",
    "def f(a):\n return ((w := i) for i in a), lambda: [(v := 1) for _ in a]",
    "def f(a):\n global w\n return ((w := i) for i in a)",
    "((w := i) for i in a)",
    "def f(x):\n return [x for x in x], {k: v for k, v in x if k for y in v}, [lambda: i for i in x]",
    "class C:\n n = 1\n a = [n + i for i in range(n)]",
    "def f():\n x: X\n (y): Y\n (z): Z = 1\n o.a: A\n def g(p: x) -> z: pass",
    "from __future__ import annotations\ndef f(x):\n def g(p: x) -> lambda: x: pass",
    "def f():\n try: pass\n except E as e: pass\n del d\n with a as (b, c.d): pass\n for i, *j in k: pass",
    "def f(s):\n match s:\n  case [a, *b] | [b, *a]: pass\n  case {K.k: c, **d} if g: pass\n  case P(x=e) as h: pass",
    "async def f():\n async with a as b:\n  return [c async for c in b if await d]",
    "def f[T: B, *U, **P](a: T = d) -> U: return P",
    "class C[T](B[T], metaclass=M):\n x = 1\n def m[U: x](self, a: x) -> T: return x, U",
    "def f():\n x = y = 1\n class C:\n  x = 2\n  global y\n  type A[T] = (x, y, T, lambda: x)",
    "class O:\n class C[__T](__B, k=lambda: (__T, __D)):\n  y = __T, __E",
    "def f[T = D, *U = *E](): pass",
    "def f(a):\n return t'{a!r:{w}}', [*x for x in a], {**x for x in a}",
    "lazy import a.b\nlazy from c import d",
]


def compiles(source):
    try:
        symtable.symtable(source, "", "exec")
    except SyntaxError:
        return False
    return True


def scope_named(source, qualname):
    (scope,) = (scope for scope in resolve(ast.parse(textwrap.dedent(source))).all if scope.qualname == qualname)
    return scope


@pytest.mark.parametrize("source", [source for source in PROGRAMS if compiles(source)])
def test_agrees_with_symtable(source):
    assert differences(source) == []


@pytest.mark.parametrize("module", ["typing", "dataclasses", "asyncio.tasks", "enum"])
def test_agrees_with_symtable_on_real_code(module):
    assert differences(inspect.getsource(pytest.importorskip(module))) == []


def test_the_comparison_notices_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(clew.scopes.Scope, "mangle", lambda self, name: name)
    assert differences("class C:\n __x = 1")


def test_qualified_names_and_order_are_the_compilers():
    source = textwrap.dedent("""
        def f(key=lambda: 0):
            global g
            def g():
                class C:
                    def m(self): return lambda: lambda: 0
            def h(): pass
        class D:
            class E: pass
    """)

    def qualnames(code):
        yield code.co_qualname
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                yield from qualnames(constant)

    assert [scope.qualname for scope in resolve(ast.parse(source)).all] == list(qualnames(compile(source, "", "exec")))


def test_writes_from_nested_scopes_reach_the_owner():
    source = """
        def f(read, assigned, deleted):
            def g():
                nonlocal assigned, deleted, read
                global shared
                assigned = shared = read
                del deleted
            return [(last := x) for x in read]
    """
    outer = scope_named(source, "f")
    assert outer.written_inside == {"assigned", "deleted", "last"}
    assert outer.module.written_inside == {"shared"}
    assert outer.children[0].deleted == {"deleted"}
    assert outer.children[1].owner("last") is outer


def test_a_function_alone_keeps_its_nonlocal_names_free():
    function = ast.parse("def f():\n nonlocal n\n n += 1").body[0]
    scopes = resolve(function)
    assert scopes[function].kind is Kind.FUNCTION
    assert scopes[function].binding("n") is Binding.FREE


def test_a_postponed_annotation_has_scopes_but_captures_nothing():
    tree = ast.parse("'doc'\nfrom __future__ import annotations\ndef f(x):\n y: lambda: x")
    scopes = resolve(tree)
    function = tree.body[2]
    assert scopes.annotations is Annotations.POSTPONED
    assert not scopes[function.body[0].annotation].evaluated
    assert scopes[function].binding("x") is Binding.LOCAL


def test_depth_is_not_limited():
    body = ast.Name("x", ast.Load())
    no_arguments = ast.parse("lambda: 0").body[0].value.args
    for _ in range(5000):
        body = ast.Lambda(no_arguments, ast.UnaryOp(ast.Not(), body))
    function = ast.parse("def f(x): return 0").body[0]
    function.body[0].value = body
    scopes = resolve(function)
    assert scopes.all[-1].owner("x") is scopes[function]


def test_the_example_in_the_docstring():
    assert doctest.testmod(clew.scopes) == (0, 5)
