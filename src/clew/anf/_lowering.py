"""The second pass: the state that all rules share, and the handling of operands.

A rule for an expression emits the statements that it needs and returns the *residue*, an expression that is still to
be evaluated. A residue must be evaluated before anything else is emitted, so when a later operand is going to emit,
the earlier ones are *fixed*: evaluated now, into temporaries.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from clew.anf._code import Code
from clew.anf._config import Directive
from clew.anf._nodes import LOAD, copy, load, make, rebuild, starred, store
from clew.anf._plan import (
    ASSIGNS,
    CLOSURE,
    EMITS,
    MOVES,
    NAMED,
    REFLECTS,
    SUSPENDS,
    LeftInPlace,
    Plan,
    Reason,
    has_slice,
)
from clew.anf._room import Heights
from clew.anf._variables import Variables
from clew.scopes import Kind, Scope, Scopes

_SYNTHETIC = (Kind.LAMBDA, Kind.COMPREHENSION)
_GROUPS = {ast.Starred, ast.keyword, ast.Slice, ast.Tuple}
Rule = Callable[["Frame", Any], Any]


@dataclass
class Job:
    """What lasts for one whole conversion."""

    rules: Mapping[type | None, Rule]
    wanted: Directive
    is_default: bool
    """Whether `wanted` is the default, which asks for all but literals."""
    names: Iterator[str]
    cleanup: bool
    scopes: Scopes
    variables: Variables
    heights: Heights
    only: ast.stmt | None
    """The one statement to convert, while the walk is outside it."""
    only_result: tuple[list[ast.stmt], list[LeftInPlace]] | None = None
    left: list[LeftInPlace] = field(default_factory=list)


class Frame:
    """The conversion of one body: a module's, a class's, a function's, or one made for a lambda or comprehension."""

    def __init__(self, job: Job, scope: Scope, outer: "Frame | None") -> None:
        self.job = job
        self.scope = scope
        self.outer = outer
        self.variables = job.variables
        self.code: Code = Code(job.names, job.cleanup, outer.code.indent + 1 if outer else 0)
        self.is_synthetic = scope.kind in _SYNTHETIC
        if outer and self.is_synthetic:
            self.plan: Plan = outer.plan
            self.renames: dict[str, str] = outer.renames
        else:
            is_global = not outer or (outer.plan.is_global and scope.kind is Kind.CLASS)
            self.plan = Plan(job.wanted, job.is_default, job.variables, job.left, is_global)
            self.renames = {}  # The temporaries that stand for the variables of inlined comprehensions.
        self.flags = self.plan.flags
        # Within a function that has a made-up name, a closure is rebuilt so as to be given its true `__qualname__`.
        self.emitting = EMITS | CLOSURE if self.is_synthetic else EMITS
        self.has_room = False
        """Whether the current statement is in a region."""
        self.declared: dict[str, None] = {}
        """Names that have to be local to this function although only nested scopes bind them."""

    def declarations(self, at: ast.AST) -> list[ast.stmt]:
        """Return statements that make the `declared` names local, and do nothing."""
        return [
            make(ast.AnnAssign, at, target=store(name, at), annotation=load("object", at), simple=1)
            for name in self.declared
        ]

    def admit(self, flags: int, roots: Iterable[Any], obstacle: Reason | None = None) -> bool:
        """Tell whether a statement's planned expressions change. If they should and cannot, leave them in place."""
        if not flags & EMITS:
            return False
        if flags & REFLECTS:
            obstacle = Reason.REFLECTION
        elif self.plan.is_global and self.variables.reflection.exposes_globals:
            obstacle = Reason.EXPOSED_GLOBALS
        elif not self.has_room:
            obstacle = Reason.NO_ROOM
        if obstacle is None and self.job.only is None:
            return True
        self.leave(roots, obstacle)
        return False

    def leave(self, roots: Iterable[Any], reason: Reason | None) -> None:
        for root in roots:
            self.plan.leave(root, reason)

    def emits(self, node: Any) -> bool:
        return bool(self.flags.get(node, 0) & self.emitting)

    def flags_of(self, nodes: Iterable[Any]) -> int:
        flags = 0
        for node in nodes:
            flags |= self.flags.get(node, 0)
        return flags

    def copy(self, node: Any) -> Any:
        return copy(node, self.renames)

    def residue(self, node: Any) -> Any:
        """Lower a node, but do not name it."""
        if self.flags.get(node, 0) & self.emitting & ~NAMED:
            return self.job.rules[type(node)](self, node)
        return copy(node, self.renames)

    def value(self, node: Any) -> Any:
        """Lower a node, and name it if the plan says so."""
        flags = self.flags.get(node, 0) & self.emitting
        if not flags:
            return copy(node, self.renames)
        mark = len(self.code.live)
        residue = copy(node, self.renames) if flags == NAMED else self.job.rules[type(node)](self, node)
        if type(residue) is not type(node):
            return self.atom(residue, mark)
        return self.code.save(residue, mark) if flags & NAMED else residue

    def fixed(self, node: Any, later: int = 0) -> Any:
        """Lower a node to something whose evaluation has no effect, and can wait for code with the flags `later`."""
        cls, mark = type(node), len(self.code.live)
        if cls in _GROUPS and (cls is not ast.Tuple or has_slice(node)):
            return self._fixed_group(node, later, mark)
        residue = self.value(node)
        return residue if node is None or self.can_wait(residue, later) else self.code.save(residue, mark)

    def _fixed_group(self, node: ast.Starred | ast.keyword | ast.Slice | ast.Tuple, later: int, mark: int) -> Any:
        """Fix what is no value itself, and so cannot be named."""
        if isinstance(node, ast.Starred):
            items = make(ast.Tuple, node, elts=[starred(self.atom(self.value(node.value), mark))], ctx=LOAD)
            return starred(self.code.save(items, mark))
        if isinstance(node, ast.keyword):
            if node.arg:
                return rebuild(node, value=self.fixed(node.value, later))
            mapping = make(ast.Dict, node, keys=[None], values=[self.atom(self.value(node.value), mark)])
            return rebuild(node, value=self.code.save(mapping, mark))
        if isinstance(node, ast.Slice):
            lower, upper, step = self.all_fixed([node.lower, node.upper, node.step], later)
            return rebuild(node, lower=lower, upper=upper, step=step)
        return rebuild(node, elts=self.all_fixed(node.elts, later))

    def atom(self, residue: ast.expr, mark: int) -> ast.expr:
        """Ready a residue for a place that the configuration was not asked about, and could object to next time."""
        if type(residue) is ast.Name or (type(residue) is ast.Constant and self.job.is_default):
            return residue
        return self.code.save(residue, mark)

    def moved(self, node: ast.expr, later: int = 0) -> ast.expr:
        """Fix a node for such a place."""
        mark = self.code.mark()
        return self.atom(self.fixed(node, later), mark)

    def can_wait(self, node: ast.expr, later: int) -> bool:
        if type(node) is not ast.Name:
            return type(node) is ast.Constant
        if node.id in self.code.temporaries:
            return True
        if later & ASSIGNS and node.id in self.plan.assigned:
            return False
        return self.variables.is_stable(node.id, self.scope, bool(later & SUSPENDS))

    def operands(self, nodes: Sequence[Any], later: int = 0) -> list[Any]:
        """Lower nodes that are evaluated in order, and then wait for code with the flags `later`."""
        flags, emitting = self.flags, self.emitting
        waits = []
        for node in nodes[::-1]:
            waits.append(later)
            if node in flags:
                own = flags[node]
                later |= own if own & MOVES else own & ~EMITS
        lowered = []
        for node in nodes:
            if (after := waits.pop()) & emitting:
                lowered.append(self.fixed(node, after))
            else:
                lowered.append(self.value(node) if node in flags else copy(node, self.renames))
        return lowered

    def all_fixed(self, nodes: Sequence[Any], later: int = 0) -> list[Any]:
        return self.operands(nodes, later | EMITS)
