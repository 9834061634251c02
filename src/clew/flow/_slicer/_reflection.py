"""The ways in which a program reaches its own variables other than by their names.

Text that is run is taken as code from outside the project, which is handed every variable that it can see.
"""

from abc import ABC
from functools import cache

from clew.catalogue import entries
from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._store import Link
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.flow._slicer._variables import Variables
from clew.scopes import Kind

_DEFAULTS = ("__defaults__", "__kwdefaults__")


class Reflection(Variables, ABC):
    is_whole_program = True
    """Frames and `sys.modules` are followed only then. What a library finds in them is nearly always its importer's."""
    is_earlier = False
    """Whether an importer's earlier calls are being interpreted. Their unknown code is taken to leave globals alone."""

    def reflect(self, owners: Things, name: str) -> Things:
        """Return what an attribute leads to, if it is one that lets a program look at itself."""
        if name == "__annotations__":
            return self._as_hints(Arguments())
        if name == "__subclasses__":
            return self.escape(union(self.store.read((cls, Slot.SUBCLASSES)) for cls in select(owners, Sort.CLASS)))
        if name in _querying_methods() and "pandas" in self.project.modules and (WORLD in owners or self.as_library):
            return self._as_eval(Arguments())
        if not self.is_whole_program:
            return NOTHING
        if name == "f_locals":
            return {self.container(self.store.read(Slot.VARIABLES), part="locals"), *self._all_globals()}
        return self._all_globals() if name in ("f_globals", "__globals__") else NOTHING

    def _all_globals(self) -> Things:
        return union(map(self.namespace, self.store.peek(Slot.MODULES)))

    def keep_defaults(self, function: Thing, defaults: Things) -> None:
        for name in self.project.loaded.intersection(_DEFAULTS):
            self.put(function, {self.container(defaults, part="default values")}, name)

    def default(self, function: Thing, parameter: object) -> Things:
        held = union(self.get(function, name) for name in _DEFAULTS if name in self.project.loaded)
        return super().default(function, parameter) | self.members(held)

    # Models, as in `Library`

    def _as_modules(self, arguments: Arguments) -> Things:
        if not self.is_whole_program:
            return {WORLD}
        return {WORLD, self.container(self.store.peek(Slot.MODULES), part="modules")}

    def _as_globals(self, arguments: Arguments) -> Things:
        return self.namespace(self.module(self.unit.home.routine.module)) if self.unit.home else NOTHING

    def _as_locals(self, arguments: Arguments) -> Things:
        if arguments.positional:
            return self.load(arguments.at(0), "__dict__")
        if not (here := self.unit.home) or here.thing.sort is not Sort.FUNCTION:
            return self.namespace(here.thing) if here else NOTHING
        body, chains = here.routine.body, here.routine.module.chains
        values: set[Thing] = set()
        for variable in sorted({*body.tracked, *body.free}, key=lambda variable: variable.name):
            for binding in chains.bindings.get(variable, ()) if variable.scope.kind is not Kind.MODULE else ():
                is_own = binding.atom.root is here.routine.root and variable.scope is body.scope
                values |= self.store.read((here.home(variable.scope), binding.site), Link.LOCAL if is_own else Link.FAR)
        return {self.container(values, part="locals")}

    def _as_names(self, arguments: Arguments) -> None:
        self.test(self._as_locals(arguments))
        for cls in select(arguments.at(0) | self.type_of(arguments.at(0)), Sort.CLASS):
            self.test(union(map(self.namespace, self.ancestors(cls))))
        self.observe(arguments.at(0), ("__dir__",))

    def _as_exec(self, arguments: Arguments) -> Things:
        return self.escape(arguments.all() | self._in_sight(arguments))

    def _as_eval(self, arguments: Arguments) -> Things:
        return self._show(self._in_sight(arguments), arguments)

    def _as_hints(self, arguments: Arguments) -> Things:
        """An annotation may be a string, which may name any global."""
        return self._show(NOTHING if self.is_earlier else self._all_globals(), arguments)

    def _in_sight(self, arguments: Arguments) -> Things:
        """Return the namespaces that text is run in, unless it is given its own."""
        if len(arguments.positional) > 1:
            return NOTHING
        return self._as_locals(Arguments()) | (NOTHING if self.is_earlier else self._as_globals(Arguments()))

    def _show(self, namespaces: Things, arguments: Arguments) -> Things:
        """Run code from outside that is given copies of some namespaces, and so assigns no variable."""
        return self.escape({*arguments.all(), self.container(self.iterate(namespaces), part="variables")})


@cache
def _querying_methods() -> set[str]:
    """Return the methods that read their caller's variables, as `frame.query("n > @floor")` does."""
    return {name for entry in entries("arrays") if "plan queries" in entry.text for name in entry.names}
