"""Which calls are kept apart.

A function is interpreted anew for each place and context that calls it, so that one caller's objects do not come out at
another's call. Past a limit, the remaining calls share an activation, which is the function's summary. An importer's
calls come in *groups*, one for each class and each plain function, and a group has summaries of its own if it can.
"""

import ast
from collections import Counter
from collections.abc import Callable, Hashable

from clew.flow._slicer._project import Project
from clew.flow._slicer._routine import Activation, Routine
from clew.flow._slicer._store import Store
from clew.flow._slicer._things import Sort, Thing

_LEAST_ALLOWANCE = 1_000


class Activations:
    """Every activation so far. `begin` is told of each new one."""

    def __init__(self, project: Project, store: Store, runs_as_main: bool, begin: Callable[[Activation], None]) -> None:
        self.all: list[Activation] = []
        self.routines: dict[ast.AST, Routine] = {}
        self._project, self._store, self._runs_as_main, self._begin = project, store, runs_as_main, begin
        self._by_context: dict[Hashable, Activation] = {}
        self._shared: dict[Hashable, Activation] = {}
        self._copies = Counter[Routine]()
        self._for_copies, self._for_groups = _LEAST_ALLOWANCE + project.survey.statements, 0
        """How many more units may go to second and later activations, and to the summaries of groups."""

    def start_afresh(self) -> None:
        """Let no call from now on share a summary with one so far."""
        self._shared.clear()
        self._copies.clear()
        self._for_copies = _LEAST_ALLOWANCE + self._project.survey.statements
        self._for_groups = _LEAST_ALLOWANCE + 2 * self._project.survey.statements

    def only(self, thing: Thing) -> Activation:
        """Return the activation of a body that has just one."""
        if thing not in self._by_context:
            self._by_context[thing] = self._activate(self._routine(thing), thing)
        return self._by_context[thing]

    def of_call(self, function: Thing, site: ast.AST, is_entry: bool) -> Activation:
        """Return the activation for the current unit's call at a site. An importer's own call always has a new one."""
        context = function, self._store.unit, site
        if context not in self._by_context:
            self._by_context[context] = self._choose(function, is_entry)
        return self._by_context[context]

    def of_callback(self, function: Thing, giver: Thing) -> Activation:
        """Return the activation for all the calls that an opaque object makes of a function."""
        if (context := (function, giver, "callback")) not in self._shared:
            self._shared[context] = self._choose(function, is_entry=False)
            self._shared[context].is_callback = True
        return self._shared[context]

    def _choose(self, function: Thing, is_entry: bool) -> Activation:
        routine, most = self._routine(function), self._store.limits.activations
        home = caller = self._store.unit.home
        for _ in range(most):  # A longer cycle of calls runs into the limit.
            if caller and caller.thing is function:
                return caller  # type: ignore[no-any-return]
            caller = caller and caller.caller
        if is_entry or (self._copies[routine] < most and self._for_copies > 0):
            self._for_copies -= len(routine.parts) if self._copies[routine] else 0
            return self._activate(routine, function)
        key = function, home and home.group
        if key not in self._shared and most and self._for_groups > 0:
            self._for_groups -= len(routine.parts)
        elif key not in self._shared:
            key = function, None
        if key not in self._shared:
            self._shared[key] = self._activate(routine, function)
        return self._shared[key]

    def _routine(self, thing: Thing) -> Routine:
        module = thing.site if thing.sort is Sort.MODULE else thing.detail.routine.module
        root = module.tree if thing.sort is Sort.MODULE else thing.site
        if root not in self.routines:
            is_imported = module is not self._project.main or not self._runs_as_main
            self.routines[root] = Routine(module, module.chains.bodies[root], is_imported)
        return self.routines[root]

    def _activate(self, routine: Routine, thing: Thing) -> Activation:
        self._copies[routine] += 1
        self.all.append(activation := Activation(routine, thing, thing.detail, self._store.unit.home))
        self._begin(activation)
        return activation
