"""Interpreting statements, expressions and patterns over abstract objects."""

import ast
import sys
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._operators import COMPARING, SHOWING
from clew.flow._slicer._project import Project
from clew.flow._slicer._routine import Activation, Part, Work
from clew.flow._slicer._store import NOTHING, WORLD, Arguments, Limits, Link, Sort, Task, Thing, Things
from clew.flow._slicer._variables import Variables
from clew.flow._steps import Role
from clew.flow._syntax import Comprehension, children, parameters

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.Mod: "mod",
    ast.FloorDiv: "floordiv",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.BitAnd: "and",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}


class Interpreter(Variables):
    """Runs the module, and each body that turns out to be called."""

    def __init__(self, project: Project, as_library: bool, limits: Limits) -> None:
        super().__init__(project, as_library, limits)
        self.functions: dict[Thing, None] = {}
        """Every function that is made."""
        self.values: dict[ast.AST | None, Things]
        """Those of `here`."""

    def schedule(self, activation: Activation) -> None:
        for part, unit in activation.units.items():
            self.store.schedule(Task(unit, partial(self._run, activation, work)) for work in part.work)

    def _run(self, activation: Activation, work: Work) -> None:
        role, syntax, expressions = work
        self.here, self.values, routine, unit = activation, activation.values, activation.routine, self.unit
        for self.site in expressions:
            argument = routine.arguments.get(self.site)
            self.store.unit = activation.units[argument] if argument else unit
            evaluate = _EXPRESSIONS.get(type(self.site), Interpreter._template)
            self.values[self.site] = evaluate(self, self.site) or NOTHING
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

    def _name(self, node: ast.Name) -> Things:
        return union(map(self.read_variable, self.here.routine.module.chains.uses.get(node, ())))

    def store_in(self, target: ast.expr, things: Things) -> None:
        """Assign to a target, or delete it."""
        match target:
            case ast.Name():
                self.define(target, things)
            case ast.Attribute(value=owner, attr=name):
                self.assign(self.values[owner], name, things)
            case ast.Subscript(value=owner, slice=key):
                spliced = self.iterate(things) if isinstance(key, ast.Slice) else NOTHING
                constant = _constant_key(key)
                constant = constant if isinstance(constant, str) else None  # The items of a list move.
                self.assign_item(self.values[owner], self.values[key], constant, things | spliced)
            case ast.Starred(value=inner):
                site, self.site = self.site, target
                self.store_in(inner, {self.container(things)})
                self.site = site
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                starred = any(isinstance(inner, ast.Starred) for inner in targets)
                tuples = [] if starred else [one for one in select(things, Sort.CONTAINER) if one.site[1] == "tuple"]
                others = self.iterate(things - set(tuples))
                for position, inner in enumerate(targets):
                    self.store_in(inner, others | union(self.get(one, position) for one in tuples))

    # Expressions. Their operands are in `values` already.

    def _operands(self, node: ast.AST) -> Things:
        return union(self.values.get(child, NOTHING) for child in children(node))

    def _attribute(self, node: ast.Attribute) -> Things:
        owners = self.values[node.value]
        opaque = set(select(owners, Sort.OPAQUE)) if node in self.here.routine.callees else NOTHING
        methods = {self.store.thing(Sort.METHOD, node.attr, owner) for owner in opaque}
        return self.load(owners - opaque, node.attr) | methods | self.string_method(node.attr)

    def _subscript(self, node: ast.Subscript) -> Things:
        owners, keys = self.values[node.value], self.values[node.slice]
        if not isinstance(node.slice, ast.Slice):
            return self.subscript(owners, keys, _constant_key(node.slice))
        containers = set(select(owners, Sort.CONTAINER))
        copies = {self.container(self.iterate(containers))} if containers else NOTHING
        return copies | self.subscript(owners - containers, keys, None)

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> Things:
        things = self._operands(node)
        if isinstance(node, ast.Set):
            self.observe(things, COMPARING)
        if isinstance(node, ast.Tuple) and not things:
            return NOTHING  # It never changes.
        if not isinstance(node, ast.Tuple) or any(isinstance(element, ast.Starred) for element in node.elts):
            return {self.container(things)}
        made = self.container(part="tuple")
        for position, element in enumerate(node.elts):
            self.put(made, self.values[element], position)
        return {made}

    def _dictionary(self, node: ast.Dict) -> Things:
        made = self.container()
        for key, value in zip(node.keys, node.values, strict=True):
            things = self.values[value] if key else self.entries(self.values[value])
            constant = _constant_key(key)
            self.assign_item({made}, self.values[key], constant if isinstance(constant, str) else None, things)
        return {made}

    def _comprehension(self, node: Comprehension) -> Things:
        things = self._operands(node)
        if isinstance(node, ast.DictComp) and not node.value:
            things = self.entries(things)
        if isinstance(node, ast.SetComp | ast.DictComp):
            self.observe(things if isinstance(node, ast.SetComp) else self.values[node.key], COMPARING)
        return {self.container(things, lazy=isinstance(node, ast.GeneratorExp))}

    def _clause(self, node: ast.comprehension) -> None:
        self.store_in(node.target, self.iterate(self.values[node.iter]))
        self.test(union(self.values[test] for test in node.ifs))

    def _walrus(self, node: ast.NamedExpr) -> Things:
        self.store_in(node.target, self.values[node.value])
        return self.values[node.value]

    def _boolean(self, node: ast.BoolOp) -> Things:
        self.test(union(self.values[value] for value in node.values[:-1]))
        return self._operands(node)

    def _conditional(self, node: ast.IfExp) -> Things:
        self.test(self.values[node.test])
        return self.values[node.body] | self.values[node.orelse]

    def _binary(self, node: ast.BinOp) -> Things:
        left, right = self.values[node.left], self.values[node.right]
        return self.operate(_OPERATORS[type(node.op)], left, right, with_literal=_has_literal(node.left, node.right))

    def _unary(self, node: ast.UnaryOp) -> Things:
        operand = self.values[node.operand]
        if isinstance(node.op, ast.Not):
            self.test(operand)
            return NOTHING
        return self.operate(_OPERATORS[type(node.op)], operand, NOTHING)

    def _comparison(self, node: ast.Compare) -> Things:
        results: set[Thing] = set()
        for left, operator, right in zip([node.left, *node.comparators], node.ops, node.comparators, strict=False):
            first, second = self.values[left], self.values[right]
            if isinstance(operator, ast.In | ast.NotIn):
                for instance in select(second, Sort.INSTANCE):
                    self.special(instance, "__contains__", Arguments.of(first))
                if WORLD in second:
                    self.escape(first)
                self.observe(first | self.members(second), COMPARING)
            elif not isinstance(operator, ast.Is | ast.IsNot):
                results |= self.observe(first | second, COMPARING)
        return results

    def _formatted(self, node: ast.FormattedValue) -> None:
        self.observe(self.values[node.value], SHOWING)

    def _template(self, node: ast.AST) -> Things:
        """A template string hands its values to whatever reads it. So might syntax that is newer than this code."""
        return self.escape(self._operands(node))

    def _arguments(self, node: ast.Call | ast.ClassDef, positional: list[ast.expr]) -> Arguments:
        known = next((at for at, one in enumerate(positional) if isinstance(one, ast.Starred)), len(positional))
        spread = union(self.values[argument] for argument in positional[known:])
        spread |= self.entries(union(self.values[keyword.value] for keyword in node.keywords if not keyword.arg))
        keywords = tuple(
            (keyword.arg, frozenset(self.values[keyword.value])) for keyword in node.keywords if keyword.arg
        )
        return Arguments.of(*(self.values[one] for one in positional[:known]), spread=spread)._replace(
            keywords=keywords
        )

    def _call_expression(self, node: ast.Call) -> Things:
        callees, arguments = self.values[node.func], self._arguments(node, node.args)
        routine = self.here.routine
        scope = routine.body.scope
        if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args and scope.parameters:
            receivers = self.store.read((self.here, parameters(routine.root.args)[0]), Link.LOCAL)
            arguments = Arguments.of({self.here.home(scope.owner("__class__")).thing}, receivers)
        results = self.call(callees, arguments)
        for place, argument in (*enumerate(node.args), *((keyword.arg, keyword.value) for keyword in node.keywords)):
            if (part := routine.arguments.get(argument)) and part.syntax is argument:
                self.here.receivers[part] = {self._parameter(callee, place) for callee in callees}
        return results

    def _parameter(self, callee: Thing, place: int | str | None) -> Part | None:
        """Return the parameter that takes an argument, if the callee is a function of the project."""
        is_bound = callee.sort is Sort.METHOD and isinstance(callee.site, Thing)
        function = callee.site if is_bound else callee
        if function.sort is not Sort.FUNCTION or function.site not in self.routines:
            return None
        signature = function.site.args
        if isinstance(place, int):
            parameter = [*signature.posonlyargs, *signature.args][place + is_bound :][:1] or [signature.vararg]
        else:
            parameter = [one for one in signature.args + signature.kwonlyargs if one.arg == place] or [signature.kwarg]
        return self.routines[function.site].parameters.get(parameter[0])

    def _yield(self, node: ast.Yield | ast.YieldFrom | ast.Await) -> Things:
        things, generator = self.values[node.value], self.generator(self.here)
        sent: Things = self.store.read((generator, Slot.SENT))
        if isinstance(node, ast.Yield):
            yielded, result = things, sent
        else:
            awaited = union(self.special(one, "__await__", Arguments()) for one in select(things, Sort.INSTANCE))
            for delegate in things | awaited:
                self.store.write((delegate, Slot.SENT), sent)
            yielded, result = self.iterate(things | awaited), self.result_of(things)
            if WORLD in things:
                self.escape(sent)
        if generator:
            self.put(generator, yielded)
        return result

    def _function(self, node: ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef) -> Things:
        function, signature = self.store.thing(Sort.FUNCTION, node, self.here), node.args
        self.functions[function] = None
        ordered = signature.posonlyargs + signature.args
        with_defaults = ordered[len(ordered) - len(signature.defaults) :]
        defaults = [*signature.defaults, *signature.kw_defaults]
        for parameter, default in zip(with_defaults + signature.kwonlyargs, defaults, strict=True):
            if default:
                self.store.write((function, parameter), self.values[default])
        return {function}

    # Statements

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

    def _augmented_assignment(self, node: ast.AugAssign) -> None:
        old = _EXPRESSIONS[type(node.target)](self, node.target) or NOTHING
        name, literal = _OPERATORS[type(node.op)], _has_literal(node.value)
        self.store_in(node.target, self.operate(name, old, self.values[node.value], True, literal))

    def _deletion(self, node: ast.Delete) -> None:
        for target in node.targets:
            # Whether it raises depends on what is there.
            if isinstance(target, ast.Attribute):
                self._attribute(target)
            elif isinstance(target, ast.Subscript):
                self._subscript(target)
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


def _constant_key(key: ast.expr | None) -> Hashable:
    """Return the field for a literal string key or a position from the front, and None for any other key."""
    match key:
        case ast.Constant(value=str(text)):
            return f"[{text}]"
        case ast.Constant(value=int(position)):
            return position
    return None


def _has_literal(*operands: ast.expr) -> bool:
    return any(isinstance(operand, ast.Constant | ast.JoinedStr) for operand in operands)


_EXPRESSIONS: dict[type, Callable[[Interpreter, Any], Things | None]] = {
    **dict.fromkeys((ast.Constant, ast.JoinedStr), lambda self, node: None),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), Interpreter._display),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Interpreter._comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.Await), Interpreter._yield),
    ast.Name: Interpreter._name,
    ast.Attribute: Interpreter._attribute,
    ast.Subscript: Interpreter._subscript,
    ast.Slice: Interpreter._operands,
    ast.Starred: lambda self, node: self.iterate(self.values[node.value]),
    ast.Dict: Interpreter._dictionary,
    ast.comprehension: Interpreter._clause,
    ast.NamedExpr: Interpreter._walrus,
    ast.BoolOp: Interpreter._boolean,
    ast.IfExp: Interpreter._conditional,
    ast.BinOp: Interpreter._binary,
    ast.UnaryOp: Interpreter._unary,
    ast.Compare: Interpreter._comparison,
    ast.FormattedValue: Interpreter._formatted,
    ast.Call: Interpreter._call_expression,
    ast.Lambda: Interpreter._function,
}

_STATEMENTS: dict[tuple[Role, type | None], Callable[[Interpreter, Any], object]] = {
    (Role.RUN, ast.arguments): Interpreter._signature,
    (Role.RUN, ast.FunctionDef): lambda self, node: self._decorate(node, self._function(node)),
    (Role.RUN, ast.AsyncFunctionDef): lambda self, node: self._decorate(node, self._function(node)),
    (Role.RUN, ast.ClassDef): Interpreter._class,
    (Role.RUN, getattr(ast, "TypeAlias", None)): lambda self, node: self.store_in(node.name, self._template(node)),
    (Role.RUN, ast.Return): lambda self, node: self._give(self.values[node.value]),
    (Role.RUN, ast.Assign): Interpreter._assignment,
    (Role.RUN, ast.AnnAssign): Interpreter._annotated_assignment,
    (Role.RUN, ast.AugAssign): Interpreter._augmented_assignment,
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
