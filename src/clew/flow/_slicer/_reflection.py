"""The ways in which a program reaches its own variables other than by their names.

Text that is run is taken as code from outside the project, which is handed every variable that it can see. In an
importer's earlier calls it is taken to leave the globals alone. Frames and `sys.modules` are followed only in a whole
program: what a library finds in them is nearly always its importer's.
"""

from functools import cache

from clew.catalogue import entries
from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._models import model
from clew.flow._slicer._store import Link
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.scopes import Kind


def reflect(machine: Machine, owners: Things, name: str) -> Things:
    """Return what an attribute leads to, if it is one that lets a program look at itself."""
    if name == "__annotations__":
        return _hints(machine, Arguments())
    if name == "__subclasses__":
        return machine.escape(union(machine.store.read((cls, Slot.SUBCLASSES)) for cls in select(owners, Sort.CLASS)))
    if name in _querying_methods() and "pandas" in machine.project.modules and (WORLD in owners or machine.as_library):
        return _eval(machine, Arguments())
    if machine.setting.entry:
        return NOTHING
    if name == "f_locals":
        return {machine.container(machine.store.read(Slot.VARIABLES), part="locals"), *_all_globals(machine)}
    return _all_globals(machine) if name in ("f_globals", "__globals__") else NOTHING


def _all_globals(machine: Machine) -> Things:
    return union(map(machine.namespace, machine.store.peek(Slot.MODULES)))


@model
def _modules(machine: Machine, arguments: Arguments) -> Things:
    if machine.setting.entry:
        return {WORLD}
    return {WORLD, machine.container(machine.store.peek(Slot.MODULES), part="modules")}


@model
def _globals(machine: Machine, arguments: Arguments) -> Things:
    return machine.namespace(machine.module(machine.unit.home.routine.module)) if machine.unit.home else NOTHING


@model
def _locals(machine: Machine, arguments: Arguments) -> Things:
    namespaces = machine.load(arguments.at(0), "__dict__")
    return namespaces if arguments.positional else namespaces | _own_variables(machine)


def _own_variables(machine: Machine) -> Things:
    if not (here := machine.unit.home) or here.thing.sort is not Sort.FUNCTION:
        return machine.namespace(here.thing) if here else NOTHING
    body, chains = here.routine.body, here.routine.module.chains
    values: set[Thing] = set()
    for variable in sorted({*body.tracked, *body.free}, key=lambda variable: variable.name):
        for binding in chains.bindings.get(variable, ()) if variable.scope.kind is not Kind.MODULE else ():
            is_own = binding.atom.root is here.routine.root and variable.scope is body.scope
            values |= machine.store.read((here.home(variable.scope), binding.site), Link.LOCAL if is_own else Link.FAR)
    return {machine.container(values, part="locals")}


@model
def _names(machine: Machine, arguments: Arguments) -> None:
    machine.test(_locals(machine, arguments))
    for cls in select(arguments.at(0) | machine.type_of(arguments.at(0)), Sort.CLASS):
        machine.test(union(map(machine.namespace, machine.ancestors(cls))))
    machine.observe(arguments.at(0), ("__dir__",))


@model
def _exec(machine: Machine, arguments: Arguments) -> Things:
    return machine.escape(arguments.all() | _in_sight(machine, arguments))


@model
def _eval(machine: Machine, arguments: Arguments) -> Things:
    return _run_with_copies(machine, _in_sight(machine, arguments), arguments)


@model
def _hints(machine: Machine, arguments: Arguments) -> Things:
    """An annotation may be a string, which may name any global."""
    return _run_with_copies(machine, NOTHING if machine.is_earlier else _all_globals(machine), arguments)


def _in_sight(machine: Machine, arguments: Arguments) -> Things:
    """Return the namespaces that text is run in, unless it is given its own."""
    if len(arguments.positional) > 1:
        return NOTHING
    return _own_variables(machine) | (NOTHING if machine.is_earlier else _globals(machine, Arguments()))


def _run_with_copies(machine: Machine, namespaces: Things, arguments: Arguments) -> Things:
    """Run code from outside that is given copies of some namespaces, and so assigns no variable."""
    return machine.escape({*arguments.all(), machine.container(machine.iterate(namespaces), part="variables")})


@cache
def _querying_methods() -> set[str]:
    """Return the methods that read their caller's variables, as `frame.query("n > @floor")` does."""
    return {name for entry in entries("arrays") if "plan queries" in entry.text for name in entry.names}
