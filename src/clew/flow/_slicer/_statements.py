"""Interpreting statements and patterns over abstract objects."""

import ast
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from clew.flow._slicer._expressions import Expressions
from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._operators import EQUATING
from clew.flow._slicer._routine import Activation, Work
from clew.flow._slicer._store import Link, Task
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.flow._steps import Role
from clew.flow._syntax import children


def interpret(machine: Machine, activation: Activation) -> None:
    """Make a task of every step of a new activation."""
    run = Statements(machine, activation).run
    for part, unit in activation.units.items():
        machine.store.schedule(Task(unit, partial(run, work)) for work in part.work)


class Statements(Expressions):
    """The interpreter of one activation."""

    def run(self, work: Work) -> None:
        role, syntax, expressions = work
        activation, routine, unit = self.here, self.here.routine, self.store.unit
        for expression in expressions:
            argument = routine.arguments.get(expression)
            self.machine.site, self.store.unit = expression, activation.units[argument] if argument else unit
            self.values[expression] = self.evaluate(expression)
        self.machine.site, self.store.unit = syntax, unit
        if role is Role.RUN and isinstance(syntax, ast.expr):
            self.store.write((activation, syntax, Slot.RETURN), self.values[syntax])
            if isinstance(routine.root, ast.Lambda):
                self._give(self.values[syntax])
            elif syntax in routine.tests:
                self.machine.test(self.values[syntax])
        elif execute := _STATEMENTS.get((role, type(syntax))):
            execute(self, syntax)

    def _saved(self, syntax: ast.AST) -> Things:
        """Return what an earlier step of the same statement has evaluated."""
        return self.store.read((self.here, syntax, Slot.RETURN), Link.LOCAL)

    def _signature(self, node: ast.arguments) -> None:
        for parameter, part in self.here.routine.parameters.items():
            self.machine.site, self.store.unit = parameter, self.here.units[part]
            things: Things = self.store.read((self.here, parameter, Slot.ARGUMENT), Link.CALLER)
            is_collected = parameter in (node.vararg, node.kwarg)
            self.define(parameter, {self.machine.container(things)} if is_collected else things)

    def _decorate(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, things: Things) -> None:
        for decorator in reversed(node.decorator_list):
            self.machine.site = decorator
            things = self.machine.call(self.values[decorator], Arguments.of(things))
        self.define(node, things)

    def _class(self, node: ast.ClassDef) -> None:
        cls, arguments = self.store.thing(Sort.CLASS, node, self.here), self._arguments(node, node.bases)
        self.machine.enter(cls)
        self.machine.inherit(cls, arguments.unnamed())
        if (metaclasses := arguments.named("metaclass")) and all(map(self.machine.is_empty, metaclasses)):
            self.machine.inherit(cls, metaclasses)
        elif any(keyword.arg in ("metaclass", None) for keyword in node.keywords):
            self.machine.escape({cls, *arguments.all()})
        hooks = union(
            self.machine.lookup(base, "__init_subclass__") for base in select(arguments.unnamed(), Sort.CLASS)
        )
        self.machine.call(hooks, arguments._replace(positional=()).after(cls))
        if "__set_name__" in self.machine.hooks:
            for member in select(self.machine.get(cls), Sort.INSTANCE):
                self.machine.special(member, "__set_name__", Arguments.of({cls}))
        self._decorate(node, {cls})

    def _give(self, things: Things) -> None:
        if generator := self.machine.generator(self.here):
            self.store.write((generator, Slot.RETURN), things)
            self.machine.keep(stop := self.store.thing(Sort.INSTANCE, generator), Arguments.of(things))
            self.machine.raise_in(self.here, {stop})
        else:
            self.store.write((self.here, Slot.RETURN), things)

    def _assignment(self, node: ast.Assign) -> None:
        for target in node.targets:
            self.store_in(target, self.values[node.value])

    def _annotated_assignment(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.store_in(node.target, self.values[node.value])
        if self.here.thing.sort is Sort.CLASS:
            self.machine.put(self.here.thing, self.values[node.value], "__annotations__")

    def _deletion(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Attribute | ast.Subscript):  # Whether it raises depends on what is there.
                self.evaluate(target)
            self.store_in(target, NOTHING)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            things = self._import_module(alias.name)
            self.define(alias, things if alias.asname else self._import_module(alias.name.partition(".")[0]))

    def _import_from(self, node: ast.ImportFrom) -> None:
        source = self.here.routine.module.absolute(node)
        modules = self._import_module(source)
        for alias in node.names:
            if alias.name == "*":
                self.store.write((self.here.thing, Slot.BASES), set(select(modules, Sort.MODULE)) or {WORLD})
            elif select(modules, Sort.MODULE):
                if (
                    self.machine.project.find(f"{source}.{alias.name}")
                    or f"{source}.{alias.name}" in self.machine.project.skipped
                ):
                    self._import_module(f"{source}.{alias.name}")
                self.define(alias, self.machine.load(modules, alias.name))
            else:
                self.define(alias, {WORLD} if WORLD in modules else self.machine.imported(f"{source}.{alias.name}"))

    def _import_module(self, dotted: str) -> Things:
        """Run a module of the project, and the packages around it. Return any module."""
        above, _, last = dotted.rpartition(".")
        package = dotted.partition(".")[0]
        if package in sys.stdlib_module_names and not self.machine.project.find(package):
            return self.machine.imported(dotted)
        parents = select(self._import_module(above), Sort.MODULE) if above.strip(".") else []
        if module := self.machine.project.find(dotted):
            thing = self.machine.module(module)
            if module is not self.machine.project.main:
                self.machine.enter(thing)
        else:
            self.machine.escape(NOTHING)  # Importing it runs code that may change what other modules do.
            (thing,) = self.machine.imported(dotted) if not parents and package else [WORLD]
        for parent in parents:
            self._adopt(parent, last, thing)
        return {thing}

    def _adopt(self, package: Thing, name: str, module: Thing) -> None:
        """Make a module an attribute of its package. Every import of it does so, and none is to blame for it."""
        unit = self.store.unit
        self.store.unit = (self.machine.activations.only(module) if module.sort is Sort.MODULE else self.here).start
        self.machine.put(package, {module}, name)
        self.store.write((package, (Slot.ASSIGNED, name)), {module})
        self.store.unit = unit

    def _raise(self, node: ast.Raise) -> None:
        self.store.unit.throws = True
        for exception in self.machine.throw(self.values[node.exc]):
            if node.cause:
                self.machine.put(exception, self.machine.throw(self.values[node.cause]), "__cause__")

    def _fail(self, node: ast.Assert) -> None:
        self.store.unit.throws = True
        self.machine.throw(
            self.machine.call(self.machine.imported("builtins.AssertionError"), Arguments.of(self.values[node.msg]))
        )

    def _for_target(self, node: ast.For | ast.AsyncFor) -> None:
        self.store_in(node.target, self.machine.iterate(self._saved(node.iter)))

    def _manage(self, item: ast.withitem, verb: str, arguments: Arguments) -> Things:
        managers = self._saved(item)
        results = set(self.machine.escape(arguments.all()) if WORLD in managers else NOTHING)
        for generator in select(managers, Sort.CONTAINER):  # That is what `contextmanager` is modelled to return.
            if generator.detail:
                self.machine.raise_in(generator.detail.home, arguments.at(1))
                results |= self.machine.items(generator)
        for manager in select(managers, Sort.OPAQUE):
            results |= self.machine.call({manager}, Arguments())
        for manager in select(managers, Sort.INSTANCE):
            results |= self.machine.special(manager, f"__{verb}__", arguments)
            results |= self.machine.result_of(self.machine.special(manager, f"__a{verb}__", arguments))
        return results

    def _enter_context(self, item: ast.withitem) -> None:
        self.store.write((self.here, item, Slot.RETURN), self.values[item.context_expr])
        for manager in select(self.values[item.context_expr], Sort.INSTANCE):  # Both methods are looked up first.
            self.machine.lookup(manager.detail, "__exit__")
            self.machine.lookup(manager.detail, "__aexit__")
        self.store.write((self.here, item), self._manage(item, "enter", Arguments()))

    def _with_target(self, item: ast.withitem) -> None:
        if item.optional_vars:
            self.store_in(item.optional_vars, self.store.read((self.here, item), Link.LOCAL))

    def _leave_context(self, item: ast.withitem) -> None:
        self.machine.test(
            self._manage(item, "exit", Arguments.of(self.machine.type_of(self.machine.raised()), self.machine.raised()))
        )

    def _handler(self, node: ast.ExceptHandler) -> None:
        self.machine.observe(self.values[node.type], ())
        if node.name:
            self.define(node, {one for one in self.machine.raised() if self._may_catch(self.values[node.type], one)})

    def _may_catch(self, classes: Things, exception: Thing) -> bool:
        """A handler that names only the project's classes catches only their instances."""
        is_ours = exception.sort is Sort.INSTANCE and all(cls.sort is Sort.CLASS for cls in classes)
        if not is_ours or self.here.routine.catches_groups:
            return True
        return bool(exception.detail) and not classes.isdisjoint(self.machine.ancestors(exception.detail))

    def _case(self, node: ast.match_case) -> None:
        self._match(node.pattern, self._saved(self.here.routine.subjects[node]))

    def _match(self, pattern: ast.pattern, subjects: Things) -> None:
        self.machine.site, parts = pattern, subjects
        match pattern:
            case ast.MatchValue(value=value):
                self.machine.observe(subjects | self.values[value], EQUATING)
            case ast.MatchSequence() | ast.MatchMapping():
                # A class of this file is a sequence or a mapping only with the library's help.
                parts = self.machine.iterate(
                    {one for one in subjects if one.sort is not Sort.INSTANCE or one in self.machine.escaped}
                )
                for instance in select(subjects, Sort.INSTANCE):
                    parts |= self.machine.special(instance, "__getitem__", Arguments())
            case ast.MatchClass(patterns=positional, kwd_attrs=names, kwd_patterns=named):
                self.store.unit.catches = True
                for name, inner in zip(names, named, strict=True):
                    self._match(inner, self.machine.load(subjects, name))
                instances = {one for one in subjects if one.sort in (Sort.INSTANCE, Sort.WORLD, Sort.OPAQUE)}
                for inner in positional:
                    self._match(inner, subjects | self.machine.load(instances, None))
                return
        if getattr(pattern, "name", None) or getattr(pattern, "rest", None):
            self.define(pattern, parts if isinstance(pattern, ast.MatchAs) else {self.machine.container(parts)})
        for inner in children(pattern):
            if isinstance(inner, ast.pattern):
                self._match(inner, parts)


_STATEMENTS: dict[tuple[Role, type | None], Callable[[Statements, Any], object]] = {
    (Role.RUN, ast.arguments): Statements._signature,
    (Role.RUN, ast.FunctionDef): lambda self, node: self._decorate(node, self._function(node)),
    (Role.RUN, ast.AsyncFunctionDef): lambda self, node: self._decorate(node, self._function(node)),
    (Role.RUN, ast.ClassDef): Statements._class,
    (Role.RUN, getattr(ast, "TypeAlias", None)): lambda self, node: self.store_in(node.name, self._template(node)),
    (Role.RUN, ast.Return): lambda self, node: self._give(self.values[node.value]),
    (Role.RUN, ast.Assign): Statements._assignment,
    (Role.RUN, ast.AnnAssign): Statements._annotated_assignment,
    (Role.RUN, ast.AugAssign): Statements._augmented_assignment,
    (Role.RUN, ast.Delete): Statements._deletion,
    (Role.RUN, ast.Import): Statements._import,
    (Role.RUN, ast.ImportFrom): Statements._import_from,
    (Role.RUN, ast.Raise): Statements._raise,
    (Role.RUN, ast.Assert): lambda self, node: self.machine.test(self.values[node.test]),
    (Role.FAIL, ast.Assert): Statements._fail,
    (Role.BIND, ast.For): Statements._for_target,
    (Role.BIND, ast.AsyncFor): Statements._for_target,
    (Role.RUN, ast.withitem): Statements._enter_context,
    (Role.BIND, ast.withitem): Statements._with_target,
    (Role.LEAVE, ast.withitem): Statements._leave_context,
    (Role.RUN, ast.ExceptHandler): Statements._handler,
    (Role.RUN, ast.match_case): Statements._case,
}
