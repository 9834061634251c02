import dis
from types import CodeType, FunctionType

import pytest

from clew.bytecode import (
    UNSET,
    Bytecode,
    BytecodeError,
    CellVar,
    CompilerFlags,
    ConcreteBytecode,
    ConcreteInstr,
    FreeVar,
    Instr,
    Label,
    SetLineno,
    TryBegin,
    TryEnd,
    format_bytecode,
    infer_flags,
)
from clew.bytecode.versions import OPS

RESUME, RETURN, NOP = Instr("RESUME", 0), Instr("RETURN_VALUE"), Instr("NOP")


def run(bytecode, *arguments):
    return FunctionType(bytecode.to_code(), globals())(*arguments)


def instructions(bytecode):
    return [item for item in bytecode if isinstance(item, Instr)]


def test_a_replaced_constant_takes_the_place_of_the_old_one():
    def function():
        """Documented."""
        a = "old"
        return a, "kept"

    bytecode = Bytecode.from_code(function.__code__)
    next(each for each in instructions(bytecode) if each.arg == "old").arg = "new"
    assert bytecode.to_code().co_consts == ("Documented.", "new", "kept")
    assert run(bytecode) == ("new", "kept")


def test_a_name_goes_with_its_last_use():
    def function():
        old = len, max
        return old[:]

    bytecode = Bytecode.from_code(function.__code__)
    for each in instructions(bytecode):
        if each.arg in ("old", (False, "len")):
            each.arg = "new" if each.arg == "old" else (False, "min")
    assert (bytecode.to_code().co_names, bytecode.to_code().co_varnames) == (("min", "max"), ("new",))
    assert run(bytecode) == (min, max)


@pytest.mark.parametrize("docstring", ["New.", None])
def test_the_docstring_can_change_without_changing_a_constant_equal_to_it(docstring):
    def function():
        """Old."""
        return "Old."

    bytecode = Bytecode.from_code(function.__code__)
    bytecode.docstring = docstring
    assert (FunctionType(bytecode.to_code(), {}).__doc__, run(bytecode)) == (docstring, "Old.")


def test_constants_merge_only_if_they_cannot_be_told_apart():
    class Marker(bytes):
        pass

    values = [0, 0.0, -0.0, False, 0j, (0,), (0.0,), b"", Marker(), Marker(), [], [], 10**30, int("1" + "0" * 30)]
    bytecode = Bytecode([RESUME, *(Instr("LOAD_CONST", each) for each in values), Instr("BUILD_LIST", 14), RETURN])
    assert len(bytecode.to_code().co_consts) == 13
    assert list(map(repr, run(bytecode))) == list(map(repr, values))
    assert list(map(id, run(bytecode)[8:12])) == list(map(id, values[8:12]))


@pytest.mark.parametrize("verify", [True, False])
def test_handler_depths_follow_an_edit_that_deepens_the_stack(verify):
    def function(a):
        try:
            a = 1 / a
        except ZeroDivisionError:
            a = None
        return a

    bytecode = Bytecode.from_code(function.__code__)
    bytecode.insert(1, Instr("LOAD_CONST", "below"))
    for place in reversed(
        [place for place, item in enumerate(bytecode) if getattr(item, "name", "") == "RETURN_VALUE"]
    ):
        bytecode.insert(place, Instr("BUILD_TUPLE", 2))
    edited = FunctionType(bytecode.to_code(verify=verify), globals())
    assert (edited(0), edited(2)) == (("below", None), ("below", 0.5))


@pytest.mark.parametrize("distance", [254, 255, 256, 257, 65534, 65535, 65536])
def test_jumps_and_handlers_at_the_limits_of_a_prefix(distance):
    over, back = Label(), Label()
    begin = TryBegin(Label(), push_lasti=False)
    bytecode = Bytecode([RESUME, Instr("JUMP_FORWARD", over), back, Instr("LOAD_CONST", "done"), RETURN])
    bytecode += [*[NOP] * (distance - 2), over, begin, Instr("LOAD_CONST", KeyError), Instr("RAISE_VARARGS", 1)]
    bytecode += [TryEnd(begin), begin.target, Instr("POP_TOP"), Instr("JUMP_BACKWARD", back)]
    code = bytecode.to_code()
    assert FunctionType(code, {})() == "done"
    assert code.co_code[::2].index(OPS["JUMP_FORWARD"].number) == 1 + OPS["RESUME"].caches + (distance > 255) + (
        distance > 65535
    )


def test_jumps_that_push_each_other_over_one_by_one():
    # Each jump spans exactly 255 units, among them the next jump, and the last one is too long.
    labels = [Label() for _ in range(200)]
    bytecode = Bytecode([RESUME, Instr("JUMP_FORWARD", start := Label())])
    for number, label in enumerate(labels):
        bytecode += [Instr("JUMP_FORWARD", label), *[NOP] * 55, *labels[max(0, number - 1) : number], *[NOP] * 144]
    bytecode += [*[NOP] * 57, labels[-1], start, Instr("LOAD_CONST", "done"), RETURN]
    assert FunctionType(bytecode.to_code(compute_jumps_passes=10), {})() == "done"
    with pytest.raises(BytecodeError, match="did not settle"):
        bytecode.to_code(compute_jumps_passes=5)


def test_cells_and_free_variables():
    def outer(argument):
        class Inner:
            copied = argument

            def method(self):
                class Innermost:
                    outer = __class__

                    def method(self):
                        return __class__

    def inner_code(code):
        return next(each for each in code.co_consts if isinstance(each, CodeType))

    def variables(code):
        return {each.arg for each in instructions(Bytecode.from_code(code)) if isinstance(each.arg, CellVar | FreeVar)}

    body = inner_code(outer.__code__)
    assert variables(outer.__code__) == {CellVar("argument")}
    assert FreeVar("argument") in variables(body)
    assert {CellVar("__class__"), FreeVar("__class__")} <= variables(inner_code(inner_code(body)))


def test_a_cell_must_be_declared():
    with pytest.raises(BytecodeError, match="not in cellvars"):
        Bytecode([Instr("MAKE_CELL", CellVar("a")), RESUME]).to_code()


@pytest.mark.skipif("LOAD_FAST_LOAD_FAST" not in OPS, reason="no paired instructions")
def test_a_pair_splits_when_a_slot_passes_four_bits():
    bytecode = Bytecode([RESUME, Instr("LOAD_FAST_LOAD_FAST", ("a19", "a1")), Instr("BUILD_TUPLE", 2), RETURN])
    bytecode.argnames, bytecode.argcount = [f"a{number}" for number in range(20)], 20
    assert run(bytecode, *range(20)) == (19, 1)


def test_lines_are_inherited():
    bytecode = Bytecode([RESUME, SetLineno(7), NOP, Instr("NOP", lineno=9), Instr("LOAD_CONST", None), RETURN])
    bytecode.first_lineno = 3
    assert [each.positions.lineno for each in dis.get_instructions(bytecode.to_code())] == [3, 7, 9, 9, 9]


def test_legalize_gives_every_instruction_a_line():
    bytecode = Bytecode([Instr("NOP"), SetLineno(7), Instr("NOP")])
    bytecode.legalize()
    assert bytecode == [Instr("NOP", lineno=1), Instr("NOP", lineno=7)]


@pytest.mark.parametrize("form", [Bytecode, ConcreteBytecode])
@pytest.mark.parametrize(
    "change",
    [
        *({name: 5} for name in ("argcount", "posonlyargcount", "kwonlyargcount", "first_lineno", "flags")),
        *({name: "other"} for name in ("name", "qualname", "filename", "docstring")),
        *({name: ["other"]} for name in ("cellvars", "freevars")),
    ],
    ids=str,
)
def test_equality_covers_every_attribute(form, change):
    original = form.from_code(compile("while a: b", "", "exec"))
    changed = original.copy()
    assert changed == original == form.from_code(compile("while a: b", "", "exec")) != original[1:]
    setattr(changed, *next(iter(change.items())))
    assert changed != original


@pytest.mark.parametrize(("form", "stranger"), [(Bytecode, ConcreteInstr("NOP")), (ConcreteBytecode, NOP)])
def test_items_of_another_form_are_refused(form, stranger):
    code = form([SetLineno(1)])
    for put in (code.append, lambda item: code.insert(0, item), lambda item: code.__setitem__(0, item)):
        with pytest.raises(ValueError, match="can only hold"):
            put(stranger)
    assert len(code) == 1


def test_concrete_code_gets_the_caches_that_it_lacks():
    load = ConcreteInstr("LOAD_CONST", 0)
    items = [ConcreteInstr("RESUME", 0), load, load, ConcreteInstr("BINARY_OP", 0), ConcreteInstr("RETURN_VALUE")]
    assert run(ConcreteBytecode(items, consts=[21])) == 42


@pytest.mark.parametrize(
    "source",
    ["def f(): pass", "def f(): yield", "def f(): yield from a", "async def f(): await a", "async def f(): yield"],
)
def test_inferred_flags_are_the_compilers(source):
    code = compile(source, "", "exec").co_consts[0]
    bytecode = Bytecode.from_code(code)
    bytecode.flags &= ~0x2A1
    assert infer_flags(bytecode) == code.co_flags | CompilerFlags.NOFREE


def test_await_cannot_be_made_synchronous():
    with pytest.raises(ValueError, match="asynchronous"):
        Bytecode([Instr("GET_AWAITABLE", 0)]).update_flags(is_async=False)


def test_formatting():
    begin = TryBegin(Label(), True, UNSET)
    bytecode = Bytecode([begin, Instr("LOAD_CONST", "a", lineno=2), TryEnd(begin), begin.target, RETURN])
    assert format_bytecode(bytecode).splitlines() == [
        "    TryBegin 0 -> <label_instr3> [?] last_i",
        "      LOAD_CONST 'a'",
        "    TryEnd (0)",
        "",
        "label_instr3:",
        "    RETURN_VALUE",
        "",
    ]
    assert "L.  2   1: LOAD_CONST 'a'" in format_bytecode(bytecode, lineno=True)


def test_tables_made_by_hand_are_ordered_by_use():
    loads = [ConcreteInstr("LOAD_CONST", 2), ConcreteInstr("LOAD_CONST", 0)]
    concrete = ConcreteBytecode(loads, consts=[1, 2, 3])
    assert concrete.copy().to_bytecode().to_concrete_bytecode().consts == [3, 1]
    assert ConcreteBytecode.from_code(concrete.to_code()).copy().to_bytecode().to_concrete_bytecode().consts == [
        1,
        2,
        3,
    ]
