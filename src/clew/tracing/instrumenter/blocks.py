"""Basic blocks, and which branches decide that each one runs.

This is control dependence with three adjustments for exceptions:

- An explicit `raise` is a way out. An implicit one is a branch only where an `except` clause, or `with suppress`,
  is there to catch it.
- Re-raising at the end of a `finally`, a `with` or the last `except` is no way out. If it were, everything after a
  handled exception would depend on that exception.
- Code that only a handler leads to depends on what raised.

Blocks with the same deciding branches share a *region*. A branch writes its node to each region that it decides, so a
region holds whichever of its branches ran last.
"""

from clew.bytecode.blocks import basic_blocks
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import VERSION, Action, Operand
from clew.graph import control_dependence, predecessors, reachable

_ROUTINE = (Action.RESUME, Action.JUMP, Action.RERAISE)
_ANY_EXCEPTION = ("Exception", "BaseException")


class Block:
    """A run of instructions with one way in, and one handler."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.instructions: list[Instruction] = []
        self.following: Block | None = None
        self.taken: Block | None = None
        self.catches = False
        """Whether an `except` clause of this code is ready for what it raises."""
        self.catches_all = False
        """Whether the first such clause takes any exception."""
        self.region = 0
        self.decides: list[int] = []
        self.handles: list[int] | None = None
        """If it starts a handler, the regions that the exception decides."""


class Blocks:
    """The blocks of one code object, in order."""

    def __init__(self, flat: FlatCode, actions: dict[Instruction, Action]) -> None:
        instructions = flat.instructions
        named = [each for each in instructions if each.op.operand is Operand.NAME] if "suppress" in flat.names else []
        self._suppressing = {each.position[0] for each in named if flat.operand(each) == "suppress"}
        self.all: list[Block] = []
        self.starting_at: dict[Instruction, Block] = {}
        self._flat, self._actions = flat, actions
        self._handlers = {each.handler.target for each in instructions if each.handler}
        self._split(flat)
        self._regions: dict[frozenset[int], int] = {frozenset(): 0}
        self.guards = 0
        """The region of returning rather than raising."""
        if len(self.all) > 1:
            self._find_regions()
        self.region_count = len(self._regions)

    def _split(self, flat: FlatCode) -> None:
        for index, span in enumerate(basic_blocks(flat, self._is_tied)):
            block = self.starting_at[flat.instructions[span.start]] = Block(index)
            block.instructions = flat.instructions[span.start : span.stop]
            self.all.append(block)
        for block, following in zip(self.all, [*self.all[1:], None], strict=True):
            last = block.instructions[-1]
            if last.op.falls_through:
                block.following = following
            if last.op.jumps and last.target:
                block.taken = self.starting_at[last.target]

    def _is_tied(self, previous: Instruction, instruction: Instruction) -> bool:
        """Whether the interpreter expects to find nothing between the two."""
        return (
            previous.op.followed_by is not None
            or previous.op.name in VERSION.skipped_after_loop[:-1]
            or instruction.op.name == VERSION.idioms["not_taken"]
            or self._actions[instruction] is Action.RESUME
            or self._actions[previous] is Action.MAKE_GENERATOR
        )

    def _ends_with(self, block: Block) -> Action:
        return self._actions[block.instructions[-1]]

    def _catcher(self, instruction: Instruction, doomed: set[int]) -> Block | None:
        """Return the first `except` clause on an exception's way out, passing over clean-up."""
        seen = set()
        while instruction.handler and instruction.handler.target not in seen:
            instruction = instruction.handler.target
            seen.add(instruction)
            block = self.starting_at[instruction]
            action = self._actions[instruction]
            if action is Action.END_ASYNC_LOOP:
                return block
            if action is Action.ENTER_HANDLER and block.index not in doomed:
                body = block.instructions[1:] or (block.following.instructions if block.following else [])
                if self._actions[body[0]] is not Action.EXIT_WITH or body[0].position[0] in self._suppressing:
                    return block
        return None

    def _takes_all(self, catcher: Block) -> bool:
        first = [*catcher.instructions[1:], *(catcher.following.instructions if catcher.following else ())][:1]
        return any(
            self._actions[each] is Action.POP
            or (self._actions[each] is Action.LOAD_GLOBAL and self._flat.operand(each) in _ANY_EXCEPTION)
            for each in first
        )

    def _find_regions(self) -> None:
        blocks = self.all
        edges = [[each.index for each in (block.following, block.taken) if each] for block in blocks]
        doomed: set[int] = set()
        if self._handlers:
            backward = predecessors(edges)
            ends = [block for block in blocks if not edges[block.index]]
            doomed = set(reachable(backward, [each.index for each in ends if self._ends_with(each) is Action.RERAISE]))
            ways_on = [each.index for each in ends if self._ends_with(each) is not Action.RERAISE]
            ways_on += [block.index for block in blocks if block.index not in doomed]
            doomed -= set(reachable(backward, ways_on))

        returned = len(blocks)
        graph: list[list[int]] = []
        one_sided = []
        caught_by = {}
        for block, targets in zip(blocks, edges, strict=True):
            kept = [each for each in targets if block.index in doomed or each not in doomed]
            if len(kept) < len(targets):
                one_sided.append(block)
            if self._ends_with(block) is Action.RETURN:
                kept.append(returned)
            risky = (each for each in block.instructions if each.handler and self._may_raise(each))
            if (first := next(risky, None)) and (catcher := self._catcher(first, doomed)):
                block.catches = True
                block.catches_all = self._takes_all(catcher)
                kept.append(catcher.index)
                caught_by[block.index] = catcher.index
            graph.append(kept)
        deciders = [set(each) for each in control_dependence([*graph, []])]

        # An exception that arrives at block i is the decider ~i.
        if self._handlers:
            normal = set(reachable(edges, [0]))
            exceptional = [[each for each in targets if each not in normal] for targets in edges]
            for handler in self._handlers:
                start = self.starting_at[handler]
                start.handles = []
                for index in reachable(exceptional, [start.index]):
                    deciders[index].add(~start.index)
        for block in one_sided:
            for index in set(edges[block.index]) & doomed:
                deciders[index].add(block.index)
            for index in set(edges[block.index]) - doomed:
                if any(decider < 0 for decider in deciders[index]):
                    deciders[index].add(block.index)

        for each in deciders:  # a block that raises does not get to its own branch
            each |= {~caught_by[decider] for decider in each if decider in caught_by}

        regions = [self._regions.setdefault(frozenset(each), len(self._regions)) for each in deciders]
        self.guards = regions.pop()
        for block, region in zip(blocks, regions, strict=True):
            block.region = region
        for members, region in self._regions.items():
            for decider in members:
                written = blocks[decider].decides if decider >= 0 else blocks[~decider].handles
                assert written is not None
                written.append(region)

    def _may_raise(self, instruction: Instruction) -> bool:
        return self._actions[instruction] not in _ROUTINE and instruction.op.effect(instruction.arg).can_raise
