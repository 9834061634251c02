"""Code that would crash only on some runs is assembled, made safe, and does on the other runs what it says."""

import marshal
import subprocess
import sys
from types import FunctionType, SimpleNamespace

import pytest

from clew.bytecode import Bytecode, BytecodeError, Instr, Label, TryBegin, TryEnd, verify
from clew.bytecode.versions import OPS, VERSION
from tests.bytecode.edits import POP, before_body, edited, find, read, skipping


def mended(bytecode, rule, closure=None):
    """Return the function, having seen that it is refused as it stands and accepted as it is written."""
    with pytest.raises(BytecodeError) as caught:
        verify(bytecode.to_code(verify=False))
    assert caught.value.rule == rule
    verify(code := bytecode.to_code())
    return FunctionType(code, {}, closure=closure)


def call(*callee):
    """Call what `callee` loads, and drop the result."""
    pair = [[Instr("PUSH_NULL")], callee][:: 1 if VERSION.null_goes_before_callable else -1]
    return [*pair[0], *pair[1], *[Instr(name, 0) for name in ("PRECALL", "CALL") if name in OPS], POP]


@pytest.mark.parametrize(
    "items", [[], [Instr("RESUME", 0), Instr("NOP")], [Instr("JUMP_FORWARD", end := Label()), Instr("NOP"), end]]
)
def test_running_past_the_end_raises(items):
    code = mended(Bytecode(items), "falls-off-end").__code__
    with pytest.raises(AssertionError, match="<module> ran past its last instruction"):
        exec(marshal.loads(marshal.dumps(code)))


def test_a_probe_before_resume_stays_there_if_that_is_safe():
    bytecode = read("def f(a): return a")
    bytecode[0:0] = [Instr("LOAD_GLOBAL", (False, "len")), POP]
    code = bytecode.to_code()
    assert FunctionType(code, {})(4) == 4
    assert (code.co_code == bytecode.to_code(verify=False).co_code) != VERSION.raising_needs_resume


def test_a_handler_before_resume_gets_a_traceback():
    begin = TryBegin(Label(), False)
    bytecode = read("def f(a): return a")
    bytecode[0:0] = [begin, Instr("LOAD_CONST", KeyError), Instr("RAISE_VARARGS", 1), TryEnd(begin), begin.target]
    bytecode.insert(5, Instr("STORE_FAST", "a"))
    assert mended(bytecode, "resume")(0).__traceback__.tb_frame.f_code.co_name == "f"


def test_free_variables_are_copied_before_a_probe_reads_them(value=2):
    bytecode = Bytecode.from_code((function := lambda: value).__code__)
    bytecode[0:0] = call(Instr("LOAD_CONST", locals))
    assert mended(bytecode, "closure", function.__closure__)() == 2


class Probe:
    calls = 0

    def hit(self):
        self.calls += 1


def test_a_python_probe_runs_before_the_generator_is_made():
    bytecode, probe = read("def f(a): yield a"), Probe()
    attribute = Instr("LOAD_ATTR", (False, "hit") if OPS["LOAD_ATTR"].flag_bits else "hit")
    bytecode[0:0] = call(Instr("LOAD_CONST", probe), attribute) + call(Instr("LOAD_CONST", probe.hit))
    generator = FunctionType(bytecode.to_code(), {})(7)
    assert (probe.calls, list(generator)) == (2, [7])


@pytest.mark.skipif(not VERSION.exposes_incomplete_frames, reason="nothing can get at the frame there")
@pytest.mark.parametrize("callee", [Instr("LOAD_CONST", sys._getframe), Instr("LOAD_FAST", "a")])
def test_a_call_that_could_take_the_frame_before_the_generator_is_refused(callee):
    bytecode = read("def f(a): yield a")
    bytecode[0:0] = call(callee)
    with pytest.raises(BytecodeError, match="a call before RETURN_GENERATOR"):
        bytecode.to_code()


RAISING_AT_THE_START = """
import sys
from clew.bytecode import Bytecode, Instr
def plain(): return 1
def generator(): yield 1
def closure(x=1): return lambda: x
def tracer(frame, event, arg):
    dict(frame.f_locals)
    return tracer
for function in (plain, generator, closure, closure()):
    for keep_resume in (True, False):
        code = Bytecode.from_code(original := function.__code__)
        if not keep_resume:
            del code[[getattr(each, "name", "") for each in code].index("RESUME")]
        code[0:0] = [Instr("LOAD_GLOBAL", (False, "missing")), Instr("POP_TOP")]
        function.__code__ = code.to_code()
        sys.settrace(tracer)
        try:
            function()
        except (NameError, SystemError):
            print("raised")
        sys.settrace(None)
        function.__code__ = original
"""


def test_a_probe_at_the_start_can_raise_under_a_tracer():
    run = subprocess.run([sys.executable, "-c", RAISING_AT_THE_START], capture_output=True, text=True)
    assert (run.returncode, run.stdout.split()) == (0, ["raised"] * 8), run.stderr


@pytest.mark.skipif(not VERSION.branches_need_bool, reason="branches test any object")
def test_a_branch_on_any_object_tests_its_truth():
    function = mended(edited("def f(a):\n if a: return 1\n return 0", "TO_BOOL", []), "kind")
    assert [function(each) for each in (True, False, "a", "")] == [1, 0, 1, 0]


@pytest.mark.skipif(VERSION.load_local_checks_binding, reason="every load checks")
@pytest.mark.parametrize("name", [name for name in OPS if name.endswith(("LOAD_FAST", "LOAD_FAST_BORROW"))])
def test_a_local_that_only_some_paths_bind_is_checked(name):
    load = [Instr("LOAD_CONST", 0), Instr(name, ("a", "b") if OPS[name].halves else "b"), Instr("RETURN_VALUE")]
    function = mended(skipping(Instr("LOAD_CONST", 5), Instr("STORE_FAST", "b"), then=load), "unbound-local")
    assert function("bind") == 5
    with pytest.raises(UnboundLocalError, match="'b'"):
        function(None)


@pytest.mark.skipif(VERSION.null_goes_before_callable, reason="`self` is never NULL")
def test_a_probe_may_copy_the_self_of_a_method_call():
    bytecode = read("def f(a, c=0):\n return a.upper(), (lambda: c)()")
    place = find(bytecode, "LOAD_ATTR") + 1
    bytecode[place:place] = [Instr("COPY", 1), Instr("STORE_GLOBAL", "seen")]
    function = mended(bytecode, "null")
    assert (function("a", 3), function.__globals__["seen"]) == (("A", 3), "a")
    with pytest.raises(UnboundLocalError):
        function(SimpleNamespace(upper=int), 3)


@pytest.mark.skipif(not VERSION.throw_reads_send, reason="`throw()` uses a handler")
def test_a_probe_may_stand_between_send_and_its_yield():
    def delegate():
        try:
            yield 1
        except KeyError:
            return "returned"

    bytecode = edited("def f(a): yield (yield from a)", "YIELD_VALUE", [Instr("LOAD_CONST", 0), POP, ...])
    generator = mended(bytecode, "sequence")(delegate())
    assert (next(generator), generator.throw(KeyError)) == (1, "returned")


def test_sound_code_is_left_alone():
    bytecode = before_body(Instr("NOP"))
    assert bytecode.to_code() == bytecode.to_code(verify=False)
