"""Variables. Which one a name means, and so which instruction reaches it, is settled when the code is finished."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from types import CellType

from clew.bytecode.builder._blocks import Block
from clew.bytecode.builder._control import Control
from clew.bytecode.builder._scopes import Frame, Scope, Variable
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.fragment import checked_name, misuse


class Variables(Control):
    """Named variables, and the host's objects and cells, which reach the code through its closure."""

    def __init__(self, flat: FlatCode, parent: "Variables | None", parameters: Iterable[str]) -> None:
        super().__init__(flat)
        self._frame: Frame = Frame(parent._frame if parent else None)
        self._scope: Scope = Scope(self._frame, parent._scope if parent else None, parameters)
        self._body = self._scope
        self._outermost: Variables = parent._outermost if parent else self
        self._host_cells: dict[int, Variable] = parent._host_cells if parent else {}
        self._references: dict[int, CellType] = parent._references if parent else {}
        self._definer: Variables | None = None  # For a generator expression, the code whose variables it defines.
        self._shadowed = Counter[str]()
        self._clears: set[Instruction] = set()
        self._is_module = False

    def load(self, name: str) -> None:
        """`-- value`, from the innermost variable of this name, even one defined later, or else from a global."""
        self._use("LOAD", name, 0, 1)

    def assign(self, name: str) -> None:
        """`value --`, into whatever `load` would read."""
        self._use("STORE", name, 1, 0)

    def delete(self, name: str) -> None:
        """Unbind whatever `load` would read."""
        self._use("DELETE", name, 0, 0)

    def define(self, name: str) -> None:
        """`value --`, into a variable of this function, or of an open `scope` that has the name."""
        self.assign(name)
        owner = self
        while not owner._shadowed[name] and owner._definer:
            owner = owner._definer
        if not owner._shadowed[name] and not owner._is_module:
            owner._body.declare(checked_name(name))

    def _use(self, verb: str, name: str, pops: int, pushes: int) -> None:
        name, uses = checked_name(name), self._scope.uses
        self._stack(pops, pushes)
        uses[name] = None

        def emit() -> None:
            if variable := uses[name]:
                self._access(verb, variable)
            else:
                self._emit(f"{verb}_NAME" if self._is_module else f"{verb}_GLOBAL", self._name(name))

        self._later(emit)

    def _access(self, verb: str, variable: Variable) -> None:
        self._emit(f"{verb}_DEREF" if variable.is_cell else f"{verb}_FAST", self._frame.slots[variable])

    @contextmanager
    def scope(self, *names: str) -> Iterator[None]:
        """Give the body new variables. They start unbound each time, so each pass of a loop has its own."""
        scope = Scope(self._frame, self._scope, map(checked_name, names), in_block=True)

        def reset(entering: bool) -> None:
            for variable in scope.variables.values():
                if entering or not variable.is_cell:
                    self._clear(variable)
                if entering and variable.is_cell:
                    self._emit("MAKE_CELL", self._frame.slots[variable])

        block = Block("scope", self._top.floor, self._top.floor, self._handler)
        block.clean_up = lambda carried: self._later(partial(reset, False))
        outer, self._scope = self._scope, scope
        self._shadowed.update(list(scope.variables))
        self._later(partial(reset, True))
        with self._inside(block):
            yield
        self._later(partial(reset, False))
        self._shadowed.subtract(list(scope.variables))
        self._scope = outer

    def _clear(self, variable: Variable) -> None:
        self._emit("DELETE_FAST", self._frame.slots[variable])
        self._clears.add(self._code[-1])

    def load_reference(self, value: object) -> None:
        """`-- value`, for any object. Unlike a constant, it is never hashed, interned or copied."""
        self.load_cell(self._references.setdefault(id(value), CellType(value)), "reference")

    def load_cell(self, cell: CellType, name: str = "cell") -> None:
        """`-- value`, from one of the host's cells. `name` is for messages and debuggers."""
        self._use_cell("LOAD", cell, name, 0, 1)

    def store_cell(self, cell: CellType, name: str = "cell") -> None:
        """`value --`, into one of the host's cells."""
        self._use_cell("STORE", cell, name, 1, 0)

    def _use_cell(self, verb: str, cell: CellType, name: str, pops: int, pushes: int) -> None:
        if not isinstance(cell, CellType):
            raise misuse(f"{cell!r} is not a cell")
        if self._outermost._is_module:
            raise misuse("module code cannot hold one of the host's objects, as it could not be marshalled")
        self._stack(pops, pushes)
        variable = self._host_cells.setdefault(id(cell), Variable(checked_name(name), None, cell=cell))
        self._frame.reach(variable)
        self._later(partial(self._access, verb, variable))

    def _emit_cells(self) -> None:
        if self._frame.free:
            self._emit("COPY_FREE_VARS", len(self._frame.free))
        for variable in self._frame.own:
            if variable.is_cell:
                self._emit("MAKE_CELL", self._frame.slots[variable])
