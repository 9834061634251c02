"""What is known of a whole code object before any of it is translated."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise

from clew.bytecode.flag_bits import ASYNC_GENERATOR, COROUTINE
from clew.bytecode.flat import FlatCode, Instruction, Position
from clew.bytecode.versions import Action
from clew.graph import solve
from clew.tracing.instrumenter.blocks import Blocks
from clew.tracing.instrumenter.masks import masked_subscripts
from clew.tracing.instrumenter.values import Value

_PREFIX = (Action.MAKE_CELL, Action.COPY_FREE_VARIABLES)
# A return may need any of these on its way out, and they then have its position.
_UNWINDING = frozenset(
    {Action.LOAD_CONSTANT, Action.RETURN, Action.POP, Action.NOTHING, Action.SWAP, Action.COPY, Action.JUMP}
    | {Action.ENTER_HANDLER, Action.LEAVE_HANDLER, Action.RERAISE, Action.END_LOOP}
)
_LEAVING = (Action.NOTHING, Action.POP, Action.LEAVE_HANDLER)
_DELETES = frozenset((Action.DELETE_LOCAL, Action.DELETE_CELL, Action.DELETE_GLOBAL, Action.DELETE_NAME))
_NO_STATEMENT = _UNWINDING | _DELETES


class CodeFacts:
    def __init__(self, flat: FlatCode) -> None:
        instructions = flat.instructions
        self.flat, self.variables = flat, flat.variables
        self.effects = {each: each.op.effect(each.arg) for each in instructions}
        self.actions: dict[Instruction, Action] = {}
        self._by_action: dict[Action, list[Instruction]] = defaultdict(list)
        for each, effect in self.effects.items():
            self.actions[each] = action = effect.action
            self._by_action[action].append(each)
        self.blocks = Blocks(flat, self.actions)
        self.following = dict(pairwise(instructions))
        self.awaits = bool(flat.flags & (COROUTINE | ASYNC_GENERATOR))
        self.sends = {self.following[each]: each for each in self._by_action[Action.SEND]}
        """The SEND before each yield that is part of an `await` or a `yield from`."""
        self.loads_of_none = {
            after: each
            for each in self._by_action[Action.LOAD_CONSTANT]
            if self.actions[after := self.following.get(each, each)] is Action.RETURN
            if after not in self.blocks.starting_at and flat.operand(each) is None
        }
        """What loads the value of each `return None`."""
        self.parameter_count = flat.argcount + flat.kwonlyargcount

        self.prefix = next(index for index, each in enumerate(instructions) if self.actions[each] not in _PREFIX)
        """How many instructions set up cells before anything else may run."""
        self.cell_origins: dict[int, tuple[int, ...]] = {}
        """For each variable that lives in a cell, the instruction that makes or brings the cell."""
        for each in instructions[: self.prefix]:
            made = self.actions[each] is Action.MAKE_CELL
            count = len(self.variables)
            for variable in [each.arg] if made else range(count - len(flat.freevars), count):
                self.cell_origins[variable] = (each.offset,)
        # A comprehension may use a cell's slot for a plain variable of the same name.
        self.cells = set(self.cell_origins) - self._arguments_of(Action.SAVE_LOCAL)

        self._has_handlers = bool(self._by_action[Action.ENTER_HANDLER])
        self.departures = {
            each
            for each in (instructions if self._has_handlers else ())
            if self.actions[each] in _LEAVING and each.position not in self._statements
            if each.position[0] and each.position[0] == each.position[1]
        }
        """What may be all that is left of a return."""

    @cached_property
    def _positions(self) -> dict[int, Position]:
        return {each.offset: each.position for each in self.actions}

    @cached_property
    def _statements(self) -> set[Position]:
        # The end of `except ... as name` stores to the name and then deletes it.
        actions, pairs = self.actions, self.following.items()
        own = (each for each, after in pairs if actions[each] not in _NO_STATEMENT and actions[after] not in _DELETES)
        return {each.position for each in own}

    @cached_property
    def line_ends(self) -> set[int]:
        """The offsets of the instructions that the next is not on the same line as."""
        return {each.offset for each, after in self.following.items() if each.position[0] != after.position[0]}

    @cached_property
    def masked(self) -> set[Instruction]:
        return masked_subscripts(self.flat, self.actions)

    @cached_property
    def bound(self) -> list[int]:
        """The locals that surely hold an object where each block starts, as bits."""
        blocks, starting_at = self.blocks.all, self.blocks.starting_at
        lasting = ~sum(1 << each for each in self._arguments_of(Action.DELETE_LOCAL, Action.SAVE_LOCAL))
        bound = [(1 << self.flat.parameter_count) - 1, *[-1] * (len(blocks) - 1)]
        edges: list[dict[int, int]] = []  # from each block: where to, and what is stored on the way
        for block in blocks if len(blocks) > 1 else ():
            stored = sum({1 << each.arg for each in block.instructions if self.actions[each] is Action.STORE_LOCAL})
            edges.append({each.index: stored for each in (block.following, block.taken) if each})
            edges[-1] |= {starting_at[each.handler.target].index: 0 for each in block.instructions if each.handler}

        def visit(index: int) -> bool:
            changed = False
            for target, gained in edges[index].items():
                narrowed = bound[target] & (bound[index] | gained)
                changed |= narrowed != bound[target]
                bound[target] = narrowed
            return changed

        solve([[*each] for each in edges], [0] if edges else [], visit)
        return [each & lasting for each in bound]

    def doing(self, *actions: Action) -> list[Instruction]:
        return [each for action in actions for each in self._by_action[action]]

    def _arguments_of(self, *actions: Action) -> set[int]:
        return {each.arg for each in self.doing(*actions)}

    def returned(self, instruction: Instruction, value: Value, is_constant: bool, departed: int) -> Value:
        """Leave out of a return the instructions that are not where they say they are.

        An implicit return borrows the position of the statement before it. So does one that has had to leave a `with`
        or a `finally`, and if that returns a constant then only one of `departures` is left at its own. Those that
        have run are in the register `departed`.
        """
        if not (is_constant or self._has_handlers) or instruction.position not in self._statements:
            return value
        if not is_constant:
            own = tuple(each for each in value.offsets if each != instruction.offset)
            return Value(own, value.registers, value.fact, value.detail)
        own = tuple(offset for offset in value.offsets if self._positions[offset] != instruction.position)
        return Value(own, (departed,), value.fact, value.detail)

    def discards_result(self, send: Instruction) -> bool:
        """Whether an `await` is a statement of its own."""
        assert send.target
        after = [self.actions[each] for each in self.blocks.starting_at[send.target].instructions[:2]]
        return after[:1] == [Action.POP] or after == [Action.END_SEND, Action.POP]
