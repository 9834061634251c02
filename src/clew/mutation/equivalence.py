"""Tell the changes that do nothing, after Papadakis and others, "Trivial Compiler Equivalence" (2015).

Two code objects are walked in step. Layout does not count, so a `continue` at the end of a loop is the same as `pass`.
"""

from collections.abc import Callable
from types import CodeType

from clew.bytecode.flat import Instruction, decode, simplify
from clew.bytecode.versions import Action
from clew.mutation.changes import Change, Text
from clew.mutation.loading import codes_in, compile_alone

_State = tuple[object, list[Instruction]]


def _graph(code: CodeType) -> tuple[Instruction, Callable[[Instruction], _State]]:
    """Return the entry, and what each instruction does and where it leads, past those that do nothing."""
    flat = decode(code)
    simplify(flat)
    following = dict(zip(flat.instructions, flat.instructions[1:], strict=False))

    def landing(instruction: Instruction) -> Instruction:
        for _ in following:  # an empty loop has no end
            if instruction.op.action not in (Action.NOTHING, Action.JUMP):
                break
            instruction = instruction.target or following[instruction]
        return instruction

    def state(each: Instruction) -> _State:
        operand = None if each.target else flat.operand(each)
        ends = each.op.action in (Action.RETURN, Action.RAISE, Action.RERAISE)
        ways = (None if ends else following.get(each), each.target, each.handler and each.handler.target)
        return (each.op.name, isinstance(operand, CodeType) or repr(operand)), [landing(way) for way in ways if way]

    return flat.instructions[0], state


def _are_bisimilar(one: CodeType, other: CodeType) -> bool:
    if one == other:
        return True
    (entry, ours), (other_entry, theirs) = _graph(one), _graph(other)
    work, seen = [(entry, other_entry)], set()
    while work:
        if (pair := work.pop()) not in seen:
            seen.add(pair)
            (effect, ways), (other_effect, other_ways) = ours(pair[0]), theirs(pair[1])
            if effect != other_effect or len(ways) != len(other_ways):
                return False
            work += zip(ways, other_ways, strict=True)
    return True


def is_equivalent(change: Change, text: Text) -> bool:
    """Whether a change cannot alter what its code does."""
    try:
        modules = [compile_alone(text.changed(each), change.function, "") for each in ([], [change])]
    except SyntaxError:  # as when the assignment is gone that a `nonlocal` names
        return False
    old, new = ([module, *codes_in(module)] for module in modules)
    return len(old) == len(new) and all(map(_are_bisimilar, old[::-1], new[::-1]))
