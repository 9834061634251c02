"""The caller's choices: which expressions are named, and what the names are."""

import ast
import enum
import itertools
import keyword
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any, Final, NamedTuple

from clew.errors import ClewError


class ConfigError(ClewError, ValueError):
    """A malformed configuration or namer."""


class _Wildcard(enum.Enum):
    ANY = enum.auto()

    def __repr__(self) -> str:
        return self.name


class _Verdict(enum.Enum):
    LEAVE = False
    REPLACE = True

    def __call__(self, parent: ast.AST, field: str, child: ast.expr) -> bool:
        return self.value

    def __bool__(self) -> bool:
        return self.value  # So that a directive may answer with one.

    def __repr__(self) -> str:
        return self.name


ANY: Final = _Wildcard.ANY
REPLACE: Final = _Verdict.REPLACE
LEAVE: Final = _Verdict.LEAVE


class ASTEdgePattern(NamedTuple):
    """Edges from a node of class `parent`, through `field`, to one of class `child`. Any part may be `ANY`.

    A class may be anything that `isinstance` accepts.
    """

    parent: Any
    field: str | _Wildcard
    child: Any

    def matches(self, parent: ast.AST, field: str, child: ast.AST) -> bool:
        """Tell whether this pattern covers the given edge."""
        return (
            (self.parent is ANY or isinstance(parent, self.parent))
            and (self.field is ANY or field == self.field)
            and (self.child is ANY or isinstance(child, self.child))
        )


Directive = Callable[[ast.AST, str, ast.expr], object]
Config = Sequence[tuple[ASTEdgePattern | _Wildcard, Directive]]


def combine(config: Config | None) -> Directive:
    """Check a configuration, and return the one directive that it amounts to."""
    if config is None:
        return lambda parent, field, child: type(child) is not ast.Constant
    if not isinstance(config, list | tuple):
        raise ConfigError(f"the configuration must be a list of (pattern, directive) rules, not {config!r}")
    for number, rule in enumerate(config, 1):
        if fault := _fault(rule):
            raise ConfigError(f"rule {number} of the configuration: {fault}")

    def first_match(parent: ast.AST, field: str, child: ast.expr) -> object:
        for pattern, directive in config:
            if pattern is ANY or pattern.matches(parent, field, child):
                return directive(parent, field, child)
        return False

    return first_match


def _fault(rule: object) -> str | None:
    if not isinstance(rule, list | tuple) or len(rule) != 2:
        return f"expected a (pattern, directive) pair, not {rule!r}"
    pattern, directive = rule
    if pattern is not ANY and not isinstance(pattern, ASTEdgePattern):
        return f"the pattern must be ANY or an ASTEdgePattern, not {pattern!r}"
    if not callable(directive):
        return f"the directive must be REPLACE, LEAVE or a callable of (parent, field, child), not {directive!r}"
    if pattern is ANY:
        return None
    for part in ("parent", "child"):
        if (classes := getattr(pattern, part)) is not ANY and not _are_node_classes(classes):
            return f"the pattern's {part} must be ANY or classes from the ast module, not {classes!r}"
    if pattern.field is not ANY and not isinstance(pattern.field, str):
        return f"the pattern's field must be ANY or a string, not {pattern.field!r}"
    return None


def _are_node_classes(classes: object) -> bool:
    if isinstance(classes, type):
        return issubclass(classes, ast.AST) or classes is object
    members = classes if isinstance(classes, tuple) else getattr(classes, "__args__", None)  # `A | B`
    return members is not None and all(map(_are_node_classes, members))


def fresh_names(namer: Callable[[], str] | None, taken: Set[str]) -> Iterator[str]:
    """Return an endless supply of names for temporaries, none of them in `taken`."""
    if namer is None:
        names: Iterator[str] = (f"tmp_{number}" for number in itertools.count(1001))
    elif callable(namer):
        names = _checked(namer)
    else:
        raise ConfigError(f"the namer must be a callable that returns a new name each time, not {namer!r}")
    return itertools.filterfalse(taken.__contains__, names)


def _checked(namer: Callable[[], str]) -> Iterator[str]:
    seen: set[str] = set()
    while True:
        try:
            name = namer()
        except StopIteration:
            raise ConfigError(f"the namer ran out after {len(seen)} names") from None
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise ConfigError(f"the namer returned {name!r}, which is not an identifier")
        if name.startswith("__"):
            raise ConfigError(f"the namer returned {name!r}, but names with two leading underscores are not ordinary")
        if name in seen:
            raise ConfigError(f"the namer returned {name!r} twice")
        seen.add(name)
        yield name
