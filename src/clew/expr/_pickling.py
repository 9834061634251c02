"""A tree pickles as a flat list of rows, children first, so that its depth does not matter.

The host's cells and namespaces cannot travel. A cell arrives as a new cell with a copy of its contents, and a
module's namespace as that of the module with the same name.
"""

import sys
from contextlib import suppress
from importlib import import_module
from types import CellType
from typing import Any

from clew.expr._node import Node
from clew.expr._traversal import distinct_nodes, map_children
from clew.expr._values import Cell, Global

Row = tuple[type[Node], dict[str, Any]]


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


def flatten(tree: Node) -> list[Row]:
    """Return a row for each node, in which a child is the number of an earlier row."""
    nodes = distinct_nodes(tree)
    numbers = {id(node): number for number, node in enumerate(nodes)}
    # One stand-in for each cell or namespace keeps it shared among the nodes that use it.
    cells = {id(node.cell): node.cell for node in nodes if isinstance(node, Cell)}
    namespaces = {id(node.namespace): node.namespace for node in nodes if isinstance(node, Global)}
    cell_recipes = {key: _cell_recipe(cell) for key, cell in cells.items()}
    namespace_recipes = {key: _namespace_recipe(namespace) for key, namespace in namespaces.items()}
    rows = []
    for node in nodes:
        state = {spec.name: getattr(node, spec.name) for spec in node._fields}
        state.update(map_children(node, lambda child: numbers[id(child)]), position=node.position)
        if isinstance(node, Cell):
            state["cell"] = cell_recipes[id(node.cell)]
        elif isinstance(node, Global):
            state["namespace"] = namespace_recipes[id(node.namespace)]
        rows.append((type(node), state))
    return rows


def unflatten(rows: list[Row]) -> Node:
    """Rebuild the tree that `flatten` took apart."""
    nodes: list[Node] = []
    for cls, state in rows:
        for spec in cls._fields:
            if spec.holds_nodes and (value := state[spec.name]) is not None:
                state[spec.name] = [nodes[number] for number in value] if spec.many else nodes[value]
        nodes.append(cls(**state))
    return nodes[-1]
