"""The builder used directly. The random programs in tests/expr reach the rest of it."""

import dis
import inspect
import signal
import sys
from contextlib import nullcontext

import pytest

from clew.bytecode import Builder, BytecodeError
from clew.bytecode.flat import decode, encode
from clew.bytecode.fragment import Fragment
from tests.systems import needs


def call(b, name, *constants):
    b.load(name)
    with b.call():
        for constant in constants:
            b.load_const(constant)


def test_names_resolve_when_the_code_is_finished():
    b = Builder("outer", ["parameter"])
    with b.function("middle") as middle:
        with middle.function("inner") as inner:
            for name in ("later", "parameter", "len"):
                inner.load(name)
            inner.build_tuple(3)
            inner.return_()
        middle.return_()
    b.load_const(2)
    b.define("later")
    b.return_()
    middle = b.to_function()(1)
    assert middle()() == (2, 1, len)
    assert sorted(middle.__code__.co_freevars) == ["later", "parameter"]


def test_defaults_come_from_the_stack_in_order():
    b = Builder("outer")
    for number in range(5):
        b.load_const(number)
    with b.function("inner", ["a", "b=", "/", "c=", "d=", "*", "e=", "f", "g="]):
        pass
    b.return_()
    assert str(inspect.signature(b.to_function()())) == "(a, b=0, /, c=1, d=2, *, e=3, f, g=4)"


@pytest.mark.parametrize(
    ("operations", "kind"),
    [
        (["yield_"], inspect.isgeneratorfunction),
        (["await_"], inspect.iscoroutinefunction),
        (["yield_", "await_"], inspect.isasyncgenfunction),
    ],
)
def test_the_kind_of_function_is_inferred(operations, kind):
    b = Builder("f", ["x"])
    b.load("x")
    for operation in operations:
        getattr(b, operation)()
    b.pop()
    assert kind(b.to_function())


def test_a_backward_branch_over_a_long_body_with_many_locals():
    b = Builder("count", ["n"])
    top = b.label()
    b.place(top)
    for number in range(300):
        b.load("n")
        b.define(f"v{number}")
    b.load("v299")
    b.load_const(1)
    b.binary("-")
    b.copy()
    b.assign("n")
    b.jump_if(True, top)
    b.load("v0")
    b.return_()
    assert b.to_function()(5) == 1


def test_depths_do_not_count_the_slots_of_constructs():
    b = Builder("f", ["items", "manager"])
    b.build_list(0)
    b.load("items")
    with b.for_():
        b.load("manager")
        with b.with_():
            b.pop()
            b.load("abs")
            with b.call():
                b.copy()
            b.list_append(2)
        b.pop()
    b.return_()
    assert b.to_function()([-1, 2], nullcontext()) == [1, 2]


def test_deleting():
    b = Builder("f", ["owner", "table", "x"])
    b.load("owner")
    b.delete_attribute("field")
    b.load("table")
    b.load_const("key")
    b.delete_item()
    b.delete("x")
    b.load("x")
    b.return_()
    owner, table = type("Owner", (), {"field": 1}), {"key": 1}
    with pytest.raises(UnboundLocalError):
        b.to_function()(owner, table, 1)
    assert (hasattr(owner, "field"), table) == (False, {})


def test_leaving_an_unfinished_call_leaks_nothing():
    b = Builder("f", ["items"])
    b.load("items")
    with b.call_method("append"):
        b.load("items")
        b.load_const(1)
        b.return_()
    b.return_()
    function, items = b.to_function(), []
    before = sys.getrefcount(items)
    assert [function(items) for _ in range(100)] == [1] * 100
    assert (sys.getrefcount(items), items) == (before, [])


def test_a_load_outlives_a_store_to_its_variable():
    b = Builder("f")
    b.build_list(0)
    b.define("x")
    b.load("x")
    b.build_dict(0)
    b.define("x")
    b.load("x")
    b.build_tuple(2)
    b.return_()
    assert b.to_function()() == ([], {})


def test_closing_a_generator_runs_its_finally():
    b = Builder("f", ["log"])
    with b.try_():
        b.load_const(1)
        b.yield_()
        b.pop()
        for _ in b.finally_():
            call(b, "log", "closed")
            b.pop()
    log = []
    generator = b.to_function()(log.append)
    next(generator)
    generator.close()
    assert log == ["closed"]


@needs("interval timers")
def test_a_signal_in_an_empty_loop_reaches_the_loop_s_handler():
    b = Builder("spin")
    with b.try_():
        with b.loop():
            pass
        b.except_()
        b.return_()
    spin = b.to_function()
    previous = signal.signal(signal.SIGVTALRM, lambda *_: 1 / 0)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        assert isinstance(spin(), ZeroDivisionError)
    finally:
        signal.signal(signal.SIGVTALRM, previous)


def test_appending_to_a_string_stays_linear():
    b = Builder("f", ["text", "more"])
    b.load("text")
    b.load("more")
    b.binary("+=")
    b.assign("text")
    b.load("text")
    b.return_()
    assert "STORE_FAST" in [instruction.opname for instruction in dis.get_instructions(b.to_code())]


def unbalanced_if(b):
    b.load("x")
    with b.if_():
        b.load("x")


def jump_out_of_try(b):
    label = b.label()
    with b.try_():
        b.jump(label)


def pop_an_iterator(b):
    b.load("x")
    with b.for_():
        b.pop()
        b.pop()


def loop_that_grows(b):
    with b.loop():
        b.load("x")


def short_finally(b):
    with b.try_():
        next(b.finally_())


def after_the_end(b):
    with b.function("inner") as inner:
        pass
    inner.load("x")


def append_to_a_tuple(b):
    b.build_tuple(0)
    b.load("x")
    b.list_append()
    b.return_()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (Builder.pop, "takes 1 from the stack, but this function has only 0"),
        (Builder.copy, "no value at depth 1"),
        (Builder.break_, "'break' is outside a loop"),
        (Builder.else_, "this function cannot have an `else_`"),
        (Builder.except_, "`except_` is out of place"),
        (lambda b: b.load("x"), "this function leaves 1 on the stack"),
        (lambda b: b.load(1), "a name must be a string, not 1"),
        (lambda b: b.binary("<"), "'<' is not a binary operator"),
        (lambda b: b.build_list(-1), "a count must be a whole number"),
        (lambda b: b.jump(b.label()), "jumped to but never placed"),
        (lambda b: b.at(3, 0, 2, 0), "is not a position"),
        (lambda b: (b.load_reference(b), b.pop()), "only `to_function` can finish it"),
        (lambda b: Builder("f", ["a", "*a"]), "duplicate parameter 'a'"),
        (lambda b: Builder("f", ["**a", "b"]), "'b' is malformed or out of place"),
        (lambda b: Builder("f", "ab"), "not the one string"),
        (lambda b: Builder.module().return_(), "'return' is outside a function"),
        (unbalanced_if, "depths differ by 1"),
        (jump_out_of_try, "a label belongs to another construct"),
        (pop_an_iterator, "this loop has only 0"),
        (loop_that_grows, "this loop leaves 1"),
        (short_finally, "ended early"),
        (after_the_end, "the code of 'inner' is finished"),
        (append_to_a_tuple, "LIST_APPEND needs a list"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    b = Builder("f", ["x"])
    with pytest.raises(BytecodeError, match=message):
        mistake(b)
        b.to_code()


def test_a_fragment_splices_into_other_code():
    def double(x):
        return x * 2

    flat, seen = decode(double.__code__), {}
    fragment = Fragment(flat)
    fragment.copy()
    fragment.unary("-")
    fragment.load_const("result")
    fragment.swap()
    fragment.build_tuple(2)
    fragment.load_const(seen)
    fragment.load_const("last")
    fragment.store_item()
    flat.instructions[-1:-1] = fragment.take(flat.instructions[-1].position)
    flat.stacksize += 3
    double.__code__ = encode(flat)
    assert (double(4), seen, fragment.take()) == (8, {"last": ("result", -8)}, [])
