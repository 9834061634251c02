"""What each block would do if it ran, and to what, as far as names can tell.

`self.rows[i].append(row)` is a call of the path `self.rows.append`, with the path `row` for its argument.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import Action, Effect
from clew.graph import predecessors, reachable
from clew.tracing.instrumenter.blocks import Block
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.stack import Move, Worklist


class Path(NamedTuple):
    """A variable and some of its attributes. It also stands for their items, and for what calling them returns."""

    load: Action
    """How the variable is read. LOAD_CONSTANT is for the `AssertionError` of an `assert`, and BUILD_LIST for the
    container that a comprehension is filling."""
    root: int | str
    """The variable's index or name, or the container's offset."""
    attributes: tuple[str, ...] = ()
    called: bool = False


class Event(NamedTuple):
    action: Action
    """STORE_LOCAL to bind any variable, STORE_ATTRIBUTE, STORE_ITEM, RAISE, YIELD, CALL, or POP for a call that is a
    statement of its own."""
    path: Path | None
    arguments: tuple[Path, ...] = ()


_Move = Move[Path | None]

_VARIABLES = {
    Action[f"{verb}_{where}"]: Action[f"LOAD_{where}"]
    for verb in ("LOAD", "STORE", "DELETE")
    for where in ("LOCAL", "CELL", "GLOBAL", "NAME")
}
_BUILDS = (Action.BUILD_LIST, Action.BUILD_SET, Action.BUILD_DICT)
_CALLS = (Action.CALL, Action.CALL_UNPACKED)
_FILLS = (Action.STORE_ITEM, Action.DELETE_ITEM, Action.STORE_SLICE, Action.APPEND, Action.ADD_ENTRY)
_BINDS = frozenset(each for each in _VARIABLES if not each.name.startswith("LOAD"))
_STORES_ATTRIBUTE = (Action.STORE_ATTRIBUTE, Action.DELETE_ATTRIBUTE)
_LOADS_ATTRIBUTE = (Action.LOAD_ATTRIBUTE, Action.LOAD_METHOD)
_BY_NAME = (Action.LOAD_GLOBAL, Action.LOAD_NAME)
_EVENTFUL = _BINDS | {*_STORES_ATTRIBUTE, *_FILLS, *_CALLS, Action.RAISE, Action.YIELD}
_TELLING = frozenset((*_EVENTFUL, *_VARIABLES, *_BUILDS, Action.COPY))
"""These have to do with paths even if they only push or only pop."""
_CALLEES = ("method", "callable_or_self", "callable")


class BlockEffects:
    """The events of each block, and the paths on the stack where it starts."""

    def __init__(self, facts: CodeFacts) -> None:
        self._flat, self._facts, blocks = facts.flat, facts, facts.blocks
        self._variables: dict[tuple[Action, int], Path] = {}
        self.of: dict[Block, list[Event]] = {block: [] for block in blocks.all}
        work: Worklist[Path | None] = Worklist(blocks.all[0])
        self.stacks = work.entries
        for block, stack in work:
            effects = [*map(facts.effects.__getitem__, block.instructions)]
            for instruction, effect, following in zip_longest(block.instructions, effects, effects[1:]):
                if (handler := instruction.handler) and blocks.starting_at[handler.target] not in self.stacks:
                    work.reach(blocks.starting_at[handler.target], [None] * (handler.depth + handler.lasti + 1))
                if following is None and block.taken:
                    work.reach(block.taken, self._run(Move(instruction, _effect(instruction, True), stack[:], None)))
                if (action := effect.action) is Action.LOAD_LOCAL:
                    stack.append(self._variable(instruction, action))
                elif action in _TELLING or effect.detail is AssertionError or (effect.pops and effect.pushes):
                    move = Move(instruction, effect, stack, following and following.action)
                    if action in _EVENTFUL:
                        self.of[block].append(self._event(move))
                    self._run(move)
                else:
                    stack[len(stack) - len(effect.pops) :] = [None] * len(effect.pushes)
            work.reach(block.following, stack)

    @cached_property
    def returning(self) -> set[Block]:
        """The blocks that are not bound to raise: they may return, yield, or loop for ever."""
        blocks, actions, yields = self._facts.blocks.all, self._facts.actions, {*self._facts.doing(Action.YIELD)}
        edges = [[each.index for each in successors(block)] for block in blocks]
        backward, ends = predecessors(edges), [each for each in blocks if not edges[each.index]]
        lasting = set(range(len(edges))) - reachable(backward, [each.index for each in ends])
        lasting.update(each.index for each in ends if actions[each.instructions[-1]] is Action.RETURN)
        lasting.update(each.index for each in blocks if yields and not yields.isdisjoint(each.instructions))
        return {blocks[index] for index in reachable(backward, lasting)}

    def _variable(self, instruction: Instruction, action: Action) -> Path:
        if (key := (action, instruction.arg)) not in self._variables:
            load = _VARIABLES[action]
            self._variables[key] = Path(load, self._flat.operand(instruction) if load in _BY_NAME else instruction.arg)
        return self._variables[key]

    def _attribute(self, instruction: Instruction, owner: Path | None) -> Path | None:
        return owner and Path(
            owner.load, owner.root, (*owner.attributes, self._flat.operand(instruction)), owner.called
        )

    def _result(self, move: _Move) -> Path | None:
        instruction, action = move.instruction, move.action
        if action in _VARIABLES:
            return self._variable(instruction, action)
        if action in _LOADS_ATTRIBUTE:
            return self._attribute(instruction, move.stack[-1])
        if action is Action.LOAD_ITEM:
            return next(_inputs(move, "container"), None)
        if action in _CALLS:
            callee = next(_inputs(move, *_CALLEES), None)
            return callee and Path(*callee[:3], called=True)
        if action in _BUILDS:
            return Path(Action.BUILD_LIST, instruction.offset)
        return Path(action, "AssertionError") if move.effect.detail is AssertionError else None

    def _run(self, move: _Move) -> list[Path | None]:
        result = self._result(move) if move.effect.pushes else None
        move.finish(move.results(result, None, result))
        return move.stack

    def _event(self, move: _Move) -> Event:
        instruction, action = move.instruction, move.action
        if action in _BINDS:
            return Event(Action.STORE_LOCAL, self._variable(instruction, action))
        if action in _CALLS:
            callee, arguments = next(_inputs(move, *_CALLEES), None), tuple(_inputs(move, "argument"))
            return Event(Action.POP if move.following is Action.POP else Action.CALL, callee, arguments)
        if action in _STORES_ATTRIBUTE:
            return Event(Action.STORE_ATTRIBUTE, self._attribute(instruction, move.stack[-1]))
        if action in _FILLS:
            return Event(Action.STORE_ITEM, next(_inputs(move, "container"), None))
        return Event(action, next(_inputs(move, "exception"), None))


def _effect(instruction: Instruction, jump: bool = False) -> Effect:
    return instruction.op.effect(instruction.arg, jump=jump)


def _inputs(move: _Move, *roles: str) -> Iterator[Path]:
    return filter(None, map(move.stack.__getitem__, move.places(*roles)))


def successors(block: Block) -> list[Block]:
    """Return where a block leads when nothing raises."""
    return [*filter(None, (block.following, block.taken))]


def is_fork(block: Block) -> bool:
    """Whether a block ends in a condition, or in asking for a loop's next item."""
    return block.instructions[-1].op.action in (Action.BRANCH, Action.NEXT)
