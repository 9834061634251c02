"""Variables. Each definition has a cell in the activation that owns its variable."""

import ast
from collections.abc import Hashable

from clew.flow._atoms import Access
from clew.flow._dataflow import Body
from clew.flow._slicer._heap import Slot
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._routine import Activation
from clew.flow._slicer._store import Link, Store
from clew.flow._slicer._survey import is_built_in
from clew.flow._slicer._things import NOTHING, Things
from clew.scopes import Kind

_FEW_DEFINITIONS = 16


def define(machine: Machine, here: Activation, site: ast.AST, things: Things) -> None:
    """Bind the variable that some syntax names, if it names one."""
    if not (variable := here.routine.variables.get(site)):
        return
    home = here.home(variable.scope)
    machine.store.write((home, site), things)
    if variable.scope.kind in (Kind.MODULE, Kind.CLASS):
        machine.put(home.thing, things, variable.name)
    elif "f_locals" in machine.survey.loaded:
        machine.store.write(Slot.VARIABLES, things)


def read(machine: Machine, here: Activation, use: Access) -> Things:
    """Read the definitions that reach a use."""
    body, (scope, name) = here.routine.body, use.variable
    things = _definitions(machine.store, here, use)
    if scope.kind is Kind.CLASS and name == "__class__":
        return things | {here.home(scope).thing}
    if scope.kind in (Kind.MODULE, Kind.CLASS):
        own = scope is body.scope and use.variable in body.tracked
        unbound = not own or body.may_be_unbound(use.atom, use.variable)
        if scope.kind is Kind.MODULE or unbound:
            things |= machine.unseen_global(here.home(scope.module).thing, name)
        if unbound and is_built_in(name):
            things |= machine.imported(f"builtins.{name}")
    return things


def _definitions(store: Store, here: Activation, use: Access) -> Things:
    body, chains, variable = here.routine.body, here.routine.module.chains, use.variable
    everywhere = chains.bindings.get(variable, ())
    if len(everywhere) > _FEW_DEFINITIONS and variable.scope.kind is not Kind.CLASS:
        home = here.home(variable.scope)
        if use.closure or body.may_be_foreign(use.atom, variable):
            if variable not in home.joins:
                home.joins.add(variable)
                for binding in everywhere:
                    store.include((home, binding.site), (home, variable))
            return store.read((home, variable))
        join = _join(store, home, body, body.reaching_bits(use.atom, variable))
        return store.read(join, Link.LOCAL if home is here else Link.FAR)
    things: Things = NOTHING
    for binding in chains.sources(use):
        home = here.home(binding.variable.scope)
        same_call = home is here and binding.atom.root is use.atom.root
        link = Link.LOCAL if same_call and not (use.closure or binding.closure) else Link.FAR
        things |= store.read((home, binding.site), link)
    return things


def _join(store: Store, home: Activation, body: Body, bits: int) -> Hashable:
    """Return a cell for a set of definitions, as a phi function would be. It extends that of all but the last."""
    whole = key = (home, body, bits)
    while bits and key not in home.joins:
        home.joins.add(key)
        last = bits.bit_length() - 1
        bits ^= 1 << last
        if binding := body.binding_at(last):
            store.include((home, binding.site), key)
        store.include(rest := (home, body, bits), key)
        key = rest
    return whole
