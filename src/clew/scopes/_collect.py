"""The first pass of name resolution: find the scopes, and what each one reads, binds and declares.

One scope is scanned at a time, from an explicit stack. The stack visits siblings last to first, so each method here
pushes in source order, and `_scan` finds a scope's children exactly reversed.
"""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from clew.scopes._scope import Annotations, Kind, Scope

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Stack = list[Any]
_Assign, _Attribute, _Call, _Constant, _Expr = ast.Assign, ast.Attribute, ast.Call, ast.Constant, ast.Expr
_keyword, _Load, _Name = ast.keyword, ast.Load, ast.Name
_WITH_PARAMETERS = (Kind.FUNCTION, Kind.LAMBDA)

_COMPREHENSION_NAMES = {
    ast.ListComp: "<listcomp>",
    ast.SetComp: "<setcomp>",
    ast.DictComp: "<dictcomp>",
    ast.GeneratorExp: "<genexpr>",
}
_LEAF_FIELDS = {"ctx", "op", "ops", "arg", "type_comment", "conversion", "is_async", "kwd_attrs", "type_ignores"}


class _ChildFields(dict[type, tuple[str, ...]]):
    """The fields worth following in each class of node. Anything that is not a node has none."""

    def __missing__(self, cls: type) -> tuple[str, ...]:
        fields = self[cls] = tuple(field for field in getattr(cls, "_fields", ()) if field not in _LEAF_FIELDS)
        return fields


_CHILD_FIELDS = _ChildFields()


def collect(tree: ast.AST, annotations: Annotations) -> list[Scope]:
    """Return the scopes of `tree` in preorder."""
    return _Collector(annotations).run(tree)


def _parameters(arguments: ast.arguments) -> list[ast.arg]:
    every = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return list(filter(None, every))


class _Collector:
    def __init__(self, annotations: Annotations) -> None:
        self.annotations = annotations
        self.unscanned: dict[Scope, _Stack] = {}

    def run(self, tree: ast.AST) -> list[Scope]:
        module = Scope(Kind.MODULE, tree, "<module>", None)
        self.unscanned[module] = [tree]
        scopes, waiting = [], [module]
        while waiting:
            scope = waiting.pop()
            scopes.append(scope)
            self._scan(scope, self.unscanned.pop(scope))
            waiting += scope.children
            scope.children.reverse()
        return scopes

    def _scan(self, scope: Scope, stack: _Stack) -> None:
        read, bound = scope.read, scope.bound
        while stack:
            node = stack.pop()
            cls = type(node)
            # A few classes make up most nodes.
            while cls is _Attribute or cls is _Expr or cls is _keyword:
                node = node.value
                cls = type(node)
            if cls is _Name:
                context = type(node.ctx)
                if context is _Load:
                    read.add(node.id)
                else:
                    bound.add(node.id)
                    if context is ast.Del:
                        scope.deleted.add(node.id)
            elif cls is _Constant:
                pass
            elif cls is _Call:
                stack.append(node.func)
                stack += node.args
                stack += node.keywords
            elif cls is _Assign:
                stack += node.targets
                stack.append(node.value)
            elif cls in _VISITORS:
                _VISITORS[cls](self, node, scope, stack)
            else:
                for field in _CHILD_FIELDS[cls]:
                    child = getattr(node, field, None)
                    if type(child) is list:
                        stack += child
                    elif child is not None:
                        stack.append(child)
        if "super" in read and scope.kind not in (Kind.MODULE, Kind.CLASS):
            read.add("__class__")
        if scope._private and "__" in "".join(read) + "".join(bound):
            for names in (read, bound, scope.deleted):
                private = [name for name in names if name[:2] == "__"]
                names.difference_update(private)
                names.update(map(scope.mangle, private))

    def _open(self, opening: "_Opening", scope: Scope, stack: _Stack) -> None:
        node: Any = opening.node
        inner = Scope(opening.kind, node, opening.name, scope)
        scope.children.append(inner)
        self.unscanned[inner] = list(opening.contents)
        if inner.kind in _WITH_PARAMETERS:
            names = [parameter.arg for parameter in _parameters(node.args)]
            inner.bound.update(names)
            inner.parameters = tuple(map(inner.mangle, names))
        elif inner.kind is Kind.CLASS:
            inner._private, inner._only_mangled = inner.name.lstrip("_"), None
        elif inner.kind is Kind.ANNOTATIONS:
            of_local = isinstance(node, ast.AnnAssign) and scope.kind is Kind.FUNCTION
            inner.evaluated &= self.annotations is Annotations.LAZY and not of_local
        elif inner.kind is Kind.TYPE_PARAMETERS and isinstance(node, ast.ClassDef):
            inner._private = node.name.lstrip("_")
            inner._only_mangled = frozenset(parameter.name for parameter in _type_parameters(node))

    def _generic(self, node: ast.AST, name: str, stack: _Stack) -> _Stack:
        """Return the stack for the parts of a definition that see its type parameters."""
        if not (parameters := _type_parameters(node)):
            return stack
        contents: _Stack = []
        for parameter in parameters:
            contents.append(ast.Name(parameter.name, ast.Store()))
            for field in ("bound", "default_value"):
                if value := getattr(parameter, field, None):
                    contents.append(_Opening(Kind.TYPE_VARIABLE, value, parameter.name, [value]))
        stack.append(_Opening(Kind.TYPE_PARAMETERS, node, f"<generic parameters of {name}>", contents))
        return contents

    def _annotate(self, node: ast.AST, annotations: list[ast.expr], stack: _Stack) -> None:
        if self.annotations is Annotations.EAGER:
            stack += annotations
        elif annotations:
            stack.append(_Opening(Kind.ANNOTATIONS, node, "__annotate__", annotations))

    def _function(self, node: _Function, scope: Scope, stack: _Stack) -> None:
        scope.bound.add(node.name)
        stack += (*node.decorator_list, *node.args.defaults, *node.args.kw_defaults)
        stack = self._generic(node, node.name, stack)
        annotations = [parameter.annotation for parameter in _parameters(node.args) if parameter.annotation]
        self._annotate(node, [*annotations, node.returns] if node.returns else annotations, stack)
        stack.append(_Opening(Kind.FUNCTION, node, node.name, node.body))

    def _lambda(self, node: ast.Lambda, scope: Scope, stack: _Stack) -> None:
        stack += (*node.args.defaults, *node.args.kw_defaults, _Opening(Kind.LAMBDA, node, "<lambda>", [node.body]))

    def _class(self, node: ast.ClassDef, scope: Scope, stack: _Stack) -> None:
        scope.bound.add(node.name)
        stack += node.decorator_list
        stack = self._generic(node, node.name, stack)
        stack += (*node.bases, *node.keywords, _Opening(Kind.CLASS, node, node.name, node.body))

    def _type_alias(self, node: Any, scope: Scope, stack: _Stack) -> None:
        name = node.name.id
        scope.bound.add(name)
        self._generic(node, name, stack).append(_Opening(Kind.TYPE_ALIAS, node, name, [node.value]))

    def _comprehension(self, node: Any, scope: Scope, stack: _Stack) -> None:
        first, *others = node.generators
        results = (node.key, node.value) if type(node) is ast.DictComp else (node.elt,)
        contents = [*results, first.target, *first.ifs, *others]
        stack += (first.iter, _Opening(Kind.COMPREHENSION, node, _COMPREHENSION_NAMES[type(node)], contents))

    def _walrus(self, node: ast.NamedExpr, scope: Scope, stack: _Stack) -> None:
        stack += (node.target, node.value)
        home = scope
        while home.kind is Kind.COMPREHENSION and home.parent:
            home = home.parent
        if home is not scope:
            name = scope.mangle(node.target.id)
            home.bound.add(name)
            is_global = home.kind is Kind.MODULE or name in home.declared_global
            (scope.declared_global if is_global else scope.declared_nonlocal).add(name)

    def _annotated_assignment(self, node: ast.AnnAssign, scope: Scope, stack: _Stack) -> None:
        if node.simple or node.value or type(node.target) is not ast.Name:  # `(x): int` does not make x local.
            stack.append(node.target)
        self._annotate(node, [node.annotation], stack)
        stack.append(node.value)

    def _augmented_assignment(self, node: ast.AugAssign, scope: Scope, stack: _Stack) -> None:
        if type(node.target) is ast.Name:
            scope.read.add(node.target.id)
        stack += (node.target, node.value)

    def _global(self, node: ast.Global, scope: Scope, stack: _Stack) -> None:
        scope.declared_global.update(map(scope.mangle, node.names))

    def _nonlocal(self, node: ast.Nonlocal, scope: Scope, stack: _Stack) -> None:
        scope.declared_nonlocal.update(map(scope.mangle, node.names))

    def _alias(self, node: ast.alias, scope: Scope, stack: _Stack) -> None:
        if node.name != "*":
            scope.bound.add(node.asname or node.name.partition(".")[0])

    def _handler(self, node: ast.ExceptHandler, scope: Scope, stack: _Stack) -> None:
        if node.name:
            scope.bound.add(node.name)
            scope.deleted.add(node.name)
        stack += (node.type, *node.body)

    def _capture(self, node: ast.MatchAs | ast.MatchStar, scope: Scope, stack: _Stack) -> None:
        if node.name:
            scope.bound.add(node.name)
        stack.append(getattr(node, "pattern", None))

    def _mapping_pattern(self, node: ast.MatchMapping, scope: Scope, stack: _Stack) -> None:
        if node.rest:
            scope.bound.add(node.rest)
        stack += (*node.keys, *node.patterns)


class _Opening(NamedTuple):
    """A scope to open when the scan reaches this place on the stack, which keeps a scope's children in order."""

    kind: Kind
    node: ast.AST
    name: str
    contents: list[Any]


def _type_parameters(node: ast.AST) -> list[Any]:
    return getattr(node, "type_params", [])


_VISITORS: dict[type | None, Callable[[_Collector, Any, Scope, _Stack], None]] = {
    _Opening: _Collector._open,
    ast.FunctionDef: _Collector._function,
    ast.AsyncFunctionDef: _Collector._function,
    ast.Lambda: _Collector._lambda,
    ast.ClassDef: _Collector._class,
    getattr(ast, "TypeAlias", None): _Collector._type_alias,
    **dict.fromkeys(_COMPREHENSION_NAMES, _Collector._comprehension),
    ast.NamedExpr: _Collector._walrus,
    ast.AnnAssign: _Collector._annotated_assignment,
    ast.AugAssign: _Collector._augmented_assignment,
    ast.Global: _Collector._global,
    ast.Nonlocal: _Collector._nonlocal,
    ast.alias: _Collector._alias,
    ast.ExceptHandler: _Collector._handler,
    ast.MatchAs: _Collector._capture,
    ast.MatchStar: _Collector._capture,
    ast.MatchMapping: _Collector._mapping_pattern,
}
