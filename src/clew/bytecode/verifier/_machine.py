"""Applies each instruction's stack picture and rule to an abstract frame, and carries it along jumps and exceptions."""

from itertools import count
from operator import or_

from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.simulator import Run, State, Violation
from clew.bytecode.verifier import _mending
from clew.bytecode.verifier import _values as v
from clew.bytecode.verifier._frame import RULES, Frame
from clew.bytecode.verifier._neighbours import check_neighbours
from clew.bytecode.versions import VERSION, Action, Effect, Kind, Op, Operand

# These only pass a function along, or are how a probe looks at it, so it may still lack its closure.
_PASSIVE = (Action.COPY, Action.SWAP, Action.POP, Action.STORE_ITEM, Action.DELETE_ITEM)
_BRANCH = Action.BRANCH
_OPTIONAL = v.EXCEPTION | v.NONE
_CAN_STORE_NULL = VERSION.inlines_comprehensions
_LASTI = int(VERSION.lasti)


def _demands(effect: Effect) -> list[tuple[int, int]]:
    """For each slot that cannot hold just anything, return its negative index and the kinds that it must not have."""
    inputs = effect.peeks + effect.pops
    demands = []
    for index, slot in enumerate(inputs, -len(inputs)):
        passive = effect.action in _PASSIVE or slot.role == "_"
        finishing = effect.action is Action.SET_FUNCTION_ATTRIBUTE and slot.role == "function"
        if forbidden := v.KINDS & ~int(slot.kind) & ~(v.UNFINISHED if passive or finishing else 0):
            demands.append((index, forbidden))
    return demands


def _results(effect: Effect) -> tuple[list[int], list[tuple[int, int, int]]]:
    """Return the pushes; and for each that derives from an input: its negative index, the source, the bits kept."""
    inputs = effect.peeks + effect.pops
    pushes, carries = [], []
    for index, slot, source in zip(count(-len(effect.pushes)), effect.pushes, effect.sources):
        pushes.append(int(slot.kind) if source is None else 0)
        if source is not None:
            carries.append((index, source, -1))
        elif slot.reuses:
            carries.append((index, [each.role for each in inputs].index(slot.reuses), v.BORROWS))
    return pushes, carries


def _mismatch(op: Op, effect: Effect, index: int, value: int) -> Violation:
    slot = (effect.peeks + effect.pops)[index]
    wrong = value & v.KINDS & ~int(slot.kind)
    rule = "null" if wrong & v.NULL else "closure" if wrong == v.UNFINISHED else "kind"
    found = v.in_words(wrong if slot.kind & v.OBJECT == v.OBJECT or rule == "closure" else value & v.KINDS)
    wanted = v.in_words(slot.kind).replace("any object", "an object")
    hint = "; it needs TO_BOOL" if slot.kind == v.BOOL else ""
    return Violation(rule, f"{op.name} needs {wanted} as its {slot.role.replace('_', ' ')}, but may get {found}{hint}")


class Machine(Frame):
    """The verifier proper."""

    def __init__(self, flat: FlatCode, generator: int, mending: bool) -> None:
        super().__init__(flat, generator, mending)
        self._unwound: tuple[Handler, list[int], list[int]] | None = None
        # A trace function can raise anywhere, so even a handler that covers nothing risky is entered once.
        self._idle_handlers: dict[Handler, State] = {}

    @classmethod
    def _prepare(cls, op: Op, effect: Effect, arg: int) -> Run:
        demands, (pushes, carries) = _demands(effect), _results(effect)
        pops, needed = len(effect.pops), len(effect.peeks + effect.pops)
        rule = Frame.return_constant if op.halves and op.action is Action.RETURN else RULES.get(effect.action)
        is_named = op.operand is Operand.NAME
        has_neighbours = op.followed_by or (op.has_target and op.falls_through and op.action is not _BRANCH)

        def run(machine: Machine, stack: list[int], instruction: Instruction) -> None:
            for place, forbidden in demands:
                if stack[place] & forbidden:
                    machine._refuse(instruction, effect, place)
            if is_named and instruction.arg >> op.flag_bits >= len(machine.flat.names):
                raise Violation("operand", f"there is no name number {instruction.arg >> op.flag_bits}")
            if has_neighbours:
                target = instruction.target
                check_neighbours(machine.flat, machine.index, machine.joins.get(target) if target else None)
            depth = len(stack)
            inputs = stack[depth - needed :]
            stack[depth - pops :] = pushes
            for place, source, bits in carries:
                stack[place] |= inputs[source] & bits
            if rule:
                rule(machine, instruction, effect, inputs)

        return run

    def _refuse(self, instruction: Instruction, effect: Effect, place: int) -> None:
        """See to a slot that may not be of the kind that the instruction needs."""
        value = self.stack[place]
        fault, wrong = _mismatch(instruction.op, effect, place, value), value & v.KINDS & ~v.OBJECT
        if not wrong and (effect.peeks + effect.pops)[place].kind == v.BOOL:
            self._repair(_mending.convert_to_bool, fault)
        elif effect.action is Action.COPY and wrong == v.NULL and value & v.OBJECT and _CAN_STORE_NULL:
            self._repair(_mending.check_presence, fault)
            self.stack[place] ^= v.NULL
        else:
            raise fault

    def _jump(self, instruction: Instruction) -> None:
        stack, taken = self.stack, instruction.op.effect(jump=True)
        after = [*stack[: len(stack) - len(taken.pops)], *_results(taken)[0]]
        when = taken.detail
        if when in ("none", "not none") and (tested := stack[-1]) & v.NOTE and tested & v.KINDS == _OPTIONAL:
            # On the path where this exception is not None, neither are its copies.
            sure = stack if when == "none" else after
            sure[:] = [v.EXCEPTION if value == tested else value for value in sure]
        self._reach(instruction.target, after, self.locals)

    def _cover(self, handler: Handler, effect: Effect) -> None:
        if effect.can_raise:
            state = (handler, self._kept(handler, effect), self.locals)
            if state != self._unwound:
                self._unwound = (handler, state[1], self.locals.copy())
                self._unwind(*self._unwound)
        elif handler not in self._idle_handlers and len(self.stack) >= handler.depth:
            self._idle_handlers[handler] = self.stack[: handler.depth], self.locals.copy()

    def _kept(self, handler: Handler, effect: Effect) -> list[int]:
        """Return the slots that `handler` keeps if the current instruction raises, having consumed what it pops."""
        left = self.stack[: min(handler.depth, len(self.stack) - len(effect.pops))]
        if len(left) < handler.depth and effect.action in (Action.YIELD, Action.MAKE_GENERATOR):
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
        start = self.joins.get(handler.target, len(self.depths))
        actions = [self._step(each).effect.action for each in self.flat.instructions[start : start + 2]]
        return actions == [Action.CONVERT_STOP_ITERATION, Action.RERAISE]

    def _unwind(self, handler: Handler, kept: list[int], locals_: list[int]) -> None:
        self._reach(handler.target, [*kept, _LASTI, v.EXCEPTION] if handler.lasti else [*kept, v.EXCEPTION], locals_)

    def _enter_idle_handlers(self) -> bool:
        idle, self._idle_handlers = self._idle_handlers, {}
        for handler, state in idle.items():
            if self.joins.get(handler.target) not in self._states:
                self._unwind(handler, *state)
        return bool(self._queued)

    def _leave(self) -> None:
        self._repair(_mending.trap_end, Violation("falls-off-end", "the code can run past its last instruction"))

    def _merge(self, known: State, stack: list[int], locals_: list[int]) -> State:
        merged = (
            known[0] if known[0] == stack else v.join(known[0], stack),
            known[1] if known[1] == locals_ else list(map(or_, known[1], locals_)),
        )
        return known if merged == known else merged
