"""How deep the stack gets, and how much of it each handler keeps.

This only counts slots, so it also serves for code that the verifier would refuse.
"""

from collections.abc import Callable

from clew.bytecode._errors import BytecodeError
from clew.bytecode.columns import Columns, Guard
from clew.bytecode.simulator import Run, Simulator, State
from clew.bytecode.versions import Action, Effect, Op

__all__ = ["UNKNOWN", "measure", "settle"]

UNKNOWN = -1
"""A `Guard.depth` for `measure` to infer."""

_MAX_TRIES = 16


class _Counter(Simulator):
    """Counts slots, and lowers the depth in `kept` for each handler whose own is `UNKNOWN`.

    Such a handler keeps the slots that none of the instructions it covers gives up. It is entered last, when most of
    those have been seen. If it turns out to have been entered `too_deep`, the count has to be made again.
    """

    def __init__(self, code: Columns, kept: dict[int, int], underflow: bool) -> None:
        super().__init__(code, [])
        self.too_deep = False
        self._kept = kept
        self._refuses_underflow = underflow
        self._waiting: dict[int, bool] = {}
        self._entered: set[int | Guard] = set()

    @classmethod
    def _prepare(cls, op: Op, effect: Effect, arg: int) -> Run:
        change, taken = len(effect.pushes) - len(effect.pops), op.effect(arg, op.jumps)
        added = [0] * change

        def shrink(counter: _Counter, stack: list[int], arg: int, index: int) -> None:
            del stack[change:]

        def grow(counter: _Counter, stack: list[int], arg: int, index: int) -> None:
            stack += added

        def jump(counter: _Counter, stack: list[int], arg: int, index: int) -> None:
            counter._reach(counter.code.targets[index], [0] * (len(stack) - len(taken.pops) + len(taken.pushes)))
            step(counter, stack, arg, index)

        step = shrink if change < 0 else grow
        return jump if op.jumps else step

    def _underflow(self, index: int, needed: int) -> None:
        effects = (self.code.op(index).effect(self.code.args[index], jump) for jump in (False, True))
        if self._refuses_underflow or any(len(self.stack) + len(each.pushes) < len(each.pops) for each in effects):
            super()._underflow(index, needed)

    def _wants(self, depth: int, states: dict[int, State]) -> bool:
        return not self.too_deep and depth > max(states)

    def _cover(self, guard: Guard, effect: Effect, index: int) -> None:
        depth, target = len(self.stack), guard.target
        if guard.depth != UNKNOWN:
            if depth < guard.depth:
                self.oddities += effect.can_raise
            if guard not in self._entered:
                self._entered.add(guard)
                self._reach(target, [0] * (guard.depth + guard.lasti + 1))
            return
        left = max(0, depth - self._given_up(effect, index, target))
        if target not in self._kept or left < self._kept[target]:
            self._kept[target] = left
            self.too_deep |= target in self._entered
        if target not in self._entered:
            self._waiting[target] = guard.lasti

    def _given_up(self, effect: Effect, index: int, target: int) -> int:
        """Return how many slots an instruction takes away from the handler at `target`."""
        code = self.code
        if effect.action in (Action.SWAP, Action.ENTER_HANDLER):
            return 0
        if target < len(code.opcodes) and code.op(target).action is Action.END_THROW:
            return 0  # it takes the value that `throw()` puts in place of the yielded one
        if (
            effect.action is Action.LEAVE_HANDLER
            and code.op(index - 1).action is Action.COPY
            and code.args[index - 1] == 3
        ):
            return 4  # this leaves a handler with an exception, abandoning its three slots
        return len(effect.pops) + (effect.action is Action.RERAISE and code.args[index] == 1)  # the exception's offset

    def _enter_idle_handlers(self) -> bool:
        while self._waiting and not self._queued:
            target, lasti = self._waiting.popitem()
            self._entered.add(target)
            self._reach(target, [0] * (self._kept[target] + lasti + 1))
        return bool(self._queued)


def measure(code: Columns, *, underflow: bool = True) -> Simulator:
    """Count slots along every path, and fill in each `Guard.depth` that is `UNKNOWN`.

    `underflow` refuses an instruction that needs more slots than there are, even if it leaves enough.
    """
    kept: dict[int, int] = {}
    for _ in range(_MAX_TRIES):
        counter = _Counter(code, kept, underflow)
        counter.run()
        if not counter.too_deep:
            for guard in code.guards():
                if guard.depth == UNKNOWN:
                    guard.depth = kept.get(guard.target, 0)
            return counter
    raise BytecodeError("handler-depth", "no stack depth suits the handlers; give each TryBegin its stack_depth")


def settle(
    code: Columns, check: Callable[[Columns], Simulator] | None, *, infer: bool, underflow: bool = True
) -> Simulator:
    """Simulate the code, by `check` if there is one, and give each handler a depth that works.

    The depths that the handlers have are tried first, since the compiler's cannot always be inferred. An edit may have
    made them wrong, which shows as an error or an oddity. If `infer` allows it, they are then all inferred afresh,
    and whichever fit better are used.
    """
    if not code.regions:
        return check(code) if check else measure(code, underflow=underflow)
    guards = code.guards()
    given = [guard.depth for guard in guards]
    if UNKNOWN in given and not infer:
        raise BytecodeError("handler-depth", "a TryBegin has no stack_depth, and depths are not to be computed")
    errors, outcomes = [], []
    for depths in (given, [UNKNOWN] * len(given)) if infer and given else (given,):
        _set_depths(guards, depths)
        try:
            if check and UNKNOWN in depths:
                measure(code)
            outcome = check(code) if check else measure(code, underflow=underflow)
        except BytecodeError as error:
            errors.append(error)
            continue
        if not outcome.oddities:
            return outcome
        outcomes.append((outcome, [guard.depth for guard in guards]))
    if not outcomes:
        raise errors[0]
    outcome, depths = min(outcomes, key=lambda each: each[0].oddities)
    _set_depths(guards, depths)
    return outcome


def _set_depths(guards: list[Guard], depths: list[int]) -> None:
    for guard, depth in zip(guards, depths, strict=True):
        guard.depth = depth
