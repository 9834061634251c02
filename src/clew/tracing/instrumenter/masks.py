"""Guess which subscripts pick rows of a table, as `orders[orders.total > 0]` does.

The engine keeps the columns of such a result apart if it is shown the result, and that costs a probe. A wrong guess
makes a run slower or a slice larger.
"""

from collections.abc import Mapping

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import Action
from clew.catalogue import guessed

_METHODS = guessed("gives_mask")
_LOADS = (Action.LOAD_LOCAL, Action.LOAD_NAME, Action.LOAD_GLOBAL)
_STORES = (Action.STORE_LOCAL, Action.STORE_NAME, Action.STORE_GLOBAL)


def masked_subscripts(flat: FlatCode, actions: Mapping[Instruction, Action]) -> set[Instruction]:
    found, variables, calls_give_masks = set(), set(), any(name in _METHODS for name in flat.names)
    is_mask, last = False, Action.NOTHING
    for each, action in actions.items():
        if is_mask and action is Action.LOAD_ITEM:
            found.add(each)
        elif is_mask and action in _STORES:
            variables.add(flat.operand(each))
        if action is Action.BINARY or action is Action.UNARY:
            is_mask = last is not Action.LOAD_CONSTANT and each.op.effect(each.arg).detail in ("&", "|", "~")
        elif action in _LOADS:
            is_mask = bool(variables) and flat.operand(each) in variables
        else:
            is_mask = action is Action.COMPARE or (action is Action.CALL and calls_give_masks)
        last = action
    return found
