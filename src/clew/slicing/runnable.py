"""Choose the statements of a script that compute a value by themselves.

A slice holds the *executions* that mattered, but a statement that stays in a program runs every time, and evaluates
all of its operands. So this closes the slice over the dependences of all the executions of each statement that it
keeps (Korel and Laski's executable slice), and over what Python needs that no value flows through: jumps,
declarations and the shape of a class.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from clew.slicing.instructions import Extent
from clew.slicing.sites import Sites
from clew.slicing.statements import Statement, Statements, own_nodes
from clew.tracing import Node, Recording

__all__ = ["needed_statements"]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_CATCHERS = (ast.Try, ast.TryStar, ast.With, ast.AsyncWith)
_YIELDS = (ast.Yield, ast.YieldFrom)
# A call of one of these orders threads or sets up the interpreter, which later statements need and do not read.
_ARRANGING = frozenset(
    {"start", "join", "wait", "acquire", "release", "notify", "notify_all", "set", "task_done", "shutdown", "cancel"}
    | {"sleep", "close", "flush", "chdir", "setrecursionlimit"}
)


def needed_statements(
    statements: Statements, path: str, recording: Recording, roots: Iterable[Node], memory: int = 256
) -> set[Statement]:
    """Return what the file at `path` must keep to compute the roots."""
    graph, sites = recording.whole_graph("a runnable slice", None, memory), Sites(recording)
    edges = {site: [*data, *control] for site, (data, control) in graph.edges().items()}
    extents = {site: [each.extents[0] for each in sites.operations(site) if each.path == path] for site in edges}
    owners = {site: set(map(statements.at, its)) for site, its in extents.items()}
    sites_in: dict[Statement | None, list[int]] = defaultdict(list)
    for site, its in owners.items():
        for statement in its:
            sites_in[statement].append(site)

    rules = _Rules(statements, recording.executed[path], {extent for its in extents.values() for extent in its})
    work: list[int | Statement | None] = [*graph.edges(roots), *rules.always()]
    done: set[int | Statement | None] = {None}
    while work:
        if (item := work.pop()) not in done and item is not None:
            done.add(item)
            work += [*edges[item], *owners[item]] if isinstance(item, int) else [*sites_in[item], *rules.with_(item)]
    return {statement for statement in statements.all if statement in done}


def _bound_names(statement: Statement) -> Iterator[str]:
    for node in own_nodes(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(name := getattr(node, "name", None), str):
            yield name


def _places(statement: Statement, contexts: tuple[type, ...]) -> Iterator[str]:
    """Name the attributes and items that a statement stores or deletes, so that any two which may be one are alike."""
    for node in own_nodes(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, contexts):
            yield node.attr if isinstance(node, ast.Attribute) else "[]"


def _has(statement: Statement, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(node, kinds) for node in own_nodes(statement))


def _is_docstring(statement: Statement) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _arranges(statement: Statement) -> bool:
    if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)):
        return False
    called = ast.unparse(statement.value.func)
    return called.rpartition(".")[2] in _ARRANGING or called.startswith("sys.path.")


class _Rules:
    """What a statement needs beyond its dependences."""

    def __init__(self, statements: Statements, executed: Collection[int], followed: Collection[Extent]) -> None:
        self._followed = followed
        """The parts of the source whose dependences are in the graph."""
        self._statements = statements
        self._ran = {each for each in statements.all if any(map(executed.__contains__, statements.own_lines(each)))}
        self._along_with: dict[Statement | None, list[Statement]] = defaultdict(list)
        """Those to keep with a statement, or always."""
        self._for_name: dict[tuple[Statement | None, str], list[Statement]] = defaultdict(list)
        """Those to keep if a name is mentioned in a scope, or anywhere."""
        self._binding: dict[tuple[Statement | None, str], list[Statement]] = defaultdict(list)
        self._storing: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements.all:
            self._file(statement)

    def _scope(self, statement: Statement) -> Statement | None:
        return self._statements.enclosing(statement, (*_FUNCTIONS, ast.ClassDef))

    def _file(self, statement: Statement) -> None:
        scope = self._scope(statement)
        for name in _bound_names(statement):
            self._binding[scope, name].append(statement)
            if isinstance(statement, ast.Import | ast.ImportFrom) and statement in self._ran:
                self._for_name[None, name].append(statement)
        for place in _places(statement, (ast.Store, ast.Del)) if statement in self._ran else ():
            self._storing[place].append(statement)
        if isinstance(statement, ast.Global | ast.Nonlocal):
            for name in statement.names:
                self._for_name[scope, name].append(statement)
        elif _is_docstring(statement):
            self._for_name[None, "__doc__"].append(statement)
        elif statement in self._ran:
            for owner in self._owners(statement, scope):
                self._along_with[owner].append(statement)
        if _has(statement, _YIELDS) and not any(_has(each, _YIELDS) for each in self._along_with[scope]):
            self._along_with[scope].append(statement)  # or it would no longer be a generator

    def _owners(self, statement: Statement, scope: Statement | None) -> Iterator[Statement | None]:
        """Yield the statements that would behave otherwise without this one, which ran, or None for the module."""
        statements = self._statements
        if isinstance(statement, ast.Break | ast.Continue):
            yield statements.loop_of(statement, _LOOPS)
        elif isinstance(statement, ast.Raise):
            yield statements.enclosing(statement, (*_FUNCTIONS, *_CATCHERS))
        elif isinstance(statement, ast.ExceptHandler | ast.match_case):
            yield statements.parent[statement]
        elif isinstance(statement, ast.ImportFrom):
            if statement.module == "__future__" or statement.names[0].name == "*":
                yield None
        elif _has(statement, (ast.Return, ast.Await, *_YIELDS)) or _arranges(statement):
            yield scope
        if isinstance(scope, ast.ClassDef):
            # A base class may be abstract without a method, and a decorator or metaclass may read any attribute.
            is_read = scope.bases or (
                not isinstance(statement, _FUNCTIONS) and (scope.keywords or scope.decorator_list)
            )
            is_special = any(name.startswith("__") and name.endswith("__") for name in _bound_names(statement))
            if is_special or is_read:
                yield scope

    def always(self) -> list[Statement]:
        return self._along_with[None]

    def with_(self, statement: Statement) -> Iterator[Statement | None]:
        """Yield what must stay if this statement does."""
        statements, scope = self._statements, self._scope(statement)
        yield statements.parent[statement]
        yield from statements.on_same_lines(statement)
        yield from self._along_with[statement]
        yield from (getattr(statement, "handlers", None) or getattr(statement, "cases", []))[:1]
        for name in _bound_names(statement):
            yield from self._for_name[scope, name]
        for node in own_nodes(statement):
            if isinstance(node, ast.Attribute) and node.attr == "__doc__":
                yield from self._for_name[None, "__doc__"]
            elif isinstance(node, ast.Name):
                yield from self._for_mention(node, scope, statement in self._ran)
        for place in _places(statement, (ast.Del,)):  # a deletion does not read what it needs to be there
            yield from self._storing[place]
        for name in statement.names if isinstance(statement, ast.Nonlocal) else ():
            for outer in filter(None, self._scopes_around(scope)):
                yield from self._binding[outer, name][:1]

    def _for_mention(self, name: ast.Name, scope: Statement | None, has_run: bool) -> Iterator[Statement]:
        yield from (*self._for_name[scope, name.id], *self._for_name[None, name.id])
        bindings = self._binding[scope, name.id]
        if isinstance(name.ctx, ast.Del):
            yield from bindings
        elif scope and self._ran.isdisjoint(bindings):  # one that never ran still makes the name local
            yield from bindings[:1]
        if has_run and Extent(name.lineno, name.col_offset, name.end_col_offset or 0) not in self._followed:
            # Its value went nowhere, as when another operand raised. It must still have one.
            for outer in self._scopes_around(scope):
                yield from [each for each in self._binding[outer, name.id] if each in self._ran][:1]

    def _scopes_around(self, scope: Statement | None) -> Iterator[Statement | None]:
        """Yield a scope and each that it is in, ending with the module."""
        yield scope
        while scope:
            yield (scope := self._scope(scope))
