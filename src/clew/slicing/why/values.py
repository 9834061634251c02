"""Find the value of a node among those that the run captured."""

from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import Sites
from clew.tracing import Graph, Node
from clew.tracing.recording import Values

STORES = frozenset(Action[f"STORE_{what}"] for what in ("LOCAL", "CELL", "GLOBAL", "NAME", "ATTRIBUTE", "ITEM"))
_HANDING_ON = frozenset((Action.RETURN, Action.YIELD))


class Value(NamedTuple):
    """A number, a bool, None, a short string, or `Hidden`."""

    expression: str
    """The source of what had the value, or nothing if it was returned or yielded."""
    value: object


def value_at(node: Node, graph: Graph, values: Values, sites: Sites) -> Value | None:
    """Return what a node computed, stored, returned or tested."""
    (site, _, data), captured = graph.at(node), values.at(node)
    operation = sites.operations(site)[-1]
    if operation.action is Action.BRANCH and not captured:
        return _tested(data[0], graph, values, sites) if data else None
    if operation.action is Action.STORE_ITEM:
        # The last node of the store adds the value to the place. Any before it is of the place alone.
        captured = values.at(data[1]) if len(data) == 2 and graph.at(data[0]).site == site else None
    elif operation.action in STORES | _HANDING_ON and not captured:
        while data and graph.at(data[0]).site == site:
            data = graph.at(data[0]).data
        captured = values.at(data[0]) if data else None
    elif operation.is_discarded and operation.action in (Action.CALL, Action.CALL_UNPACKED):
        return None
    expression = "" if operation.action in _HANDING_ON else sites.text(operation)
    return Value(expression, *captured) if captured else None


def _tested(node: Node, graph: Graph, values: Values, sites: Sites) -> Value | None:
    """A branch has the position of its whole test or statement, while the value may be that of an operand."""
    (site, _, data), captured = graph.at(node), values.at(node)
    if not site and len(data) == 1:
        site = graph.at(data[0]).site
    operations = sites.operations(site) if site else []
    return Value(sites.text(operations[-1]), *captured) if captured and operations else None
