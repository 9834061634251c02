"""The edges that a graph has and a run is not expected to take.

They lead past a call that never returns, or on from a `with` whose manager lets exceptions through.
What a name stands for is found by its def-use chain.
"""

import ast
from collections.abc import Iterator
from functools import cache
from typing import Any

from clew.catalogue.static import static_table
from clew.flow._chains import Chains
from clew.flow._dataflow import Body
from clew.flow._steps import EXCEPTION, FAULT, RAISE, SWALLOWED, Role
from clew.flow._syntax import walk
from clew.graph import reachable
from clew.scopes import Kind

_Meaning = str | ast.AST
"""A dotted name from a library, or a definition. A class stands for its instances too."""

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEEPEST = 12


class Endings:
    def __init__(self, chains: Chains) -> None:
        self._chains = chains
        self._origins: dict[ast.AST, _Meaning | ast.expr] = {}
        for body in chains.bodies.values():
            for node in body.graph.index:
                self._origins.update(_origins(node))
            if body.parent and body.parent.scope.kind is Kind.CLASS and isinstance(body.graph.ast_node, _FUNCTIONS):
                self._origins.update(dict.fromkeys(body.graph.ast_node.args.args[:1], body.parent.graph.ast_node))
        self._returns: dict[ast.AST, bool] = {}
        self._swallows = cache(self._may_swallow)
        self._depth = 0

    def successors(self, body: Body) -> list[list[int]]:
        """Return the edges between a body's atoms, without those."""
        steps, end = body.graph._steps, len(body.atoms) - 1
        leaving = [list(edges) for edges in steps.edges]
        for step, kind in steps.ends:
            leaving[step].append((end, kind))
        cuts: dict[int, set[int]] = {}
        for step, edges in enumerate(leaving):
            if (kept := self._expected(steps.roles[step], steps.syntax[step], edges)) is not edges:
                cuts[step] = {target for target, _ in edges} - {target for target, _ in kept}
        return [
            [target for target in targets if target not in cuts[atom.step]] if atom.step in cuts else targets
            for atom, targets in zip(body.atoms, body.successors, strict=True)
        ]

    def _expected(self, role: Role, syntax: Any, edges: list[tuple[int, int]]) -> list[tuple[int, int]]:
        if role is Role.LEAVE and not any(map(self._swallows, self._meanings(syntax.context_expr))):
            return [edge for edge in edges if not edge[1] & SWALLOWED]
        if role is Role.RUN and isinstance(syntax, ast.Expr | ast.Assign | ast.Return) and self._exits(syntax.value):
            return [edge for edge in edges if edge[1] == FAULT]
        return edges

    def _exits(self, value: ast.expr | None) -> bool:
        call = value.value if isinstance(value, ast.Await) else value
        if not isinstance(call, ast.Call):
            return False
        callees = self._meanings(call.func)
        return bool(callees) and all(self._never_returns(callee, call is not value) for callee in callees)

    def _never_returns(self, callee: _Meaning, is_awaited: bool) -> bool:
        if isinstance(callee, str):
            return static_table().find(callee) == "exits"
        if not isinstance(callee, _FUNCTIONS) or isinstance(callee, ast.AsyncFunctionDef) != is_awaited:
            return False
        if callee not in self._returns:
            self._returns[callee] = True  # While it is being worked out.
            if self._depth < _DEEPEST:
                self._depth += 1
                self._returns[callee] = self._may_return(callee)
                self._depth -= 1
        return not self._returns[callee]

    def _may_return(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
        if function.returns and ast.unparse(function.returns).strip("'").rpartition(".")[2] in ("NoReturn", "Never"):
            return False
        body = self._chains.bodies[function]
        if not normal_ends(body, self.successors(body)):
            # A generator returns at once, and a method that is yet to be implemented is there to be overridden.
            names = {getattr(node, "id", type(node)) for node in walk(function)}
            return not names.isdisjoint([ast.Yield, ast.YieldFrom, "NotImplementedError"])
        return True

    def _may_swallow(self, manager: _Meaning) -> bool:
        if isinstance(manager, str):
            return static_table().find(manager) == "swallows"
        if isinstance(manager, _FUNCTIONS):  # It is a generator, for `contextmanager`.
            handlers = (node for node in walk(manager) if isinstance(node, ast.ExceptHandler))
            return any(not isinstance(handler.body[-1], ast.Raise) for handler in handlers)
        methods = [method for name in ("__exit__", "__aexit__") for method in self._members(manager, name, _DEEPEST)]
        results = (node.value for method in methods if isinstance(method, _FUNCTIONS) for node in _returns(method))
        return any(value and not (isinstance(value, ast.Constant) and not value.value) for value in results)

    def _meanings(self, node: _Meaning, depth: int = _DEEPEST) -> list[_Meaning]:
        """Return all that an expression may stand for, where a call stands for its callee. "" is anything else."""
        if not isinstance(node, ast.expr):
            return [node]
        match node if depth else None:
            case ast.Call(func=inner):
                return self._meanings(inner, depth - 1)
            case ast.Attribute(value=owner, attr=name):
                return [one for each in self._meanings(owner, depth - 1) for one in self._members(each, name, depth)]
            case ast.Name(id=name) as use:
                sites = {source.site for one in self._chains.uses.get(use, ()) for source in self._chains.sources(one)}
                if len(sites) <= 2:
                    origins = [self._origins.get(site, "" if type(site) is ast.Name else site) for site in sites]
                    found = [one for origin in origins for one in self._meanings(origin, depth - 1)]
                    return list(dict.fromkeys(found)) or [f"builtins.{name}"]
        return [""]

    def _members(self, owner: _Meaning, name: str, depth: int) -> list[_Meaning]:
        if isinstance(owner, str):
            return [owner and f"{owner}.{name}"]
        if not isinstance(owner, ast.ClassDef) or not depth:
            return [""]
        if own := [node for node in owner.body if getattr(node, "name", None) == name]:
            return [own[-1]]
        bases = (one for base in owner.bases for one in self._meanings(base, depth - 1))
        inherited = [member for base in bases for member in self._members(base, name, depth - 1) if member]
        if ours := [member for member in inherited if not isinstance(member, str)]:
            return [ours[0]]
        is_test_case = "Test" in owner.name + "".join(map(ast.unparse, owner.bases))  # By a base in another file.
        return [f"unittest.TestCase.{name}"] if is_test_case else inherited[:1] or [""]


def normal_ends(body: Body, successors: list[list[int]]) -> list[int]:
    """Return the reachable atoms from which a body runs out or returns."""
    steps = {step for step, kind in body.graph._steps.ends if not kind & (RAISE | EXCEPTION)}
    end = len(body.atoms) - 1
    return [one for one in reachable(successors, [0]) if body.atoms[one].step in steps and end in successors[one]]


def _origins(node: ast.AST) -> Iterator[tuple[ast.AST, _Meaning]]:
    """Yield the definitions in a statement whose values can be told, with those values."""
    match node:
        case ast.Import(names=aliases):
            yield from ((alias, alias.name if alias.asname else alias.name.partition(".")[0]) for alias in aliases)
        case ast.ImportFrom(module=str(module), names=aliases, level=0):
            yield from ((alias, f"{module}.{alias.name}") for alias in aliases)
        case ast.Assign(targets=[ast.Name() as target], value=value):
            yield target, value


def _returns(function: ast.AST) -> Iterator[ast.Return]:
    return (node for node in walk(function) if isinstance(node, ast.Return))
