"""Whatever CPython compiles converts to something that it compiles too, and whose size is linear."""

import ast
import contextlib
import sys
import textwrap

import pytest

from clew.anf import Reason, convert, transform
from tests.anf.running import output_of

PRELUDE = (
    "import contextlib\ndef n(x):\n print(x if isinstance(x, int) else '')\n return x\nc = contextlib.nullcontext\n"
)


def nest(header, depth, core="print(n(1) + n(2))"):
    for _ in range(depth):
        core = header.replace("BODY", textwrap.indent(core, " "))
    return core


# Each shape, and a size that every supported version compiles.
UNLIMITED = {
    "sum": (lambda k: "print(" + "n(1) + " * k + "0)", 900),
    "attributes": (lambda k: "print(n(1)" + ".real" * k + ")", 900),
    "nots": (lambda k: "if " + "not " * k + "(n(1) and n(0)): print(1)", 900),
    "calls": (lambda k: "n(" * k + "1" + ")" * k, 190),
    "and": (lambda k: "print(" + "n(1) and " * k + "0)", 900),
    "comparisons": (lambda k: "print(" + "n(1) <= " * k + "0)", 900),
    "and-or": (lambda k: "print(" + "n(1) and (n(0) or (" * k + "7" + "))" * k + ")", 90),
    "and-or-test": (lambda k: "if " + "n(1) and (n(0) or (" * k + "7" + "))" * k + ": print(1)", 90),
    "else-chain": (lambda k: "print(" + "n(1) if n(0) else " * k + "2)", 900),
    "elif": (lambda k: "if n(0): pass\n" + "elif n(0): print(n(1))\n" * k + "else: print(n(2))", 900),
    "guards": (lambda k: "match n(1):\n" + " case x if n(0): pass\n" * k + " case _: print(n(2))", 300),
    "fields": (lambda k: "print(f'" + "{n(1)}" * k + "')", 250),
    "returns": (lambda k: "if n(0): return n(n(1))\n" * k + "print(1)", 300),
    "stars": (lambda k: "print(len({" + "**n({}), n(1): 2, " * k + "}), " + "*n([1]), " * k + ")", 200),
}
LIMITED = {
    "loops": (lambda k: nest("for _ in n([1]):\nBODY", k), 20),
    "whiles": (lambda k: nest("while n(1):\nBODY\n break\nelse: pass", k, "return n(n(1))"), 20),
    "withs": (lambda k: nest("with n(c)():\nBODY", k), 20),
    "items": (lambda k: "with " + "n(c)(), " * k + "c(): print(n(1))", 19),
    "trys": (lambda k: nest("try:\nBODY\nexcept KeyError: n(n(1))", k), 19),
    "handlers": (lambda k: nest("try: n(n(1) // 0)\nexcept Exception:\nBODY", k), 10),
    "ifs": (lambda k: nest("if n(0): pass\nelif n(1):\nBODY", k), 97),
    "defs": (lambda k: nest("def f():\nBODY\nn(f())", k), 97),
    "clauses": (lambda k: "print([n(x) " + "for x in n([1]) " * k + "])", 30),
    "comprehensions": (lambda k: "print(" + "[" * k + "n(1)" + " for x in n([1])]" * k + ")", 18),
    "lambdas": (lambda k: "print((" + "lambda: " * k + "n(1))" + "()" * (k - 1) + ".__qualname__)", 120),
}


def in_function(body):
    return f"{PRELUDE}def main():\n{textwrap.indent(body, ' ')}\nmain()"


@contextlib.contextmanager
def room_to_unparse():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)
    yield
    sys.setrecursionlimit(limit)


def size(tree):
    return sum(1 for _ in ast.walk(tree))


@pytest.mark.parametrize("shape", UNLIMITED)
def test_long_and_deep_expressions_convert_in_full(shape):
    build, largest = UNLIMITED[shape]
    source = in_function(build(largest))
    converted, left = convert(ast.parse(source))
    assert left == []
    assert output_of(ast.unparse(converted)) == output_of(source)
    assert size(converted) < 2.2 * size(transform(ast.parse(in_function(build(largest // 2)))))


@pytest.mark.parametrize("shape", LIMITED)
def test_nesting_up_to_the_limits_of_cpython_still_compiles(shape):
    build, largest = LIMITED[shape]
    for depth in {largest // 4, largest // 2, largest * 3 // 4, largest - 2, largest - 1, largest}:
        source = in_function(build(depth))
        converted, left = convert(ast.parse(source))
        with room_to_unparse():
            text = ast.unparse(converted)
        assert output_of(text) == output_of(source)
        assert {entry.reason for entry in left} <= {Reason.NO_ROOM}


def test_the_recursion_limit_does_not_matter_and_is_restored():
    value = ast.Name("x", ast.Load())
    for _ in range(2000):
        value = ast.IfExp(ast.Name("c", ast.Load()), ast.Constant(1), ast.BoolOp(ast.Or(), [ast.Constant(0), value]))
    limit = sys.getrecursionlimit()
    converted = transform(ast.Expr(value), cleanup=False)
    assert sum(isinstance(node, ast.IfExp) for node in ast.walk(converted)) == 0
    assert sys.getrecursionlimit() == limit
