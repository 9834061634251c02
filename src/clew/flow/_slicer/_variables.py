"""Activations, and their variables.

A function is interpreted anew for each place and context that calls it, so that one caller's objects do not come out at
another's call. Past a limit, the remaining calls share one activation, which is the function's summary.
"""

import ast
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable

from clew.flow._atoms import Access, Variable
from clew.flow._dataflow import Body
from clew.flow._slicer._heap import Slot, select
from clew.flow._slicer._library import Library
from clew.flow._slicer._project import Module, Project, is_built_in
from clew.flow._slicer._routine import Activation, Routine
from clew.flow._slicer._store import Limits, Link
from clew.flow._slicer._things import NOTHING, SHARED, WORLD, Sort, Thing, Things
from clew.scopes import Kind

_FEW_DEFINITIONS = 16


class Variables(Library, ABC):
    def __init__(self, project: Project, as_library: bool, limits: Limits) -> None:
        super().__init__(project, as_library, limits)
        self.routines: dict[ast.AST, Routine] = {}
        self.activations: list[Activation] = []
        self.here: Activation
        """The activation of the statement that is being interpreted."""
        self._by_context: dict[Hashable, Activation] = {}
        self._summaries: dict[Hashable, Activation] = {}
        self._copies = Counter[Routine]()
        self._allowance = 1_000 + project.statements
        """How many more units may go to second and later activations."""
        self.runs_as_main = True
        """Whether the first module is run, and not imported."""
        self._joins: set[Hashable] = set()

    @abstractmethod
    def schedule(self, activation: Activation) -> None:
        """Have every statement of a new activation interpreted."""

    def module(self, module: Module) -> Thing:
        return self.store.thing(Sort.MODULE, module)

    def adopt(self, package: Thing, name: str, module: Thing) -> None:
        """Make a module an attribute of its package. Every import of it does so, and none is to blame for it."""
        unit, self.store.unit = self.unit, self._by_context.get(module, self.here).start
        self.put(package, {module}, name)
        self.store.write((package, (Slot.ASSIGNED, name)), {module})
        self.store.unit = unit

    def begin_last_call(self) -> None:
        """Keep what is called from now on apart from all that has run."""
        self.store.freeze(unit for activation in self.activations for unit in activation.units.values())
        self.store.limit(Limits()._replace(effort=self.store.limits.effort))
        self._copies.clear()
        self._summaries.clear()
        self._allowance = 1_000 + self.project.statements

    def enter(self, thing: Thing, giver: Thing | None = None) -> Activation:
        known = self._summaries if giver else self._by_context
        context = thing if thing.sort is not Sort.FUNCTION else (thing, giver or (self.unit, self.site))
        if context not in known:
            known[context] = self._choose_activation(thing)
        self.run(known[context].start)
        return known[context]

    def _choose_activation(self, thing: Thing) -> Activation:
        module = thing.site if thing.sort is Sort.MODULE else thing.detail.routine.module
        root = module.tree if thing.sort is Sort.MODULE else thing.site
        if root not in self.routines:
            is_imported = module is not self.project.main or not self.runs_as_main
            self.routines[root] = Routine(module, module.chains.bodies[root], is_imported)
        routine = self.routines[root]
        if thing.sort is Sort.MODULE:
            self.store.write(Slot.MODULES, {thing})
        if thing.sort is not Sort.FUNCTION:
            return self._activate(routine, thing)
        caller = self.unit.home
        for _ in range(self.store.limits.activations):  # A longer cycle of calls runs into the limit.
            if caller and caller.thing is thing:
                return caller  # type: ignore[no-any-return]
            caller = caller and caller.caller
        is_entry = not self.unit.home and self.unit is not self.library
        if is_entry or (self._copies[routine] < self.store.limits.activations and self._allowance > 0):
            self._allowance -= len(routine.parts) if self._copies[routine] else 0
            return self._activate(routine, thing)
        if thing not in self._summaries:
            self._summaries[thing] = self._activate(routine, thing)
        return self._summaries[thing]

    def _activate(self, routine: Routine, thing: Thing) -> Activation:
        self._copies[routine] += 1
        self.activations.append(activation := Activation(routine, thing, thing.detail, self.unit.home))
        self.schedule(activation)
        if self.as_library:
            self.store.include((activation, Slot.DISTURBED), (activation, Slot.SEEN))
            if not self.unit.home:
                self.store.include((self.activations[0], Slot.DISTURBED), (activation, Slot.SEEN))
        return activation

    # Variables. Each definition has a cell in the activation that owns its variable.

    def define(self, site: ast.AST, things: Things) -> None:
        if not (variable := self.here.routine.variables.get(site)):
            return
        home = self.here.home(variable.scope)
        self.store.write((home, site), things)
        if variable.scope.kind in (Kind.MODULE, Kind.CLASS):
            self.put(home.thing, things, variable.name)
        elif "f_locals" in self.project.loaded:
            self.store.write(Slot.VARIABLES, things)

    def read_variable(self, use: Access) -> Things:
        """Read the definitions that reach a use."""
        body, (scope, name) = self.here.routine.body, use.variable
        things = self._definitions(body, use)
        if scope.kind is Kind.CLASS and name == "__class__":
            return things | {self.here.home(scope).thing}
        if scope.kind in (Kind.MODULE, Kind.CLASS):
            own = scope is body.scope and use.variable in body.tracked
            unbound = not own or body.may_be_unbound(use.atom, use.variable)
            if scope.kind is Kind.MODULE or unbound:
                things |= self.unseen_global(self.here.home(scope.module).thing, name)
            if unbound and is_built_in(name):
                things |= self.imported(f"builtins.{name}")
        return things

    def _definitions(self, body: Body, use: Access) -> Things:
        chains, variable = self.here.routine.module.chains, use.variable
        everywhere = chains.bindings.get(variable, ())
        if len(everywhere) > _FEW_DEFINITIONS and variable.scope.kind is not Kind.CLASS:
            home = self.here.home(variable.scope)
            if use.closure or body.may_be_foreign(use.atom, variable):
                if (home, variable) not in self._joins:
                    self._joins.add((home, variable))
                    for binding in everywhere:
                        self.store.include((home, binding.site), (home, variable))
                return self.store.read((home, variable))
            join = self._join(home, body, variable, body.reaching_bits(use.atom, variable))
            return self.store.read(join, Link.LOCAL if home is self.here else Link.FAR)
        things: Things = NOTHING
        for binding in chains.sources(use):
            home = self.here.home(binding.variable.scope)
            same_call = home is self.here and binding.atom.root is use.atom.root
            link = Link.LOCAL if same_call and not (use.closure or binding.closure) else Link.FAR
            things |= self.store.read((home, binding.site), link)
        return things

    def _join(self, home: Activation, body: Body, variable: Variable, bits: int) -> Hashable:
        """Return a cell for a set of definitions, as a phi function would be. It extends that of all but the last."""
        whole = key = (home, body, bits)
        while bits and key not in self._joins:
            self._joins.add(key)
            last = bits.bit_length() - 1
            bits ^= 1 << last
            if binding := body.binding_at(last):
                self.store.include((home, binding.site), key)
            self.store.include(rest := (home, body, bits), key)
            key = rest
        return whole

    def unseen_global(self, module: Thing, name: str | None) -> Things:
        """Read what other modules, and `import *`, have put among a module's globals."""
        things = self.store.read((module, Slot.ANY)) | self.store.read((module, (Slot.ASSIGNED, name)))
        if self.as_library and name in module.site.chains.scopes.module.bound:  # Other libraries only add names.
            things = frozenset(thing for thing in things if thing.detail is not SHARED)
        seen, stack = {module}, [module]
        while stack:
            importer = stack.pop()
            for source in self.store.peek((importer, Slot.BASES)) - seen:
                seen.add(source)
                stack += select({source}, Sort.MODULE)
                if self._may_supply(source, importer, name):
                    self.store.read((importer, Slot.BASES))
                    self.store.read((module, Slot.BASES))
                    things |= self.get(source, name) if source.sort is Sort.MODULE else self.consult(())
        return things

    def _may_supply(self, source: Thing, importer: Thing, name: str | None) -> bool:
        if name is None:
            return True
        if source is WORLD:
            return not is_built_in(name) and name not in importer.site.chains.scopes.module.bound
        scope = source.site.chains.scopes.module
        return name in scope.bound or name in scope.written_inside or name in self.project.assigned
