"""What the instrumenter emits passes the verifier. `python -m benchmarks.instrument` checks the whole library."""

import ast
import sysconfig
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from textwrap import indent

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

import clew
from clew.slicing import DynamicSlice
from clew.tracing import Options
from clew.tracing.instrumenter import WatchedLine
from tests.tracing.recorded import EVERY_OBSERVER, check, tracer_of

LIBRARY = Path(sysconfig.get_path("stdlib"))
FILES = [path for path in sorted(LIBRARY.glob("*.py")) if path.stat().st_size < 60_000]
SAMPLE = [*FILES[::20], *(LIBRARY / "asyncio" / name for name in ("tasks.py", "locks.py", "timeouts.py"))]


@pytest.mark.parametrize("path", SAMPLE, ids=lambda path: path.stem)
def test_a_sample_of_the_standard_library(path):
    code = compile(path.read_bytes(), str(path), "exec")
    (count,) = {check(code, options) for options in EVERY_OBSERVER}
    assert count > 0


def test_any_line_can_be_watched():
    source = """\
async def everything(a, *b, c=1):
    async with a as x, b:
        async for y in x:
            yield [z async for z in y if await z]
    while (n := next(a, None)) is not None and 0 < n < 9:
        try:
            print(f"{n!r:{c}}", *b, **{"end": c})
        except* KeyError as error:
            del n
        finally:
            c += 1
    match a:
        case [1, *rest] | {"k": int(rest)}:
            class Inner(a.b.c()):
                d = c, super().e()
"""
    code = compile(source, "everything", "exec")
    for line in range(1, source.count("\n") + 1):
        for watched in (WatchedLine(0, line), WatchedLine(0, line, "c"), WatchedLine(0, line, forward=True)):
            assert check(code, Options((watched, WatchedLine(1, 5)))) >= 3


ASSERTIONS = """\
def plain(x):
    assert x.real + 1 == len([x, x]) < 2
def alternatives(x):
    for each in range(2):
        assert x > 5 or each == 0 and not [y for y in "a" if x < 0]
def named(x):
    assert (y := x - 1)
def with_message(x):
    assert x is None, f"{[each for each in range(x)]}" if x else "no"
def caught(x):
    try:
        with open(__file__):
            assert {"k": x} == {"k": 2}
    finally:
        x = 0
"""


@pytest.mark.parametrize("name", ["plain", "alternatives", "named", "with_message", "caught"])
def test_pytest_explains_an_assertion_as_it_does_untraced(name):
    def failure(code):
        exec(code, namespace := {"__file__": __file__})
        with pytest.raises(AssertionError) as raised:
            namespace[name](1)
        return str(raised.value), raised.traceback[-1].lineno

    rewrite_asserts(tree := ast.parse(ASSERTIONS), ASSERTIONS.encode())
    code, options = compile(tree, "test_it.py", "exec"), Options(untaken=True, assertions=True)
    assert check(code, options) >= 6
    with tracer_of(options=options) as tracer:
        traced = failure(tracer.prepare(code, ASSERTIONS.encode()))
    assert traced == failure(code)


def test_a_function_past_every_one_byte_limit(project):
    names = [f"v{n}" for n in range(400)]
    body = "".join(f"        {name} = {n}.5 + abs({n})\n" for n, name in enumerate(names))
    path = project.write(f"def f():\n    for _ in range(2):\n{body}    return v399\nresult = f()\n")
    assert clew.slice_module_at_return(path).lines == {str(path): [1, 2, 402, 403, 404]}


SURROUNDINGS = (
    "if flag:\n@",
    "for _ in 'a':\n@",
    "while flag:\n@",
    "with nullcontext():\n@",
    "try:\n@\nfinally:\n    if flag:\n        abs(1)",
    "try:\n@\nexcept KeyError:\n    pass",
    "try:\n    1 / 0\nexcept ZeroDivisionError as error:\n@",
    "try:\n    1 / 0\nfinally:\n@",
    "match flag:\n    case 1:\n        if flag:\n    @",
)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("statement", ["return 7", "return None", "return", "return flag", "return (1, 2)"])
def test_a_return_keeps_its_line_wherever_the_compiler_moves_it(statement):
    for outer, inner in product(SURROUNDINGS, repeat=2):
        body = statement
        for surrounding in (inner, outer, "def f(flag):\n@"):
            before, _, after = surrounding.partition("@")
            margin = before.rpartition("\n")[2]
            body = before.removesuffix(margin) + indent(body, "    " + 2 * margin) + after
        namespace = {"nullcontext": nullcontext}
        with tracer_of() as tracer:
            exec(tracer.prepare(compile(body, "returns", "exec")), namespace)
            namespace["f"](1)
            recording = tracer.recording(tracer.take_outcome())
        lines = DynamicSlice(recording, recording.slice([recording.ending.node])).lines.get("returns", [])
        assert any("return" in body.split("\n")[line - 1] for line in lines), body
