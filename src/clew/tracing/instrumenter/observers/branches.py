"""Tell which way each branch goes, for coverage.py's `branch`.

Each *side* of a branch gets a place of its own in the code. There it flags its *arcs*, which are the moves from line to
line that a trace function would see next. It also puts a site of its own between the branch and all that depends on
that, so a slice holds the sides that it rests on.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from clew.bytecode.flat import FlatCode, Instruction, decode, simplify
from clew.bytecode.versions import OPS, Action
from clew.tracing.instrumenter.blocks import Block
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.observers.base import STORES, Observer
from clew.tracing.summary import SCRATCH

Arc = int
"""Two lines in one negative number, so that arcs can be flagged among lines."""
_SPAN = 1 << 22
_FORKS = (Action.BRANCH, Action.NEXT)
# What may stand between a branch and the statement that it leads to.
_ON_THE_WAY = STORES | {
    *(Action.POP, Action.SWAP, Action.COPY, Action.JUMP, Action.NOTHING, Action.UNPACK),
    *(Action.END_LOOP, Action.END_SEND, Action.END_ASYNC_LOOP),
}


def arc_of(start: int, end: int) -> Arc:
    """As in coverage.py, the end of an arc that leaves a function is its first line, negated."""
    return -(start * _SPAN + end + _SPAN // 2)


def ends_of(arc: Arc) -> tuple[int, int]:
    start, end = divmod(-arc, _SPAN)
    return start, end - _SPAN // 2


class Side(NamedTuple):
    fork: Instruction
    jumps: bool
    start: Instruction
    arcs: list[Arc]

    @property
    def site(self) -> tuple[int, ...]:
        """No other site holds the second half of a jump."""
        return (self.fork.offset + 1,) * (1 + self.jumps)


def _action(instruction: Instruction) -> Action:
    return instruction.op.effect(instruction.arg).action


def _sides(flat: FlatCode) -> Iterator[Side]:
    forks = [each for each in flat.instructions if each.op.jumps and each.op.action is not Action.JUMP]
    following = dict(pairwise(flat.instructions)) if forks else {}

    def arcs(line: int, at: Instruction | None) -> Iterator[Arc]:
        seen = set()
        while at and at not in seen:
            seen.add(at)
            action = _action(at)
            if at.position[0] and at.position[0] != line:
                yield arc_of(line, line := at.position[0])
                if action not in _ON_THE_WAY:
                    return
            if action in _FORKS:
                return
            unwinding = at.handler.target if at.handler and action in (Action.RAISE, Action.RERAISE) else None
            at = at.target if at.op.jumps else following.get(at) if at.op.falls_through else unwinding
        if not at:
            yield arc_of(line, -flat.firstlineno)

    for each in forks if flat.name == "<module>" or not flat.name.startswith("<") else ():
        starts = [following[each], each.target] if _action(each) in _FORKS else []
        if _action(each) is Action.SEND and each.handler and _action(each.handler.target) is Action.END_ASYNC_LOOP:
            starts = [each.handler.target, each.target]
        for jumps, start in zip((False, True), starts, strict=False):
            if start and (found := list(arcs(each.position[0] or 0, start))):
                yield Side(each, jumps, start, found)


def arcs_by_site(code: CodeType) -> dict[tuple[int, ...], list[Arc]]:
    flat = decode(code)
    simplify(flat)
    return {side.site: side.arcs for side in _sides(flat)}


def _jump(target: Instruction, beside: Instruction) -> Instruction:
    """It has the position of an instruction that runs right before or after it, and so adds no line event."""
    return Instruction(OPS["JUMP_FORWARD"], 0, beside.position, beside.handler, target, beside.offset)


def _separate(flat: FlatCode, sides: list[Side]) -> dict[Instruction, Side]:
    """Return an instruction for each side that runs for it alone. Where several ways meet, that is a new jump."""
    pairs = list(pairwise(flat.instructions))
    ways_in = Counter(each.target for each in flat.instructions if each.op.jumps)
    ways_in.update(after for each, after in pairs if each.op.falls_through)
    places: dict[Instruction, Side] = {}
    landings: dict[Instruction, list[Instruction]] = defaultdict(list)
    for side in sides:
        place = side.start
        if ways_in[place] > 1 and _action(side.fork) in _FORKS:
            place = _jump(side.start, side.start)
            landings[side.start].insert(len(landings[side.start]) * side.jumps, place)
            side.fork.target = place if side.jumps else side.fork.target
        places[place] = side
    del flat.instructions[1:]
    for previous, each in pairs:
        if each in landings and previous.op.falls_through and places[landings[each][0]].jumps:
            flat.instructions.append(_jump(each, previous))
        flat.instructions += [*landings.get(each, ()), each]
    return places


class Branches(Observer):
    """Is made before the code is split into blocks, as it adds to that."""

    def __init__(self, flat: FlatCode) -> None:
        sides = [*_sides(flat)]
        self.wanted = self._sides = _separate(flat, sides) if sides else {}
        self._forks: dict[Instruction, Block] = {}

    def begin(self, machine: Machine) -> None:
        self._forks = {block.instructions[-1]: block for block in machine.blocks.all}

    def before(self, machine: Machine, turn: Turn) -> None:
        side = self._sides[turn.instruction]
        writer, regions = machine.writer, [*map(machine.region, self._forks[side.fork].decides)]
        writer.pending_lines.update(side.arcs)
        if regions and _action(side.fork) in _FORKS:
            writer.write_node("BRANCH", 0, writer.site(side.site), SCRATCH, regions[:1], regions)
            writer.write("ENTER", machine.region(machine.block.region))
