"""Interpreting expressions and targets over abstract objects. An expression's operands are in `values` already."""

import ast
from collections.abc import Callable, Hashable
from typing import Any

from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._machine import Machine
from clew.flow._slicer._operators import COMPARING, EQUATING, SHOWING
from clew.flow._slicer._reflection import reflect
from clew.flow._slicer._routine import Activation, Part
from clew.flow._slicer._store import Link
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Thing, Things
from clew.flow._slicer._variables import define, read
from clew.flow._syntax import Comprehension, Function, children, parameters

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
# Any other comparison may be reflected, or derived from another by `total_ordering`.
_EQUALITIES = {ast.Eq: EQUATING, ast.NotEq: (*EQUATING, "__ne__")}


class Expressions:
    """The interpreter of one activation's expressions."""

    def __init__(self, machine: Machine, here: Activation) -> None:
        self.machine, self.store, self.here, self.values = machine, machine.store, here, here.values

    def evaluate(self, node: ast.AST) -> Things:
        return _EXPRESSIONS.get(type(node), Expressions._template)(self, node) or NOTHING

    def _name(self, node: ast.Name) -> Things:
        routine = self.here.routine
        things = union(read(self.machine, self.here, use) for use in routine.module.chains.uses.get(node, ()))
        for guard in routine.guards.get(node, ()):
            things = set(filter(guard.admits, things))
        return things

    def define(self, site: ast.AST, things: Things) -> None:
        define(self.machine, self.here, site, things)

    def store_in(self, target: ast.expr, things: Things) -> None:
        """Assign to a target, or delete it."""
        match target:
            case ast.Name():
                self.define(target, things)
            case ast.Attribute(value=owner, attr=name):
                self.machine.assign(self.values[owner], name, things)
            case ast.Subscript(value=owner, slice=key):
                spliced = self.machine.iterate(things) if isinstance(key, ast.Slice) else NOTHING
                constant = _constant_key(key)
                constant = constant if isinstance(constant, str) else None  # The items of a list move.
                self.machine.assign_item(self.values[owner], self.values[key], constant, things | spliced)
            case ast.Starred(value=inner):
                site, self.machine.site = self.machine.site, target
                self.store_in(inner, {self.machine.container(things)})
                self.machine.site = site
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                starred = any(isinstance(inner, ast.Starred) for inner in targets)
                tuples = [] if starred else [one for one in select(things, Sort.CONTAINER) if one.site[1] == "tuple"]
                others = self.machine.iterate(things - set(tuples))
                for position, inner in enumerate(targets):
                    self.store_in(inner, others | union(self.machine.get(one, position) for one in tuples))

    def _operands(self, node: ast.AST) -> Things:
        return union(self.values.get(child, NOTHING) for child in children(node))

    def _attribute(self, node: ast.Attribute) -> Things:
        owners, is_called = self.values[node.value], node in self.here.routine.callees
        found = self.machine.load_method(owners, node.attr, is_called)
        return found | reflect(self.machine, owners, node.attr)

    def _subscript(self, node: ast.Subscript) -> Things:
        owners, keys = self.values[node.value], self.values[node.slice]
        if not isinstance(node.slice, ast.Slice):
            return self.machine.subscript(owners, keys, _constant_key(node.slice))
        containers = set(select(owners, Sort.CONTAINER))
        copies = {self.machine.container(self.machine.iterate(containers))} if containers else NOTHING
        return copies | self.machine.subscript(owners - containers, keys, None)

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> Things:
        things = self._operands(node)
        if isinstance(node, ast.Set):
            self.machine.observe(things, EQUATING)
        if isinstance(node, ast.Tuple) and not things:
            return NOTHING  # It never changes.
        if not isinstance(node, ast.Tuple) or any(isinstance(element, ast.Starred) for element in node.elts):
            return {self.machine.container(things)}
        made = self.machine.container(part="tuple")
        for position, element in enumerate(node.elts):
            self.machine.fill(made, self.values[element], position)
        return {made}

    def _dictionary(self, node: ast.Dict) -> Things:
        made = self.machine.container()
        for key, value in zip(node.keys, node.values, strict=True):
            things = self.values[value] if key else self.machine.entries(self.values[value])
            constant = _constant_key(key)
            self.machine.assign_item({made}, self.values[key], constant if isinstance(constant, str) else None, things)
        return {made}

    def _comprehension(self, node: Comprehension) -> Things:
        things = self._operands(node)
        if isinstance(node, ast.DictComp) and not node.value:
            things = self.machine.entries(things)
        if isinstance(node, ast.SetComp | ast.DictComp):
            self.machine.observe(things if isinstance(node, ast.SetComp) else self.values[node.key], EQUATING)
        return {self.machine.container(things, lazy=isinstance(node, ast.GeneratorExp))}

    def _clause(self, node: ast.comprehension) -> None:
        self.store_in(node.target, self.machine.iterate(self.values[node.iter]))
        self.machine.test(union(self.values[test] for test in node.ifs))

    def _walrus(self, node: ast.NamedExpr) -> Things:
        self.store_in(node.target, self.values[node.value])
        return self.values[node.value]

    def _boolean(self, node: ast.BoolOp) -> Things:
        self.machine.test(union(self.values[value] for value in node.values[:-1]))
        return self._operands(node)

    def _conditional(self, node: ast.IfExp) -> Things:
        self.machine.test(self.values[node.test])
        return self.values[node.body] | self.values[node.orelse]

    def _binary(self, node: ast.BinOp) -> Things:
        left, right = self.values[node.left], self.values[node.right]
        if isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant) and isinstance(node.left.value, str):
            self.machine.interpolate(node.left.value, right)
            return NOTHING
        return self._operate(node.op, left, right, [node.left, node.right])

    def _operate(
        self, operator: ast.operator, left: Things, right: Things, operands: list[ast.expr], in_place: bool = False
    ) -> Things:
        literals = [getattr(one, "value", "") for one in operands if isinstance(one, ast.Constant | ast.JoinedStr)]
        if not isinstance(operator, ast.Mult) and any(isinstance(value, int | float) for value in literals):
            left, right = ({one for one in side if one.sort is not Sort.CONTAINER} for side in (left, right))
        joins_paths = isinstance(operator, ast.Div) and any(isinstance(value, str) for value in literals)
        is_plain = bool(literals) and not joins_paths
        return self.machine.operate(_OPERATORS[type(operator)], left, right, in_place, with_literal=is_plain)

    def _unary(self, node: ast.UnaryOp) -> Things:
        operand = self.values[node.operand]
        if isinstance(node.op, ast.Not):
            self.machine.test(operand)
            return NOTHING
        return self.machine.operate(_OPERATORS[type(node.op)], operand, NOTHING)

    def _comparison(self, node: ast.Compare) -> Things:
        results: set[Thing] = set()
        for left, operator, right in zip([node.left, *node.comparators], node.ops, node.comparators, strict=False):
            first, second = self.values[left], self.values[right]
            if isinstance(operator, ast.In | ast.NotIn):
                for instance in select(second, Sort.INSTANCE):
                    self.machine.special(instance, "__contains__", Arguments.of(first))
                if WORLD in second:
                    self.machine.escape(first)
                self.machine.observe(first | self.machine.members(second), EQUATING)
            elif not isinstance(operator, ast.Is | ast.IsNot):
                results |= self.machine.observe(first | second, _EQUALITIES.get(type(operator), COMPARING))
        return results

    def _formatted(self, node: ast.FormattedValue) -> None:
        self.machine.observe(self.values[node.value], SHOWING)

    def _template(self, node: ast.AST) -> Things:
        """A template string hands its values to whatever reads it. So might syntax that is newer than this code."""
        return self.machine.escape(self._operands(node))

    def _arguments(self, node: ast.Call | ast.ClassDef, positional: list[ast.expr]) -> Arguments:
        known = next((at for at, one in enumerate(positional) if isinstance(one, ast.Starred)), len(positional))
        spread = union(self.values[argument] for argument in positional[known:])
        spread |= self.machine.entries(
            union(self.values[keyword.value] for keyword in node.keywords if not keyword.arg)
        )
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
        results = self.machine.call(callees, arguments)
        for place, argument in (*enumerate(node.args), *((keyword.arg, keyword.value) for keyword in node.keywords)):
            if (part := routine.arguments.get(argument)) and part.syntax is argument:
                self.here.receivers[part] = {self._parameter(callee, place) for callee in callees}
        return results

    def _parameter(self, callee: Thing, place: int | str | None) -> Part | None:
        """Return the parameter that takes an argument, if the callee is a function of the project."""
        is_bound = callee.sort is Sort.METHOD and isinstance(callee.site, Thing)
        function = callee.site if is_bound else callee
        if function.sort is not Sort.FUNCTION or function.site not in self.machine.activations.routines:
            return None
        signature = function.site.args
        if isinstance(place, int):
            parameter = [*signature.posonlyargs, *signature.args][place + is_bound :][:1] or [signature.vararg]
        else:
            parameter = [one for one in signature.args + signature.kwonlyargs if one.arg == place] or [signature.kwarg]
        return self.machine.activations.routines[function.site].parameters.get(parameter[0])

    def _yield(self, node: ast.Yield | ast.YieldFrom | ast.Await) -> Things:
        things, generator = self.values[node.value], self.machine.generator(self.here)
        sent: Things = self.store.read((generator, Slot.SENT))
        if isinstance(node, ast.Yield):
            yielded, result = things, sent
        else:
            awaited = union(
                self.machine.special(one, "__await__", Arguments()) for one in select(things, Sort.INSTANCE)
            )
            for delegate in things | awaited:
                self.store.write((delegate, Slot.SENT), sent)
            yielded, result = self.machine.iterate(things | awaited), self.machine.result_of(things)
            if WORLD in things:
                self.machine.escape(sent)
        if generator:
            self.machine.put(generator, yielded)
        return result

    def _function(self, node: Function) -> Things:
        signature = node.args
        ordered = signature.posonlyargs + signature.args
        with_defaults = ordered[len(ordered) - len(signature.defaults) :] + signature.kwonlyargs
        pairs = zip(with_defaults, [*signature.defaults, *signature.kw_defaults], strict=True)
        defaults = {parameter: self.values[default] for parameter, default in pairs if default}
        return {self.machine.define_function(node, self.here, defaults)}

    def _augmented_assignment(self, node: ast.AugAssign) -> None:
        old, operand = self.evaluate(node.target), self.values[node.value]
        self.store_in(node.target, self._operate(node.op, old, operand, [node.value], in_place=True))


def _constant_key(key: ast.expr | None) -> Hashable:
    """Return the field for a literal string key or a position from the front, and None for any other key."""
    match key:
        case ast.Constant(value=str(text)):
            return f"[{text}]"
        case ast.Constant(value=int(position)):
            return position
    return None


_EXPRESSIONS: dict[type, Callable[[Expressions, Any], Things | None]] = {
    **dict.fromkeys((ast.Constant, ast.JoinedStr), lambda self, node: None),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), Expressions._display),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Expressions._comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.Await), Expressions._yield),
    ast.Name: Expressions._name,
    ast.Attribute: Expressions._attribute,
    ast.Subscript: Expressions._subscript,
    ast.Slice: Expressions._operands,
    ast.Starred: lambda self, node: self.machine.iterate(self.values[node.value]),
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
