"""Runs code on an abstract stack along every path, until what is known at each join stops changing. It is not public.

This module follows the paths and minds the depth. A subclass says what the slots hold and where exceptions go:
`depths` only counts slots, and `verifier` tracks the kinds of values.

The interpreter keeps the depth in a pointer, so paths may join with different depths. The code after such a join is
run once for each depth. A loop that grows the stack would bring new depths for ever, so their number is limited.
"""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from typing import Any, ClassVar, NamedTuple

from clew.bytecode.blocks import split
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.printing import fault
from clew.bytecode.versions import Effect, Op

__all__ = ["MAX_DEPTH", "Run", "Simulator", "State", "Step", "Violation", "effect_of"]

MAX_DEPTH = 1 << 20
MAX_DEPTHS_AT_A_JOIN = 16

State = tuple[list[int], list[int]]
"""The stack and the locals."""
Run = Callable[[Any, list[int], Instruction], None]
"""Applies an instruction to a simulator and its stack, which is deep enough."""


class Violation(Exception):
    """The current instruction breaks a rule. The arguments are the rule's name and the problem."""


class Step(NamedTuple):
    """An `Effect` made ready to run."""

    needed: int
    run: Run
    effect: Effect


def effect_of(op: Op, arg: int, jump: bool = False) -> Effect:
    """Return `op.effect`, if the argument is one that can run."""
    try:
        if sum(op.counts(arg, jump)) > MAX_DEPTH:
            raise Violation("stack-size", f"{op.name} {arg} needs more than {MAX_DEPTH} stack slots")
        return op.effect(arg, jump)
    except ValueError as error:
        raise Violation("operand", str(error)) from None


class Simulator:
    """What is known of the stack and the locals just before instruction number `index`."""

    _steps: ClassVar[list[dict[int, Step]]]

    def __init_subclass__(cls) -> None:
        cls._steps = [{} for _ in range(256)]

    def __init__(self, flat: FlatCode) -> None:
        self.flat = flat
        self.index = 0
        self.stack: list[int] = []
        self.locals: list[int] = []
        self.size = 0
        """The greatest depth of the stack."""
        self.depths: list[int | None] = [None] * len(flat.instructions)
        """The depth before each instruction that was reached. Where paths differ, it is that of one of them."""
        self.oddities = 0
        """How often the code does what the compiler's never does with the stack, such as joining unequal depths."""
        self.joins = flat.joins()
        """The index of each instruction that a jump or a handler leads to."""
        blocks = split([each.op for each in flat.instructions], self.joins.values())
        self._blocks = {block.start: block for block in blocks}
        self._states: dict[int, dict[int, State]] = {}
        """For each join that has been reached, its state at each depth."""
        # Joins wait for the next sweep if they lie behind, so that one sweep carries many changes along.
        self._ahead: list[tuple[int, int]] = []
        self._behind: list[tuple[int, int]] = []
        self._queued: set[tuple[int, int]] = set()

    @classmethod
    def _prepare(cls, op: Op, effect: Effect, arg: int) -> Run:
        """Return what runs an instruction that does not jump. It is kept for all with the same `op.arg_mask` bits."""
        raise NotImplementedError

    def _jump(self, instruction: Instruction) -> None:
        """`_reach` the target of an instruction that has not run yet."""
        raise NotImplementedError

    def _cover(self, handler: Handler, effect: Effect) -> None:
        """See to the exceptions of the current instruction, which has not run yet."""
        raise NotImplementedError

    def _enter_idle_handlers(self) -> bool:
        """Take up any handlers that were left for last. Return whether there is now a path to follow."""
        raise NotImplementedError

    def _leave(self) -> None:
        """See to a path that goes past the last instruction."""

    def _merge(self, known: State, stack: list[int], locals_: list[int]) -> State:
        """Return what holds on both of two paths with the same depth: `known` itself if nothing is new."""
        return known

    def _underflow(self, instruction: Instruction, needed: int) -> None:
        raise Violation("stack-underflow", f"{instruction.op.name} needs {needed} slots but has {len(self.stack)}")

    def _step(self, instruction: Instruction) -> Step:
        op = instruction.op
        steps, arg = self._steps[op.number], instruction.arg & op.arg_mask
        if arg not in steps:
            effect = effect_of(op, arg)
            steps[arg] = Step(len(effect.peeks) + len(effect.pops), self._prepare(op, effect, arg), effect)
        return steps[arg]

    def run(self) -> None:
        """Follow every path from the start. A broken rule is a `BytecodeError`."""
        if self.joins:
            self._states[0] = {0: ([], self.locals.copy())}
        try:
            self._follow(0)
            while self._queued or self._enter_idle_handlers():
                if not self._ahead:
                    self._ahead, self._behind = self._behind, []
                    heapify(self._ahead)
                start, minus_depth = place = heappop(self._ahead)
                self._queued.remove(place)
                stack, locals_ = self._states[start][-minus_depth]
                self.stack, self.locals = stack.copy(), locals_.copy()
                self._follow(start)
        except Violation as violation:
            culprit = self.flat.instructions[self.index] if self.flat.instructions else self.flat.end
            raise fault(self.flat, culprit, *violation.args) from None

    def _follow(self, start: int) -> None:
        """Run from `start` to the next join or the end of the path. This loop is where simulating takes its time."""
        instructions, stack, depths, steps = self.flat.instructions, self.stack, self.depths, self._steps
        size, end = self.size, len(instructions)
        while start < end:
            block = self._blocks[start]
            for index in block:
                instruction = instructions[index]
                self.index = index
                depths[index] = depth = len(stack)
                if depth > size:
                    size = depth
                    if size > MAX_DEPTH:
                        raise Violation("stack-size", f"the stack grows past the limit of {MAX_DEPTH} slots")
                op = instruction.op
                needed, run, effect = steps[op.number].get(instruction.arg & op.arg_mask) or self._step(instruction)
                if depth < needed:
                    self._underflow(instruction, needed)
                if instruction.handler:
                    self._cover(instruction.handler, effect)
                if op.jumps:
                    self._jump(instruction)
                run(self, stack, instruction)
            if not op.falls_through:
                break
            start = block.stop
            if start < end and instructions[start] in self.joins:
                self._reach(instructions[start], stack, self.locals)
                break
        else:
            self._leave()
        self.size = max(size, len(stack))

    def _reach(self, target: Instruction | None, stack: list[int], locals_: list[int]) -> None:
        """Merge a state into the one at a join, and queue the join if that adds anything."""
        if target is None or target not in self.joins:
            raise Violation("jump", "a jump or a handler leads to an instruction that is not in the code")
        index, depth = self.joins[target], len(stack)
        states = self._states.get(index)
        if states is None:
            self._states[index] = {depth: (stack.copy(), locals_.copy())}
        elif known := states.get(depth):
            states[depth] = self._merge(known, stack, locals_)
            if states[depth] is known:
                return
        else:
            self.oddities += target is not self.flat.end
            if not self._wants(depth, states):
                return
            if len(states) == MAX_DEPTHS_AT_A_JOIN:
                depths = ", ".join(map(str, sorted(states)[:3]))
                problem = f"paths join with stack depths {depths} and over {len(states) - 3} more; does a loop grow it?"
                raise fault(self.flat, target, "stack-depth", problem)
            states[depth] = stack.copy(), locals_.copy()
        place = index, -depth
        if place not in self._queued:
            self._queued.add(place)
            if index > self.index:
                heappush(self._ahead, place)
            else:
                self._behind.append(place)

    def _wants(self, depth: int, states: dict[int, State]) -> bool:
        """Whether to follow a join with one more depth."""
        return True
