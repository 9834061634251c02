"""Watch the executions of one line."""

from itertools import pairwise
from typing import NamedTuple

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Turn
from clew.tracing.instrumenter.observers.base import LOADS, STORES, UNOBSERVED, Observer, result_place
from clew.tracing.instrumenter.values import NOT_OBJECTS, Value, merge


class WatchedLine(NamedTuple):
    watchpoint: int
    """The engine's number for it."""
    line: int
    name: str | None = None
    """The one name on the line to watch."""
    forward: bool = False
    """Whether what is watched is to be the seed of a forward slice, rather than gathered."""


class Watch(Observer):
    """Counts the executions of a line, and gathers its values, or those of one name on it, or makes them seeds."""

    is_exact = True

    def __init__(self, flat: FlatCode, watched: WatchedLine) -> None:
        self._watchpoint, line, name, self._forward = watched
        self._name = name
        self._watch: int | None = None
        actions = {each: each.op.effect(each.arg).action for each in flat.instructions if each.position[0] == line}
        on_line = [each for each, action in actions.items() if action not in UNOBSERVED]
        self.instructions = set(on_line)
        if name:
            named = [each for each in on_line if actions[each] in LOADS | STORES and _is_named(flat, each, name)]
            self.instructions = {each for each in named if actions[each] in LOADS} or set(named)
        # The compiler copies the test of a `while` and the body of a `finally`.
        self._starts = set(on_line[:1]) | {
            each
            for before, each in pairwise(flat.instructions)
            if on_line and each.position != before.position and _is_copy(each, on_line[0])
        }
        self._laps = {each for each in on_line if actions[each] is Action.NEXT and not _is_comprehension(flat, each)}
        self.wanted = self.instructions | self._starts | self._laps

    def _numbers(self, machine: Machine) -> tuple[int, int]:
        if self._watch is None:
            self._watch, machine.watch_count = machine.watch_count, machine.watch_count + 1
        return self._watch, self._watchpoint

    def before(self, machine: Machine, turn: Turn) -> None:
        instruction = turn.instruction
        if instruction in self._starts or instruction in self._laps:
            machine.writer.write("HIT", *self._numbers(machine), instruction in self._laps)
        if instruction not in self.instructions or (self._name and turn.action in LOADS):
            return
        if turn.action is Action.POP and not machine.stack[-1].offsets:
            return
        places = [
            each for each in turn.places(*["value"] * bool(self._name)) if machine.stack[each].fact not in NOT_OBJECTS
        ]
        whole = turn.places("value", "argument", "item") if turn.instruction not in machine.facts.sends else []
        for place in places:
            self._observe(machine, place, turn.offset, place in whole)
        if not places and not self._forward:
            machine.look(None, "WATCH", *self._numbers(machine), machine.node(Value((turn.offset,))))

    def after(self, machine: Machine, turn: Turn) -> None:
        place = result_place(machine, turn) if turn.instruction in self.instructions else None
        if place is not None:
            self._observe(machine, place, turn.offset, bool(self._name))

    def at_branch(self, machine: Machine, turn: Turn) -> None:
        if turn.instruction in self.instructions and machine.condition and not self._forward:
            machine.look(None, "WATCH", *self._numbers(machine), machine.node(machine.condition))

    def _observe(self, machine: Machine, place: int, offset: int, whole: bool) -> None:
        value = machine.stack[place]
        if self._forward:
            seed = machine.temporary()
            machine.writer.write("SEED", *self._numbers(machine), seed)
            machine.stack[place] = value.also_on(seed)
        else:
            node = machine.node(merge([value], offset))
            machine.look(place if whole else None, "WATCH", *self._numbers(machine), node)
            machine.settle_looks()  # a condition is asked of the variables as they are now


def _is_copy(instruction: Instruction, other: Instruction) -> bool:
    return (instruction.position, instruction.op, instruction.arg) == (other.position, other.op, other.arg)


def _is_named(flat: FlatCode, instruction: Instruction, name: str) -> bool:
    own = flat.operand(instruction)
    return bool(own == name or (name.startswith("__") and own.endswith(name)))


def _is_comprehension(flat: FlatCode, loop: Instruction) -> bool:
    """Whether the whole of a loop is on its first line, so that its laps are one execution of that line."""
    body = flat.instructions[flat.instructions.index(loop) : flat.instructions.index(loop.target or loop)]
    return all(each.position[0] in (None, loop.position[0]) for each in body)
