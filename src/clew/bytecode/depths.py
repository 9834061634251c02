"""How deep the stack gets, and how much of it each handler keeps.

This only counts slots, so it also serves for fragments that the verifier would refuse.
"""

from collections.abc import Callable
from heapq import heappop, heappush

from clew.bytecode._errors import BytecodeError
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.printing import fault
from clew.bytecode.versions import Action

__all__ = ["MAX_DEPTH", "UNKNOWN", "measure", "settle"]

MAX_DEPTH = 1 << 20
UNKNOWN = -1
"""A `Handler.depth` for `measure` to infer."""

# Sound code has one depth at each instruction. Code that needs this many tries has a loop that grows the stack.
_MAX_TRIES = 16
_SHAPES: dict[int, tuple[int, int, int, int, bool]] = {}


def _shape(flat: FlatCode, instruction: Instruction, key: int) -> tuple[int, int, int, int, bool]:
    """Return the slots needed, the change in depth without and with a jump, the slots given up, and `can_raise`."""
    op, arg = instruction.op, instruction.arg
    try:
        peeks, pops, pushes = op.counts(arg)
    except ValueError as error:
        raise fault(flat, instruction, "operand", str(error)) from None
    if peeks + pops + pushes > MAX_DEPTH:
        raise fault(flat, instruction, "stack-size", f"{op.name} {arg} needs more than {MAX_DEPTH} stack slots")
    _, taken_pops, taken_pushes = op.counts(arg, jump=True)
    effect = op.effect(arg)
    given_up = 0 if effect.action in (Action.SWAP, Action.ENTER_HANDLER) else pops
    if effect.action is Action.RERAISE and arg == 1:
        given_up += 1  # the offset that came with the exception
    _SHAPES[key] = peeks + pops, pushes - pops, taken_pushes - taken_pops, given_up, effect.can_raise
    return _SHAPES[key]


def measure(flat: FlatCode, *, strict: bool = True, underflow: bool = True) -> int:
    """Return the greatest depth of the stack, and fill in each `Handler.depth` that is `UNKNOWN`.

    `strict` refuses depths that differ where paths join, and a handler that keeps more than there is. `underflow`
    refuses an instruction that needs more than there is.
    """
    return _measure(flat, flat.handlers(), strict, underflow)


def _measure(flat: FlatCode, handlers: list[Handler], strict: bool, underflow: bool) -> int:
    kept: dict[Instruction, int] = {}
    for _ in range(_MAX_TRIES):
        size = _walk(flat, kept, strict, underflow)
        if size is not None:
            for handler in handlers:
                if handler.depth == UNKNOWN:
                    handler.depth = kept.get(handler.target, 0)
            return size
    raise BytecodeError("handler-depth", "no stack depth suits the handlers; give each TryBegin its stack_depth")


def _walk(flat: FlatCode, kept: dict[Instruction, int], strict: bool, underflow: bool) -> int | None:
    """Follow every path. Return None if a handler was entered too deep, which `kept` now corrects.

    A handler of unknown depth keeps the slots that none of the instructions it covers gives up. It is entered last,
    when most of those have been seen.
    """
    instructions = flat.instructions
    joins = flat.joins()
    depth_at: dict[Instruction, int] = {}
    tries: dict[Instruction, int] = {}
    work = [(0, 0)]
    waiting: dict[Instruction, bool] = {}
    entered: set[Instruction] = set()
    size, too_deep, known_shape = 0, False, _SHAPES.get

    def reach(target: Instruction, depth: int) -> None:
        known = depth_at.get(target)
        if known is not None:
            if known == depth or (known > depth and not strict):
                return
            tries[target] = tries.get(target, 0) + 1
            if too_deep:
                return
            if strict or tries[target] > _MAX_TRIES:
                raise fault(flat, target, "stack-depth", f"paths join with stack depths {known} and {depth}")
        if target not in joins:
            raise BytecodeError("jump", "a jump or a handler leads to an instruction that is not in the code")
        depth_at[target] = depth
        heappush(work, (joins[target], depth))

    if instructions and instructions[0] in joins:
        depth_at[instructions[0]] = 0
    while work or waiting:
        if not work:
            target, lasti = waiting.popitem()
            entered.add(target)
            reach(target, kept[target] + lasti + 1)
            continue
        start, depth = heappop(work)
        size = max(size, depth)
        current = None
        for index in range(start, len(instructions)):
            instruction = instructions[index]
            if instruction in joins:
                if index != start:
                    reach(instruction, depth)
                    break
                if depth < depth_at[instruction]:
                    break
            op = instruction.op
            key = (instruction.arg & op.arg_mask) << 8 | op.number
            needed, change, taken_change, given_up, can_raise = known_shape(key) or _shape(flat, instruction, key)
            if depth < needed and (underflow or depth + min(change, taken_change) < 0):
                raise fault(flat, instruction, "stack-underflow", f"{op.name} needs {needed} slots but has {depth}")
            if handler := instruction.handler:
                target = handler.target
                if handler.depth == UNKNOWN:
                    if target.op.action is Action.END_THROW:
                        given_up = 0  # it takes the value that `throw()` puts in place of the yielded one
                    elif index and _is_cleanup(instructions[index - 1], instruction):
                        given_up = 4
                    left = max(0, depth - given_up)
                    if left < kept.get(target, MAX_DEPTH):
                        kept[target] = left
                        too_deep |= target in entered
                    if target not in entered:
                        waiting[target] = handler.lasti
                else:
                    if strict and can_raise and depth < handler.depth:
                        problem = f"the handler keeps {handler.depth} slots but there are {depth}"
                        raise fault(flat, instruction, "handler-depth", problem)
                    if handler is not current:
                        current = handler
                        reach(target, handler.depth + handler.lasti + 1)
            if op.jumps and instruction.target:
                reach(instruction.target, depth + taken_change)
            depth += change
            if depth > size:
                size = depth
                if size > MAX_DEPTH:
                    raise fault(flat, instruction, "stack-size", f"the stack grows past the limit of {MAX_DEPTH} slots")
            if not op.falls_through:
                break
    return None if too_deep else size


def _is_cleanup(previous: Instruction, instruction: Instruction) -> bool:
    """Whether this is the `COPY 3; POP_EXCEPT` that leaves a handler with an exception, abandoning its three slots."""
    return instruction.op.action is Action.LEAVE_HANDLER and previous.op.action is Action.COPY and previous.arg == 3


def settle(flat: FlatCode, check: Callable[[FlatCode], int] | None, *, infer: bool, underflow: bool = True) -> int:
    """Return the greatest depth of the stack, by `check` if there is one, and give each handler a depth that works.

    The depths that the handlers have are tried first, since the compiler's cannot always be inferred. If an edit has
    made them wrong and `infer` allows it, they are all inferred afresh.
    """
    handlers = flat.handlers()
    given = [handler.depth for handler in handlers]
    if UNKNOWN in given and not infer:
        raise BytecodeError("handler-depth", "a TryBegin has no stack_depth, and depths are not to be computed")
    errors = []
    for depths in (given, [UNKNOWN] * len(given)) if infer and given else (given,):
        for handler, depth in zip(handlers, depths, strict=True):
            handler.depth = depth
        try:
            if check is None:
                return _measure(flat, handlers, True, underflow)
            if UNKNOWN in depths:
                measure(flat)
            return check(flat)
        except BytecodeError as error:
            errors.append(error)
    if check:
        raise errors[0]
    for handler, depth in zip(handlers, given, strict=True):
        handler.depth = depth
    return measure(flat, strict=False, underflow=underflow)
