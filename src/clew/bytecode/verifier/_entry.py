"""The rules for the start of the code, where the frame is set up.

Until RESUME the frame counts as incomplete, so tracebacks and the frames of callees pass over it. Most code can run
there all the same, and instrumenters put probes there. These are the exceptions, each of which was seen to crash.
"""

from collections.abc import Container
from types import FunctionType, MethodType

from clew.bytecode.columns import Columns
from clew.bytecode.flag_bits import RESUMABLE
from clew.bytecode.printing import fault
from clew.bytecode.simulator import Simulator
from clew.bytecode.versions import OPS, VERSION, Action, Op, Operand

RESUME, COPY_FREE_VARS, _RETURN_GENERATOR = OPS["RESUME"], OPS["COPY_FREE_VARS"], OPS["RETURN_GENERATOR"]
_JUST_RESUME = bytes([RESUME.number])
_RESUMABLE = int(RESUMABLE)
# A tracer makes its state with these before RESUME, and is trusted not to raise there.
_OPERATORS = (Action.TRUTH, Action.UNARY, Action.BUILD_DICT, Action.STORE_ITEM, Action.DELETE_ITEM)


def _may_raise(code: Columns, index: int) -> bool:
    try:
        return code.op(index).effect(min(code.args[index], 255)).can_raise
    except ValueError:
        return False  # the bad argument is reported when the instruction is reached


def _covered(code: Columns, stop: int) -> set[int]:
    """Return the instructions before `stop` that have a handler."""
    return {index for start, end, _ in code.regions for index in range(start, min(end, stop))}


def first(code: Columns, op: Op) -> int:
    """Return the index of the first instruction with this operation, or that of the end."""
    index = code.opcodes.find(op.number)
    return len(code.opcodes) if index < 0 else index


def is_plain(code: Columns) -> bool:
    """Whether the code has nothing to set up and starts with RESUME, so that none of these rules applies."""
    return code.opcodes[:1] == _JUST_RESUME and not (code.freevars or code.flags & _RESUMABLE)


def generator_index(code: Columns) -> int:
    """Return the index of RETURN_GENERATOR, or -1 if the flags call for none."""
    return first(code, _RETURN_GENERATOR) if code.flags & _RESUMABLE else -1


def before_closure(code: Columns) -> int | None:
    """Return an instruction that could let something read the free variables' slots while they are empty."""
    for index in range(first(code, COPY_FREE_VARS) if code.freevars else 0):
        if code.op(index).ends_block or _may_raise(code, index):
            return index
    return None


def before_resume(code: Columns, trusted: Container[Action] = ()) -> int | None:
    """Return an instruction that needs a complete frame and may not have one.

    An exception gets no traceback there, which handlers take for granted, and a jump could skip RESUME.
    """
    resume = first(code, RESUME)
    covered = _covered(code, resume)
    for index in range(resume):
        op = code.op(index)
        if op.jumps and code.targets[index] > resume:
            return index
        is_risky = index in covered or (VERSION.raising_needs_resume and op.action not in trusted)
        if is_risky and op is not _RETURN_GENERATOR and _may_raise(code, index):
            return index
    return None


def check_entry(code: Columns, generator: int) -> None:
    """Check the order in which the frame is set up, given its `generator_index`."""
    if (culprit := before_closure(code)) is not None:
        raise fault(code, culprit, "closure", "COPY_FREE_VARS must come before anything that can raise, jump or return")
    if generator >= 0:
        _check_generator(code, generator)
    if (culprit := before_resume(code, _OPERATORS)) is not None:
        raise fault(code, culprit, "resume", f"RESUME must come before this {code.op(culprit).name}")


def _check_generator(code: Columns, generator: int) -> None:
    """Check that RETURN_GENERATOR runs once, before the frame is complete, on every path that does not raise."""
    if (code.flags & _RESUMABLE).bit_count() > 1:
        raise fault(code, generator, "generator", "only one of GENERATOR, COROUTINE and ASYNC_GENERATOR may be set")
    covered = _covered(code, generator)
    for index in range(generator):
        op = code.op(index)
        if (
            op.action in (Action.RETURN, Action.YIELD)
            or (op is RESUME and not VERSION.runs_before_generator)
            or (op.jumps and code.targets[index] > generator)
            or (index in covered and _may_raise(code, index))
        ):
            raise fault(code, index, "generator", "the flags make this a generator, but RETURN_GENERATOR has not run")
    for index, target in [*code.targets.items(), *[(stop - 1, guard.target) for _, stop, guard in code.regions]]:
        if target <= generator <= index:
            raise fault(code, index, "generator", "RETURN_GENERATOR must run once, so nothing may lead back to it")


def check_early_calls(run: Simulator, generator: int) -> None:
    """Refuse a call before RETURN_GENERATOR that might give the frame an object, which would be left dangling.

    `sys._getframe` does that, and so does a call of any built-in function while a profiler runs.
    """
    code = run.code
    for index in range(generator):
        is_call = code.op(index).action in (Action.CALL, Action.CALL_UNPACKED) and run.depths[index] is not None
        if is_call and not isinstance(_constant_callee(run, index), FunctionType):
            problem = "a call before RETURN_GENERATOR must be of a constant that is, or has, a Python function"
            raise fault(code, index, "generator", problem)


def _constant_callee(run: Simulator, call: int) -> object:
    """Return the function that a call is sure to make, if the straight code before it loads that from a constant."""
    from inspect import getattr_static  # it is slow to import, and rarely needed

    code = run.code
    base = (run.depths[call] or 0) - len(run.effect(call).pops)
    start = next((index for index in reversed(range(call)) if run.depths[index] == base), call)
    callee = None
    for index in range(start, call):
        op, arg = code.op(index), code.args[index]
        if op.ends_block or index + 1 in run.joins:
            return None
        if (run.depths[index] or 0) - sum(op.counts(arg)[:2]) >= base + 2:
            continue  # it makes an argument
        if callee is None and op.action is Action.LOAD_CONSTANT and op.operand is Operand.CONSTANT:
            callee = code.consts[arg]
        elif op.action in (Action.LOAD_ATTRIBUTE, Action.LOAD_METHOD):
            callee = getattr_static(callee, code.names[arg >> op.flag_bits], NotImplemented)
        elif op.action not in (Action.PUSH_NULL, Action.PREPARE_CALL, Action.NOTHING):
            return None
    return callee.__func__ if isinstance(callee, MethodType | staticmethod | classmethod) else callee
