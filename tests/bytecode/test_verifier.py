"""Each mistake is made by editing code that the compiler wrote, so one table serves every version."""

import contextlib
import random
import sys
from itertools import islice
from types import FunctionType

import pytest

from clew.bytecode import (
    Bytecode,
    BytecodeError,
    CompilerFlags,
    ConcreteBytecode,
    ConcreteInstr,
    ControlFlowGraph,
    Instr,
    Label,
    TryBegin,
    TryEnd,
    verify,
)
from clew.bytecode.flat import decode, pack
from clew.bytecode.verifier._entry import generator_index
from clew.bytecode.verifier._machine import Machine, general
from clew.bytecode.versions import OPS, VERSION, Operand
from tests.bytecode.corpus import library_code
from tests.bytecode.edits import ONE, POP, before_body, edited, read, skipping
from tests.bytecode.slips import crashes, slips
from tests.systems import needs


def flagged(source, flags):
    bytecode = read(source)
    bytecode.flags ^= flags
    return bytecode


def null_on_the_wrong_side():
    call = [Instr("LOAD_FAST", "a"), Instr("PUSH_NULL")][:: 1 if VERSION.null_goes_before_callable else -1]
    return before_body(*call, *[Instr(name, 0) for name in ("PRECALL", "CALL") if name in OPS])


def guarded(depth, *items, close=True):
    bytecode = before_body(begin := TryBegin(Label(), False, depth), *items, *[TryEnd(begin)] * close)
    bytecode += [begin.target, Instr("RERAISE", 0)]
    return bytecode


CLOSURE = "def f(a):\n def g(): return a\n return g"
GENERATOR = "def f(a): yield a"

MISTAKES = {
    "a loop that grows the stack": (
        "stack-depth",
        lambda: before_body(top := Label(), ONE, Instr("JUMP_BACKWARD", top)),
    ),
    "popping what only one path pushed": ("stack-underflow", lambda: skipping(ONE, then=[POP])),
    "returning what one path left NULL": (
        "null",
        lambda: skipping(ONE, first=[Instr("PUSH_NULL")], then=[Instr("RETURN_VALUE")]),
    ),
    "popping an empty stack": ("stack-underflow", lambda: before_body(POP)),
    "reaching below the stack": ("stack-underflow", lambda: before_body(ONE, Instr("SWAP", 2))),
    "COPY 0": ("operand", lambda: before_body(ONE, Instr("COPY", 0))),
    "a vast stack": ("stack-size", lambda: before_body(ONE, Instr("UNPACK_SEQUENCE", 2**31 - 1))),
    "NULL on the wrong side": ("null", null_on_the_wrong_side),
    "NULL returned": ("null", lambda: before_body(Instr("PUSH_NULL"), Instr("RETURN_VALUE"))),
    "NULL stored": ("null", lambda: before_body(Instr("PUSH_NULL"), Instr("STORE_FAST", "b"))),
    "no COPY_FREE_VARS": ("closure", lambda: edited(CLOSURE, "COPY_FREE_VARS", [], depth=2)),
    "too many free variables": ("closure", lambda: edited(CLOSURE, "COPY_FREE", [Instr("COPY_FREE_VARS", 2)], depth=2)),
    "no MAKE_CELL": ("cell", lambda: edited("def f(a): return a, lambda: a", "MAKE_CELL", [])),
    "a cell overwritten": (
        "cell",
        lambda: edited("def f(a): return a, lambda: a", "RESUME", [..., ONE, Instr("STORE_FAST", "a")]),
    ),
    "a closure of values": ("closure", lambda: edited(CLOSURE, "BUILD_TUPLE", [POP, ONE, ...])),
    "a closure too short": ("closure", lambda: edited(CLOSURE, "BUILD_TUPLE", [POP, Instr("BUILD_TUPLE", 0)])),
    "appending to a tuple": ("kind", lambda: before_body(Instr("BUILD_TUPLE", 0), ONE, Instr("LIST_APPEND", 1))),
    "appending to an argument": ("kind", lambda: before_body(Instr("LOAD_FAST", "a"), ONE, Instr("LIST_APPEND", 1))),
    "a function of no code": ("kind", lambda: edited("def f(): return lambda: 0", "MAKE_FUNCTION", [POP, ONE, ...])),
    "looping over no iterator": (
        "kind",
        lambda: edited(
            "def f(a):\n for b in a: pass", "GET_ITER", [Instr("PUSH_NULL")] * (OPS["GET_ITER"].counts()[2] - 1)
        ),
    ),
    "reraising no exception": ("kind", lambda: before_body(ONE, Instr("RERAISE", 0))),
    "restoring no exception": ("kind", lambda: before_body(ONE, Instr("POP_EXCEPT"))),
    "a flag but no generator": ("generator", lambda: flagged("def f(): pass", CompilerFlags.GENERATOR)),
    "a generator but no flag": ("generator", lambda: flagged(GENERATOR, CompilerFlags.GENERATOR)),
    "two generator flags": ("generator", lambda: flagged(GENERATOR, CompilerFlags.COROUTINE)),
    "a second generator": ("generator", lambda: edited(GENERATOR, "LOAD_FAST", [Instr("RETURN_GENERATOR")])),
    "a yield without RESUME": ("sequence", lambda: edited(GENERATOR, "YIELD_VALUE", [..., Instr("NOP")])),
    "a return before the generator": (
        "generator",
        lambda: edited(GENERATOR, "RETURN_GEN", [ONE, Instr("RETURN_VALUE"), ...]),
    ),
    "a loop around RETURN_GENERATOR": (
        "generator",
        lambda: edited(GENERATOR, "RETURN_GEN", [top := Label(), ..., POP, Instr("JUMP_BACKWARD", top)]),
    ),
    "copying NULL": ("null", lambda: before_body(Instr("PUSH_NULL"), Instr("COPY", 1))),
    "TryBegin without TryEnd": ("try-markers", lambda: guarded(0, Instr("NOP"), close=False)),
    "nested TryBegin": ("try-markers", lambda: guarded(0, TryBegin(Label(), False))),
    "a label that is not there": ("label", lambda: before_body(Instr("JUMP_FORWARD", Label()))),
    "a label twice": ("label", lambda: before_body(twice := Label(), Instr("NOP"), twice)),
    "a jump the wrong way": ("jump", lambda: before_body(top := Label(), Instr("JUMP_FORWARD", top))),
}
if not VERSION.load_local_checks_binding:
    MISTAKES |= {
        "an unbound local": ("unbound-local", lambda: before_body(Instr("LOAD_FAST", "b"))),
        "a probe before END_FOR": (
            "sequence",
            lambda: edited("def f(a):\n for b in a: pass", "END_FOR", [Instr("NOP"), ...]),
        ),
        "keyword names left over": (
            "keywords",
            lambda: edited(
                "def f(a): a(1, b=2, c=3)", "CALL", [Instr(next(n for n in ("CALL_KW", "CALL") if n in OPS), 1)]
            ),
        ),
    }
if VERSION.branches_need_bool:
    MISTAKES |= {
        "no closure": ("closure", lambda: edited(CLOSURE, "SET_FUNCTION_ATTRIBUTE", [])),
    }
if "LOAD_FAST_BORROW" in OPS:
    BORROW = Instr("LOAD_FAST_BORROW", "a")
    MISTAKES |= {
        "overwriting a borrowed local": ("borrow", lambda: before_body(BORROW, ONE, Instr("STORE_FAST", "a"))),
        "deleting a method's owner": (
            "borrow",
            lambda: before_body(BORROW, Instr("LOAD_ATTR", (True, "b")), Instr("DELETE_FAST", "a")),
        ),
        "storing a borrowed reference": ("borrow", lambda: before_body(BORROW, Instr("STORE_FAST", "b"))),
    }


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake_is_refused(name):
    rule, make = MISTAKES[name]
    with pytest.raises(BytecodeError) as caught:
        make().to_code()
    assert caught.value.rule == rule
    assert f"[{rule}]" in str(caught.value)


def test_error_shows_the_place():
    with pytest.raises(BytecodeError) as caught:
        before_body(Instr("BUILD_TUPLE", 0), ONE, Instr("LIST_APPEND", 1)).to_code()
    assert str(caught.value).splitlines()[:5] == [
        "f, line 1: LIST_APPEND needs a list as its container, but may get a tuple [kind]",
        "       0  RESUME 0",
        "       1  BUILD_TUPLE 0",
        "       2  LOAD_CONST 1",
        "-->    3  LIST_APPEND 1",
    ]


def test_verifying_can_be_turned_off_and_done_later():
    bytecode = MISTAKES["NULL returned"][1]()
    graph = ControlFlowGraph.from_bytecode(bytecode)
    with pytest.raises(BytecodeError):
        graph.to_code()
    for code in (
        bytecode.to_code(verify=False),
        bytecode.to_code(check_pre_and_post=False),
        graph.to_code(verify=False),
        bytecode.to_concrete_bytecode().to_code(),
    ):
        with pytest.raises(BytecodeError, match="NULL"):
            verify(code)


def test_too_small_a_stack():
    bytecode = read("def f(a): return a, a")
    with pytest.raises(BytecodeError, match="needs 2 stack slots"):
        bytecode.to_code(stacksize=1)
    with pytest.raises(BytecodeError, match="needs 2 stack slots"):
        verify(bytecode.to_code().replace(co_stacksize=1))


def test_a_handler_that_keeps_too_much():
    bytecode = guarded(1, ONE, Instr("UNARY_NEGATIVE"), POP)
    with pytest.raises(BytecodeError, match="keeps 1 slots, but only 0"):
        bytecode.to_code(compute_exception_stack_depths=False)
    assert FunctionType(bytecode.to_code(), {})(5) == 5


def test_paths_may_join_with_different_depths():
    code = skipping(ONE, ONE, first=[Instr("LOAD_CONST", 0)], then=[Instr("RETURN_VALUE")]).to_code()
    assert (code.co_stacksize, FunctionType(code, {})(None), FunctionType(code, {})("a")) == (3, 0, 1)


def test_a_handler_may_leave_slots_behind_and_loop_since_it_cuts_the_stack():
    again, begin = Label(), TryBegin(Label(), push_lasti=True)
    attempt = [begin, Instr("LOAD_FAST", "a"), Instr("LOAD_CONST", 0), Instr("DELETE_SUBSCR"), TryEnd(begin)]
    bytecode = before_body(again, *attempt)
    bytecode += [begin.target, POP, ONE, ONE, Instr("BUILD_LIST", 2), Instr("STORE_FAST", "a")]
    bytecode.append(Instr("JUMP_BACKWARD", again))
    code = bytecode.to_code()
    assert (code.co_stacksize, FunctionType(code, {})(0)) == (3, [1])


def test_kinds_are_followed_through_locals():
    store, load = Instr("STORE_FAST", "b"), Instr("LOAD_FAST", "b")
    bytecode = before_body(Instr("BUILD_LIST", 0), store, load, ONE, Instr("LIST_APPEND", 1), Instr("RETURN_VALUE"))
    assert FunctionType(bytecode.to_code(), {})(0) == [1]


@pytest.mark.parametrize("table", ["co_consts", "co_names"])
def test_an_index_past_its_table(table):
    with pytest.raises(BytecodeError, match=r"there is no .* number 0"):
        verify(compile("a = 'b'", "", "exec").replace(**{table: ()}))


@pytest.mark.parametrize(
    "table", [b"\x80", b"\x80\x01\x7f\x00", b"\x80\x7f\x01\x00\x00", b"\xff" * 40, b"\x80\x02\x00\x00" * 2]
)
def test_a_malformed_exception_table(table):
    code = compile("a = b", "", "exec").replace(co_exceptiontable=table)
    for reader in (verify, Bytecode.from_code):
        with pytest.raises(BytecodeError):
            reader(code)


def test_random_code_gets_an_answer():
    generator = random.Random(0)
    rules = set()
    for _ in range(1500):
        concrete = ConcreteBytecode([ConcreteInstr("RESUME", 0)], consts=[None, ("a",)], names=["a"], varnames=["a"])
        concrete += [ConcreteInstr("LOAD_CONST", generator.randrange(2)) for _ in range(generator.randrange(5))]
        for op in generator.choices(list(OPS.values()), k=3):
            arg = generator.choice([0, 1, 2, 3, 17, 300, 2**31 - 1])
            concrete.append(ConcreteInstr(op.name) if op.operand is Operand.NONE else ConcreteInstr(op.name, arg))
        if any(each.name == "LOAD_FAST_AND_CLEAR" for each in concrete):
            continue  # CPython itself reads its argument while making the code object
        try:
            verify(concrete.to_code(stacksize=400))
        except BytecodeError as error:
            rules.add(error.rule)
    assert rules >= {"operand", "jump", "kind", "stack-underflow", "falls-off-end"}


@needs("fork")
@pytest.mark.skipif(sys.platform == "darwin", reason="macOS lacks a limit on address space")
@pytest.mark.filterwarnings("ignore")
def test_no_slip_that_assembles_crashes():
    assembled, crashed_unverified = 0, False
    for slip in slips(150, seed=1):
        try:
            program = slip.assemble(verify=True)
        except BytecodeError as error:
            if error.rule in ("null", "kind"):
                with contextlib.suppress(BytecodeError):
                    crashed_unverified = crashed_unverified or crashes(slip.assemble(verify=False))
        else:
            assembled += 1
            assert not crashes(program), str(slip)
    assert assembled > 30
    assert crashed_unverified


class WithoutShortcuts(Machine):
    @classmethod
    def _prepare(cls, op, effect, arg):
        return general(op, effect)


def verdict(kind, code):
    machine = kind(code, generator_index(code), mending=True)
    try:
        machine.run()
    except BytecodeError as error:
        return str(error)
    return machine.size, machine.depths, machine.joins, machine.repairs, machine.stack, machine.locals


def test_shortcuts_decide_as_the_general_rules_do():
    generator, refused = random.Random(0), []
    for original in islice(library_code(every=29), 300):
        for _ in range(5):
            flat = decode(original)
            here, other = (generator.choice(flat.instructions) for _ in range(2))
            if not (here.op.has_target or other.op.has_target):
                here.op, here.arg = other.op, other.arg
            outcome = verdict(Machine, pack(flat))
            assert outcome == verdict(WithoutShortcuts, pack(flat))
            refused.append(isinstance(outcome, str))
    assert min(refused.count(True), refused.count(False)) > 200


def test_a_stray_cache_entry_is_refused():
    concrete = ConcreteBytecode.from_code(compile("a", "", "exec"))
    concrete.insert(1, ConcreteInstr("CACHE", 0))
    with pytest.raises(BytecodeError, match="a CACHE entry stands"):
        verify(concrete.to_code())
    verify(concrete.to_bytecode().to_code(verify=False))
