"""A tree pickles as a flat list of rows, children first, so that its depth does not matter.

The host's cells and namespaces cannot travel. A cell arrives as a new cell with a copy of its contents, and a
module's namespace as that of the module with the same name. Stored pickles name this module's
`unflatten` and `new_cell`, and the module of each node class, so none of those may move.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import CellType
from typing import Any

from clew.expr._structure import Structure, distinct_nodes, map_children

Row = tuple[type[Structure], dict[str, Any]]


class _Recipe:
    """Unpickles as `function(*arguments)`."""

    def __init__(self, function: object, *arguments: object) -> None:
        self.call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def new_cell(*contents: object) -> CellType:
    """`CellType`, under a name that pickle can find."""
    return CellType(*contents)


def _cell_recipe(cell: CellType) -> _Recipe:
    with suppress(ValueError):
        return _Recipe(new_cell, cell.cell_contents)
    return _Recipe(new_cell)


def _namespace_recipe(namespace: dict[str, Any]) -> object:
    name = namespace.get("__name__", "")
    if getattr(sys.modules.get(name), "__dict__", None) is namespace:
        return _Recipe(vars, _Recipe(import_module, name))
    return {key: value for key, value in namespace.items() if key != "__builtins__"}


_RECIPES: dict[tuple[type, ...], Callable[[Any], object]] = {(CellType,): _cell_recipe, (dict,): _namespace_recipe}


def flatten(tree: Structure) -> list[Row]:
    """Return a row for each node, in which a child is the number of an earlier row."""
    nodes = distinct_nodes(tree)
    numbers = {id(node): number for number, node in enumerate(nodes)}
    # One stand-in for each cell or namespace keeps it shared among the nodes that use it.
    recipes: dict[int, object] = {}
    rows = []
    for node in nodes:
        state = {spec.name: getattr(node, spec.name) for spec in node._fields}
        state.update(map_children(node, lambda child: numbers[id(child)]), position=vars(node)["position"])
        for spec in node._fields:
            if make_recipe := _RECIPES.get(spec.classes):
                value = state[spec.name]
                if id(value) not in recipes:
                    recipes[id(value)] = make_recipe(value)
                state[spec.name] = recipes[id(value)]
        rows.append((type(node), state))
    return rows


def unflatten(rows: list[Row]) -> Structure:
    """Rebuild the tree that `flatten` took apart."""
    nodes: list[Structure] = []
    for cls, state in rows:
        for spec in cls._fields:
            if spec.holds_nodes and (value := state[spec.name]) is not None:
                state[spec.name] = [nodes[number] for number in value] if spec.many else nodes[value]
        nodes.append(cls(**state))
    return nodes[-1]
