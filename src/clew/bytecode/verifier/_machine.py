"""Runs an abstract frame along every path until what is known at each join stops changing."""

from heapq import heapify, heappop, heappush
from itertools import count
from operator import or_
from typing import NamedTuple

from clew.bytecode.depths import MAX_DEPTH
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.printing import fault
from clew.bytecode.verifier import _values as v
from clew.bytecode.verifier._frame import RULES, Frame, Rule, Violation
from clew.bytecode.verifier._layout import check_neighbours
from clew.bytecode.versions import VERSION, Action, Effect, Kind, Op, Operand

# These only pass a function along, or are how a probe looks at it, so it may still lack its closure.
_PASSIVE = (Action.COPY, Action.SWAP, Action.POP, Action.STORE_ITEM, Action.DELETE_ITEM)
_BRANCH = Action.BRANCH
_OPTIONAL = v.EXCEPTION | v.NONE
_LASTI = int(VERSION.lasti)


class _Step(NamedTuple):
    """An `Effect` made ready to run."""

    needed: int
    demands: tuple[tuple[int, int], ...]
    """For each slot that cannot hold just anything, its negative index and the kinds that it must not have."""
    pops: int
    pushes: tuple[int, ...]
    carries: tuple[tuple[int, int, int], ...]
    """For each push that derives from an input: its negative index, the input's index, and the bits to carry over."""
    rule: Rule | None
    can_raise: bool
    unusual: bool
    """Whether it has a target, or rules about its neighbours."""
    effect: Effect


_STEPS: dict[int, _Step] = {}


def _prepare(op: Op, arg: int, jump: bool) -> _Step:
    try:
        if sum(op.counts(arg, jump)) > MAX_DEPTH:
            raise Violation("stack-size", f"{op.name} {arg} needs more than {MAX_DEPTH} stack slots")
        effect = op.effect(arg, jump)
    except ValueError as error:
        raise Violation("operand", str(error)) from None
    inputs = effect.peeks + effect.pops
    demands = []
    for index, slot in enumerate(inputs, -len(inputs)):
        passive = effect.action in _PASSIVE or slot.role == "_"
        finishing = effect.action is Action.SET_FUNCTION_ATTRIBUTE and slot.role == "function"
        if forbidden := v.KINDS & ~int(slot.kind) & ~(v.UNFINISHED if passive or finishing else 0):
            demands.append((index, forbidden))
    pushes, carries = [], []
    for index, slot, source in zip(count(-len(effect.pushes)), effect.pushes, effect.sources):
        pushes.append(int(slot.kind) if source is None else 0)
        if source is not None:
            carries.append((index, source, -1))
        elif slot.reuses:
            carries.append((index, [each.role for each in inputs].index(slot.reuses), v.BORROWS))
    rule = Frame.return_constant if op.halves and op.action is Action.RETURN else RULES.get(effect.action)
    unusual = op.has_target or op.followed_by is not None
    return _Step(
        len(inputs),
        tuple(demands),
        len(effect.pops),
        tuple(pushes),
        tuple(carries),
        rule,
        effect.can_raise,
        unusual,
        effect,
    )


def _step(instruction: Instruction, jump: bool = False) -> _Step:
    op = instruction.op
    key = (instruction.arg & op.arg_mask) << 9 | jump << 8 | op.number
    if key not in _STEPS:
        _STEPS[key] = _prepare(op, instruction.arg, jump)
    return _STEPS[key]


def _mismatch(op: Op, effect: Effect, index: int, value: int) -> Violation:
    slot = (effect.peeks + effect.pops)[index]
    wrong = value & v.KINDS & ~int(slot.kind)
    rule = "null" if wrong & v.NULL else "closure" if wrong == v.UNFINISHED else "kind"
    found = v.in_words(wrong if slot.kind & v.OBJECT == v.OBJECT or rule == "closure" else value & v.KINDS)
    wanted = v.in_words(slot.kind).replace("any object", "an object")
    hint = "; it needs TO_BOOL" if slot.kind == v.BOOL else ""
    return Violation(rule, f"{op.name} needs {wanted} as its {slot.role.replace('_', ' ')}, but may get {found}{hint}")


class Machine(Frame):
    """After `run`, `size` is the greatest depth, and `depths` has the depth before each instruction."""

    def __init__(self, flat: FlatCode, entry_length: int) -> None:
        super().__init__(flat, entry_length)
        self.size = 0
        self.depths: list[int | None] = [None] * len(flat.instructions)
        self._joins = flat.joins()
        if next(iter(self._joins.values()), entry_length) < entry_length:
            later = [each.target for each in flat.instructions[entry_length:] if each.target]
            later += [handler.target for handler in flat.handlers()]
            self.entry_length = min([entry_length, *(self._joins.get(each, entry_length) for each in later)])
        self._states: dict[int, tuple[list[int], list[int]]] = {0: ([], self.locals.copy())}
        # Joins wait for the next sweep if they lie behind, so that one sweep carries many changes along.
        self._ahead: list[int] = []
        self._behind: list[int] = []
        self._queued: set[int] = set()
        # A trace function can raise anywhere, so even a handler that covers nothing risky is entered once.
        self._idle_handlers: dict[Handler, tuple[list[int], list[int]]] = {}

    def run(self) -> None:
        try:
            self._follow(0)
            while self._queued or self._wake_idle_handlers():
                if not self._ahead:
                    self._ahead, self._behind = self._behind, []
                    heapify(self._ahead)
                start = heappop(self._ahead)
                self._queued.remove(start)
                self.stack, self.locals = map(list.copy, self._states[start])
                self._follow(start)
        except Violation as violation:
            raise fault(self.flat, self.flat.instructions[self.index], *violation.args) from None

    def _follow(self, start: int) -> None:
        """Run from `start` to the next join or the end of the path. This loop is where verifying takes its time."""
        instructions, stack, joins, depths = self.flat.instructions, self.stack, self._joins, self.depths
        name_count, name_operand, steps = len(self.flat.names), Operand.NAME, _STEPS
        covering = None
        unwound: tuple[Handler, list[int], list[int]] | None = None
        size = self.size
        for index in range(start, len(instructions)):
            instruction = instructions[index]
            if instruction in joins and index != start:
                self._reach(instruction, stack, self.locals)
                break
            self.index = index
            depths[index] = depth = len(stack)
            if depth > size:
                size = depth
                if size > MAX_DEPTH:
                    raise Violation("stack-size", f"the stack grows past the limit of {MAX_DEPTH} slots")
            op, arg, handler = instruction.op, instruction.arg, instruction.handler
            step = steps.get((arg & op.arg_mask) << 9 | op.number) or _step(instruction)
            needed, demands, pops, pushes, carries, rule, can_raise, unusual, effect = step
            if depth < needed:
                raise Violation("stack-underflow", f"{op.name} needs {needed} slots but has {depth}")
            for place, forbidden in demands:
                if stack[place] & forbidden:
                    raise _mismatch(op, effect, place, stack[place])
            if op.operand is name_operand and arg >> op.flag_bits >= name_count:
                raise Violation("operand", f"there is no name number {arg >> op.flag_bits}")
            if handler:
                if can_raise:
                    state = (handler, self._kept(handler, step), self.locals)
                    if state != unwound:
                        unwound = (handler, state[1], self.locals.copy())
                        self._unwind(*unwound)
                elif handler is not covering and depth >= handler.depth:
                    covering = handler
                    self._idle_handlers.setdefault(handler, (stack[: handler.depth], self.locals.copy()))
            if unusual:
                self._branch(instruction)
            if rule or carries:
                inputs = stack[depth - needed :]
                stack[depth - pops :] = pushes
                for place, source, bits in carries:
                    stack[place] |= inputs[source] & bits
                if rule:
                    rule(self, instruction, effect, inputs)
            else:
                stack[depth - pops :] = pushes
            if not op.falls_through:
                break
        else:
            raise Violation("falls-off-end", "the code can run past its last instruction")
        self.size = max(size, len(stack))

    def _branch(self, instruction: Instruction) -> None:
        """Check the neighbours of an instruction that has not run yet, and follow its jump."""
        op, target, stack = instruction.op, instruction.target, self.stack
        if op.followed_by or (op.falls_through and op.action is not _BRANCH):
            check_neighbours(self.flat, self.index, self._joins.get(target) if target else None)
        if op.jumps:
            taken = _step(instruction, jump=True)
            after = [*stack[: len(stack) - taken.pops], *taken.pushes]
            when = taken.effect.detail
            if when in ("none", "not none") and (tested := stack[-1]) & v.NOTE and tested & v.KINDS == _OPTIONAL:
                # On the path where this exception is not None, neither are its copies.
                sure = stack if when == "none" else after
                sure[:] = [v.EXCEPTION if value == tested else value for value in sure]
            self._reach(target, after, self.locals)

    def _kept(self, handler: Handler, step: _Step) -> list[int]:
        """Return the slots that `handler` keeps if the current instruction raises, having consumed what it pops."""
        left = self.stack[: min(handler.depth, len(self.stack) - step.pops)]
        if len(left) < handler.depth and step.effect.action in (Action.YIELD, Action.MAKE_GENERATOR):
            left.append(v.OBJECT)  # `throw()` pushes a value first, as `send()` does
        if len(left) == handler.depth - 1 and self._only_reraises(handler):
            return [int(Kind.PHANTOM)] * handler.depth
        if len(left) != handler.depth:
            raise Violation("handler-depth", f"the handler keeps {handler.depth} slots, but only {len(left)} are left")
        return left

    def _only_reraises(self, handler: Handler) -> bool:
        """Whether this is the handler around a generator, which never looks at the slots that it keeps.

        In a generator expression, 3.15 has it keep an iterator that END_ASYNC_FOR has already popped.
        """
        start = self._joins.get(handler.target, len(self.depths))
        actions = [_step(each).effect.action for each in self.flat.instructions[start : start + 2]]
        return actions == [Action.CONVERT_STOP_ITERATION, Action.RERAISE]

    def _unwind(self, handler: Handler, kept: list[int], locals_: list[int]) -> None:
        self._reach(handler.target, [*kept, _LASTI, v.EXCEPTION] if handler.lasti else [*kept, v.EXCEPTION], locals_)

    def _wake_idle_handlers(self) -> bool:
        idle, self._idle_handlers = self._idle_handlers, {}
        for handler, state in idle.items():
            if self._joins.get(handler.target) not in self._states:
                self._unwind(handler, *state)
        return bool(self._queued)

    def _reach(self, target: Instruction | None, stack: list[int], locals_: list[int]) -> None:
        """Merge a state into the one at a join, and queue the join if that adds anything."""
        if target is self.flat.end:
            raise Violation("falls-off-end", "a jump or a handler leads past the last instruction")
        if target is None or target not in self._joins:
            raise Violation("jump", "a jump or a handler leads to an instruction that is not in the code")
        index = self._joins[target]
        known = self._states.get(index)
        if known is None:
            merged = stack.copy(), locals_.copy()
        else:
            if len(known[0]) != len(stack):
                raise fault(
                    self.flat, target, "stack-depth", f"paths join with stack depths {len(known[0])} and {len(stack)}"
                )
            merged = (
                known[0] if known[0] == stack else v.join(known[0], stack),
                known[1] if known[1] == locals_ else list(map(or_, known[1], locals_)),
            )
            if merged == known:
                return
        self._states[index] = merged
        if index not in self._queued:
            self._queued.add(index)
            if index > self.index:
                heappush(self._ahead, index)
            else:
                self._behind.append(index)
