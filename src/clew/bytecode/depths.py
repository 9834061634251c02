"""How deep the stack gets, and how much of it each handler keeps.

This only counts slots, so it also serves for code that the verifier would refuse.
"""

from collections.abc import Callable

from clew.bytecode._errors import BytecodeError
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.simulator import Run, Simulator, State
from clew.bytecode.versions import Action, Effect, Op

__all__ = ["UNKNOWN", "measure", "settle"]

UNKNOWN = -1
"""A `Handler.depth` for `measure` to infer."""

_MAX_TRIES = 16


class _Counter(Simulator):
    """Counts slots, and lowers the depth in `kept` for each handler whose own is `UNKNOWN`.

    Such a handler keeps the slots that none of the instructions it covers gives up. It is entered last, when most of
    those have been seen. If it turns out to have been entered `too_deep`, the count has to be made again.
    """

    def __init__(self, flat: FlatCode, kept: dict[Instruction, int], underflow: bool) -> None:
        super().__init__(flat)
        self.too_deep = False
        self._kept = kept
        self._refuses_underflow = underflow
        self._waiting: dict[Instruction, bool] = {}
        self._entered: set[Instruction | Handler] = set()

    @classmethod
    def _prepare(cls, op: Op, effect: Effect, arg: int) -> Run:
        change = len(effect.pushes) - len(effect.pops)
        added = [0] * change

        def shrink(_: Simulator, stack: list[int], instruction: Instruction) -> None:
            del stack[change:]

        def grow(_: Simulator, stack: list[int], instruction: Instruction) -> None:
            stack += added

        return shrink if change < 0 else grow

    def _underflow(self, instruction: Instruction, needed: int) -> None:
        effects = (instruction.op.effect(instruction.arg, jump) for jump in (False, True))
        if self._refuses_underflow or any(len(self.stack) + len(each.pushes) < len(each.pops) for each in effects):
            super()._underflow(instruction, needed)

    def _jump(self, instruction: Instruction) -> None:
        taken = instruction.op.effect(jump=True)
        self._reach(instruction.target, [0] * (len(self.stack) - len(taken.pops) + len(taken.pushes)), [])

    def _wants(self, depth: int, states: dict[int, State]) -> bool:
        return not self.too_deep and depth > max(states)

    def _cover(self, handler: Handler, effect: Effect) -> None:
        depth, target = len(self.stack), handler.target
        if handler.depth != UNKNOWN:
            self.oddities += effect.can_raise and depth < handler.depth
            if handler not in self._entered:
                self._entered.add(handler)
                self._reach(target, [0] * (handler.depth + handler.lasti + 1), [])
            return
        left = max(0, depth - self._given_up(effect, target))
        if target not in self._kept or left < self._kept[target]:
            self._kept[target] = left
            self.too_deep |= target in self._entered
        if target not in self._entered:
            self._waiting[target] = handler.lasti

    def _given_up(self, effect: Effect, target: Instruction) -> int:
        """Return how many slots the current instruction takes away from the handler at `target`."""
        if effect.action in (Action.SWAP, Action.ENTER_HANDLER):
            return 0
        if target.op.action is Action.END_THROW:
            return 0  # it takes the value that `throw()` puts in place of the yielded one
        instruction, previous = self.flat.instructions[self.index], self.flat.instructions[max(0, self.index - 1)]
        if effect.action is Action.LEAVE_HANDLER and previous.op.action is Action.COPY and previous.arg == 3:
            return 4  # this leaves a handler with an exception, abandoning its three slots
        return len(effect.pops) + (effect.action is Action.RERAISE and instruction.arg == 1)  # the exception's offset

    def _enter_idle_handlers(self) -> bool:
        while self._waiting and not self._queued:
            target, lasti = self._waiting.popitem()
            self._entered.add(target)
            self._reach(target, [0] * (self._kept[target] + lasti + 1), [])
        return bool(self._queued)


def measure(flat: FlatCode, *, underflow: bool = True) -> Simulator:
    """Count slots along every path, and fill in each `Handler.depth` that is `UNKNOWN`.

    `underflow` refuses an instruction that needs more slots than there are, even if it leaves enough.
    """
    kept: dict[Instruction, int] = {}
    for _ in range(_MAX_TRIES):
        counter = _Counter(flat, kept, underflow)
        counter.run()
        if not counter.too_deep:
            for handler in flat.handlers():
                if handler.depth == UNKNOWN:
                    handler.depth = kept.get(handler.target, 0)
            return counter
    raise BytecodeError("handler-depth", "no stack depth suits the handlers; give each TryBegin its stack_depth")


def settle(
    flat: FlatCode, check: Callable[[FlatCode], Simulator] | None, *, infer: bool, underflow: bool = True
) -> int:
    """Return the greatest depth of the stack, by `check` if there is one, and give each handler a depth that works.

    The depths that the handlers have are tried first, since the compiler's cannot always be inferred. An edit may have
    made them wrong, which shows as an error or an oddity. If `infer` allows it, they are then all inferred afresh,
    and whichever fit better are used.
    """
    handlers = flat.handlers()
    given = [handler.depth for handler in handlers]
    if UNKNOWN in given and not infer:
        raise BytecodeError("handler-depth", "a TryBegin has no stack_depth, and depths are not to be computed")
    errors, outcomes = [], []
    for depths in (given, [UNKNOWN] * len(given)) if infer and given else (given,):
        _set_depths(handlers, depths)
        try:
            if check and UNKNOWN in depths:
                measure(flat)
            outcome = check(flat) if check else measure(flat, underflow=underflow)
        except BytecodeError as error:
            errors.append(error)
            continue
        if not outcome.oddities:
            return outcome.size
        outcomes.append((outcome, [handler.depth for handler in handlers]))
    if not outcomes:
        raise errors[0]
    outcome, depths = min(outcomes, key=lambda each: each[0].oddities)
    _set_depths(handlers, depths)
    return outcome.size


def _set_depths(handlers: list[Handler], depths: list[int]) -> None:
    for handler, depth in zip(handlers, depths, strict=True):
        handler.depth = depth
