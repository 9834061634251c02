"""What each block would do if it ran, and to what, as far as names can tell.

`self.rows[i].append(row)` is a call of the path `self.rows.append`, with the path `row` for its argument.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import Action, Effect, Kind
from clew.graph import predecessors, reachable
from clew.tracing.instrumenter.blocks import Block, Blocks


class Path(NamedTuple):
    """A variable and some of its attributes. It also stands for their items, and for what calling them returns."""

    load: Action
    """How the variable is read. LOAD_CONSTANT is for the `AssertionError` of an `assert`, and BUILD_LIST for the
    container that a comprehension is filling."""
    root: int | str
    """The variable's index or name, or the container's offset."""
    attributes: tuple[str, ...] = ()
    called: bool = False


class Deed(NamedTuple):
    action: Action
    """STORE_LOCAL to bind any variable, STORE_ATTRIBUTE, STORE_ITEM, RAISE, YIELD, CALL, or POP for a call that is a
    statement of its own."""
    path: Path | None
    arguments: tuple[Path, ...] = ()


Stack = list[Path | None]

_VARIABLES = {
    Action[f"{verb}_{where}"]: Action[f"LOAD_{where}"]
    for verb in ("LOAD", "STORE", "DELETE")
    for where in ("LOCAL", "CELL", "GLOBAL", "NAME")
}
_BUILDS = (Action.BUILD_LIST, Action.BUILD_SET, Action.BUILD_DICT)
_CALLS = (Action.CALL, Action.CALL_UNPACKED)
_FILLS = (Action.STORE_ITEM, Action.DELETE_ITEM, Action.STORE_SLICE, Action.APPEND, Action.ADD_ENTRY)
_IDLE = frozenset(each for each in Action if each.name.startswith("LOAD"))
_CALLEES = ("method", "callable_or_self", "callable")


class Deeds:
    """The deeds of each block, and the paths on the stack where it starts."""

    def __init__(self, flat: FlatCode, blocks: Blocks) -> None:
        self._flat = flat
        self.of: dict[Block, list[Deed]] = {block: [] for block in blocks.all}
        self.stacks: dict[Block, Stack] = {}
        work: list[tuple[Block | None, Stack]] = [(blocks.all[0], [])]
        while work:
            block, stack = work.pop()
            if block is None or block in self.stacks:
                continue
            self.stacks[block], stack = stack, list(stack)
            effects = list(map(_effect, block.instructions))
            for instruction, effect, following in zip_longest(block.instructions, effects, effects[1:]):
                if (handler := instruction.handler) and blocks.starting_at[handler.target] not in self.stacks:
                    work.append((blocks.starting_at[handler.target], [None] * (handler.depth + handler.lasti + 1)))
                if following is None and block.taken:
                    work.append((block.taken, self._after(instruction, _effect(instruction, jump=True), stack)))
                if effect.action not in _IDLE:
                    discarded = following is not None and following.action is Action.POP
                    self.of[block] += self._deeds(instruction, effect, stack, discarded)
                stack = self._after(instruction, effect, stack)
            work.append((block.following, stack))

    def _variable(self, instruction: Instruction, action: Action) -> Path:
        load = _VARIABLES[action]
        is_named = load in (Action.LOAD_GLOBAL, Action.LOAD_NAME)
        return Path(load, self._flat.operand(instruction) if is_named else instruction.arg)

    def _attribute(self, instruction: Instruction, owner: Path | None) -> Path | None:
        return owner and owner._replace(attributes=(*owner.attributes, self._flat.operand(instruction)))

    def _result(self, instruction: Instruction, effect: Effect, stack: Stack) -> Path | None:
        action = effect.action
        if action in _VARIABLES:
            return self._variable(instruction, action)
        if action in (Action.LOAD_ATTRIBUTE, Action.LOAD_METHOD):
            return self._attribute(instruction, stack[-1])
        if action is Action.LOAD_ITEM:
            return next(_inputs(effect, stack, "container"), None)
        if action in _CALLS:
            callee = next(_inputs(effect, stack, *_CALLEES), None)
            return callee and callee._replace(called=True)
        if action in _BUILDS:
            return Path(Action.BUILD_LIST, instruction.offset)
        return Path(action, "AssertionError") if effect.detail is AssertionError else None

    def _after(self, instruction: Instruction, effect: Effect, stack: Stack) -> Stack:
        result, base = self._result(instruction, effect, stack), len(stack) - len(effect.peeks) - len(effect.pops)
        pushes = [
            stack[base + source] if source is not None else None if slot.kind == Kind.NULL else result
            for slot, source in zip(effect.pushes, effect.sources, strict=True)
        ]
        return stack[: base + len(effect.peeks)] + pushes

    def _deeds(self, instruction: Instruction, effect: Effect, stack: Stack, discarded: bool) -> Iterator[Deed]:
        action = effect.action
        if action in _VARIABLES:
            yield Deed(Action.STORE_LOCAL, self._variable(instruction, action))
        elif action in (Action.STORE_ATTRIBUTE, Action.DELETE_ATTRIBUTE):
            yield Deed(Action.STORE_ATTRIBUTE, self._attribute(instruction, stack[-1]))
        elif action in _FILLS:
            yield Deed(Action.STORE_ITEM, next(_inputs(effect, stack, "container"), None))
        elif action in _CALLS:
            callee = next(_inputs(effect, stack, *_CALLEES), None)
            yield Deed(Action.POP if discarded else Action.CALL, callee, tuple(_inputs(effect, stack, "argument")))
        elif action is Action.RAISE:
            yield Deed(action, next(_inputs(effect, stack, "exception"), None))
        elif action is Action.YIELD:
            yield Deed(action, None)


def _effect(instruction: Instruction, jump: bool = False) -> Effect:
    return instruction.op.effect(instruction.arg, jump=jump)


def _inputs(effect: Effect, stack: Stack, *roles: str) -> Iterator[Path]:
    slots = effect.peeks + effect.pops
    return (
        path for slot, path in zip(slots, stack[len(stack) - len(slots) :], strict=True) if path and slot.role in roles
    )


def successors(block: Block) -> list[Block]:
    """Return where a block leads when nothing raises."""
    return [each for each in (block.following, block.taken) if each]


def is_fork(block: Block) -> bool:
    """Whether a block ends in a condition, or in asking for a loop's next item."""
    return _effect(block.instructions[-1]).action in (Action.BRANCH, Action.NEXT)


def returning(blocks: Blocks) -> set[Block]:
    """Return the blocks that are not bound to raise: they may return, yield, or loop for ever."""
    edges = [[each.index for each in successors(block)] for block in blocks.all]
    backward, ends = predecessors(edges), [each for each in blocks.all if not edges[each.index]]
    returns = [each.index for each in ends if _effect(each.instructions[-1]).action is Action.RETURN]
    endless = set(range(len(edges))) - reachable(backward, [each.index for each in ends])
    yields = [each.index for each in blocks.all if any(one.op.action is Action.YIELD for one in each.instructions)]
    return {blocks.all[index] for index in reachable(backward, [*returns, *endless, *yields])}
