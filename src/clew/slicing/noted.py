"""Find the value of a node among those that the `Capture` observer had the engine note."""

from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import Sites
from clew.tracing import engine

STORES = frozenset(Action[f"STORE_{what}"] for what in ("LOCAL", "CELL", "GLOBAL", "NAME", "ATTRIBUTE", "ITEM"))
_HANDING_ON = frozenset((Action.RETURN, Action.YIELD))


class Value(NamedTuple):
    """A number, a bool, None or a short string."""

    expression: str
    """The source of what had the value, or nothing if it was returned or yielded."""
    value: object


def value_at(node: int, sites: Sites) -> Value | None:
    """Return what a node computed, stored, returned or tested."""
    site, _, data, noted = engine.step(node)
    operation = sites.operations(site)[-1]
    if operation.action is Action.BRANCH and not noted:
        return _tested(data[0], sites) if data else None
    if operation.action is Action.STORE_ITEM:
        # The last node of the store adds the value to the place. Any before it is of the place alone.
        noted = engine.step(data[1])[3] if len(data) == 2 and engine.step(data[0])[0] == site else ()
    elif operation.action in STORES | _HANDING_ON and not noted:
        while data and engine.step(data[0])[0] == site:
            data = engine.step(data[0])[2]
        noted = engine.step(data[0])[3] if data else ()
    elif operation.is_discarded and operation.action in (Action.CALL, Action.CALL_UNPACKED):
        return None
    expression = "" if operation.action in _HANDING_ON else sites.text(operation)
    return Value(expression, noted[0]) if noted else None


def _tested(node: int, sites: Sites) -> Value | None:
    """A branch has the position of its whole test or statement, while the value may be that of an operand."""
    site, _, data, noted = engine.step(node)
    if not site and len(data) == 1:
        site = engine.step(data[0])[0]
    operations = sites.operations(site) if site else []
    return Value(sites.text(operations[-1]), noted[0]) if noted and operations else None
