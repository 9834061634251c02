"""Which plain names can be read later than the source reads them, and so need no copy.

Such a name is certainly bound, and nothing that runs in between can rebind it. Boundness is tracked along the walk
over the statements: a branch takes a `mark`, and `rollback` undoes what it bound.
"""

import ast
import builtins
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from clew.anf._reflection import Reflection, own_edges
from clew.scopes import Kind, Scope, Scopes

Variable = tuple[Scope, str]

_ALWAYS_BOUND = frozenset(vars(builtins)) - {"_"} | {"__file__"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LITERAL_OR_ABSENT = {ast.Constant, type(None)}
_MODULE, _CLASS, _TYPE_PARAMETERS = Kind.MODULE, Kind.CLASS, Kind.TYPE_PARAMETERS  # Quicker to load than members.


class _Activity(NamedTuple):
    """What a scope's own code can do while a function nested in it is under way."""

    rebinds: set[str]
    suspends: bool


class Variables:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.scope = scopes.module
        """The scope of the code being converted."""
        self.reflection = Reflection(scopes)
        self._globals_are_outside = not isinstance(scopes.module.node, ast.Module)
        self._bound: dict[Variable, None] = {}  # In the order of binding.
        self._bound_for_now: set[Variable] = set()  # Those that are deleted somewhere: forgotten at every join.
        self._activities: dict[Scope, _Activity] = {}

    def is_stable(self, identifier: str, running: Scope, across_suspension: bool) -> bool:
        """Tell whether reading a name can wait while the frame of `running` evaluates other things."""
        name = self.scope.mangle(identifier) if identifier[0] == "_" else identifier
        owner = self.scope.owner(name)
        if name in owner.written_inside or not self.is_bound(owner, name):
            return False
        if owner.kind is _MODULE and self.reflection.writes_globals:
            return False
        if running.kind is _CLASS and _may_have_own_namespace(running.node):
            return False  # It sees every read.
        if owner is running or name not in owner.bound or (owner.kind is _MODULE and not across_suspension):
            return True
        activity = self._activity(owner)
        return name not in activity.rebinds or not (across_suspension or activity.suspends)

    def is_bound(self, owner: Scope, name: str) -> bool:
        if (owner, name) in self._bound or owner.kind is _TYPE_PARAMETERS:
            return True
        if name in owner.deleted:
            return owner is self.scope and (owner, name) in self._bound_for_now
        return owner.kind is _MODULE and (name in _ALWAYS_BOUND or self._globals_are_outside)

    def bind(self, identifier: str) -> None:
        name = self.scope.mangle(identifier) if identifier[0] == "_" else identifier
        owner = self.scope.owner(name)
        if name in owner.deleted:
            self._bound_for_now.add((owner, name))
        else:
            self._bound[owner, name] = None

    def bind_target(self, target: ast.expr) -> None:
        if type(target) is ast.Name:
            self.bind(target.id)
        elif type(target) is not ast.Attribute:
            for name in stored_names(target):
                self.bind(name)

    def enter(self, scope: Scope) -> tuple[Scope, int]:
        """Begin the code of a nested scope. Return what `leave` needs."""
        outer = self.scope, len(self._bound)
        self.scope = scope
        for parameter in scope.parameters:
            self.bind(parameter)
        return outer

    def leave(self, outer: tuple[Scope, int]) -> None:
        self.scope, mark = outer
        self.rollback(mark)

    def forget_deleted(self) -> None:
        """Allow for a `del` here, or on some path that leads here."""
        self._bound_for_now.clear()

    def mark(self) -> int:
        return len(self._bound)

    def rollback(self, mark: int) -> list[Variable]:
        """Forget what was bound since `mark`, and return it."""
        self._bound_for_now.clear()
        forgotten = []
        while len(self._bound) > mark:
            forgotten.append(self._bound.popitem()[0])
        return forgotten

    def join(self, paths: list[list[Variable]]) -> None:
        """Continue after alternative paths, given what each one bound."""
        if paths and all(paths):
            self._bound.update(dict.fromkeys(set(paths[0]).intersection(*paths[1:])))

    def in_order(self, statements: list[ast.stmt]) -> Iterable[ast.stmt]:
        """Give `statements`, binding each run of plain definitions at once: none is called before all are made."""
        return self._by_runs(statements) if self.scope.children else statements

    def _by_runs(self, statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        for inert, group in groupby(statements, _is_inert):
            run = list(group)
            for statement in run if inert else ():
                if isinstance(statement, _DEFINITIONS):
                    self.bind(statement.name)
                for target in getattr(statement, "targets", ()):
                    self.bind_target(target)
            yield from run

    def _activity(self, scope: Scope) -> _Activity:
        if scope not in self._activities:
            self._activities[scope] = _activity(scope)
        return self._activities[scope]


def stored_names(target: ast.AST) -> list[str]:
    """Return the names that an assignment target binds."""
    if type(target) is ast.Name:
        return [target.id]
    if isinstance(target, ast.Tuple | ast.List):
        return [name for element in target.elts for name in stored_names(element)]
    return stored_names(target.value) if isinstance(target, ast.Starred) else []


def name_bound_by(node: ast.AST) -> str | None:
    """Return the name that a node binds itself, if any."""
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    name = getattr(node, "rest" if isinstance(node, ast.MatchMapping) else "name", None)
    return name if isinstance(name, str) else None


def _activity(scope: Scope) -> _Activity:
    bindings = Counter(scope.parameters)
    repeated: set[ast.AST] = set()
    suspends = isinstance(scope.node, ast.AsyncFunctionDef | ast.GeneratorExp)
    for parent, node in own_edges(scope):
        if parent in repeated or isinstance(node, ast.For | ast.AsyncFor | ast.While | ast.comprehension):
            repeated.add(node)
        if name := name_bound_by(node):
            bindings[scope.mangle(name)] += 1 + (node in repeated)
        suspends |= isinstance(node, ast.Yield | ast.YieldFrom)
    return _Activity({name for name, count in bindings.items() if count > 1}, suspends)


def _may_have_own_namespace(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and bool(node.bases or node.keywords)


def _is_inert(node: ast.stmt) -> bool:
    """Tell whether a statement runs none of the program's code."""
    if type(node) is ast.Assign:
        return type(node.value) is ast.Constant and all(isinstance(target, ast.Name) for target in node.targets)
    if not isinstance(node, _DEFINITIONS):
        return type(node) is ast.Expr and type(node.value) is ast.Constant
    if not isinstance(node, ast.ClassDef):
        defaults = node.args.defaults + node.args.kw_defaults
        return not node.decorator_list and _LITERAL_OR_ABSENT.issuperset(map(type, defaults))
    return not (node.decorator_list or _may_have_own_namespace(node)) and all(map(_is_inert, node.body))
