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


class Atom:
    """A node of the graph on which dataflow is solved."""

    __slots__ = ("closures", "number", "reads", "root", "runs_code", "step", "writes")

    def __init__(self, root: ast.AST, number: int, step: int) -> None:
        self.root = root
        self.number = number
        self.step = step
        self.reads: list[Access] = []
        self.closures: tuple[ast.AST, ...] = ()
        """The functions, classes, generator expressions and lazy annotations that are made here."""
        self.runs_code = False
        self.writes: list[Access] = []


class Atoms(NamedTuple):
    """The atoms of one body. The first is its start and the last is its end."""

    atoms: list[Atom]
    successors: list[list[int]]
    uses: list[Access]
    """All of them: an atom's own lists leave out lazy annotations, and the variables of comprehensions and the like."""
    bindings: list[Access]


class Assembler:
    """Takes the events of a body in order, and starts a new atom whenever one would be out of order in the last."""

    def __init__(self, root: ast.AST, body: Scope) -> None:
        self.root = root
        self.body = self.scope = body
        self.shared = body.declared_global | body.declared_nonlocal | body.written_inside
        """The names that both this body and other code may write."""
        self.result = Atoms([], [], [], [])
        self.uses = self.result.uses
        self.variables: dict[str, Variable] = {}
        self.step = 0
        self.catcher: int | None = None
        """Where a fault in the current step leads."""
        self.closure: ast.AST | None = None
        self.in_annotation = False
        self.atom: Atom
        self.may_raise = False
        """Whether the current atom has an edge to the catcher."""

    def label(self) -> Atom:
        atom = Atom(self.root, len(self.result.atoms), self.step)
        self.result.atoms.append(atom)
        self.result.successors.append([])
        return atom

    def place(self, label: Atom) -> None:
        self.atom, self.may_raise = label, False

    def jump(self, targets: Sequence[Atom], then: Atom | None = None) -> None:
        """End the current atom with edges to `targets`, and carry on at `then`."""
        self.result.successors[self.atom.number] += [target.number for target in targets]
        if then:
            self.place(then)

    def next_atom(self) -> None:
        atom = self.label()
        self.jump([atom], atom)

    def raise_here(self) -> None:
        if self.catcher is not None and not self.may_raise:
            self.result.successors[self.atom.number].append(self.catcher)
            self.may_raise = True

    def run_code(self) -> None:
        """Note that an operation here may run any code, and may raise."""
        if self.atom.writes:
            self.next_atom()
        self.atom.runs_code = True
        if self.catcher is not None:
            self.raise_here()

    def variable(self, identifier: str) -> Variable:
        scope = self.scope
        name = scope.mangle(identifier) if identifier[0] == "_" else identifier
        variable = tuple.__new__(Variable, (scope.owner(name), name))  # Three times as fast as the constructor.
        if scope is self.body:
            self.variables[identifier] = variable
        return variable

    def read(self, identifier: str, site: ast.AST, action: Action = Action.READ) -> None:
        variable = (self.scope is self.body and self.variables.get(identifier)) or self.variable(identifier)
        atom = self.atom
        if atom.writes or (self.shared and atom.runs_code and variable.name in self.shared):
            self.next_atom()
            atom = self.atom
        access = Access(action, variable, site, atom, self.closure)
        self.uses.append(access)
        if not self.in_annotation:
            atom.reads.append(access)
            if self.catcher is not None:
                self.raise_here()

    def write(self, identifier: str, site: ast.AST, action: Action = Action.WRITE) -> None:
        variable = (self.scope is self.body and self.variables.get(identifier)) or self.variable(identifier)
        tracked = variable.scope.kind not in _UNTRACKED
        if tracked and self.may_raise:
            self.next_atom()
        access = Access(action, variable, site, self.atom, self.closure)
        self.result.bindings.append(access)
        if tracked:
            self.atom.writes.append(access)

    def create(self, closure: ast.AST) -> None:
        if self.atom.writes:
            self.next_atom()
        self.atom.closures += (closure,)

    def enter(self, scope: Scope, closure: ast.AST | None, in_annotation: bool) -> None:
        self.scope, self.closure, self.in_annotation = scope, closure, in_annotation
