"""Whatever the compiler makes verifies and comes back identical."""

import copy
import dis
import pickle
import warnings
from pathlib import Path

import pytest

from clew.bytecode import UNSET, Bytecode, ConcreteBytecode, ControlFlowGraph, Instr, TryBegin, verify
from tests.bytecode.corpus import differences, faults, library_code, nested

CASES = sorted(Path(__file__).parent.glob("cases/*.py"))


def compiled(source):
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(source, "<case>", "exec", dont_inherit=True)
    except SyntaxError:
        pytest.skip("written for a later version")


def each(template, count, separator=", "):
    return separator.join(template.format(n=n) for n in range(count))


def test_sample_of_the_standard_library():
    codes = [code for code, _ in zip(library_code(every=23), range(400), strict=False)]
    assert len(codes) > 300
    assert [(code, fault) for code in codes for fault in faults(code)] == []


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_cases(path):
    assert [(code, fault) for code in nested(compiled(path.read_text())) for fault in faults(code)] == []


WIDE = {
    "names": each("a{n} = b{n}.c{n}({n}.5)", 300, "\n"),
    "locals": "def f(a):\n " + each("v{n}, w{n} = a, v{n}", 200, "; "),
    "closure": f"def f({each('v{n}', 300)}):\n return lambda: [{each('v{n}', 300)}]",
    "keywords": f"f({each('k{n}=a', 300)})\nf({each('k{n}=a', 14)})",
    "defaults": f"def f({each('a{n}: x = y', 40)}, *, {each('b{n}: x = y', 40)}): pass",
    "unpacking": f"{each('a{n}', 255)}, *b, {each('c{n}', 300)} = d",
    "f-string": "f'" + each("{{a{n}!r:{{b}}}} ", 300) + "'",
    "t-string": "t'" + each("{{a{n}}} ", 300) + "'",
    "type parameters": f"class C[{each('T{n}', 300)}]: pass\ntype A[{each('T{n}', 40)}] = int",
    "patterns": f"match a:\n case C({each('k{n}=_', 40)}) | {{{each('{n}: _', 40)}}}: pass",
    "positions": "a = (" + "\n" * 5000 + " " * 5000 + "b)\nwhile a:" + "\n" * 70 + " c()",
    "constants": "a = 0.0; a = -0.0; a = 0; a = False; a = 0j; a = -0j; a = (0,); a = (0.0,); a = 1e999 - 1e999",
    "dead handler": "def f():\n try: pass\n except A as a: return g(1, 2, 3, 4)",
    "except* in loops": "def f():\n for a in b:\n  with c:\n   try: g()\n   except* A: h([])\n   except* B as b: raise",
}


@pytest.mark.parametrize("name", WIDE)
def test_wide_and_odd_code(name):
    assert [(code, fault) for code in nested(compiled(WIDE[name])) for fault in faults(code)] == []


@pytest.mark.parametrize("statement", ["while a: {}", "for b in a: {}", "try: {}\nfinally: c"])
def test_jumps_and_handlers_around_one_byte(statement):
    sizes = set()
    for count in range(116, 130):
        for odd in ("", "; -a"):
            code = compiled(statement.format("; ".join(["a"] * count) + odd))
            sizes.add(dis.EXTENDED_ARG in code.co_code[::2])
            assert list(faults(code)) == []
    assert sizes == {False, True} or "try" in statement


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_inferred_handler_depths_behave_as_the_compilers(path):
    def rebuilt(code):
        bytecode = Bytecode.from_code(code)
        for item in bytecode:
            if isinstance(item, TryBegin):
                item.stack_depth = UNSET
            elif isinstance(item, Instr) and isinstance(item.arg, type(code)):
                item.arg = rebuilt(item.arg)
        return bytecode.to_code()

    code = compiled(path.read_text())
    expected, actual = {"__name__": "case"}, {"__name__": "case"}
    exec(code, expected)
    exec(rebuilt(code), actual)
    assert repr(actual["result"]) == repr(expected["result"])


def test_the_comparison_notices_differences():
    zero, minus_zero = (compiled("a").replace(co_consts=(each,)) for each in (0.0, -0.0))
    assert differences(zero, minus_zero) == ["a constant"]
    assert differences(compiled("a"), compiled("(a)")) == ["co_linetable"]


def sample(a):
    try:
        return [b for b in a if b]
    finally:
        a.clear()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies(duplicate):
    bytecode = Bytecode.from_code(sample.__code__)
    for form in (bytecode, ControlFlowGraph.from_bytecode(bytecode), ConcreteBytecode.from_code(sample.__code__)):
        assert duplicate(form) == form
        assert differences(duplicate(form).to_code(), sample.__code__) == []


def test_pickling():
    code = compiled("try: a = b + 1\nexcept c: pass")
    assert differences(pickle.loads(pickle.dumps(Bytecode.from_code(code))).to_code(), code) == []


def test_depths_are_reported_by_offset():
    code = compiled("(a, b, c)")
    depths = verify(code)
    assert [depths[each.offset] for each in dis.get_instructions(code)][:6] == [0, 0, 1, 2, 3, 1]
