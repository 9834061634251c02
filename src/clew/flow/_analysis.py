"""The dataflow of a whole tree: each body's, and the chains that cross from one scope to another."""

import ast
import builtins
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TypeVar

from clew.flow._atoms import Access, Action, Variable, split
from clew.flow._dataflow import Body
from clew.flow._graph import Graph, Node, build
from clew.scopes import Kind, resolve

_Site = TypeVar("_Site", bound=ast.AST)

_WRITES = (Action.WRITE, Action.ALSO_WRITE)
_MODULE_ATTRIBUTES = {"__annotations__", "__builtins__", "__cached__", "__file__", "__path__"}
_CLASS_ATTRIBUTES = {"__module__", "__qualname__", "__firstlineno__", "__type_params__", "__class__", "__classdict__"}


class Analysis:
    """Names, liveness and reaching definitions for a tree. `analyze` is what makes one.

    A definition is the syntax that binds a name: a `Name`, `arg`, `alias`, function, class, handler, capture pattern or
    type parameter. A use is a `Name`. Names are mangled as Python does it, and syntax comes in source order.
    """

    def __init__(self, tree: ast.AST, graphs: dict[ast.AST, Graph]) -> None:
        self._graphs = graphs
        self._scopes = scopes = resolve(tree)
        by_node = {(scope.node, scope.kind): scope for scope in scopes.all}
        self._bodies: dict[ast.AST, Body] = {}
        for root, graph in reversed(graphs.items()):
            atoms = split(root, graph._steps, by_node, scopes[root], scopes.annotations)
            self._bodies[root] = Body(graph, scopes[root], atoms, self._bodies)

    @property
    def graphs(self) -> Mapping[ast.AST, Graph]:
        """What `build` returns for the tree."""
        return MappingProxyType(self._graphs)

    def reads(self, node: Node) -> frozenset[str]:
        """Return the names that a node may read. A comprehension's own variables and a function's body are left out."""
        reads = (read for atom in self._body(node).atoms_of(node._number) for read in atom.reads)
        return _names(read.variable for read in reads if read.action is Action.READ and self._is_outer(read))

    def writes(self, node: Node) -> frozenset[str]:
        """Return the names that a node may bind."""
        writes = (write for atom in self._body(node).atoms_of(node._number) for write in atom.writes)
        return _names(write.variable for write in writes if write.action in _WRITES)

    def deletes(self, node: Node) -> frozenset[str]:
        """Return the names that a node may unbind. A handler does so to its name, but only when its body is left."""
        if isinstance(node.ast_node, ast.ExceptHandler):
            return self.writes(node) & {self._body(node).scope.mangle(node.ast_node.name or "")}
        writes = (write for atom in self._body(node).atoms_of(node._number) for write in atom.writes)
        return _names(write.variable for write in writes if write.action is Action.DELETE)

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
            if binding.action in _WRITES:
                sites.setdefault(binding.variable.name, []).append(binding.site)
        return {name: _in_order(sites[name]) for name in sorted(sites)}

    def definitions(self, use: ast.Name) -> tuple[ast.AST, ...]:
        """Return the definitions, in any scope, whose value a name that is read or deleted may have."""
        bindings = (binding for access in self._uses.get(use, ()) for binding in self._sources(access))
        return _in_order(binding.site for binding in bindings if binding.action in _WRITES)

    def uses(self, definition: ast.AST) -> tuple[ast.Name, ...]:
        """Return the names, in any scope, that may read or delete a definition's value."""
        return _in_order(self._users.get(definition, ()))

    @cached_property
    def possibly_unbound(self) -> tuple[ast.Name, ...]:
        """The uses that some path reaches while their variable has no value, and those that nothing binds."""
        uses = self._uses.items()
        return _in_order(site for site, accesses in uses if any(map(self._may_fail, accesses)))

    def _body(self, node: Node) -> Body:
        if self._graphs.get(node.graph.ast_node) is not node.graph:
            raise ValueError(f"the node {node!r} is not from this analysis's `graphs`")
        return self._bodies[node.graph.ast_node]

    def _home(self, variable: Variable) -> Body | None:
        """Return the body that owns a variable. That of a comprehension or a type parameter has none."""
        body = self._bodies.get(variable.scope.node)
        return body if body and body.scope is variable.scope else None

    def _is_outer(self, access: Access) -> bool:
        """Say whether a variable belongs to the body that the access is in, or to a scope around that."""
        scope = self._bodies[access.atom.root].scope
        if access.variable.scope.kind not in (Kind.COMPREHENSION, Kind.TYPE_PARAMETERS):
            return True
        while scope.parent and scope is not access.variable.scope:
            scope = scope.parent
        return scope is access.variable.scope

    @cached_property
    def _uses(self) -> dict[ast.Name, list[Access]]:
        uses: dict[ast.Name, list[Access]] = {}
        for body in self._bodies.values():
            for use in body.uses:
                assert isinstance(use.site, ast.Name)
                uses.setdefault(use.site, []).append(use)
        return uses

    @cached_property
    def _users(self) -> dict[ast.AST, list[ast.Name]]:
        users: dict[ast.AST, list[ast.Name]] = {}
        for use in self._uses:
            for definition in self.definitions(use):
                users.setdefault(definition, []).append(use)
        return users

    @cached_property
    def _bindings(self) -> dict[Variable, list[Access]]:
        """Each variable's reachable writes and deletions."""
        bindings: dict[Variable, list[Access]] = {}
        for body in self._bodies.values():
            for binding in body.bindings:
                if body.is_reachable(binding.atom):
                    bindings.setdefault(binding.variable, []).append(binding)
        return bindings

    def _sources(self, use: Access) -> list[Access]:
        """Return the writes and deletions that may be the last before a use."""
        body, variable = self._bodies[use.atom.root], use.variable
        if not body.is_reachable(use.atom):
            return []
        sources = self._sources_of(variable, use)
        home = self._home(variable)
        if home is body and home.scope.kind is Kind.CLASS and home.may_be_unbound(use.atom, variable):
            sources += self._sources_of(Variable(home.scope.module, variable.name), use)
        return sources

    def _sources_of(self, variable: Variable, use: Access) -> list[Access]:
        body, home = self._bodies[use.atom.root], self._home(variable)
        everywhere = self._bindings.get(variable, [])
        if not home:
            return list(everywhere)
        sources = body.reaching(use.atom, variable)
        if not use.closure and not body.may_be_foreign(use.atom, variable):
            return sources

        closure, later = self._closure_around(use, home)
        if body is not home and not closure:
            return list(everywhere)
        if closure:
            sources += [source for maker in home.makers[closure] for source in home.reaching(maker, variable)]
        for binding in everywhere:
            writer, _ = self._closure_around(binding, home)
            if binding.atom.root is home.graph.ast_node and not writer:
                visible = closure is not None and later and home.has_made(closure, binding.atom)
            else:
                visible = closure is not None or writer is None or home.has_made(writer, use.atom)
            if visible:
                sources.append(binding)
        return sources

    def _closure_around(self, access: Access, home: Body) -> tuple[ast.AST | None, bool]:
        """Return the closure made by `home` that holds an access, and whether it may run later than it is made."""
        body: Body | None = self._bodies[access.atom.root]
        closure, later = access.closure, access.closure is not None
        while body and body is not home:
            closure, later = body.graph.ast_node, later or body.scope.kind is not Kind.CLASS
            body = body.parent
        return closure if body else None, later

    def _may_fail(self, use: Access) -> bool:
        body, (scope, name) = self._bodies[use.atom.root], use.variable
        if not (body.is_reachable(use.atom) and body.is_made and self._may_lack(use.variable, use)):
            return False
        if name in _CLASS_ATTRIBUTES and Kind.CLASS in (scope.kind, body.scope.kind):
            return False
        if scope.kind is Kind.CLASS and use.action is Action.READ:
            return self._may_lack(Variable(scope.module, name), use) and not self._is_supplied(name)
        return scope.kind is not Kind.MODULE or not self._is_supplied(name)

    def _may_lack(self, variable: Variable, use: Access) -> bool:
        """Say whether no definition may hold at a use. A closure is trusted to run when its variables are ready."""
        body = self._bodies[use.atom.root]
        actions = {binding.action for binding in self._sources_of(variable, use)}
        looks_ahead = use.closure and not isinstance(use.closure, ast.GeneratorExp)
        if variable not in body.tracked or looks_ahead:
            return Action.WRITE not in actions
        return Action.WRITE not in actions or Action.DELETE in actions or body.may_be_unbound(use.atom, variable)

    def _is_supplied(self, name: str) -> bool:
        """Say whether a global may have a value that no definition in the tree gives it."""
        return hasattr(builtins, name) or name in _MODULE_ATTRIBUTES or self._is_open

    @cached_property
    def _star_imports(self) -> list[Node]:
        module = self._graphs.get(self._scopes.module.node)
        nodes = module.index.items() if module else ()
        return [node for syntax, node in nodes if isinstance(syntax, ast.ImportFrom) and syntax.names[0].name == "*"]

    @property
    def _is_open(self) -> bool:
        return bool(self._star_imports) or not self._home(Variable(self._scopes.module, ""))


def analyze(tree: ast.AST, *, implicit_exceptions: bool = True) -> Analysis:
    """Build the graphs of `tree` as `build` does, and solve liveness and reaching definitions on each."""
    return Analysis(tree, build(tree, implicit_exceptions=implicit_exceptions))


def _names(variables: Iterable[Variable]) -> frozenset[str]:
    return frozenset(variable.name for variable in variables)


def _in_order(sites: Iterable[_Site]) -> tuple[_Site, ...]:
    unique = dict.fromkeys(sites)
    return tuple(sorted(unique, key=lambda site: (getattr(site, "lineno", 0), getattr(site, "col_offset", 0))))
