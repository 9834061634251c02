import argparse
import copy
import dis
import opcode
import pickle

import pytest

from clew.bytecode import (
    UNSET,
    BinaryOp,
    Bytecode,
    CellVar,
    Compare,
    ConcreteBytecode,
    ConcreteInstr,
    FreeVar,
    Instr,
    InstrLocation,
    Label,
    instr,
)


@pytest.mark.parametrize(
    ("name", "arg", "error"),
    [
        ("NO_SUCH_THING", UNSET, ValueError),
        ("EXTENDED_ARG", 1, ValueError),
        ("NOP", 0, ValueError),
        ("LOAD_CONST", UNSET, ValueError),
        ("LOAD_CONST", Label(), ValueError),
        ("JUMP_FORWARD", 1, TypeError),
        ("LOAD_FAST", 1, TypeError),
        ("STORE_DEREF", "a", TypeError),
        ("STORE_NAME", CellVar("a"), TypeError),
        ("LOAD_GLOBAL", "a", TypeError),
        ("LOAD_GLOBAL", (1, "a"), TypeError),
        ("COMPARE_OP", 2, TypeError),
        ("BINARY_OP", 99, TypeError),
        ("BUILD_LIST", "1", TypeError),
        ("BUILD_LIST", -1, ValueError),
        ("BUILD_LIST", 2**31, ValueError),
    ],
)
def test_bad_argument_is_refused_and_changes_nothing(name, arg, error):
    with pytest.raises(error, match=name):
        Instr(name, arg)
    instr = Instr("BUILD_LIST", 2**31 - 1)
    with pytest.raises(error):
        instr.set(name, arg)
    assert instr == Instr("BUILD_LIST", 2**31 - 1)


def test_setters_check_too():
    instr = Instr("COMPARE_OP", Compare.LT)
    with pytest.raises(TypeError):
        instr.arg = "<"
    with pytest.raises(ValueError, match="no argument"):
        instr.name = "NOP"
    instr.set("BINARY_OP", BinaryOp.ADD)
    assert (instr.name, instr.opcode, instr.arg) == ("BINARY_OP", dis.opmap["BINARY_OP"], 0)


def test_equality():
    assert Instr("LOAD_CONST", (1.0, "a")) == Instr("LOAD_CONST", (1.0, "a")) != Instr("LOAD_CONST", (1, "a"))
    assert Instr("NOP", lineno=1) != Instr("NOP", lineno=2)
    assert CellVar("a") == CellVar("a") != FreeVar("a")


@pytest.mark.parametrize(
    "fields",
    [(None, 1, None, None), (2, 1, None, None), (1, None, 0, 1), (1, 1, 3, 2), (1, 1, 3, None), (-1, None, None, None)],
)
def test_impossible_location(fields):
    with pytest.raises(ValueError, match=r"lineno|col_offset"):
        InstrLocation(*fields)


def test_a_line_cannot_contradict_a_detailed_location():
    instr = Instr("NOP", location=InstrLocation(1, 2, 3, 4))
    with pytest.raises(RuntimeError, match="location"):
        instr.lineno = 5


def test_stack_effects():
    assert Instr("LOAD_GLOBAL", (True, "a")).stack_effect() == 2
    assert Instr("LIST_APPEND", 2).pre_and_post_stack_effect() == (-3, 2)


@pytest.mark.parametrize(("arg", "size"), [(255, 2), (256, 4), (65535, 4), (65536, 6), (2**31 - 1, 8)])
def test_concrete_sizes(arg, size):
    instr = ConcreteInstr("BUILD_LIST", arg)
    assert instr.size == len(instr.assemble()) == size
    assert int.from_bytes(instr.assemble()[1::2]) == arg


@pytest.mark.parametrize(
    ("numbers", "method"),
    [
        (instr.HAS_JUMP, "has_jump"),
        (instr.HAS_CONDITIONAL_JUMP, "is_cond_jump"),
        (instr.HAS_UNCONDITIONAL_JUMP, "is_uncond_jump"),
        (instr.HAS_FORWARD_RELATIVE_JUMP, "is_forward_rel_jump"),
        (instr.HAS_BACKWARD_RELATIVE_JUMP, "is_backward_rel_jump"),
        (instr.IS_INSTR_FINAL, "is_final"),
    ],
)
def test_the_sets_of_opcodes_agree_with_real_instructions(numbers, method):
    found = ConcreteBytecode.from_code(argparse.ArgumentParser._parse_known_args.__code__)
    assert {each.opcode for each in found if getattr(each, method)()} == numbers & {each.opcode for each in found}
    assert numbers & {each.opcode for each in found}


def test_the_tables_of_stack_effects_agree_with_real_instructions():
    for each in Bytecode.from_code(argparse.ArgumentParser._parse_known_args.__code__):
        if isinstance(each, Instr):
            varying = instr.DYNAMIC_STACK_EFFECTS.get(each.opcode)
            pair = varying(each.stack_effect(), each.arg, None) if varying else instr.STATIC_STACK_EFFECTS[each.opcode]
            assert pair == each.pre_and_post_stack_effect()


def test_what_clients_do_with_private_names():
    assert instr._UNSET() is pickle.loads(pickle.dumps(UNSET)) is copy.deepcopy(UNSET) is UNSET
    assert Instr("NOP")._opcode == opcode.opmap["NOP"]


def test_every_version_has_the_members_of_every_enumeration():
    members = instr.Intrinsic1Op.INTRINSIC_TYPEALIAS, instr.Intrinsic2Op(4), instr.CommonConstant.BUILTIN_ANY
    assert [(each.name, each.value) for each in members] == [
        ("INTRINSIC_TYPEALIAS", 11),
        ("INTRINSIC_SET_FUNCTION_TYPE_PARAMS", 4),
        ("BUILTIN_ANY", 4),
    ]
