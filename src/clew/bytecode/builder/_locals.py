"""Choosing the cheapest safe instruction for each use of a local."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from itertools import pairwise

from clew.bytecode.builder._jumps import MARK, beside
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import OPS, VERSION, Action
from clew.graph import solve

_LOAD, _STORE, _DELETE, _MAKE_CELL = OPS["LOAD_FAST"], OPS["STORE_FAST"], OPS["DELETE_FAST"], OPS["MAKE_CELL"]
_BORROW = next((op for op in OPS.values() if op.owning == "LOAD_FAST"), None)


def _blocks(code: list[Instruction]) -> list[list[Instruction]]:
    """Split `code` into runs that have one entry, one exit and one handler."""
    blocks = [[code[0]]]
    for before, instruction in pairwise(code):
        if instruction.op is MARK or instruction.handler is not before.handler or before.target:
            blocks.append([])
        blocks[-1].append(instruction)
    return blocks


def _states(block: list[Instruction], state: int) -> Iterator[int]:
    """Yield the state before each instruction, and after the last.

    Local `n` has two bits: bit `2n` says that it may be unbound, and bit `2n + 1` that it may be bound.
    """
    yield state
    for instruction in block:
        op, shift = instruction.op, 2 * instruction.arg
        if op is _STORE or op is _MAKE_CELL:
            state = state & ~(1 << shift) | 2 << shift
        elif op is _DELETE:
            state = state & ~(2 << shift) | 1 << shift
        yield state


def _entry_states(blocks: list[list[Instruction]], start: int) -> list[int]:
    number = {block[0]: index for index, block in enumerate(blocks)}
    normal: list[list[int]] = []
    for index, block in enumerate(blocks):
        last = block[-1]
        normal.append([index + 1] * last.op.falls_through + ([number[last.target]] if last.target else []))
    # A block that is only a mark may name a handler that was pruned.
    raising = [[number[h.target]] if (h := block[0].handler) and h.target in number else [] for block in blocks]
    entries = [start] + [0] * (len(blocks) - 1)

    def visit(index: int) -> bool:
        anywhere = state = 0
        for state in _states(blocks[index], entries[index]):
            anywhere |= state
        changed = False
        for successors, leaving in ((normal[index], state), (raising[index], anywhere)):
            for successor in successors:
                changed |= bool(leaving & ~entries[successor])
                entries[successor] |= leaving
        return changed

    solve([a + b for a, b in zip(normal, raising, strict=True)], [0], visit)
    return entries


def check_bindings(
    flat: FlatCode, code: list[Instruction], parameters: int, clears: Set[Instruction], none: int
) -> list[Instruction]:
    """Make the loads that may find a local unbound check it, and the DELETE_FAST in `clears` not mind if it is.

    `none` is the index of the constant None.
    """
    own = len(flat.variables) - len(flat.freevars)
    start = int("0" + "10" * len(flat.freevars) + "01" * (own - parameters) + "10" * parameters, 2)
    blocks = _blocks(code)
    result: list[Instruction] = []
    for block, entry in zip(blocks, _entry_states(blocks, start), strict=True):
        for instruction, state in zip(block, _states(block, entry), strict=False):
            if instruction.op is _LOAD and not VERSION.load_local_checks_binding:
                if state >> 2 * instruction.arg & 1:
                    instruction.op = OPS["LOAD_FAST_CHECK"]
            elif instruction in clears:
                if not state >> 2 * instruction.arg & 2:
                    continue
                if state >> 2 * instruction.arg & 1:
                    result += (
                        beside(instruction, "LOAD_CONST", none),
                        beside(instruction, "STORE_FAST", instruction.arg),
                    )
            result.append(instruction)
    return result


def borrow(code: list[Instruction]) -> None:
    """Where the version can, make a load borrow if its block uses the value up while the local still holds it."""
    if _BORROW:
        for block in _blocks(code):
            for load in _borrowers(block):
                load.op = _BORROW


def _borrowers(block: list[Instruction]) -> set[Instruction]:
    stack: list[Instruction | None] = []  # For each slot that this block has pushed, the load that it comes from.
    copies = Counter[Instruction | None]()
    loads_of = defaultdict[int, list[Instruction]](list)
    safe: set[Instruction] = set()
    for instruction in block:
        op = instruction.op
        if op is _LOAD:
            safe.add(instruction)
            loads_of[instruction.arg].append(instruction)
            stack.append(instruction)
            copies[instruction] += 1
            continue
        if not stack:
            continue
        effect = op.effect(instruction.arg)
        for local in effect.writes + effect.clears:
            safe.difference_update(load for load in loads_of.pop(local, ()) if copies[load])
        slots = effect.peeks + effect.pops
        inputs = [*[None] * (len(slots) - len(stack)), *(stack[-len(slots) :] if slots else ())]
        if effect.action is Action.STORE_LOCAL and inputs[0]:
            safe.discard(inputs[0])
        by_role = {slot.role: load for slot, load in zip(slots, inputs, strict=True)}
        pushed = [
            by_role.get(slot.reuses or "") if source is None else inputs[source]
            for slot, source in zip(effect.pushes, effect.sources, strict=True)
        ]
        copies.subtract(inputs[len(effect.peeks) :])
        copies.update(pushed)
        stack[max(len(stack) - len(effect.pops), 0) :] = pushed
    return safe.difference(stack)
