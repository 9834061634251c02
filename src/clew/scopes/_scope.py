"""What name resolution finds."""

import ast
import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass


class Kind(enum.Enum):
    """What opens a scope. Each comment gives the scope's `node`."""

    MODULE = enum.auto()  # Module, or whatever else was given to `resolve`
    CLASS = enum.auto()  # ClassDef
    FUNCTION = enum.auto()  # FunctionDef, AsyncFunctionDef
    LAMBDA = enum.auto()  # Lambda
    COMPREHENSION = enum.auto()  # ListComp, SetComp, DictComp, GeneratorExp
    TYPE_PARAMETERS = enum.auto()  # the generic FunctionDef, AsyncFunctionDef, ClassDef or TypeAlias
    TYPE_VARIABLE = enum.auto()  # the expression that is a type parameter's bound or default
    TYPE_ALIAS = enum.auto()  # TypeAlias
    ANNOTATIONS = enum.auto()  # the annotated FunctionDef, AsyncFunctionDef or AnnAssign, unless annotations are eager


class Binding(enum.Enum):
    """Where a scope finds a name."""

    LOCAL = enum.auto()  # its own variable, or for an annotation scope its class's
    CELL = enum.auto()  # its own variable, shared with a nested scope
    FREE = enum.auto()  # a variable of an enclosing function, or `__class__`
    GLOBAL = enum.auto()  # a variable of the module, or a built-in


class Annotations(enum.Enum):
    """When annotations are evaluated. Those of variables in a function never are."""

    EAGER = enum.auto()  # in place, up to Python 3.13
    LAZY = enum.auto()  # on demand, from Python 3.14
    POSTPONED = enum.auto()  # never: `from __future__ import annotations`


class Scope:
    """One namespace. Every name that it holds or is asked about is in mangled form: see `mangle`."""

    __slots__ = (
        "_only_mangled",
        "_outer",
        "_private",
        "bound",
        "cells",
        "children",
        "declared_global",
        "declared_nonlocal",
        "deleted",
        "evaluated",
        "free",
        "kind",
        "module",
        "name",
        "node",
        "parameters",
        "parent",
        "read",
        "written_inside",
    )

    def __init__(self, kind: Kind, node: ast.AST, name: str, parent: "Scope | None") -> None:
        self.kind = kind
        self.node = node
        self.name = name
        self.parent = parent
        self.module: Scope = parent.module if parent else self
        self.children: list[Scope] = []
        self.evaluated: bool = parent.evaluated if parent else True
        """False within an annotation that never runs, and so captures nothing."""
        self.parameters: tuple[str, ...] = ()
        self.read: set[str] = set()
        self.bound: set[str] = set()
        """Names that code here assigns, deletes, imports, defines or annotates, wherever their variables live."""
        self.deleted: set[str] = set()
        """Those that `del` or the end of an `except ... as` clause unbinds."""
        self.declared_global: set[str] = set()
        self.declared_nonlocal: set[str] = set()
        """A walrus in a comprehension counts as a declaration there, and as a binding in the scope around it too."""
        self.free: dict[str, Scope] = {}
        """The closure: variables of enclosing scopes that this or a nested scope mentions, with their owners."""
        self.cells: set[str] = set()
        """Variables of this scope that are in the closure of a nested one."""
        self.written_inside: set[str] = set()
        """Variables of this scope that a nested one binds or deletes, by `global`, `nonlocal` or a walrus."""
        self._outer: dict[str, Scope] = {}  # The owner of each name mentioned here that is neither local nor global.
        self._private: str = parent._private if parent else ""
        # Around the bases of a generic class, only its type parameters are mangled.
        self._only_mangled: frozenset[str] | None = parent._only_mangled if parent else None

    def __repr__(self) -> str:
        return f"<{self.kind.name.lower()} scope {self.qualname}>"

    def mangle(self, name: str) -> str:
        """Return the name that an identifier written here stands for: `_C__x` for `__x` within class `C`."""
        if not self._private or name[:2] != "__" or name[-2:] == "__":
            return name
        if self._only_mangled is not None and name not in self._only_mangled:
            return name
        return f"_{self._private}{name}"

    def owner(self, name: str) -> "Scope":
        """Return the scope that holds the variable that `name`, which is mentioned here, denotes.

        That is the module for a global or built-in. Reading a class's variable while it is unbound finds the global.
        """
        if name in self._outer:
            return self._outer[name]
        return self if name in self.bound and name not in self.declared_global else self.module

    def binding(self, name: str) -> Binding:
        """Classify a name that is mentioned here."""
        if name in self._outer:
            return Binding.FREE if self.free.get(name) is self._outer[name] else Binding.LOCAL
        if self.owner(name) is self.module:
            return Binding.GLOBAL
        return Binding.CELL if name in self.cells and self.kind is not Kind.CLASS else Binding.LOCAL

    @property
    def variables(self) -> set[str]:
        """The names that this scope owns."""
        if self.kind is Kind.MODULE:
            return self.bound | self.written_inside
        return self.bound - self.declared_global - self.declared_nonlocal

    @property
    def qualname(self) -> str:
        """The `__qualname__` of a function or class, but for any comprehension around it."""
        parts = [self.name]
        inner, outer = self, self.parent
        while outer and outer.parent:
            if outer.kind in (Kind.CLASS, Kind.FUNCTION, Kind.LAMBDA):
                if outer.mangle(inner.name) in outer.declared_global:
                    break
                parts.append(outer.name if outer.kind is Kind.CLASS else f"{outer.name}.<locals>")
                inner = outer
            outer = outer.parent
        return ".".join(reversed(parts))


@dataclass(frozen=True, eq=False)
class Scopes(Mapping[ast.AST, Scope]):
    """The scope of the body of each module, class, function, lambda, comprehension and type alias, by its node.

    Scopes for type parameters and annotations are reached by `parent` and `children`, and are listed in `all`.
    """

    module: Scope
    all: list[Scope]
    """Every scope, each before those within it and otherwise in source order."""
    annotations: Annotations
    _bodies: dict[ast.AST, Scope]

    def __getitem__(self, node: ast.AST) -> Scope:
        return self._bodies[node]

    def __iter__(self) -> Iterator[ast.AST]:
        return iter(self._bodies)

    def __len__(self) -> int:
        return len(self._bodies)
