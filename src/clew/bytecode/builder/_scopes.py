"""Name resolution: which variable each use of a name means, and which slot of which frame holds it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from types import CellType

from clew.bytecode.flat import FlatCode


class Frame:
    """The variables of one code object."""

    def __init__(self, parent: "Frame | None") -> None:
        self.parent = parent
        self.own: list[Variable] = []
        self.free: dict[Variable, None] = {}
        self.slots: dict[Variable, int] = {}

    def reach(self, variable: "Variable") -> None:
        """Make `variable` free in each frame from this one out to its owner."""
        frame: Frame | None = self
        while frame and frame is not variable.owner and variable not in frame.free:
            frame.free[variable] = None
            variable.is_cell = True
            frame = frame.parent

    def lay_out(self, flat: FlatCode, parameters: int, hides_names: bool) -> None:
        """Give each variable a slot, and a name that no other slot has.

        With `hides_names`, no name is an identifier: a debugger copies a module's locals into its globals.
        """
        names: dict[Variable, str] = {}
        taken = set()
        suffixes = count(1)
        for variable in sorted([*self.own, *self.free], key=lambda each: each.owner is self and each.in_block):
            name = variable.name
            while name in taken or (hides_names and name == variable.name):
                name = f"{variable.name}.{next(suffixes)}"
            taken.add(name)
            names[variable] = name
        # A cell is a local too if it starts as an argument, or is replaced each time that its block is entered.
        is_local = {
            each: index < parameters or each.in_block or not each.is_cell for index, each in enumerate(self.own)
        }
        ordered = sorted(self.own, key=lambda each: not is_local[each])
        self.slots = {variable: slot for slot, variable in enumerate([*ordered, *self.free])}
        flat.varnames = [names[variable] for variable in ordered if is_local[variable]]
        flat.cellvars = [names[variable] for variable in ordered if variable.is_cell]
        flat.freevars = [names[variable] for variable in self.free]


class Variable:
    """A variable of a function or a block; or, with no owner, one of the host's cells."""

    def __init__(self, name: str, owner: Frame | None, in_block: bool = False, cell: CellType | None = None) -> None:
        self.name = name
        self.owner = owner
        self.in_block = in_block
        self.cell = cell
        self.is_cell = False
        if owner:
            owner.own.append(self)


class Scope:
    """A function's body, or a block within one."""

    def __init__(self, frame: Frame, parent: "Scope | None", names: Iterable[str], in_block: bool = False) -> None:
        self.frame = frame
        self.children: list[Scope] = []
        self.variables = {name: Variable(name, frame, in_block) for name in names}
        # The names used here, each with its variable once resolved, or None for a global.
        self.uses: dict[str, Variable | None] = {}
        if parent:
            parent.children.append(self)

    def declare(self, name: str) -> None:
        if name not in self.variables:
            self.variables[name] = Variable(name, self.frame)

    def resolve(self) -> None:
        """Resolve every use in this scope and below it, in time that does not grow with the depth of a use."""
        visible = defaultdict[str, list[Variable]](list)
        pending = [(self, True)]
        while pending:
            scope, entering = pending.pop()
            if not entering:
                for name in scope.variables:
                    visible[name].pop()
                continue
            for name, variable in scope.variables.items():
                visible[name].append(variable)
            for name in scope.uses:
                if visible[name]:
                    scope.uses[name] = visible[name][-1]
                    scope.frame.reach(visible[name][-1])
            pending.append((scope, False))
            pending += ((child, True) for child in reversed(scope.children))
