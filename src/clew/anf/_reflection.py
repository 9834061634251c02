"""Where a program reaches its own namespaces by other means than names, and so could see or change more."""

import ast
from collections.abc import Iterator

from clew.scopes import Kind, Scope, Scopes

_BUILTINS = ("dir", "eval", "exec", "globals", "locals", "vars")
_MODULES = ("__main__", "builtins", "__builtins__")  # Whose attributes may be this module's globals.
_BODIES = (Kind.MODULE, Kind.CLASS, Kind.FUNCTION)
_DEFINITIONS = {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef}
_KEYED_METHODS = {"get", "pop", "setdefault", "update"}


class Reflection:
    """What one tree does with `globals`, `locals`, `vars`, `dir`, `eval`, `exec` and `sys.modules[__name__]`."""

    def __init__(self, scopes: Scopes) -> None:
        self.builtins = {name: name for name in _BUILTINS}
        """The names that may stand for one of those built-ins."""
        self.writes_globals = False
        """Whether any global may be rebound behind the scenes."""
        self.exposes_globals = False
        """Whether the module's namespace may be listed from outside the top-level statement that asks for it."""
        self._users: dict[Scope, bool] = {}
        suspects = dict.fromkeys(_body_around(scope) for scope in scopes.all if _is_suspect(scope))
        edges = [(scope, list(own_edges(scope))) for scope in suspects]
        for _, own in edges:
            for parent, node in own:
                if isinstance(parent, ast.Assign) and isinstance(node, ast.Name) and node.id in _BUILTINS:
                    self.builtins.update({name.id: node.id for name in parent.targets if isinstance(name, ast.Name)})
        for scope, own in edges:
            self._survey(scope, {node: parent for parent, node in own})

    def is_used_in(self, scope: Scope) -> bool:
        """Tell whether a function, class or module may list its namespace somewhere."""
        if scope not in self._users:
            calls = (node for _, node in own_edges(scope) if isinstance(node, ast.Call))
            self._users[scope] = any(self.sees_temporaries(node, scope.kind is not Kind.FUNCTION) for node in calls)
        return self._users[scope]

    def sees_temporaries(self, node: ast.Call, which_are_global: bool) -> bool:
        """Tell whether a call can list the namespace of the code that makes it."""
        match self._builtin_called(node):
            case None:
                return False
            case "dir" | "locals" | "vars":
                return not node.args
            case "eval" | "exec":
                return len(node.args) < 2 or isinstance(node.args[1], ast.Constant)
            case "globals":
                return which_are_global
        return False

    def _builtin_called(self, node: ast.Call) -> str | None:
        function = node.func
        if type(function) is ast.Name:
            return self.builtins.get(function.id)
        if type(function) is ast.Attribute and getattr(function.value, "id", None) == "builtins":
            return function.attr
        return None

    def _survey(self, scope: Scope, parents: dict[ast.AST, ast.AST]) -> None:
        for node, parent in parents.items():
            if isinstance(node, ast.Call):
                builtin = self._builtin_called(node)
                self.writes_globals |= builtin == "exec"
                if builtin == "globals" or (
                    scope.kind is Kind.MODULE and builtin in ("locals", "vars") and not node.args
                ):
                    self.writes_globals |= not _only_reads(parent)
                    self.exposes_globals |= not _is_keyed(parent) and _outlasts_statement(node, scope, parents)
            elif is_own_module(node) or getattr(node, "id", None) in _MODULES:
                self.writes_globals |= not isinstance(getattr(parent, "ctx", None), ast.Load) or _is_listed(parent)
                if _is_listed(parent) and getattr(node, "id", "__main__") == "__main__":
                    self.exposes_globals |= _outlasts_statement(parent, scope, parents)


def is_own_module(node: ast.AST) -> bool:
    """Recognise `sys.modules[__name__]`."""
    return isinstance(node, ast.Subscript) and getattr(node.slice, "id", None) == "__name__"


def own_edges(scope: Scope) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Yield (parent, child) throughout a scope's body, but not into the bodies of functions and classes."""
    stack = [scope.node]
    while stack:
        parent = stack.pop()
        skipped = "body" if type(parent) in _DEFINITIONS and parent is not scope.node else "ctx"
        for field in parent._fields:
            if field != skipped and (value := getattr(parent, field, None)):
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        yield parent, child
                        stack.append(child)


def _is_suspect(scope: Scope) -> bool:
    if "__name__" in scope.read and not scope.read.isdisjoint(("sys", "modules")):
        return True
    return not scope.read.isdisjoint(_MODULES) or not scope.read.intersection(_BUILTINS) <= scope.bound


def _body_around(scope: Scope) -> Scope:
    while scope.kind not in _BODIES and scope.parent:
        scope = scope.parent
    return scope


def _is_keyed(parent: ast.AST) -> bool:
    """Tell whether the dictionary below `parent` is only used for particular keys."""
    match parent:
        case ast.Subscript() | ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return True
        case ast.Attribute(attr=method):
            return method in _KEYED_METHODS
        case ast.Call(func=ast.Name("eval" | "exec" | "__import__")):
            return True
    return False


def _only_reads(parent: ast.AST) -> bool:
    """Tell whether the dictionary below `parent` is left unchanged."""
    match parent:
        case ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.For() | ast.comprehension():
            return True
        case ast.Attribute(attr=name) | ast.Call(func=ast.Name(name)):
            return name in ("copy", "dict", "get", "items", "keys", "len", "list", "set", "sorted", "values")
    return False


def _is_listed(parent: ast.AST) -> bool:
    """Tell whether the module below `parent` may have its names listed."""
    match parent:
        case ast.Call(func=ast.Name("getattr" | "setattr" | "hasattr" | "delattr")):
            return False
        case ast.Attribute(attr="__dict__") | ast.Call() | ast.Assign():
            return True
    return False


def _outlasts_statement(node: ast.AST, scope: Scope, parents: dict[ast.AST, ast.AST]) -> bool:
    """Tell whether other top-level statements can be under way while the namespace `node` is in use."""
    if scope.kind is not Kind.MODULE:
        return True
    kept = True  # Whether `node` is still the namespace or a view of it.
    while not isinstance(node, ast.stmt):
        parent = parents[node]
        if isinstance(parent, ast.Lambda):
            return True
        kept &= isinstance(parent, ast.stmt | ast.Attribute) or getattr(parent, "func", None) is node
        node = parent
    return kept and isinstance(node, ast.Assign | ast.AnnAssign | ast.For)
