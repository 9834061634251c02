"""Reaching definitions and liveness within one body, as bit vectors over its atoms."""

import ast
from collections.abc import Iterator
from functools import cached_property

from clew.errors import ClewError
from clew.flow._atoms import Access, Action, Atom, Atoms, Variable
from clew.flow._graph import Graph
from clew.graph import predecessors, reverse_postorder
from clew.scopes import Kind, Scope

# Every atom keeps a few vectors. This many bits in one vector of each comes to about 2 GB in all.
_MOST_BITS = 1 << 32
_ALSO_WRITE, _CLASS = Action.ALSO_WRITE, Kind.CLASS
_OUTLIVING = (Kind.MODULE, Kind.CLASS)
"""The scopes whose variables outlive their bodies."""


def propagate(
    order: list[int], sources: list[list[int]], gen: list[int], kill: list[int]
) -> tuple[list[int], list[int]]:
    """Solve `after = before - kill | gen`, where `before` is the union over `sources`. Return both for every node.

    It sweeps the nodes in order, and again only if a node has changed after another has looked at it.
    """
    before, after = [0] * len(gen), [0] * len(gen)
    is_stale = True
    while is_stale:
        is_stale, seen_early = False, [False] * len(gen)
        for node in order:
            state = 0
            for source in sources[node]:
                state = state | after[source] if state else after[source]  # Not `|=`: a vector is shared if it can be.
                seen_early[source] = True
            before[node] = state
            if state and kill[node]:
                state &= ~kill[node]
            if gen[node]:
                state |= gen[node]
            if seen_early[node] and state != after[node]:
                is_stale = True
            after[node] = state
    return before, after


def bits(mask: int) -> Iterator[int]:
    """Yield the positions of the bits that are set, lowest first."""
    if mask.bit_count() == 1:
        yield mask.bit_length() - 1
        return
    digits = bin(mask)[::-1]
    position = digits.find("1")
    while position >= 0:
        yield position
        position = digits.find("1", position + 1)


class Body:
    """The dataflow of one body. It tracks the variables that the body owns or binds.

    The forward problem has a bit for each binding, for each closure (it has been made), and for each variable's
    initial state. For the body's own variable that is "unbound"; for another's it is "as other code left it", and any
    call brings it back. An own variable that other code writes has that second bit too.
    """

    def __init__(self, graph: Graph, scope: Scope, events: Atoms, inner: "dict[ast.AST, Body]") -> None:
        self.graph = graph
        self.scope = scope
        self.events = events
        self.atoms, self.successors, self.uses, self.bindings, self.reads, self.writes, self.makers = events
        self.sources = predecessors(self.successors)
        self.parent: Body | None = None
        """The body that makes this one."""
        self._order = reverse_postorder(self.successors, [0])
        self.tracked = {write.variable: None for write in self.writes}
        if unwritten := scope.variables - {name for owner, name in self.tracked if owner is scope}:
            self.tracked |= {Variable(scope, name): None for name in sorted(unwritten)}

        mentioned = {use.variable for use in self.uses}
        captures = self._captures(inner) if self.makers else {}
        mentioned.update(*captures.values())
        self.free = {variable for variable in mentioned if variable.scope is not scope}
        """The variables that this body or a closure of its making may read, apart from its own."""
        if scope.kind is _CLASS:
            self.free |= {Variable(scope.module, variable.name) for variable in mentioned if variable.scope is scope}

        if len(self.atoms) * (len(self.tracked) + len(self.bindings)) > _MOST_BITS:
            raise ClewError(f"{scope.qualname} is too large for dataflow: it has {len(self.bindings):,} assignments")
        self._solve_forward()
        self._solve_liveness(captures)

    def _captures(self, inner: "dict[ast.AST, Body]") -> dict[ast.AST, set[Variable]]:
        """Return the variables that each closure may read."""
        captures: dict[ast.AST, set[Variable]] = {}
        for closure in self.makers.keys() & inner.keys():
            inner[closure].parent = self
            captures[closure] = inner[closure].free.copy()
        for use in self.uses:
            if use.closure:
                captures.setdefault(use.closure, set()).add(use.variable)
        return captures

    def _solve_forward(self) -> None:
        scope, size = self.scope, len(self.atoms)
        self._unbound: dict[Variable, int] = {}
        self._foreign: dict[Variable, int] = {}
        self._made: dict[ast.AST, int] = {}
        self._masks = masks = dict.fromkeys(self.tracked, 0)
        position = initial = foreign = 0
        for variable in self.tracked:
            if is_own := variable.scope is scope:
                self._unbound[variable] = position
                masks[variable] = 1 << position
            initial |= 1 << position
            position += is_own
            if not is_own or variable.name in scope.written_inside:
                self._foreign[variable] = position
                masks[variable] |= 1 << position
                foreign |= 1 << position
                position += 1

        gen = [foreign if atom.runs_code else 0 for atom in self.atoms] if foreign else [0] * size
        gen[0], kill = initial, [0] * size
        for closure, atoms in self.makers.items():
            self._made[closure] = position
            for atom in atoms:
                gen[atom.number] |= 1 << position
            position += 1
        first = position
        self._facts: list[Access | None] = [*[None] * first, *self.writes]
        for position, write in enumerate(self.writes, first):
            masks[write.variable] |= 1 << position
        for position, write in enumerate(self.writes, first):
            number = write.atom.number
            if write.action is not _ALSO_WRITE:
                mask = masks[write.variable]
                kill[number] = kill[number] | mask if kill[number] else mask
                if gen[number]:
                    gen[number] &= ~mask
            gen[number] |= 1 << position
        self._before, self._after = propagate(self._order, self.sources, gen, kill)

    def _solve_liveness(self, captures: dict[ast.AST, set[Variable]]) -> None:
        flags = {variable: 1 << position for position, variable in enumerate(self.tracked)}
        gen, kill = [0] * len(self.atoms), [0] * len(self.atoms)
        if captures or self._foreign:
            exposed = self._exposed(flags, captures)
            gen = [visible if atom.runs_code else 0 for atom, visible in zip(self.atoms, exposed, strict=True)]
            gen[-1] = exposed[-1]
        if self.scope.kind in _OUTLIVING:
            gen[-1] = (1 << len(flags)) - 1
        for read in self.reads:
            if flag := flags.get(read.variable):
                gen[read.atom.number] |= flag
        for write in self.writes:
            kill[write.atom.number] |= flags[write.variable]
        _, self._live = propagate(self.backwards(), self.successors, gen, kill)

    def _exposed(self, flags: dict[Variable, int], captures: dict[ast.AST, set[Variable]]) -> list[int]:
        """Return what other code may read at each atom: a variable that is not this body's, or that is captured."""
        gen = [0] * len(self.atoms)
        gen[0] = sum(flags[variable] for variable in self._foreign if variable.scope is not self.scope)
        for closure, variables in captures.items():
            if captured := variables & flags.keys():
                for atom in self.makers[closure]:
                    gen[atom.number] |= sum(map(flags.__getitem__, captured))
        return propagate(self._order, self.sources, gen, [0] * len(gen))[1] if any(gen) else gen

    def backwards(self) -> list[int]:
        """Return every atom, in a good order for a backward problem."""
        if len(self._order) == len(self.atoms):
            return self._order[::-1]
        return reverse_postorder(self.sources, range(len(self.atoms) - 1, -1, -1))

    def reaching(self, atom: Atom, variable: Variable) -> list[Access]:
        """Return the writes and deletions in this body that may be the last before `atom`."""
        return [binding for position in bits(self.reaching_bits(atom, variable)) if (binding := self._facts[position])]

    def reaching_bits(self, atom: Atom, variable: Variable) -> int:
        """Return the same as a set of positions for `binding_at`."""
        return self._before[atom.number] & self._masks.get(variable, 0)

    def binding_at(self, position: int) -> Access | None:
        return self._facts[position]

    def may_be_unbound(self, atom: Atom, variable: Variable) -> bool:
        """Say whether a path from the start to `atom` leaves a tracked variable without a value."""
        if variable in self._unbound and self._before[atom.number] >> self._unbound[variable] & 1:
            return True
        return variable.name in self.scope.deleted and any(
            binding.action is Action.DELETE for binding in self.reaching(atom, variable)
        )

    def may_be_foreign(self, atom: Atom, variable: Variable) -> bool:
        """Say whether other code may be the last to have bound `variable` before `atom`."""
        if variable not in self._foreign:
            return variable not in self.tracked
        return bool(self._before[atom.number] >> self._foreign[variable] & 1)

    def has_made(self, closure: ast.AST, atom: Atom) -> bool:
        """Say whether `closure` may exist by the end of `atom`."""
        return bool(self._after[atom.number] >> self._made[closure] & 1)

    def is_reachable(self, atom: Atom) -> bool:
        """Say whether a path leads from the start to `atom`."""
        return atom.number in self._reachable

    @property
    def is_made(self) -> bool:
        """Whether the definition of this body, and of each around it, is reachable."""
        body = self
        while parent := body.parent:
            if not any(map(parent.is_reachable, parent.makers[body.graph.ast_node])):
                return False
            body = parent
        return True

    @cached_property
    def _reachable(self) -> set[int]:
        return set(self._order)

    @cached_property
    def _by_node(self) -> dict[int, dict[int, Atom]]:
        atoms: dict[int, dict[int, Atom]] = {}
        owners = self.graph._steps.owners
        for atom in self.atoms[:-1]:
            atoms.setdefault(owners[atom.step], {})[atom.number] = atom
        return atoms

    @cached_property
    def _variables(self) -> list[Variable]:
        return list(self.tracked)

    @cached_property
    def _accesses(self) -> dict[int, list[Access]]:
        accesses: dict[int, list[Access]] = {}
        owners = self.graph._steps.owners
        for access in (*self.reads, *self.writes):
            accesses.setdefault(owners[access.atom.step], []).append(access)
        return accesses

    def accesses_of(self, node: int, *actions: Action) -> list[Access]:
        """Return some of the reads and writes of the node with this number."""
        return [access for access in self._accesses.get(node, ()) if access.action in actions]

    def live_before(self, node: int) -> list[Variable]:
        """Return the variables that may be read, before they are written, from the start of a node on."""
        atoms = self._by_node[node]
        entries = [one for one in atoms if not self.sources[one] or not atoms.keys() >= set(self.sources[one])]
        return self._live_at(node, entries)

    def live_after(self, node: int) -> list[Variable]:
        """Return the variables that may be read, before they are written, once a node is left."""
        atoms = self._by_node[node]
        taken = [one for one in atoms if one in self._reachable or node not in self.graph._live]
        return self._live_at(node, [target for one in taken for target in self.successors[one] if target not in atoms])

    def _live_at(self, node: int, atoms: list[int]) -> list[Variable]:
        state = 0
        for atom in atoms:
            if atom in self._reachable or node not in self.graph._live:
                state |= self._live[atom]
        return [self._variables[position] for position in bits(state)]

    def reaching_node(self, node: int) -> list[Access]:
        """Return the writes that reach the start of a node."""
        atoms, state = self._by_node[node], 0
        for atom in atoms:
            for source in self.sources[atom]:
                if source not in atoms:
                    state |= self._after[source]
        return [binding for position in bits(state & self._writes) if (binding := self._facts[position])]

    @cached_property
    def _writes(self) -> int:
        return int("0" + "".join("01"[bool(one and one.action is not Action.DELETE)] for one in self._facts[::-1]), 2)
