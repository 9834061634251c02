"""The rules for the start of the code, where the frame is set up.

Until RESUME the frame counts as incomplete, so tracebacks and the frames of callees pass over it. Most code can run
there all the same, and instrumenters put probes there. These are the exceptions, each of which was seen to crash.
"""

from collections.abc import Container
from types import FunctionType, MethodType

from clew.bytecode.flags import RESUMABLE
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.printing import fault
from clew.bytecode.simulator import Simulator
from clew.bytecode.versions import VERSION, Action, Operand

_RESUMABLE = int(RESUMABLE)
# A tracer makes its state with these before RESUME, and is trusted not to raise there.
_OPERATORS = (Action.TRUTH, Action.UNARY, Action.BUILD_DICT, Action.STORE_ITEM, Action.DELETE_ITEM)


def _may_raise(instruction: Instruction) -> bool:
    try:
        return instruction.op.effect(min(instruction.arg, 255)).can_raise
    except ValueError:
        return False  # the bad argument is reported when the instruction is reached


def first(flat: FlatCode, action: Action) -> int:
    """Return the index of the first instruction with this action, or the length of the code."""
    for index, instruction in enumerate(flat.instructions):
        if instruction.op.action is action:
            return index
    return len(flat.instructions)


def generator_index(flat: FlatCode) -> int:
    """Return the index of RETURN_GENERATOR, or -1 if the flags call for none."""
    return first(flat, Action.MAKE_GENERATOR) if flat.flags & _RESUMABLE else -1


def before_closure(flat: FlatCode) -> Instruction | None:
    """Return an instruction that could let something read the free variables' slots while they are empty."""
    if not flat.freevars:
        return None
    for each in flat.instructions[: first(flat, Action.COPY_FREE_VARIABLES)]:
        if each.op.ends_block or _may_raise(each):
            return each
    return None


def before_resume(flat: FlatCode, trusted: Container[Action] = ()) -> Instruction | None:
    """Return an instruction that needs a complete frame and may not have one.

    An exception gets no traceback there, which handlers take for granted, and a jump could skip RESUME.
    """
    resume = first(flat, Action.RESUME)
    if not resume:
        return None
    allowed = {*flat.instructions[: resume + 1], flat.end}
    for each in flat.instructions[:resume]:
        if each.op.jumps and each.target not in allowed:
            return each
        is_risky = each.handler or (VERSION.raising_needs_resume and each.op.action not in trusted)
        if is_risky and each.op.action is not Action.MAKE_GENERATOR and _may_raise(each):
            return each
    return None


def check_entry(flat: FlatCode, generator: int) -> None:
    """Check the order in which the frame is set up, given its `generator_index`."""
    if culprit := before_closure(flat):
        raise fault(flat, culprit, "closure", "COPY_FREE_VARS must come before anything that can raise, jump or return")
    if generator >= 0:
        _check_generator(flat, generator)
    if culprit := before_resume(flat, _OPERATORS):
        raise fault(flat, culprit, "resume", f"RESUME must come before this {culprit.op.name}")


def _check_generator(flat: FlatCode, generator: int) -> None:
    """Check that RETURN_GENERATOR runs once, before the frame is complete, on every path that does not raise."""
    if (flat.flags & _RESUMABLE).bit_count() > 1:
        raise fault(flat, flat.end, "generator", "only one of GENERATOR, COROUTINE and ASYNC_GENERATOR may be set")
    start = set(flat.instructions[: generator + 1])
    for each in flat.instructions[:generator]:
        action = each.op.action
        if (
            action in (Action.RETURN, Action.YIELD)
            or (action is Action.RESUME and not VERSION.runs_before_generator)
            or (each.op.jumps and each.target not in start)
            or (each.handler and _may_raise(each))
        ):
            raise fault(flat, each, "generator", "the flags make this a generator, but RETURN_GENERATOR has not run")
    for each in flat.instructions[generator:]:
        if (each.op.jumps and each.target in start) or (each.handler and each.handler.target in start):
            raise fault(flat, each, "generator", "RETURN_GENERATOR must run once, so nothing may lead back to it")


def check_early_calls(run: Simulator, generator: int) -> None:
    """Refuse a call before RETURN_GENERATOR that might give the frame an object, which would be left dangling.

    `sys._getframe` does that, and so does a call of any built-in function while a profiler runs.
    """
    for index, each in enumerate(run.flat.instructions[:generator]):
        is_call = each.op.action in (Action.CALL, Action.CALL_UNPACKED) and run.depths[index] is not None
        if is_call and not isinstance(_constant_callee(run, index), FunctionType):
            problem = "a call before RETURN_GENERATOR must be of a constant that is, or has, a Python function"
            raise fault(run.flat, each, "generator", problem)


def _constant_callee(run: Simulator, call: int) -> object:
    """Return the function that a call is sure to make, if the straight code before it loads that from a constant."""
    from inspect import getattr_static  # it is slow to import, and rarely needed

    flat = run.flat
    base = (run.depths[call] or 0) - flat.instructions[call].op.counts(flat.instructions[call].arg)[1]
    start = next((index for index in reversed(range(call)) if run.depths[index] == base), call)
    callee = None
    for index, each in enumerate(flat.instructions[start:call], start):
        action, depth = each.op.action, run.depths[index] or 0
        if each.op.ends_block or flat.instructions[index + 1] in run.joins:
            return None
        if depth - sum(each.op.counts(each.arg)[:2]) >= base + 2:
            continue  # it makes an argument
        if callee is None and action is Action.LOAD_CONSTANT and each.op.operand is Operand.CONSTANT:
            callee = flat.operand(each)
        elif action in (Action.LOAD_ATTRIBUTE, Action.LOAD_METHOD):
            callee = getattr_static(callee, flat.operand(each), NotImplemented)
        elif action not in (Action.PUSH_NULL, Action.PREPARE_CALL, Action.NOTHING):
            return None
    return callee.__func__ if isinstance(callee, MethodType | staticmethod | classmethod) else callee
