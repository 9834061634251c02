"""Python's protocols on abstract objects: calls, and the making of instances."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping

from clew.flow._slicer._activations import Activations
from clew.flow._slicer._heap import Setting, Slot, select, union
from clew.flow._slicer._objects import Objects, once
from clew.flow._slicer._project import Project
from clew.flow._slicer._routine import Activation
from clew.flow._slicer._store import Limits, Link
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.flow._syntax import Function, parameters

_EFFORT_OF_A_CALL = 10
_DEFAULTS = ("__defaults__", "__kwdefaults__")
_CALLED_WITH_RECEIVER = (Sort.FUNCTION, Sort.LIBRARY)


class Calls(Objects, ABC):
    def __init__(self, project: Project, setting: Setting) -> None:
        super().__init__(project, setting)
        self.activations = Activations(project, self.store, setting.runs_as_main, self._begin)
        self.functions: dict[Thing, None] = {}
        """Every function that is made."""

    @abstractmethod
    def interpret(self, activation: Activation) -> None:
        """Have every statement of a new activation interpreted."""

    @abstractmethod
    def call_library(self, callee: Thing, arguments: Arguments) -> Things:
        """Call a library's function, a built-in method, or an opaque object."""

    @abstractmethod
    def container_method(self, name: str) -> Thing:
        """Return the library's function that a container's method is."""

    def enter(self, body: Thing) -> None:
        """Set the body of a class or a module running."""
        self.run(self.activations.only(body).start)

    def begin_calls(self, are_earlier: bool) -> None:
        """Go on to an importer's earlier calls, or to its last. Keep them apart from all that has run."""
        self.is_earlier = are_earlier
        limits = self.setting.limits
        if not (are_earlier or limits.activations):  # The last call may be simple, however tangled the others were.
            limits = limits._replace(activations=Limits().activations, then=limits)
        self.store.limit(limits)
        if self.as_library:
            self.store.freeze(unit for activation in self.activations.all for unit in activation.units.values())
        self.activations.start_afresh()

    def _begin(self, activation: Activation) -> None:
        self.interpret(activation)
        if activation.thing.sort is Sort.MODULE:
            self.store.write(Slot.MODULES, {activation.thing})
        if self.as_library:
            self.store.include((activation, Slot.DISTURBED), (activation, Slot.SEEN))
            if not self.unit.home:
                self.store.include((self.activations.all[0], Slot.DISTURBED), (activation, Slot.SEEN))

    def _activation(self, function: Thing, arguments: Arguments) -> Activation:
        if self.store.peek(calls := (function, Slot.CALLS)):  # All calls of a memoised function share their results.
            self.store.write(calls, is_known=False)
            self.store.note(calls)
            self.contents(arguments.all())
            for name in ("__hash__", "__eq__"):
                self.special_of_all(select(arguments.all(), Sort.INSTANCE), name, Arguments.of(arguments.all()))
            return self.activations.only(function)
        if arguments.giver:
            return self.activations.of_callback(function, arguments.giver)
        return self.activations.of_call(function, self.site, not self.unit.home and self.unit is not self.library)

    def call(self, callees: Things, arguments: Arguments) -> Things:
        results: set[Thing] = set()
        receivers: dict[Thing, list[Thing]] = {}
        for callee in callees:
            if (
                callee.sort is Sort.METHOD
                and isinstance(callee.site, Thing)
                and callee.site.sort in _CALLED_WITH_RECEIVER
            ):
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
                activation = self._activation(callee, arguments)
                self.run(activation.start)
                self._pass(activation, arguments)
                self.store.spend(_EFFORT_OF_A_CALL)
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
                things |= self._default(activation.thing, parameter)
            self.store.write((activation, parameter, Slot.ARGUMENT), things)

    def define_function(self, node: Function, here: Activation, defaults: Mapping[ast.arg, Things]) -> Thing:
        function = self.store.thing(Sort.FUNCTION, node, here)
        self.functions[function] = None
        for parameter, things in defaults.items():
            self.store.write((function, parameter), things)
        for name in self.survey.loaded.intersection(_DEFAULTS):
            self.put(function, {self.container(union(defaults.values()), part="default values")}, name)
        return function

    def _default(self, function: Thing, parameter: ast.arg) -> Things:
        found = self.store.read((function, parameter))
        for name in self.survey.loaded.intersection(_DEFAULTS):
            found |= union(self.items(one) if one.sort is Sort.CONTAINER else {one} for one in self.get(function, name))
        return found

    def throw(self, things: Things) -> Things:
        """Raise exceptions or their classes, and return the exceptions."""
        classes = {thing for thing in things if thing.sort in (Sort.CLASS, Sort.LIBRARY)}
        exceptions = (things - classes) | self.call(classes, Arguments())
        self.raise_in(self.unit.home, exceptions)
        return exceptions

    def _instantiate(self, cls: Thing, arguments: Arguments) -> Things:
        made = set(self.special(cls, "__new__", arguments.after(cls)))
        is_made_here = self._is_defined_in(self.ancestors(cls), "__new__")
        if not is_made_here or WORLD in made or select(made, Sort.OPAQUE):
            made.add(self.allocate(cls))
        for instance in select(made, Sort.INSTANCE):
            self.special(instance, "__init__", arguments)
            if self.is_record(cls):
                self.fill_record(instance, arguments)
        return made

    def allocate(self, cls: Thing) -> Thing:
        instance = self.store.thing(Sort.INSTANCE, (self.site, self.unit.home), cls)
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
