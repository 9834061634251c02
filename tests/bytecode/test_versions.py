import dis
import opcode
import subprocess
import sys

import pytest

from clew.bytecode.versions import INTERNAL_OPS, OPS, VERSION, Action, Kind, Operand, load
from clew.errors import ClewError

# `dis` charges a call's arguments to PRECALL, omits the value sent to a new generator, and counts the returned value.
COUNTED_DIFFERENTLY = {"RETURN_GENERATOR", "RETURN_VALUE"} | ({"PRECALL", "CALL"} if "PRECALL" in OPS else set())


def effects(op):
    for arg in range(200):
        for jump in {False, op.jumps}:
            try:
                yield arg, jump, op.effect(arg, jump)
            except ValueError:
                continue


def test_only_internal_opcodes_lack_a_row():
    assert set(INTERNAL_OPS) <= {"RESERVED", "INTERPRETER_EXIT", "EXIT_INIT_CHECK", "ENTER_EXECUTOR", "TRACE_RECORD"}


@pytest.mark.parametrize("name", sorted(set(OPS) - COUNTED_DIFFERENTLY))
def test_effects_agree_with_dis(name):
    op = OPS[name]
    found = list(effects(op))
    assert found
    for arg, jump, effect in found:
        expected = dis.stack_effect(op.number, None if op.operand is Operand.NONE else arg, jump=jump)
        assert len(effect.pushes) - len(effect.pops) == expected
        assert op.counts(arg, jump) == (len(effect.peeks), len(effect.pops), len(effect.pushes))


@pytest.mark.parametrize(
    ("operands", "numbers"),
    [
        ({Operand.CONSTANT}, opcode.hasconst),
        ({Operand.NAME}, opcode.hasname),
        ({Operand.FORWARD, Operand.BACKWARD}, opcode.hasjrel),
        ({Operand.LOCAL, Operand.LOCAL_PAIR, Operand.CELL}, opcode.haslocal + opcode.hasfree),
        (
            {*Operand.__members__.values()} - {Operand.NONE},
            getattr(opcode, "hasarg", range(opcode.HAVE_ARGUMENT, 256)),
        ),
    ],
)
def test_operands_agree_with_opcode(operands, numbers):
    assert {op for op in OPS.values() if op.operand in operands} == {op for op in OPS.values() if op.number in numbers}


@pytest.mark.parametrize(
    ("source", "action", "detail"),
    [
        *[(f"a {sign} b", Action.BINARY, sign) for sign in ["+", "&", "//", "<<", "@", "*", "%", "|", "**", "^"]],
        *[(f"a {sign} b", Action.COMPARE, sign) for sign in opcode.cmp_op],
        *[(f"{sign} a", Action.UNARY, sign) for sign in ["+", "-", "~", "not"]],
        ("a /= b", Action.BINARY, "/="),
        ("a not in b", Action.CONTAINS, "not in"),
        ("a is not b", Action.IS, "is not"),
        ("a[b]", Action.LOAD_ITEM, None),
        ("a.b()", Action.LOAD_METHOD, None),
        ("from a import *", Action.IMPORT_STAR, None),
    ],
)
def test_actions_say_what_the_source_does(source, action, detail):
    found = [OPS[each.opname].effect(each.arg or 0) for each in dis.get_instructions(source)]
    assert (action, detail) in [(effect.action, effect.detail) for effect in found]


def test_null_is_on_the_side_that_the_compiler_puts_it():
    names = [each.opname for each in dis.get_instructions("f()")]
    assert (names.index("PUSH_NULL") < names.index("LOAD_NAME")) == VERSION.null_goes_before_callable
    assert Kind.NULL in OPS["CALL"].effect(0).pops[0 if VERSION.null_goes_before_callable else 1].kind


def test_sources_follow_objects_through_shuffles():
    assert OPS["COPY"].effect(3).sources == (0,)
    assert OPS["SWAP"].effect(4).sources == (3, 1, 2, 0)


@pytest.mark.parametrize("minor", range(11, 16))
def test_every_table_loads_everywhere(minor):
    assert "RESUME" in load("cpython", 3, minor).rows


@pytest.mark.parametrize("interpreter", [("cpython", 3, 99), ("pypy", 3, 11)])
def test_unknown_interpreter_is_refused(interpreter):
    with pytest.raises(ClewError, match="does not know the bytecode of {} {}.{}".format(*interpreter)):
        load(*interpreter)


def test_import_is_light():
    script = "import sys; before = set(sys.modules); import clew.bytecode; print(*set(sys.modules) - before)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    packages = {name.partition(".")[0] for name in modules}
    assert packages - sys.stdlib_module_names == {"clew"}
    assert not packages & {"dataclasses", "inspect", "dis"}
