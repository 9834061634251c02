"""The second pass of name resolution: link each name to the scope that owns its variable.

The rules are those of the language reference, "Naming and binding".
"""

import ast
import types

from clew.scopes._collect import collect
from clew.scopes._scope import Annotations, Kind, Scope, Scopes

# PEP 649 gave functions this attribute when it made annotations lazy.
_ANNOTATIONS_ARE_LAZY = "__annotate__" in vars(types.FunctionType)
# The cells that a class gives to the functions within it. PEP 695 added the second.
_CLASS_CELLS = ("__class__", "__classdict__") if hasattr(ast, "TypeAlias") else ("__class__",)

_SEE_THEIR_CLASS = (Kind.TYPE_PARAMETERS, Kind.TYPE_VARIABLE, Kind.TYPE_ALIAS, Kind.ANNOTATIONS)
_NOT_BODIES = (Kind.TYPE_PARAMETERS, Kind.TYPE_VARIABLE, Kind.ANNOTATIONS)


def resolve(tree: ast.AST) -> Scopes:
    """Find the scopes of `tree`, as the running interpreter would. A part of a module is taken to stand alone in one.

    A `nonlocal` name that nothing in the tree binds is free, and the module stands in for its owner.
    """
    annotations = _annotations(tree)
    scopes = collect(tree, annotations)
    module = scopes[0]
    offered: dict[Scope | None, dict[str, Scope]] = {module: {}}
    for scope in scopes[1:]:
        visible = offered[scope.parent]
        _link(scope, visible)
        if scope.children:
            offered[scope] = _offer(scope, visible)
    bodies = {tree: module} | {scope.node: scope for scope in scopes if scope.kind not in _NOT_BODIES}
    return Scopes(module, scopes, annotations, bodies)


def _annotations(tree: ast.AST) -> Annotations:
    for statement in tree.body if isinstance(tree, ast.Module | ast.Interactive) else ():
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            if any(alias.name == "annotations" for alias in statement.names):
                return Annotations.POSTPONED
        elif not isinstance(statement, ast.Expr):  # Only the docstring may come before a future import.
            break
    return Annotations.LAZY if _ANNOTATIONS_ARE_LAZY else Annotations.EAGER


def _offer(scope: Scope, visible: dict[str, Scope]) -> dict[str, Scope]:
    """Return the variables that scopes nested in `scope` can capture, given those that it can."""
    if scope.kind is Kind.CLASS:
        return visible | dict.fromkeys(_CLASS_CELLS, scope)
    offer = visible | dict.fromkeys(scope.variables, scope)
    for name in scope.declared_global:
        offer.pop(name, None)
    return offer


def _link(scope: Scope, visible: dict[str, Scope]) -> None:
    """Find the owners of the names that `scope` mentions and does not own."""
    captured = (visible.keys() & scope.read) - scope.bound - scope.declared_global
    if scope.kind in _SEE_THEIR_CLASS:
        around = scope
        while around.kind in _SEE_THEIR_CLASS and around.parent:
            around = around.parent
        if around.kind is Kind.CLASS:
            members = (scope.read - scope.bound) & around.variables
            scope._outer.update(dict.fromkeys(members, around))
            captured -= members | around.declared_global
    for name in captured | scope.declared_nonlocal:
        owner = scope._outer[name] = visible.get(name, scope.module)
        _capture(scope, name, owner)
        if name in scope.bound:
            owner.written_inside.add(name)
    if scope.declared_global:
        scope.module.written_inside |= scope.declared_global & scope.bound


def _capture(scope: Scope, name: str, owner: Scope) -> None:
    """Add a variable to the closure of `scope`, and of each scope that has to hand it down."""
    carrier = scope
    while carrier is not owner and carrier.parent and carrier.evaluated == scope.evaluated:
        if name in carrier.free:
            return
        carrier.free[name] = owner
        carrier = carrier.parent
    if owner.parent and owner.evaluated == scope.evaluated:
        owner.cells.add(name)
