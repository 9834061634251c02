"""Interpreting statements and patterns over abstract objects."""

import ast
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from clew.flow._slicer._expressions import Expressions
from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._operators import COMPARING
from clew.flow._slicer._routine import Activation, Work
from clew.flow._slicer._store import Link, Task
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.flow._steps import Role
from clew.flow._syntax import children


class Interpreter(Expressions):
    """Runs the module, and each body that turns out to be called."""

    def schedule(self, activation: Activation) -> None:
        for part, unit in activation.units.items():
            self.store.schedule(Task(unit, partial(self._run, activation, work)) for work in part.work)

    def _run(self, activation: Activation, work: Work) -> None:
        role, syntax, expressions = work
        self.here, self.values, routine, unit = activation, activation.values, activation.routine, self.unit
        for self.site in expressions:
            argument = routine.arguments.get(self.site)
            self.store.unit = activation.units[argument] if argument else unit
            self.values[self.site] = self.evaluate(self.site)
        self.site, self.store.unit = syntax, unit
        if role is Role.RUN and isinstance(syntax, ast.expr):
            self.store.write((activation, syntax, Slot.RETURN), self.values[syntax])
            if isinstance(routine.root, ast.Lambda):
                self._give(self.values[syntax])
            elif syntax in routine.tests:
                self.test(self.values[syntax])
        elif execute := _STATEMENTS.get((role, type(syntax))):
            execute(self, syntax)

    def _saved(self, syntax: ast.AST) -> Things:
        """Return what an earlier step of the same statement has evaluated."""
        return self.store.read((self.here, syntax, Slot.RETURN), Link.LOCAL)

    def _signature(self, node: ast.arguments) -> None:
        for parameter, part in self.here.routine.parameters.items():
            self.site, self.store.unit = parameter, self.here.units[part]
            things: Things = self.store.read((self.here, self.site, Slot.ARGUMENT), Link.CALLER)
            self.define(self.site, {self.container(things)} if self.site in (node.vararg, node.kwarg) else things)

    def _decorate(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, things: Things) -> None:
        for self.site in reversed(node.decorator_list):
            things = self.call(self.values[self.site], Arguments.of(things))
        self.define(node, things)

    def _class(self, node: ast.ClassDef) -> None:
        cls, arguments = self.store.thing(Sort.CLASS, node, self.here), self._arguments(node, node.bases)
        self.enter(cls)
        self.inherit(cls, arguments.unnamed())
        if (metaclasses := arguments.named("metaclass")) and all(map(self.is_empty, metaclasses)):
            self.inherit(cls, metaclasses)
        elif any(keyword.arg in ("metaclass", None) for keyword in node.keywords):
            self.escape({cls, *arguments.all()})
        hooks = union(self.lookup(base, "__init_subclass__") for base in select(arguments.unnamed(), Sort.CLASS))
        self.call(hooks, arguments._replace(positional=()).after(cls))
        if "__set_name__" in self.hooks:
            for member in select(self.get(cls), Sort.INSTANCE):
                self.special(member, "__set_name__", Arguments.of({cls}))
        self._decorate(node, {cls})

    def _give(self, things: Things) -> None:
        if generator := self.generator(self.here):
            self.store.write((generator, Slot.RETURN), things)
            self.keep(stop := self.store.thing(Sort.INSTANCE, generator), Arguments.of(things))
            self.raise_in(self.here, {stop})
        else:
            self.store.write((self.here, Slot.RETURN), things)

    def _assignment(self, node: ast.Assign) -> None:
        for target in node.targets:
            self.store_in(target, self.values[node.value])

    def _annotated_assignment(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.store_in(node.target, self.values[node.value])
        if self.here.thing.sort is Sort.CLASS:
            self.put(self.here.thing, self.values[node.value], "__annotations__")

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
                if self.project.find(f"{source}.{alias.name}") or f"{source}.{alias.name}" in self.project.skipped:
                    self._import_module(f"{source}.{alias.name}")
                self.define(alias, self.load(modules, alias.name))
            else:
                self.define(alias, {WORLD} if WORLD in modules else self.imported(f"{source}.{alias.name}"))

    def _import_module(self, dotted: str) -> Things:
        """Run a module of the project, and the packages around it. Return any module."""
        above, _, last = dotted.rpartition(".")
        package = dotted.partition(".")[0]
        if package in sys.stdlib_module_names and not self.project.find(package):
            return self.imported(dotted)
        parents = select(self._import_module(above), Sort.MODULE) if above.strip(".") else []
        if module := self.project.find(dotted):
            thing = self.module(module)
            if module is not self.project.main:
                self.enter(thing)
        else:
            self.escape(NOTHING)  # Importing it runs code that may change what other modules do.
            (thing,) = self.imported(dotted) if not parents and package else [WORLD]
        for parent in parents:
            self.adopt(parent, last, thing)
        return {thing}

    def _raise(self, node: ast.Raise) -> None:
        self.unit.throws = True
        for exception in self.throw(self.values[node.exc]):
            if node.cause:
                self.put(exception, self.throw(self.values[node.cause]), "__cause__")

    def _fail(self, node: ast.Assert) -> None:
        self.unit.throws = True
        self.throw(self.call(self.imported("builtins.AssertionError"), Arguments.of(self.values[node.msg])))

    def _for_target(self, node: ast.For | ast.AsyncFor) -> None:
        self.store_in(node.target, self.iterate(self._saved(node.iter)))

    def _manage(self, item: ast.withitem, verb: str, arguments: Arguments) -> Things:
        managers = self._saved(item)
        results = set(self.escape(arguments.all()) if WORLD in managers else NOTHING)
        for generator in select(managers, Sort.CONTAINER):  # That is what `contextmanager` is modelled to return.
            if generator.detail:
                self.raise_in(generator.detail.home, arguments.at(1))
                results |= self.items(generator)
        for manager in select(managers, Sort.OPAQUE):
            results |= self.call({manager}, Arguments())
        for manager in select(managers, Sort.INSTANCE):
            results |= self.special(manager, f"__{verb}__", arguments)
            results |= self.result_of(self.special(manager, f"__a{verb}__", arguments))
        return results

    def _enter_context(self, item: ast.withitem) -> None:
        self.store.write((self.here, item, Slot.RETURN), self.values[item.context_expr])
        for manager in select(self.values[item.context_expr], Sort.INSTANCE):  # Both methods are looked up first.
            self.lookup(manager.detail, "__exit__")
            self.lookup(manager.detail, "__aexit__")
        self.store.write((self.here, item), self._manage(item, "enter", Arguments()))

    def _with_target(self, item: ast.withitem) -> None:
        if item.optional_vars:
            self.store_in(item.optional_vars, self.store.read((self.here, item), Link.LOCAL))

    def _leave_context(self, item: ast.withitem) -> None:
        self.test(self._manage(item, "exit", Arguments.of(self.type_of(self.raised()), self.raised())))

    def _handler(self, node: ast.ExceptHandler) -> None:
        self.observe(self.values[node.type], ())
        if node.name:
            self.define(node, {one for one in self.raised() if self._may_catch(self.values[node.type], one)})

    def _may_catch(self, classes: Things, exception: Thing) -> bool:
        """A handler that names only the project's classes catches only their instances."""
        is_ours = exception.sort is Sort.INSTANCE and all(cls.sort is Sort.CLASS for cls in classes)
        if not is_ours or self.here.routine.catches_groups:
            return True
        return bool(exception.detail) and not classes.isdisjoint(self.ancestors(exception.detail))

    def _case(self, node: ast.match_case) -> None:
        self._match(node.pattern, self._saved(self.here.routine.subjects[node]))

    def _match(self, pattern: ast.pattern, subjects: Things) -> None:
        self.site, parts = pattern, subjects
        match pattern:
            case ast.MatchValue(value=value):
                self.observe(subjects | self.values[value], COMPARING)
            case ast.MatchSequence() | ast.MatchMapping():
                # A class of this file is a sequence or a mapping only with the library's help.
                parts = self.iterate({one for one in subjects if one.sort is not Sort.INSTANCE or one in self.escaped})
                for instance in select(subjects, Sort.INSTANCE):
                    parts |= self.special(instance, "__getitem__", Arguments())
            case ast.MatchClass(patterns=positional, kwd_attrs=names, kwd_patterns=named):
                self.unit.catches = True
                for name, inner in zip(names, named, strict=True):
                    self._match(inner, self.load(subjects, name))
                instances = {one for one in subjects if one.sort in (Sort.INSTANCE, Sort.WORLD, Sort.OPAQUE)}
                for inner in positional:
                    self._match(inner, subjects | self.load(instances, None))
                return
        if getattr(pattern, "name", None) or getattr(pattern, "rest", None):
            self.define(pattern, parts if isinstance(pattern, ast.MatchAs) else {self.container(parts)})
        for inner in children(pattern):
            if isinstance(inner, ast.pattern):
                self._match(inner, parts)


_STATEMENTS: dict[tuple[Role, type | None], Callable[[Interpreter, Any], object]] = {
    (Role.RUN, ast.arguments): Interpreter._signature,
    (Role.RUN, ast.FunctionDef): lambda self, node: self._decorate(node, self._function(node)),
    (Role.RUN, ast.AsyncFunctionDef): lambda self, node: self._decorate(node, self._function(node)),
    (Role.RUN, ast.ClassDef): Interpreter._class,
    (Role.RUN, getattr(ast, "TypeAlias", None)): lambda self, node: self.store_in(node.name, self._template(node)),
    (Role.RUN, ast.Return): lambda self, node: self._give(self.values[node.value]),
    (Role.RUN, ast.Assign): Interpreter._assignment,
    (Role.RUN, ast.AnnAssign): Interpreter._annotated_assignment,
    (Role.RUN, ast.AugAssign): Interpreter.augment,
    (Role.RUN, ast.Delete): Interpreter._deletion,
    (Role.RUN, ast.Import): Interpreter._import,
    (Role.RUN, ast.ImportFrom): Interpreter._import_from,
    (Role.RUN, ast.Raise): Interpreter._raise,
    (Role.RUN, ast.Assert): lambda self, node: self.test(self.values[node.test]),
    (Role.FAIL, ast.Assert): Interpreter._fail,
    (Role.BIND, ast.For): Interpreter._for_target,
    (Role.BIND, ast.AsyncFor): Interpreter._for_target,
    (Role.RUN, ast.withitem): Interpreter._enter_context,
    (Role.BIND, ast.withitem): Interpreter._with_target,
    (Role.LEAVE, ast.withitem): Interpreter._leave_context,
    (Role.RUN, ast.ExceptHandler): Interpreter._handler,
    (Role.RUN, ast.match_case): Interpreter._case,
}
