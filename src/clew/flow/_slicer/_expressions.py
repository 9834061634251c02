"""Interpreting expressions and targets over abstract objects. An expression's operands are in `values` already."""

import ast
from abc import ABC
from collections.abc import Callable, Hashable
from typing import Any

from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._operators import COMPARING, SHOWING
from clew.flow._slicer._project import Project
from clew.flow._slicer._reflection import Reflection
from clew.flow._slicer._routine import Part
from clew.flow._slicer._store import Limits, Link
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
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


class Expressions(Reflection, ABC):
    def __init__(self, project: Project, as_library: bool, limits: Limits) -> None:
        super().__init__(project, as_library, limits)
        self.functions: dict[Thing, None] = {}
        """Every function that is made."""
        self.values: dict[ast.AST | None, Things]
        """Those of `here`."""

    def evaluate(self, node: ast.AST) -> Things:
        return _EXPRESSIONS.get(type(node), Expressions._template)(self, node) or NOTHING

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

    def _operands(self, node: ast.AST) -> Things:
        return union(self.values.get(child, NOTHING) for child in children(node))

    def _attribute(self, node: ast.Attribute) -> Things:
        owners = self.values[node.value]
        opaque = set(select(owners, Sort.OPAQUE)) if node in self.here.routine.callees else NOTHING
        methods = {self.store.thing(Sort.METHOD, node.attr, owner) for owner in opaque}
        others = self.string_method(node.attr) | self.reflect(owners, node.attr)
        return self.load(owners - opaque, node.attr) | methods | others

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
        self.keep_defaults(function, union(self.values[default] for default in defaults))
        return {function}

    def augment(self, node: ast.AugAssign) -> None:
        old, name = self.evaluate(node.target), _OPERATORS[type(node.op)]
        self.store_in(node.target, self.operate(name, old, self.values[node.value], True, _has_literal(node.value)))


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


_EXPRESSIONS: dict[type, Callable[[Expressions, Any], Things | None]] = {
    **dict.fromkeys((ast.Constant, ast.JoinedStr), lambda self, node: None),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), Expressions._display),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Expressions._comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.Await), Expressions._yield),
    ast.Name: Expressions._name,
    ast.Attribute: Expressions._attribute,
    ast.Subscript: Expressions._subscript,
    ast.Slice: Expressions._operands,
    ast.Starred: lambda self, node: self.iterate(self.values[node.value]),
    ast.Dict: Expressions._dictionary,
    ast.comprehension: Expressions._clause,
    ast.NamedExpr: Expressions._walrus,
    ast.BoolOp: Expressions._boolean,
    ast.IfExp: Expressions._conditional,
    ast.BinOp: Expressions._binary,
    ast.UnaryOp: Expressions._unary,
    ast.Compare: Expressions._comparison,
    ast.FormattedValue: Expressions._formatted,
    ast.Call: Expressions._call_expression,
    ast.Lambda: Expressions._function,
}
