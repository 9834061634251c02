"""The entry points."""

import ast
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from clew.anf import _closures, _compound, _conditions, _definitions, _operations, _simple, _strings
from clew.anf._config import Config, combine, fresh_names
from clew.anf._lowering import Frame, Job
from clew.anf._nodes import copy, rebuild
from clew.anf._plan import LeftInPlace
from clew.anf._room import Heights
from clew.anf._variables import Variables
from clew.collector import collector_paused
from clew.scopes import Scopes, resolve

_RULES = {
    cls: rule
    for module in (_operations, _strings, _conditions, _closures, _simple, _compound, _definitions)
    for cls, rule in module.RULES.items()
}
_RECURSION_LIMIT = 2_000_000
_recursion_limit_lock = threading.RLock()


class Conversion(NamedTuple):
    """A converted tree, and the expressions that stayed as they were, in source order."""

    tree: ast.AST
    left: list[LeftInPlace]


def transform(
    tree: ast.AST, config: Config | None = None, *, namer: Callable[[], str] | None = None, cleanup: bool = True
) -> ast.AST:
    """Return a new tree that does what `tree`, a module or statement, does, with its intermediate values named.

    `config` is a list of (pattern, directive) rules that choose what is named; by default, all but literals are.
    `namer` returns a new name at each call. Without `cleanup`, temporaries are never deleted.

    A function or class comes back as one if it needs no statements around it. Any other result is a module.
    """
    return convert(tree, config, namer=namer, cleanup=cleanup).tree


@collector_paused()
def convert(
    tree: ast.AST,
    config: Config | None = None,
    *,
    namer: Callable[[], str] | None = None,
    cleanup: bool = True,
    only: ast.stmt | None = None,
) -> Conversion:
    """Like `transform`, and also tell what was left in place.

    With `only`, a statement within `tree`, convert and return just that, knowing what the rest of the tree shows.
    """
    if not isinstance(tree, ast.Module | ast.stmt):
        raise TypeError(f"expected an ast.Module or a statement node, not {type(tree).__name__}")
    wanted, scopes = combine(config), resolve(tree if isinstance(tree, ast.Module) else ast.Interactive([tree]))
    job = Job(
        rules=_RULES,
        wanted=wanted,
        is_default=config is None,
        names=fresh_names(namer, _names_in(scopes)),
        cleanup=cleanup,
        scopes=scopes,
        variables=Variables(scopes),
        heights=Heights(scopes.module),
        only=only,
    )
    with _deep_recursion():
        body = _definitions.body(Frame(job, scopes.module, None), tree.body if isinstance(tree, ast.Module) else [tree])
    left = job.left
    if only:
        if not job.only_result:
            raise ValueError("`only` is not a statement of the tree")
        tree, (body, left) = only, job.only_result
    if isinstance(tree, ast.Module):
        result: ast.AST = rebuild(tree, body=body, type_ignores=copy(getattr(tree, "type_ignores", [])))
    elif len(body) == 1 and type(body[0]) is type(tree) and hasattr(tree, "decorator_list"):
        result = body[0]
    else:
        result = ast.Module(body, [])
    return Conversion(result, sorted(dict.fromkeys(left), key=_position))


def _position(entry: LeftInPlace) -> tuple[int, int]:
    return getattr(entry.node, "lineno", 0), getattr(entry.node, "col_offset", 0)


def _names_in(scopes: Scopes) -> set[str]:
    names: set[str] = set()
    for scope in scopes.all:
        names.update(scope.read, scope.bound, scope.declared_global, scope.declared_nonlocal)
    return names


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """The rules recurse as deep as the tree is, but only from Python to Python, which takes no C stack."""
    with _recursion_limit_lock:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)
