"""Applies each instruction's stack picture and rule to an abstract frame, and carries it along jumps and exceptions."""

from operator import or_

from clew.bytecode.columns import Columns, Guard
from clew.bytecode.simulator import Run, State, Violation
from clew.bytecode.verifier import _mending
from clew.bytecode.verifier import _values as v
from clew.bytecode.verifier._frame import RULES, Frame
from clew.bytecode.verifier._neighbours import check_neighbours
from clew.bytecode.verifier._pictures import demands_of, mismatch, results_of
from clew.bytecode.verifier._shortcuts import shortcut
from clew.bytecode.versions import VERSION, Action, Effect, Kind, Op

_OPTIONAL = v.EXCEPTION | v.NONE
_CAN_STORE_NULL = VERSION.inlines_comprehensions
_LASTI = int(VERSION.lasti)


def general(op: Op, effect: Effect) -> Run:
    """Return what runs an instruction in every case."""
    demands, (pushes, carries) = demands_of(effect), results_of(effect)
    pops, needed = len(effect.pops), len(effect.peeks + effect.pops)
    rule = Frame.return_constant if op.halves and op.action is Action.RETURN else RULES.get(effect.action)
    has_neighbours = op.followed_by or op.action is Action.NEXT
    taken = op.effect(jump=True) if op.jumps else None
    taken_pushes = results_of(taken)[0] if taken else []

    def run(machine: Machine, stack: list[int], arg: int, index: int) -> None:
        machine.op, machine.index = op, index
        for place, forbidden in demands:
            if stack[place] & forbidden:
                machine._refuse(effect, place)
        if has_neighbours:
            check_neighbours(machine.code, op, index)
        if taken:
            machine._jump(taken, taken_pushes)
        depth = len(stack)
        inputs = stack[depth - needed :]
        stack[depth - pops :] = pushes
        for place, source, bits in carries:
            stack[place] |= inputs[source] & bits
        if rule:
            rule(machine, arg, effect, inputs)

    return run


class Machine(Frame):
    """The verifier proper."""

    __slots__ = ("_idle_handlers", "_unwound")

    def __init__(self, code: Columns, generator: int, mending: bool) -> None:
        super().__init__(code, generator, mending)
        self._unwound: tuple[Guard | None, list[int], list[int]] = None, [], []
        """What a handler was last reached with."""
        # A trace function can raise anywhere, so even a handler that covers nothing risky is entered once.
        self._idle_handlers: dict[Guard, State] = {}

    @classmethod
    def _prepare(cls, op: Op, effect: Effect, arg: int) -> Run:
        return shortcut(op, effect, arg, general(op, effect))

    def _refuse(self, effect: Effect, place: int) -> None:
        """See to a slot that may not be of the kind that the instruction needs."""
        value = self.stack[place]
        fault, wrong = mismatch(self.op, effect, place, value), value & v.KINDS & ~v.OBJECT
        if not wrong and (effect.peeks + effect.pops)[place].kind == v.BOOL:
            self._repair(_mending.convert_to_bool, fault)
        elif effect.action is Action.COPY and wrong == v.NULL and value & v.OBJECT and _CAN_STORE_NULL:
            self._repair(_mending.check_presence, fault)
            self.stack[place] ^= v.NULL
        else:
            raise fault

    def _jump(self, taken: Effect, pushes: list[int]) -> None:
        stack = self.stack
        after = [*stack[: len(stack) - len(taken.pops)], *pushes]
        when = taken.detail
        if when in ("none", "not none") and (tested := stack[-1]) & v.NOTE and tested & v.KINDS == _OPTIONAL:
            # On the path where this exception is not None, neither are its copies.
            sure = stack if when == "none" else after
            sure[:] = [v.EXCEPTION if value == tested else value for value in sure]
        self._reach(self.code.targets[self.index], after)

    def _cover(self, guard: Guard, effect: Effect, index: int) -> None:
        stack, depth = self.stack, guard.depth
        if effect.can_raise:
            kept = stack[:depth] if len(stack) - len(effect.pops) >= depth else self._kept(guard, effect)
            last_guard, last_kept, last_locals = self._unwound
            if guard is not last_guard or kept != last_kept or self.locals != last_locals:
                self._unwound = guard, kept, self.locals.copy()
                self._unwind(guard, kept, self.locals)
        elif not self.joins[guard.target] and guard not in self._idle_handlers and len(stack) >= depth:
            self._idle_handlers[guard] = stack[:depth], self.locals.copy()

    def _kept(self, guard: Guard, effect: Effect) -> list[int]:
        """Return the slots that the handler keeps if the current instruction raises, having consumed what it pops."""
        left = self.stack[: min(guard.depth, len(self.stack) - len(effect.pops))]
        if len(left) < guard.depth and effect.action in (Action.YIELD, Action.MAKE_GENERATOR):
            left.append(v.OBJECT)  # `throw()` pushes a value first, as `send()` does
        if len(left) == guard.depth - 1 and self._only_reraises(guard):
            return [int(Kind.PHANTOM)] * guard.depth
        if len(left) != guard.depth:
            raise Violation("handler-depth", f"the handler keeps {guard.depth} slots, but only {len(left)} are left")
        return left

    def _only_reraises(self, guard: Guard) -> bool:
        """Whether this is the handler around a generator, which never looks at the slots that it keeps.

        In a generator expression, 3.15 has it keep an iterator that END_ASYNC_FOR has already popped.
        """
        actions = [self.effect(index).action for index in range(guard.target, len(self.depths))[:2]]
        return actions == [Action.CONVERT_STOP_ITERATION, Action.RERAISE]

    def _unwind(self, guard: Guard, kept: list[int], locals_: list[int]) -> None:
        self._reach(guard.target, [*kept, _LASTI, v.EXCEPTION] if guard.lasti else [*kept, v.EXCEPTION], locals_)

    def _enter_idle_handlers(self) -> bool:
        idle, self._idle_handlers = self._idle_handlers, {}
        for guard, state in idle.items():
            if not self.joins[guard.target]:
                self._unwind(guard, *state)
        return bool(self._queued)

    def _leave(self) -> None:
        self.index = len(self.depths)
        self._repair(_mending.trap_end, Violation("falls-off-end", "the code can run past its last instruction"))

    def _merge(self, known: State, stack: list[int], locals_: list[int]) -> State:
        known_stack, known_locals = known
        merged = (
            known_stack if known_stack == stack else v.join(known_stack, stack),
            known_locals if known_locals == locals_ else [*map(or_, known_locals, locals_)],
        )
        return known if merged == known else merged
