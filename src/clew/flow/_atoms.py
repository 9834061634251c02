"""Atoms: the parts of steps in which things happen in one fixed order: reads, then other code, then writes.

Most steps are one atom. `if a and (m := f()):` is several, so that `m` is bound on the true edge only, and within a
`try` so is `x = f()`, so that the exception leaves before `x` is written. That done, dataflow needs no kinds of edge.
"""

import ast
import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clew.scopes import Kind, Scope

_UNTRACKED = (Kind.COMPREHENSION, Kind.TYPE_PARAMETERS)
_new_tuple = tuple.__new__  # Three times as fast as the constructor of a named one.


class Variable(NamedTuple):
    """A name, mangled, and the scope that owns it."""

    scope: Scope
    name: str


class Action(enum.Enum):
    READ = enum.auto()
    CHECK = enum.auto()  # `del` needs the variable to be bound.
    WRITE = enum.auto()
    ALSO_WRITE = enum.auto()  # A capture in a later alternative of a pattern: this or the first one is the write.
    DELETE = enum.auto()


@dataclass(slots=True, eq=False)
class Access:
    """One use of a variable, or one change to it."""

    action: Action
    variable: Variable
    site: ast.AST
    atom: "Atom"
    closure: ast.AST | None
    """The generator expression or lazy annotation that this is in, and so may happen at any later time."""


@dataclass(slots=True, eq=False)
class Atom:
    """A node of the graph on which dataflow is solved."""

    root: ast.AST
    number: int
    step: int
    runs_code: bool = False


class Atoms(NamedTuple):
    """The atoms of one body, and what happens in them. The first is its start and the last is its end."""

    atoms: list[Atom]
    successors: list[list[int]]
    uses: list[Access]
    bindings: list[Access]
    reads: list[Access]
    """The uses that are not in lazy annotations."""
    writes: list[Access]
    """The bindings of variables that are not those of comprehensions or type parameters."""
    makers: dict[ast.AST, list[Atom]]
    """Where each function, class, generator expression and lazy annotation is made. A `finally` block has copies."""


class Assembler:
    """Takes the events of a body in order, and starts a new atom whenever one would be out of order in the last."""

    def __init__(self, root: ast.AST, body: Scope, steps: int) -> None:
        self.root = root
        self.body = self.scope = body
        self.shared = body.declared_global | body.declared_nonlocal | body.written_inside
        """The names that both this body and other code may write."""
        self.atoms = [Atom(root, step, step) for step in range(steps)]
        """Each step starts at the atom of the same number."""
        self.successors: list[list[int]] = [[] for _ in range(steps)]
        self.uses: list[Access] = []
        self.bindings: list[Access] = []
        self.reads: list[Access] = []
        self.writes: list[Access] = []
        self.makers: dict[ast.AST, list[Atom]] = {}
        self.variables: dict[str, Variable] = {}
        """What the identifiers in the current scope have been found to denote."""
        self.catcher: int | None = None
        """Where a fault in the current step leads."""
        self.closure: ast.AST | None = None
        self.in_annotation = False
        self.atom = self.atoms[0]
        self.may_raise = self.has_written = False
        """Whether the current atom has an edge to the catcher, and whether it has a write."""

    def result(self) -> Atoms:
        return Atoms(self.atoms, self.successors, self.uses, self.bindings, self.reads, self.writes, self.makers)

    def label(self) -> Atom:
        atom = Atom(self.root, len(self.atoms), self.atom.step)
        self.atoms.append(atom)
        self.successors.append([])
        return atom

    def place(self, label: Atom) -> None:
        self.atom = label
        self.may_raise = self.has_written = False

    def jump(self, targets: Sequence[Atom], then: Atom | None = None) -> None:
        """End the current atom with edges to `targets`, and carry on at `then`."""
        self.successors[self.atom.number] += [target.number for target in targets]
        if then:
            self.place(then)

    def next_atom(self) -> None:
        self.successors[self.atom.number].append(len(self.atoms))
        self.place(self.label())

    def raise_here(self) -> None:
        if self.catcher is not None and not self.may_raise:
            self.successors[self.atom.number].append(self.catcher)
            self.may_raise = True

    def run_code(self) -> None:
        """Note that an operation here may run any code, and may raise."""
        if self.has_written:
            self.next_atom()
        self.atom.runs_code = True
        if self.catcher is not None:
            self.raise_here()

    def variable(self, identifier: str) -> Variable:
        scope = self.scope
        name = scope.mangle(identifier) if identifier[0] == "_" else identifier
        variable = self.variables[identifier] = _new_tuple(Variable, (scope.owner(name), name))
        return variable

    def read(self, identifier: str, site: ast.AST, action: Action = Action.READ) -> None:
        variable = self.variables.get(identifier) or self.variable(identifier)
        if self.has_written or (self.shared and self.atom.runs_code and variable.name in self.shared):
            self.next_atom()
        access = Access(action, variable, site, self.atom, self.closure)
        self.uses.append(access)
        if not self.in_annotation:
            self.reads.append(access)
            if self.catcher is not None:
                self.raise_here()

    def write(self, identifier: str, site: ast.AST, action: Action = Action.WRITE) -> None:
        variable = self.variables.get(identifier) or self.variable(identifier)
        is_tracked = self.scope is self.body or variable.scope.kind not in _UNTRACKED
        if is_tracked and self.may_raise:
            self.next_atom()
        access = Access(action, variable, site, self.atom, self.closure)
        self.bindings.append(access)
        if is_tracked:
            self.writes.append(access)
            self.has_written = True

    def create(self, closure: ast.AST) -> None:
        if self.has_written:
            self.next_atom()
        self.makers.setdefault(closure, []).append(self.atom)

    def enter(self, scope: Scope, closure: ast.AST | None, in_annotation: bool) -> None:
        self.scope, self.closure, self.in_annotation, self.variables = scope, closure, in_annotation, {}
