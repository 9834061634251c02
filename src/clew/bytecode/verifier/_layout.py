"""The rules about which instructions must stand where, whatever the stack holds."""

from clew.bytecode.flags import RESUMABLE
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.printing import fault
from clew.bytecode.versions import VERSION, Action, Operand

_RESUMABLE = int(RESUMABLE)
_SET_UP = (Action.COPY_FREE_VARIABLES, Action.MAKE_CELL, Action.MAKE_GENERATOR, Action.RESUME)
_OPERATORS = (Action.TRUTH, Action.UNARY, Action.BUILD_DICT, Action.STORE_ITEM, Action.BRANCH, Action.JUMP)


def _may_raise(instruction: Instruction) -> bool:
    try:
        return instruction.op.effect(min(instruction.arg, 255)).can_raise
    except ValueError:
        return False  # the bad argument is reported when the instruction is reached


def check_entry(flat: FlatCode) -> int:
    """Check the instructions that set the frame up, and return how many there are. Each runs at most once.

    Until RESUME the frame counts as incomplete, so tracebacks and `sys._getframe` pass over it. A tracer may still
    make its state there, with operators and with forward jumps that land before the next step of the set-up.
    """
    to_make_generator = bool(flat.flags & _RESUMABLE)
    to_copy_closure = bool(flat.freevars)
    to_resume = True
    if (flat.flags & _RESUMABLE).bit_count() > 1:
        raise fault(flat, flat.end, "generator", "only one of GENERATOR, COROUTINE and ASYNC_GENERATOR may be set")
    culprit = flat.end
    ahead: set[Instruction | None] = set()
    for index, culprit in enumerate(flat.instructions):
        op = culprit.op
        ahead.discard(culprit)
        if op.action in _SET_UP and ahead:
            break
        if op.action in _OPERATORS and op.operand is not Operand.BACKWARD and not (to_copy_closure or culprit.handler):
            ahead |= {culprit.target} if op.jumps else set()
        elif op.action is Action.COPY_FREE_VARIABLES:
            to_copy_closure = False
        elif op.action is Action.MAKE_GENERATOR:
            if not to_make_generator:
                raise fault(
                    flat, culprit, "generator", f"{op.name} needs a generator or coroutine flag, and comes once"
                )
            to_make_generator = False
        elif op.action is Action.RESUME:
            if to_copy_closure or (to_make_generator and not VERSION.runs_before_generator):
                break
            to_resume = False
        elif op.jumps or not op.falls_through or op.action is Action.YIELD or (to_resume and _may_raise(culprit)):
            break
        if not (to_resume or to_make_generator):
            return index + 1
    if to_copy_closure:
        raise fault(flat, culprit, "closure", "code with free variables must start with COPY_FREE_VARS")
    if to_make_generator:
        raise fault(flat, culprit, "generator", "the flags make this a generator, but RETURN_GENERATOR has not run")
    raise fault(flat, culprit, "resume", "RESUME must come before anything that can raise, jump or return")


def check_neighbours(flat: FlatCode, index: int, target: int | None) -> None:
    """Check the instructions that the interpreter takes for granted after this one, and at its `target`."""
    instructions = flat.instructions
    instruction = instructions[index]
    op = instruction.op
    following = instructions[index + 1] if index + 1 < len(instructions) else flat.end
    if op.followed_by and op.action is not Action.SEND:  # it is the yield that needs its SEND, as is checked below
        if following.op.name != op.followed_by:
            raise fault(flat, instruction, "sequence", f"{op.name} must be followed by {op.followed_by}")
        if op.action is Action.PREPARE_CALL and following.arg != instruction.arg:
            raise fault(flat, instruction, "sequence", f"{op.name} and {op.followed_by} must have the same argument")
    if op.action is Action.NEXT and target is not None:
        expected = VERSION.skipped_after_loop
        if tuple(each.op.name for each in instructions[target : target + len(expected)]) != expected:
            raise fault(flat, instruction, "sequence", f"{op.name} must jump to {', then '.join(expected)}")
    if VERSION.throw_reads_send:
        if op.action is Action.YIELD and following.op.effect(following.arg).detail == "delegate":
            if instructions[index - 1].op.action is not Action.SEND:
                raise fault(flat, instruction, "sequence", "the yield of a `yield from` or `await` must follow SEND")
        elif op.action is Action.SEND and target is not None:
            skipped = instructions[index + 1 : min(target, index + 257)]
            if sum(1 + each.op.caches + max(each.prefixes, (each.arg.bit_length() - 1) // 8) for each in skipped) > 255:
                raise fault(flat, instruction, "sequence", "SEND must jump fewer than 256 code units")
