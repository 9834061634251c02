"""The code that is not there: an importer, which calls a module's functions once the module has run.

It gives each parameter an *input* of its own: an object of which nothing is known, and which is no other input. A
method is called on an instance that the importer has made from inputs, and on those that the module itself has made.
"""

import ast
from collections.abc import Iterable
from functools import partial

from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._project import Module
from clew.flow._slicer._store import Task, Unit
from clew.flow._slicer._things import INPUT, Arguments, Sort, Thing, Things
from clew.flow._syntax import parameters
from clew.scopes import Kind, Scope

_TAKE_A_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")


class Importer:
    """Its calls come in any order, and any number of times."""

    def __init__(self, machine: Machine) -> None:
        self.unit = Unit()
        self._machine = machine
        self._done: set[Thing] = set()
        self._classes: set[Thing] = set()

    def call_all(self, module: Module, even_if_called: bool) -> None:
        """Call the public functions, and then any that have still not run."""
        scopes = module.chains.scopes
        functions = self._functions(module) if even_if_called else self._uncalled(module)
        self._call(function for function in functions if _is_public(scopes[function.site]))
        while waiting := self._uncalled(module):
            # A function that another of them mentions is likely to be called by it.
            mentioned = set().union(*(scopes[function.site].read for function in waiting))
            self._call([one for one in waiting if scopes[one.site].name not in mentioned] or waiting)

    def call_last(self, chosen: ast.AST) -> "Importer":
        """Call a function once more, after all else. Return the importer that does."""
        machine, last = self._machine, Importer(self._machine)
        # A closure is made anew in each activation of the function around it, but one will do.
        for function in [one for one in machine.functions if one.site is chosen][:1]:
            if (owner := function.detail.thing).sort is Sort.CLASS and getattr(chosen, "name", "") != "__init__":
                self._call([], [owner])
                last._classes.add(owner)
            machine.begin_calls(are_earlier=False)
            machine.store.pinned.update(map(last._input, parameters(function.site.args)))
            last._call([function])
        return last

    def _functions(self, module: Module) -> list[Thing]:
        made = self._machine.functions
        return [one for one in made if one.detail.routine.module is module and one not in self._done]

    def _uncalled(self, module: Module) -> list[Thing]:
        return [
            function for function in self._functions(module) if function.site not in self._machine.activations.routines
        ]

    def _call(self, functions: Iterable[Thing], classes: Iterable[Thing] = ()) -> None:
        store, functions = self._machine.store, dict.fromkeys(functions)
        self._done.update(functions)
        for owner in (*classes, *(function.detail.thing for function in functions)):
            if owner.sort is Sort.CLASS and owner not in self._classes:
                self._classes.add(owner)
                store.schedule([Task(self.unit, partial(self._instantiate, owner))])
        store.schedule(Task(self.unit, partial(self._call_one, function)) for function in functions)
        store.settle()

    def _instantiate(self, cls: Thing) -> None:
        machine = self._machine
        machine.site = cls.site, self
        makers = select(machine.lookup(cls, "__new__"), Sort.FUNCTION)
        made = union(self._construct(maker, cls) for maker in makers)
        for instance in [one for one in select(made, Sort.INSTANCE) if one.detail] + [machine.allocate(cls)]:
            machine.foreign.add(instance)
            machine.store.pinned.add(instance)
            machine.publish(instance)
            for constructor in select(machine.lookup(instance.detail, "__init__"), Sort.FUNCTION):
                self._construct(constructor, instance)
            if machine.is_record(cls):
                machine.fill_record(instance, Arguments.of(spread={self._input(cls.site)}))

    def _construct(self, constructor: Thing, receiver: Thing) -> Things:
        """An instance may keep these inputs for good, so they are never merged with passing objects."""
        arguments = self._inputs(constructor, {receiver})
        self._machine.store.pinned.update(arguments.all())
        return self._machine.call({constructor}, arguments)

    def _call_one(self, function: Thing) -> None:
        machine, owner = self._machine, function.detail.thing
        name = getattr(function.site, "name", "")
        decorators = {getattr(one, "id", None) for one in getattr(function.site, "decorator_list", ())}
        receivers: Things | None = None
        if owner.sort is Sort.CLASS and name and "staticmethod" not in decorators:
            if name == "__init__":
                return
            takes_class = "classmethod" in decorators or name in _TAKE_A_CLASS
            receivers = {owner} if takes_class else machine.store.peek((owner, Slot.INSTANCES))
        machine.site = function.site
        machine.call({function}, self._inputs(function, receivers))

    def _inputs(self, function: Thing, receivers: Things | None) -> Arguments:
        signature: ast.arguments = function.site.args
        ordered = [*signature.posonlyargs, *signature.args, *filter(None, [signature.vararg])]
        positional: list[Things] = [{self._input(parameter)} for parameter in ordered]
        if receivers is not None:
            positional[: bool(signature.posonlyargs or signature.args)] = [receivers]
        named = [parameter for parameter in parameters(signature) if parameter not in ordered]
        keywords = tuple((parameter.arg, frozenset([self._input(parameter)])) for parameter in named)
        return Arguments.of(*positional)._replace(keywords=keywords, may_omit=True)

    def _input(self, site: ast.AST) -> Thing:
        return self._machine.store.thing(Sort.OPAQUE, (site, self), INPUT)


def _is_public(scope: Scope) -> bool:
    while scope.parent:
        is_private = scope.name[0] in "_<" and not scope.name.endswith("__") and scope.kind is not Kind.TYPE_PARAMETERS
        if is_private or scope.parent.kind in (Kind.FUNCTION, Kind.LAMBDA):
            return False
        scope = scope.parent
    return True
