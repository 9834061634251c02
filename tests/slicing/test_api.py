import dis
import sys
from pathlib import Path

import pytest

import clew
from clew.bytecode.flat import decode


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    """Each slice traces all the functions under the working directory, and here that would be every test."""
    monkeypatch.chdir(tmp_path)


def names(found, code_name, arg=None):
    """The opcodes that the slice has from one code object, for one name if that is given."""
    return {
        each.name
        for each in found.sliced_instructions
        if each.code.co_name == code_name
        and (arg is None or arg == each.arg or (isinstance(each.arg, tuple) and arg in each.arg))
    }


def lines(found, function):
    """The slice's lines, counted from the function's `def`."""
    return [line - function.__code__.co_firstlineno for line in found.lines[__file__]]


def test_a_closure_holds_the_cell_its_store_and_its_load():
    def outer():
        kept = 1
        spare = 2

        def inner():
            return kept

        def other():
            return spare

        return inner()

    found = clew.slice_function_at_return(outer)
    assert {"MAKE_CELL", "STORE_DEREF"} <= names(found, "outer", "kept")
    assert "LOAD_DEREF" in names(found, "inner", "kept")
    assert "STORE_DEREF" not in names(found, "outer", "spare")
    assert names(found, "other") == set()


def test_a_class_body_that_reads_an_enclosing_variable():
    def outer():
        size = 8

        class Tile:
            area = size

        return Tile.area

    found = clew.slice_function_at_return(outer)
    assert "STORE_DEREF" in names(found, "outer", "size")
    assert names(found, "Tile", "size") & {"LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"}
    assert {"LOAD_BUILD_CLASS", "MAKE_FUNCTION", "CALL"} <= names(found, "outer")


@pytest.mark.parametrize(("inner", "read", "unread"), [(True, "Inner", "Outer"), (False, "Outer", "Inner")])
def test_nested_classes_keep_an_attribute_apart(inner, read, unread):
    def pick(inner):
        class Outer:
            limit = 1

            class Inner:
                limit = 2

        return Outer.Inner.limit if inner else Outer.limit

    found = clew.slice_function_at_return(pick, inner)
    assert names(found, read, "limit") == {"STORE_NAME"}
    assert names(found, unread, "limit") == set()


def first_of(first, second):
    return first


def test_an_ignored_argument_is_out():
    def caller():
        used = 1
        ignored = 2
        return first_of(used, second=abs(ignored))

    found = clew.slice_function_at_return(caller)
    assert "STORE_FAST" in names(found, "caller", "used")
    assert names(found, "caller", "abs") == set()
    assert caller.__code__.co_firstlineno + 2 not in found.lines[__file__]
    assert "RETURN_VALUE" in names(found, "first_of")


def test_the_instructions_are_the_originals_once_each():
    def total(count):
        result = 0
        for number in range(count):
            result += number.bit_length()
        return result

    original = total.__code__
    found = clew.slice_function_at_return(total, count=5)
    assert total.__code__ is original
    listed = {each.offset: each for each in dis.get_instructions(original)}
    offsets = [each.offset for each in found.sliced_instructions]
    assert len(offsets) == len(set(offsets)) > 8
    for each in found.sliced_instructions:
        assert each.code is original
        assert (each.name, each.location.lineno) == (listed[each.offset].opname, listed[each.offset].positions.lineno)


def test_a_code_object_and_a_method():
    def double(n):
        spare = n + 1  # noqa: F841
        return n * 2

    class Box:
        def size(self):
            return 3

    assert lines(clew.slice_function_at_return(double.__code__, 4), double) == [2]
    assert lines(clew.slice_function_at_return(Box().size), Box.size) == [1]


def test_what_the_function_raises_is_passed_on_and_nothing_stays_traced():
    escaped = []

    def fail():
        escaped.append(lambda: 1)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        clew.slice_function_at_return(fail)
    assert "STORE_SUBSCR" not in {each.op.name for each in decode(escaped[0].__code__).instructions}


def test_what_cannot_be_sliced_is_named():
    with pytest.raises(clew.ClewError, match=r"len.*not a function written in Python"):
        clew.slice_function_at_return(len, [])
    with pytest.raises(clew.ClewError, match="no module 'no_such_module'"):
        clew.slice_module_at_return("no_such_module")
    with pytest.raises(clew.ClewError, match=r"cannot read .*missing\.py"):
        clew.slice_module_at_return("missing.py")
    with pytest.raises(RuntimeError, match="already tracing"):
        clew.slice_function_at_return(lambda: clew.slice_function_at_return(first_of, 1, 2))


def test_a_module_by_name_and_the_modules_that_it_imports(project, monkeypatch):
    rates = project.write("RATE = 2\nFEE = 3\n", "shop/rates.py")
    main = project.write("from .rates import *\nspare = FEE\ntotal = RATE * 5\n", "shop/main.py")
    monkeypatch.chdir(project.directory)
    monkeypatch.syspath_prepend(project.directory)
    for _ in range(2):
        assert clew.slice_module_at_return("shop.main", "total").lines == {str(main): [1, 3], str(rates): [1]}
    assert not {"shop.main", "shop.rates"} & sys.modules.keys()
    assert not list(Path(project.directory).rglob("*.pyc"))
    with pytest.raises(clew.ClewError, match="'result' is not set"):
        clew.slice_module_at_return("shop.main")
