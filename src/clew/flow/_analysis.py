"""The public face of dataflow, which speaks of nodes, names and syntax."""

import ast
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TypeVar

from clew.collector import collector_paused
from clew.flow._atoms import Access, Action, Variable
from clew.flow._chains import Chains
from clew.flow._dataflow import Body
from clew.flow._graph import Graph, Node
from clew.flow._unbound import possibly_unbound
from clew.scopes import Kind

_Site = TypeVar("_Site", bound=ast.AST)

_WRITES = (Action.WRITE, Action.ALSO_WRITE)


class Analysis:
    """Names, liveness and reaching definitions for a tree. `analyze` is what makes one.

    A definition is the syntax that binds a name: a `Name`, `arg`, `alias`, function, class, handler, capture pattern or
    type parameter. A use is a `Name`. Names are mangled as Python does it, and syntax comes in source order.
    """

    def __init__(self, chains: Chains) -> None:
        self._graphs = chains.graphs
        self._chains = chains

    @property
    def graphs(self) -> Mapping[ast.AST, Graph]:
        """What `build` returns for the tree."""
        return MappingProxyType(self._graphs)

    def reads(self, node: Node) -> frozenset[str]:
        """Return the names that a node may read. A comprehension's own variables and a function's body are left out."""
        reads = self._body(node).accesses_of(node._number, Action.READ)
        return _names(read.variable for read in reads if self._is_outer(read))

    def writes(self, node: Node) -> frozenset[str]:
        """Return the names that a node may bind."""
        return _names(write.variable for write in self._body(node).accesses_of(node._number, *_WRITES))

    def deletes(self, node: Node) -> frozenset[str]:
        """Return the names that a node may unbind. A handler does so to its name, but only when its body is left."""
        if isinstance(node.ast_node, ast.ExceptHandler):
            return self.writes(node) & {self._body(node).scope.mangle(node.ast_node.name or "")}
        return _names(write.variable for write in self._body(node).accesses_of(node._number, Action.DELETE))

    def live_in(self, node: Node) -> frozenset[str]:
        """Return the variables whose values may be needed when a node starts, among those that its body binds."""
        return _names(self._body(node).live_before(node._number))

    def live_out(self, node: Node) -> frozenset[str]:
        """Return the variables whose values may be needed when a node is left, among those that its body binds."""
        return _names(self._body(node).live_after(node._number))

    def reaching(self, node: Node) -> dict[str, tuple[ast.AST, ...]]:
        """Return by name the definitions in a node's own body that may still hold when it starts."""
        sites: dict[str, list[ast.AST]] = {}
        for binding in self._body(node).reaching_node(node._number):
            sites.setdefault(binding.variable.name, []).append(binding.site)
        return {name: _in_order(sites[name]) for name in sorted(sites)}

    def definitions(self, use: ast.Name) -> tuple[ast.AST, ...]:
        """Return the definitions, in any scope, whose value a name that is read or deleted may have."""
        bindings = (binding for access in self._chains.uses.get(use, ()) for binding in self._chains.sources(access))
        return _in_order(binding.site for binding in bindings if binding.action in _WRITES)

    def uses(self, definition: ast.AST) -> tuple[ast.Name, ...]:
        """Return the names, in any scope, that may read or delete a definition's value."""
        return _in_order(self._users.get(definition, ()))

    @cached_property
    def possibly_unbound(self) -> tuple[ast.Name, ...]:
        """The uses that some path reaches while their variable has no value, and those that nothing binds."""
        return _in_order(possibly_unbound(self._chains))

    def _body(self, node: Node) -> Body:
        if self._graphs.get(node.graph.ast_node) is not node.graph:
            raise ValueError(f"the node {node!r} is not from this analysis's `graphs`")
        return self._chains.bodies[node.graph.ast_node]

    def _is_outer(self, access: Access) -> bool:
        """Say whether a variable belongs to the body that the access is in, or to a scope around that."""
        scope = self._chains.bodies[access.atom.root].scope
        if access.variable.scope.kind not in (Kind.COMPREHENSION, Kind.TYPE_PARAMETERS):
            return True
        while scope.parent and scope is not access.variable.scope:
            scope = scope.parent
        return scope is access.variable.scope

    @cached_property
    def _users(self) -> dict[ast.AST, list[ast.Name]]:
        users: dict[ast.AST, list[ast.Name]] = {}
        for use in self._chains.uses:
            for definition in self.definitions(use):
                users.setdefault(definition, []).append(use)
        return users


@collector_paused()
def analyze(tree: ast.AST, *, implicit_exceptions: bool = True) -> Analysis:
    """Build the graphs of `tree` as `build` does, and solve liveness and reaching definitions on each.

    A body that is too large for that, at some 40,000 assignments, is a ClewError.
    """
    return Analysis(Chains(tree, implicit_exceptions))


def _names(variables: Iterable[Variable]) -> frozenset[str]:
    return frozenset(variable.name for variable in variables)


def _in_order(sites: Iterable[_Site]) -> tuple[_Site, ...]:
    unique = dict.fromkeys(sites)
    if len(unique) < 2:
        return tuple(unique)
    return tuple(sorted(unique, key=lambda site: (getattr(site, "lineno", 0), getattr(site, "col_offset", 0))))
