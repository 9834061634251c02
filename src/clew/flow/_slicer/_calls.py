"""Python's protocols on abstract objects: calls, and the making of instances."""

import ast
from abc import ABC, abstractmethod

from clew.flow._slicer._heap import Slot, select
from clew.flow._slicer._objects import Objects, once
from clew.flow._slicer._routine import Activation
from clew.flow._slicer._store import Link
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.flow._syntax import parameters


class Calls(Objects, ABC):
    @abstractmethod
    def enter(self, thing: Thing, giver: Thing | None = None) -> Activation:
        """Set the body of a function, class or module running."""

    @abstractmethod
    def call_library(self, callee: Thing, arguments: Arguments) -> Things:
        """Call a library's function, a built-in method, or an opaque object."""

    @abstractmethod
    def container_method(self, name: str) -> Thing:
        """Return the library's function that a container's method is."""

    def call(self, callees: Things, arguments: Arguments) -> Things:
        results: set[Thing] = set()
        receivers: dict[Thing, list[Thing]] = {}
        for callee in callees:
            if callee.sort is Sort.METHOD and isinstance(callee.site, Thing) and callee.site.sort is Sort.FUNCTION:
                receivers.setdefault(callee.site, []).append(callee.detail)
            elif callee.sort is Sort.METHOD and isinstance(callee.site, str) and callee.detail.sort is Sort.CONTAINER:
                receivers.setdefault(self.container_method(callee.site), []).append(callee.detail)
            else:
                results |= self._call(callee, arguments)
        return results.union(*(self._call(function, arguments.after(*bound)) for function, bound in receivers.items()))

    @once
    def _call(self, callee: Thing, arguments: Arguments) -> Things:
        match callee.sort:
            case Sort.FUNCTION:
                self._pass(activation := self.enter(callee, arguments.giver), arguments)
                if generator := self.generator(activation):
                    return {generator}
                return self.store.read((activation, Slot.RETURN), Link.CALLEE)
            case Sort.METHOD if isinstance(callee.site, Thing):
                return self.escape({callee, *arguments.all()})
            case Sort.METHOD if callee.site is None:
                functions = set(select(self.lookup(callee.detail.detail, None), Sort.FUNCTION))
                return self.call(functions, arguments.after(callee.detail))
            case Sort.METHOD | Sort.LIBRARY | Sort.OPAQUE:
                return self.call_library(callee, arguments)
            case Sort.CLASS:
                return self._instantiate(callee, arguments)
            case Sort.INSTANCE:
                return self.special(callee, "__call__", arguments)
            case Sort.WRAPPER if callee.detail == "staticmethod":
                return self.call(self.get(callee, "getter"), arguments)
            case Sort.WORLD:
                return self.escape(arguments.all())
            case Sort.CONTAINER if callee.detail and callee.site[1] == "":  # A context manager is a decorator too.
                return self.escape({callee, *arguments.all()})
        return NOTHING

    def generator(self, activation: Activation) -> Thing | None:
        """Return the generator or coroutine that an activation is the body of."""
        suspends = activation.routine.suspends
        return self.store.thing(Sort.CONTAINER, (activation, ""), activation.start) if suspends else None

    def _pass(self, activation: Activation, arguments: Arguments) -> None:
        signature: ast.arguments = activation.routine.root.args
        ordered = signature.posonlyargs + signature.args
        nameable = {parameter.arg for parameter in signature.args + signature.kwonlyargs}
        keywords = nameable.intersection(name for name, _ in arguments.keywords)
        for position, parameter in enumerate(parameters(signature)):
            if parameter is signature.vararg:
                things = arguments.unnamed(len(ordered))
            elif parameter is signature.kwarg:
                things = arguments.spread.union(
                    *(things for name, things in arguments.keywords if name not in nameable)
                )
            elif position < min(len(ordered), len(arguments.positional)):
                things = arguments.positional[position]
            else:
                things = arguments.named(parameter.arg) | arguments.spread
            is_given = position < min(len(ordered), len(arguments.positional)) or parameter.arg in keywords
            if arguments.may_omit or not is_given:
                things |= self.default(activation.thing, parameter)
            self.store.write((activation, parameter, Slot.ARGUMENT), things)

    def default(self, function: Thing, parameter: object) -> Things:
        return self.store.read((function, parameter))

    def _instantiate(self, cls: Thing, arguments: Arguments) -> Things:
        made = set(self.special(cls, "__new__", arguments.after(cls)))
        is_made_here = any(self.project.is_sure_to_define(one.site, "__new__") for one in self.ancestors(cls))
        if not is_made_here or WORLD in made or select(made, Sort.OPAQUE):
            made.add(self.allocate(cls))
        for instance in select(made, Sort.INSTANCE):
            self.special(instance, "__init__", arguments)
            if self.is_record(cls):
                self.fill_record(instance, arguments)
        return made

    def allocate(self, cls: Thing) -> Thing:
        instance = self.store.thing(Sort.INSTANCE, (self.site, self.unit.home), cls)
        self.put(instance, name="__class__")
        if not self.as_library and self.lookup(cls, "__del__"):
            self.escape({instance})
        if not self.unit.home or self.unit.home.thing.sort is not Sort.FUNCTION:
            self.publish(instance)
        return instance

    def publish(self, instance: Thing) -> None:
        """Let an importer call the methods of an instance."""
        for ancestor in self.ancestors(instance.detail):
            self.store.write((ancestor, Slot.INSTANCES), {instance})

    def fill_record(self, instance: Thing, arguments: Arguments) -> None:
        defaults = self.lookup(instance.detail, "__annotations__")
        values = Arguments.of(spread=arguments.all() | defaults)
        self.keep(instance, values)
        for factory in select(defaults, Sort.OPAQUE):
            self.put(instance, self.run_lent(factory, is_called=True))
        if WORLD in defaults:
            self.escape({instance})
        self.special(instance, "__post_init__", values)

    def keep(self, instance: Thing, arguments: Arguments) -> None:
        """Store arguments in an instance, as the constructor of a dataclass or an exception does."""
        if arguments.all():
            self.put(instance, {self.container(arguments.all(), part="args")}, "args")
        self.put(instance, arguments.all())
        for cls in self.ancestors(instance.detail) if instance.detail else ():
            for statement in cls.site.body:
                if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                    self.assign({instance}, statement.target.id, arguments.all())
