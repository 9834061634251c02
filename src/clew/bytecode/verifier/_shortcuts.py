"""Quick ways to run the commonest instructions in their commonest cases.

Each does what the `general` way would, and hands any other case over to that, which alone finds faults. They run most
instructions in a third of the time.
"""

from types import CodeType

from clew.bytecode.simulator import Run
from clew.bytecode.verifier import _values as v
from clew.bytecode.verifier._frame import CHUNK, FORGOTTEN, HIDDEN, RULES, Frame
from clew.bytecode.verifier._pictures import demands_of, results_of
from clew.bytecode.verifier._values import BORROWS, KINDS, NOTE, NULL, OBJECT
from clew.bytecode.versions import OPS, Action, Effect, Op, Operand

_SIMPLE_CONSTANTS: dict[type | None, int] = {
    kind: v.kind_of(kind()) for kind in (type(None), bool, int, float, str, bytes)
}


def shortcut(op: Op, effect: Effect, arg: int, general: Run) -> Run:
    """Return the quickest way to run an instruction."""
    action = effect.action
    if action in (Action.LOAD_LOCAL, Action.LOCAL_PAIR) and not effect.writes and max(effect.reads) < CHUNK:
        return _load_locals(effect.reads, op.owning is not None, general)
    if action is Action.STORE_LOCAL and arg < CHUNK:
        return _store_local(arg, general)
    if action is Action.LOAD_CONSTANT:
        return _load_constant if op.operand is Operand.CONSTANT else _plain([], 0, [v.kind_of(effect.detail)], general)
    demands, (pushes, carries), pops = demands_of(effect), results_of(effect), len(effect.pops)
    if action is Action.LOAD_METHOD and carries == [(-1, 0, BORROWS)]:
        return _load_method(demands[0][1], pushes, general)
    if action is Action.MAKE_FUNCTION and pops == 1:
        return _make_function(general)
    if action is Action.RETURN and not pops:
        return _return_constant(general)
    if action is Action.COPY:
        return _copy(demands[0][1], general)
    if action is Action.SWAP:
        return _swap
    if action in (Action.JUMP, Action.BRANCH) and op.effect(jump=True).pops == effect.pops:
        return _branch(demands[0][1], general) if pops else _jump
    if carries or op.has_target:
        return general
    plain = _plain(demands, pops, pushes, general)
    if action is Action.CALL and effect.pops[-1].role != "keyword_names":
        return _call(demands, pushes[0], general)
    if action is Action.PREPARE_CALL and op.followed_by:
        return _prepare_call(OPS[op.followed_by].number, plain, general)
    if action in (Action.LOAD_NAME, Action.STORE_NAME):
        return _use_name(plain, general)
    if action is Action.BUILD_DICT and all(slot.role != "keys" for slot in effect.pops[-1:]):
        return plain
    if action is Action.COMPARE:
        return _compare(plain, general)
    return general if action in RULES or op.followed_by or op.halves else plain


def _plain(demands: list[tuple[int, int]], pops: int, pushes: list[int], general: Run) -> Run:
    """For an instruction whose stack picture says everything."""
    top = demands[-1][1] if demands else 0
    result, taken = pushes[0] if pushes else 0, slice(-pops, None)

    def push(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        stack += pushes

    def pop(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        if stack[-1] & top:
            return general(frame, stack, arg, index)
        del stack[-1]
        return None

    def replace(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        if stack[-1] & top:
            return general(frame, stack, arg, index)
        stack[-1] = result
        return None

    def any_shape(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        for place, forbidden in demands:
            if stack[place] & forbidden:
                return general(frame, stack, arg, index)
        if pops:
            del stack[taken]
        stack += pushes
        return None

    def nothing(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        pass

    if not (demands or pops):
        return push if pushes else nothing
    if pops == 1 and [place for place, _ in demands] == [-1] and len(pushes) < 2:
        return replace if pushes else pop
    return any_shape


def _load_locals(slots: tuple[int, ...], borrows: bool, general: Run) -> Run:
    shift, last_shift = slots[0] * v.KIND_BITS, slots[-1] * v.KIND_BITS
    loan, last_loan = (borrows << v.BORROW_SHIFT + slot for slot in (slots[0], slots[-1]))

    def one(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        value = frame.locals[0] >> shift & KINDS
        if value & NULL:
            return general(frame, stack, arg, index)
        stack.append(value | loan if loan else value)
        return None

    def two(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        first, second = frame.locals[0] >> shift & KINDS, frame.locals[0] >> last_shift & KINDS
        if (first | second) & NULL:
            return general(frame, stack, arg, index)
        stack += first | loan, second | last_loan
        return None

    return one if len(slots) == 1 else two


def _store_local(slot: int, general: Run) -> Run:
    shift, unusual, least_loan = slot * v.KIND_BITS, KINDS & ~OBJECT, 1 << v.BORROW_SHIFT
    others = ~(KINDS << shift)

    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        if stack[-1] & unusual or slot >= frame.first_free or max(stack) >= least_loan:
            return general(frame, stack, arg, index)
        value = stack.pop()
        frame.locals[0] = frame.locals[0] & others | (OBJECT if value & FORGOTTEN else value & KINDS) << shift
        return None

    return run


def _load_constant(frame: Frame, stack: list[int], arg: int, index: int) -> None:
    consts = frame.code.consts
    kind = type(consts[arg]) if arg < len(consts) else None
    if kind in _SIMPLE_CONSTANTS:
        stack.append(_SIMPLE_CONSTANTS[kind])
    else:
        stack.append(v.noted(v.CODE, arg) if kind is CodeType else frame.constant(arg))


def _return_constant(general: Run) -> Run:
    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        if arg >= len(frame.code.consts):
            general(frame, stack, arg, index)

    return run


def _make_function(general: Run) -> Run:
    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        value = stack[-1]
        note = (value >> v.KIND_BITS) - 1
        if value & KINDS != v.CODE or not 0 <= note < len(frame.code.consts) or frame.code.consts[note].co_freevars:
            return general(frame, stack, arg, index)
        stack[-1] = value ^ v.CODE | v.FUNCTION
        return None

    return run


def _copy(forbidden: int, general: Run) -> Run:
    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        if stack[-arg] & forbidden:
            return general(frame, stack, arg, index)
        stack.append(stack[-arg])
        return None

    return run


def _swap(frame: Frame, stack: list[int], arg: int, index: int) -> None:
    stack[-arg], stack[-1] = stack[-1], stack[-arg]


def _load_method(forbidden: int, pushes: list[int], general: Run) -> Run:
    method, self = pushes

    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        owner = stack[-1]
        if owner & forbidden:
            return general(frame, stack, arg, index)
        stack[-1] = method
        stack.append(self | owner & BORROWS)
        return None

    return run


def _jump(frame: Frame, stack: list[int], arg: int, index: int) -> None:
    frame._reach(frame.code.targets[index], stack)


def _branch(forbidden: int, general: Run) -> Run:
    unusual = forbidden | NOTE

    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        if stack[-1] & unusual:
            return general(frame, stack, arg, index)
        del stack[-1]
        return frame._reach(frame.code.targets[index], stack)

    return run


def _call(demands: list[tuple[int, int]], result: int, general: Run) -> Run:
    first = demands[0][0]
    checks = [(place, forbidden | NOTE * (place < first + 2)) for place, forbidden in demands]
    taken = slice(first + 1, None)

    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        for place, unusual in checks:
            if stack[place] & unusual:
                return general(frame, stack, arg, index)
        del stack[taken]
        stack[-1] = result
        return None

    return run


def _prepare_call(call: int, plain: Run, general: Run) -> Run:
    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        code, following = frame.code, index + 1
        is_paired = following < len(code.args) and code.opcodes[following] == call and code.args[following] == arg
        (plain if is_paired else general)(frame, stack, arg, index)

    return run


def _use_name(plain: Run, general: Run) -> Run:
    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        (general if frame.code.names[arg] in HIDDEN else plain)(frame, stack, arg, index)

    return run


def _compare(plain: Run, general: Run) -> Run:
    def run(frame: Frame, stack: list[int], arg: int, index: int) -> None:
        (general if stack[-2] & KINDS == v.INT else plain)(frame, stack, arg, index)

    return run
