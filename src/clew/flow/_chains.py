"""Def-use chains for a whole tree: each body's own, and those that cross from one scope to another.

A closure may run at any time after it is made. So it sees the definitions that reach its making and all later ones, and
what it binds may be seen after any call that follows its making. A class body runs once, at its making.
"""

import ast
import copy
from collections.abc import Callable
from functools import cached_property

from clew.flow._atoms import Access, Variable
from clew.flow._dataflow import Body
from clew.flow._evaluation import split
from clew.flow._graph import Graph, checked
from clew.flow._steps import lower
from clew.scopes import Kind, resolve

_WITH_A_BODY = (Kind.FUNCTION, Kind.LAMBDA, Kind.CLASS)


class Chains:
    """The solved bodies of a tree."""

    def __init__(self, tree: ast.AST, implicit_exceptions: bool = True) -> None:
        self.scopes = scopes = resolve(checked(tree))
        roots = dict.fromkeys([tree, *(scope.node for scope in scopes.all if scope.kind in _WITH_A_BODY)])
        self.graphs = graphs = {root: Graph(root, lower(root, implicit_exceptions)) for root in roots}
        by_node = {(scope.node, scope.kind): scope for scope in scopes.all}
        self.bodies: dict[ast.AST, Body] = {}
        for root, graph in reversed(graphs.items()):  # A body needs to know what those within it capture.
            atoms = split(root, graph._steps, by_node, scopes[root], scopes.annotations)
            self.bodies[root] = Body(graph, scopes[root], atoms, self.bodies)

    def along(self, successors: Callable[[Body], list[list[int]]]) -> "Chains":
        """Return the chains of the same accesses, when each body has other edges between its atoms."""
        other = copy.copy(self)
        other.bodies = {}
        vars(other).pop("bindings", None)
        for root, body in self.bodies.items():
            atoms = body.events._replace(successors=successors(body))
            other.bodies[root] = Body(body.graph, body.scope, atoms, other.bodies)
        return other

    @cached_property
    def uses(self) -> dict[ast.Name, list[Access]]:
        """The accesses by each name that is read or deleted. There are several in a `finally` block."""
        uses: dict[ast.Name, list[Access]] = {}
        for body in self.bodies.values():
            for use in body.uses:
                assert isinstance(use.site, ast.Name)
                uses.setdefault(use.site, []).append(use)
        return uses

    @cached_property
    def bindings(self) -> dict[Variable, list[Access]]:
        """Each variable's reachable writes and deletions."""
        bindings: dict[Variable, list[Access]] = {}
        for body in self.bodies.values():
            for binding in body.bindings:
                if body.is_reachable(binding.atom):
                    bindings.setdefault(binding.variable, []).append(binding)
        return bindings

    def sources(self, use: Access) -> list[Access]:
        """Return the writes and deletions that may be the last before a use."""
        body, (scope, name) = self.bodies[use.atom.root], use.variable
        if not body.is_reachable(use.atom):
            return []
        sources = self.sources_of(use.variable, use)
        if scope.kind is Kind.CLASS and scope is body.scope and body.may_be_unbound(use.atom, use.variable):
            sources += self.sources_of(Variable(scope.module, name), use)
        return sources

    def home(self, variable: Variable) -> Body | None:
        """Return the body that owns a variable. That of a comprehension or a type parameter has none."""
        body = self.bodies.get(variable.scope.node)
        return body if body and body.scope is variable.scope else None

    def sources_of(self, variable: Variable, use: Access) -> list[Access]:
        """Return the same for one variable. A name in a class may stand for two."""
        body, home = self.bodies[use.atom.root], self.home(variable)
        sources = body.reaching(use.atom, variable)
        if not use.closure and not body.may_be_foreign(use.atom, variable):
            return sources
        everywhere = self.bindings.get(variable, [])
        if not home:
            return list(everywhere)
        reader, later = self.closure_around(use, home)
        if reader:
            sources += [source for maker in home.makers[reader] for source in home.reaching(maker, variable)]
        elif body is not home:  # It is in an annotation that never runs.
            return list(everywhere)
        for binding in everywhere:
            writer, _ = self.closure_around(binding, home)
            if binding.atom.root is home.graph.ast_node and not writer:
                visible = reader is not None and later and home.has_made(reader, binding.atom)
            else:
                visible = reader is not None or writer is None or home.has_made(writer, use.atom)
            if visible:
                sources.append(binding)
        return sources

    def closure_around(self, access: Access, home: Body) -> tuple[ast.AST | None, bool]:
        """Return the closure made by `home` that holds an access, and whether it may run later than it is made."""
        body: Body | None = self.bodies[access.atom.root]
        closure, later = access.closure, access.closure is not None
        while body and body is not home:
            closure, later = body.graph.ast_node, later or body.scope.kind is not Kind.CLASS
            body = body.parent
        return closure if body else None, later
