"""The uses of names that may raise NameError.

It is reaching definitions once more, on the edges that runs are expected to take. A closure runs where the body that
makes it calls it by name and, if it is handed on in any other way, once that body has ended.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from clew.flow._atoms import Access, Action, Atom, Variable
from clew.flow._chains import Chains
from clew.flow._dataflow import Body, propagate
from clew.flow._endings import Endings, normal_ends
from clew.flow._syntax import walk
from clew.scopes import Annotations, Kind, Scope


class _Probe:
    names = frozenset(locals())


_OF_CLASSES = _Probe.names
_OF_MODULES = {"__builtins__", "__cached__", "__file__", "__path__"}
_WRITE_GLOBALS = {"globals", "exec", "global_enum", "_convert_"}


def possibly_unbound(chains: Chains) -> Iterator[ast.Name]:
    finder = _Finder(chains.along(Endings(chains).successors))
    return (site for site, uses in chains.uses.items() if any(map(finder.may_fail, uses)))


class _Finder:
    def __init__(self, chains: Chains) -> None:
        self._chains = chains
        self._nodes = list(walk(chains.scopes.module.node))
        self._callees = {node.func for node in self._nodes if isinstance(node, ast.Call)}
        self._moments = cache(self._find_moments)
        self._unwritten = cache(_unwritten_until_the_end)
        self._runs_too_soon = cache(self._may_run_too_soon)

    def may_fail(self, use: Access) -> bool:
        body, (scope, name) = self._chains.bodies[use.atom.root], use.variable
        if not (body.is_reachable(use.atom) and self._may_lack(use.variable, use) and body.is_made):
            return False
        if scope.kind is Kind.CLASS and scope is not body.scope and name in ("__class__", "__classdict__"):
            return False
        if body.scope.kind is Kind.CLASS and self._class_supplies(body.scope, name):
            return False
        if scope.kind is Kind.CLASS and use.action is Action.READ:
            return self._may_lack(Variable(scope.module, name), use) and not self._module_supplies(name)
        return scope.kind is not Kind.MODULE or not self._module_supplies(name)

    def _may_lack(self, variable: Variable, use: Access) -> bool:
        chains, body = self._chains, self._chains.bodies[use.atom.root]
        looks_ahead = use.closure and not isinstance(use.closure, ast.GeneratorExp)
        in_order = variable in body.tracked and not looks_ahead
        if in_order and not body.may_be_foreign(use.atom, variable):
            return body.may_be_unbound(use.atom, variable)
        sources = chains.sources_of(variable, use)
        actions = {binding.action for binding in sources}
        if Action.WRITE not in actions or (in_order and Action.DELETE in actions):
            return True
        home = chains.home(variable)
        if not home or looks_ahead:
            return False
        if any(one.action is Action.WRITE and self._is_by_a_closure_in_use(one, home) for one in sources):
            return False
        reader, later = chains.closure_around(use, home)
        if not reader or body is home:
            return body.may_be_unbound(use.atom, variable)
        if not later:
            return any(home.may_be_unbound(atom, variable) for atom in home.makers[reader])
        return self._runs_too_soon(home, reader, variable, body.graph.ast_node is reader)

    def _is_by_a_closure_in_use(self, binding: Access, home: Body) -> bool:
        writer, _ = self._chains.closure_around(binding, home)
        return writer is not None and any(self._moments(home, writer))

    # When closures run

    def _may_run_too_soon(self, home: Body, closure: ast.AST, variable: Variable, runs_when_called: bool) -> bool:
        is_ready = not any(home.may_be_unbound(atom, variable) for atom in home.makers[closure])
        if is_ready and variable.name not in home.scope.deleted:
            return False
        calls, escapes = self._moments(home, closure)
        if runs_when_called and not _suspends(closure):
            if any(home.may_be_unbound(atom, variable) for atom in calls):
                return True
        else:
            escapes = escapes + calls
        flags, unwritten = self._unwritten(home)
        lasts = [atom for atom in escapes if unwritten[atom.number] & flags[variable]]
        if any(home.may_be_unbound(atom, variable) for atom in lasts):
            return True
        if not escapes or not isinstance(closure, ast.FunctionDef | ast.AsyncFunctionDef):
            return False
        deletions = (one.atom for one in self._chains.bindings[variable] if one.action is Action.DELETE)
        own = (atom for atom in deletions if atom.root is home.graph.ast_node and home.has_made(closure, atom))
        return any(unwritten[after] & flags[variable] for atom in own for after in home.successors[atom.number])

    def _find_moments(self, home: Body, closure: ast.AST) -> tuple[list[Atom], list[Atom]]:
        """Return the atoms of `home` that call a closure, itself or through others, and those that hand it on."""
        calls: list[Atom] = []
        escapes: list[Atom] = []
        seen, stack = {closure}, [closure]
        while stack:
            node = stack.pop()
            is_plain = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.decorator_list
            if not is_plain or (node is closure and home.scope.kind is Kind.MODULE):
                escapes += home.makers[node]
            for use in self._mentions[node]:
                around, _ = self._chains.closure_around(use, home)
                if around is None:
                    (calls if use.site in self._callees else escapes).append(use.atom)
                elif around not in seen and use.site in self._callees and use.atom.root is around:
                    seen.add(around)
                    stack.append(around)
                elif around not in seen:
                    escapes += home.makers[around]
        return calls, escapes

    @cached_property
    def _mentions(self) -> dict[ast.AST, list[Access]]:
        """The uses of each function."""
        names = {node.name for node in self._nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
        mentions = defaultdict(list)
        for use in (use for site, uses in self._chains.uses.items() if site.id in names for use in uses):
            for binding in self._chains.sources(use):
                mentions[binding.site].append(use)
        return mentions

    # Names that nothing in the text binds

    def _class_supplies(self, scope: Scope, name: str) -> bool:
        if name == "__type_params__":
            return bool(getattr(scope.node, "type_params", None))
        return name in _OF_CLASSES or (name == "__annotations__" and self._keeps_annotations(scope))

    def _module_supplies(self, name: str) -> bool:
        module = self._chains.scopes.module
        if name in vars(builtins) or name in _OF_MODULES or self._may_be_anything:
            return True
        if name == "__annotations__":
            return self._keeps_annotations(module)
        return name not in module.variables and (self._writes_globals or name in self._submodules)

    def _keeps_annotations(self, scope: Scope) -> bool:
        has_some = any(isinstance(node, ast.AnnAssign) for node in self._chains.bodies[scope.node].graph.index)
        return has_some and self._chains.scopes.annotations is not Annotations.LAZY

    @cached_property
    def _may_be_anything(self) -> bool:
        is_a_part = not self._chains.home(Variable(self._chains.scopes.module, ""))
        return is_a_part or any(isinstance(node, ast.ImportFrom) and node.names[0].name == "*" for node in self._nodes)

    @cached_property
    def _writes_globals(self) -> bool:
        names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in self._nodes}
        by_module = {"modules", "__name__", "setattr"} <= names
        at_the_top = not self._chains.scopes.module.read.isdisjoint(["locals", "vars"])
        return by_module or at_the_top or not names.isdisjoint(_WRITE_GLOBALS)

    @cached_property
    def _submodules(self) -> set[str]:
        """In a package's `__init__.py`, importing a submodule binds its name."""
        imports = (node for node in self._nodes if isinstance(node, ast.ImportFrom) and node.level == 1)
        return {node.module.partition(".")[0] for node in imports if node.module}


def _suspends(function: ast.AST) -> bool:
    return isinstance(function, ast.AsyncFunctionDef) or any(type(node) is ast.Yield for node in walk(function))


def _unwritten_until_the_end(body: Body) -> tuple[dict[Variable, int], list[int]]:
    """Return a bit for each variable, and for each atom those that a path to the body's normal end does not write."""
    flags = {variable: 1 << position for position, variable in enumerate(body.tracked)}
    ends, gen, kill = normal_ends(body, body.successors), [0] * len(body.atoms), [0] * len(body.atoms)
    for write in body.writes:
        if write.action is not Action.DELETE:
            kill[write.atom.number] |= flags[write.variable]
    for end in ends:
        gen[end] = (1 << len(flags)) - 1 & ~kill[end]
    unwritten = propagate(body.backwards(), body.successors, gen, kill)[1]
    unwritten[-1] = -1
    return flags, unwritten
