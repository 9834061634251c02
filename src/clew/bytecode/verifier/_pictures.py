"""An instruction's stack picture, in terms of the verifier's values."""

from itertools import count

from clew.bytecode.simulator import Violation
from clew.bytecode.verifier import _values as v
from clew.bytecode.versions import Action, Effect, Op

# These only pass a function along, or are how a probe looks at it, so it may still lack its closure.
_PASSIVE = (Action.COPY, Action.SWAP, Action.POP, Action.STORE_ITEM, Action.DELETE_ITEM)


def demands_of(effect: Effect) -> list[tuple[int, int]]:
    """For each slot that cannot hold just anything, return its negative index and the kinds that it must not have."""
    inputs = effect.peeks + effect.pops
    demands = []
    for index, slot in enumerate(inputs, -len(inputs)):
        passive = effect.action in _PASSIVE or slot.role == "_"
        finishing = effect.action is Action.SET_FUNCTION_ATTRIBUTE and slot.role == "function"
        if forbidden := v.KINDS & ~int(slot.kind) & ~(v.UNFINISHED if passive or finishing else 0):
            demands.append((index, forbidden))
    return demands


def results_of(effect: Effect) -> tuple[list[int], list[tuple[int, int, int]]]:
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


def mismatch(op: Op, effect: Effect, index: int, value: int) -> Violation:
    """Return the fault of a value that may not be what the slot at `index` needs."""
    slot = (effect.peeks + effect.pops)[index]
    wrong = value & v.KINDS & ~int(slot.kind)
    rule = "null" if wrong & v.NULL else "closure" if wrong == v.UNFINISHED else "kind"
    found = v.in_words(wrong if slot.kind & v.OBJECT == v.OBJECT or rule == "closure" else value & v.KINDS)
    wanted = v.in_words(slot.kind).replace("any object", "an object")
    hint = "; it needs TO_BOOL" if slot.kind == v.BOOL else ""
    return Violation(rule, f"{op.name} needs {wanted} as its {slot.role.replace('_', ' ')}, but may get {found}{hint}")
