"""Runs code on an abstract stack along every path, until what is known at each join stops changing. It is not public.

This module follows the paths and minds the depth. A subclass says what the slots hold and where exceptions go:
`depths` only counts slots, and `verifier` tracks the kinds of values.

The interpreter keeps the depth in a pointer, so paths may join with different depths. The code after such a join is
run once for each depth. A loop that grows the stack would bring new depths for ever, so their number is limited.
"""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from typing import Any, ClassVar

from clew.bytecode.blocks import block_ends
from clew.bytecode.columns import Columns, Guard, by_opcode
from clew.bytecode.printing import fault
from clew.bytecode.versions import Effect, Op

__all__ = ["MAX_DEPTH", "Run", "Simulator", "State", "Violation"]

MAX_DEPTH = 1 << 20
MAX_DEPTHS_AT_A_JOIN = 16
_IS_FINAL = by_opcode(lambda op: not op.falls_through)

State = tuple[list[int], list[int]]
"""The stack and the locals."""
Run = Callable[[Any, list[int], int, int], None]
"""Applies an instruction, given the simulator, its stack, which is deep enough, the argument and the index."""
_Step = tuple[int, Run, Effect]
"""The slots that an instruction needs, what runs it, and its effect."""


class Violation(Exception):
    """The current instruction breaks a rule. The arguments are the rule's name and the problem."""


class Simulator:
    """What is known of the stack and the locals at one point of the code."""

    __slots__ = (
        *("_ahead", "_behind", "_ends", "_guards", "_queued", "_start"),
        *("code", "depths", "joins", "locals", "oddities", "size", "stack"),
    )
    _steps: ClassVar[list[dict[int, _Step]]]

    def __init_subclass__(cls) -> None:
        cls._steps = [{} for _ in range(256)]

    def __init__(self, code: Columns, locals_: list[int]) -> None:
        self.code = code
        self.stack: list[int] = []
        self.locals = locals_
        self.size = 0
        """The greatest depth of the stack."""
        self.oddities = 0
        """How often the code does what the compiler's never does with the stack, such as joining unequal depths."""
        self.depths: list[int | None] = [None] * len(code.opcodes)
        """The depth before each instruction that was reached. Where paths differ, it is that of one of them."""
        self.joins: dict[int, dict[int, State]] = {}
        """For each place that a jump or a handler leads to, its state at each depth."""
        self._guards: list[Guard | None] = []
        self._start = 0
        # Joins wait for the next sweep if they lie behind, so that one sweep carries many changes along.
        self._ahead: list[tuple[int, int]] = []
        self._behind: list[tuple[int, int]] = []
        self._queued: set[tuple[int, int]] = set()

        for target in code.targets.values():
            self.joins[target] = {}
        entries: Iterable[int] = self.joins
        if code.regions:
            self._guards = [None] * len(code.opcodes)
            edges: list[int] = []
            for start, stop, guard in code.regions:
                if start < stop:
                    self.joins[guard.target] = {}
                    self._guards[start:stop] = [guard] * (stop - start)
                    edges += start, stop
            entries = [*self.joins, *edges]
        self._ends = block_ends(code.opcodes, entries)

    @classmethod
    def _prepare(cls, op: Op, effect: Effect, arg: int) -> Run:
        """Return what runs an instruction and `_reach`es its target. It serves all with these `op.arg_mask` bits."""
        raise NotImplementedError

    def _cover(self, guard: Guard, effect: Effect, index: int) -> None:
        """See to the exceptions of an instruction that has not run yet."""
        raise NotImplementedError

    def _enter_idle_handlers(self) -> bool:
        """Take up any handlers that were left for last. Return whether there is now a path to follow."""
        raise NotImplementedError

    def _leave(self) -> None:
        """See to a path that goes past the last instruction."""

    def _merge(self, known: State, stack: list[int], locals_: list[int]) -> State:
        """Return what holds on both of two paths with the same depth: `known` itself if nothing is new."""
        return known

    def _wants(self, depth: int, states: dict[int, State]) -> bool:
        """Whether to follow a join with one more depth."""
        return True

    def _underflow(self, index: int, needed: int) -> None:
        name = self.code.op(index).name
        raise Violation("stack-underflow", f"{name} needs {needed} slots but has {len(self.stack)}")

    def _step(self, index: int) -> _Step:
        op, arg = self.code.op(index), self.code.args[index]
        steps, masked = self._steps[op.number], arg & op.arg_mask
        if masked not in steps:
            try:
                if sum(op.counts(masked)) > MAX_DEPTH:
                    raise Violation("stack-size", f"{op.name} {arg} needs more than {MAX_DEPTH} stack slots")
                effect = op.effect(masked)
            except ValueError as error:
                raise Violation("operand", str(error)) from None
            steps[masked] = len(effect.peeks) + len(effect.pops), self._prepare(op, effect, masked), effect
        return steps.setdefault(arg, steps[masked])

    def effect(self, index: int) -> Effect:
        """Return what an instruction does if it does not jump."""
        return self._step(index)[2]

    def run(self) -> None:
        """Follow every path, a block at a time. A broken rule is a `BytecodeError`. Verifying takes its time here."""
        opcodes, args, steps, end = self.code.opcodes, self.code.args, self._steps, len(self.depths)
        stack, depths, joins, ends, guards = self.stack, self.depths, self.joins, self._ends, self._guards
        if 0 in joins:
            joins[0][0] = [], self.locals.copy()
        start = size = 0
        index, guard = -1, None
        try:
            while True:
                if start < end:
                    if guards:
                        guard = guards[start]
                    for index in range(start, ends.find(1, start) + 1):
                        arg = args[index]
                        try:
                            needed, run, effect = steps[opcodes[index]][arg]
                        except KeyError:
                            needed, run, effect = self._step(index)
                        depths[index] = depth = len(stack)
                        if depth > size:
                            size = depth
                            if size > MAX_DEPTH:
                                raise Violation("stack-size", f"the stack grows past the limit of {MAX_DEPTH} slots")
                        if depth < needed:
                            self._underflow(index, needed)
                        if guard is not None:
                            self._cover(guard, effect, index)
                        run(self, stack, arg, index)
                    if not _IS_FINAL[opcodes[index]]:
                        start = index + 1
                        if start not in joins:
                            continue
                        self._reach(start, stack)
                else:
                    size = max(size, len(stack))
                    self._leave()
                if not (self._queued or (guards and self._enter_idle_handlers())):
                    break
                if not self._ahead:
                    self._ahead, self._behind = sorted(self._behind), []
                start, minus_depth = place = heappop(self._ahead)
                self._queued.remove(place)
                known_stack, known_locals = joins[start][-minus_depth]
                stack[:], self.locals, self._start = known_stack, [*known_locals], start
        except Violation as violation:
            raise fault(self.code, index if start < end else end - 1, *violation.args) from None
        self.size = size

    def _reach(self, index: int, stack: list[int], locals_: list[int] | None = None) -> None:
        """Merge a state into the one at a join, and queue the join if that adds anything."""
        states, depth = self.joins[index], len(stack)
        if locals_ is None:
            locals_ = self.locals
        if depth in states:
            known = states[depth]
            states[depth] = merged = self._merge(known, stack, locals_)
            if merged is known:
                return
        else:
            if states:
                self.oddities += index < len(self.depths)
                if not self._wants(depth, states):
                    return
                if len(states) == MAX_DEPTHS_AT_A_JOIN:
                    some = ", ".join(map(str, sorted(states)[:3]))
                    problem = f"paths join with stack depths {some} and many more; does a loop grow the stack?"
                    raise fault(self.code, index, "stack-depth", problem)
            states[depth] = [*stack], [*locals_]
        place = index, -depth
        if place not in self._queued:
            self._queued.add(place)
            if index > self._start:
                heappush(self._ahead, place)
            else:
                self._behind.append(place)
