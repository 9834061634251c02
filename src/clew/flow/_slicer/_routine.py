"""Dividing a body into the parts that a slice takes or leaves, and giving each call its own units for them."""

import ast
import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from clew.flow._dataflow import Body
from clew.flow._slicer._narrowing import Guard, guards
from clew.flow._slicer._project import Module
from clew.flow._slicer._store import Unit
from clew.flow._slicer._survey import is_built_in
from clew.flow._slicer._things import NOTHING, Sort, Thing, Things
from clew.flow._steps import FALSE, TRUE, Role
from clew.flow._syntax import children, parameters, walk
from clew.graph import reachable
from clew.scopes import Kind, Scope

_BUILT_IN_METHODS = {name for cls in (str, bytes, int, float, re.Pattern, re.Match) for name in dir(cls)}
_EFFECTLESS = (ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple, ast.List, ast.JoinedStr)
_EFFECTLESS += (ast.FormattedValue, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp)  # type: ignore[assignment]


class Work(NamedTuple):
    """What a step does. The copies of a `finally` block do the same."""

    role: Role
    syntax: Any
    expressions: list[Any]
    """Each after its operands."""


class Part:
    """A node of a graph, the leaving of a `with`, a parameter, or an argument that its callee may ignore."""

    def __init__(self, module: Module, syntax: Any, within: "Part | None" = None) -> None:
        self.module = module
        self.syntax = syntax
        self.within = within
        """The signature of a parameter, or the statement of an argument."""
        self.work: list[Work] = []
        self.keyword: int | None = None
        """The line of the `if`, `for` or the like that this part heads."""

    @cached_property
    def lines(self) -> set[int]:
        return set(filter(None, [self.keyword])).union(*map(_lines, self.work))


class Routine:
    """The parts of a body."""

    def __init__(self, module: Module, body: Body, is_imported: bool) -> None:
        self.module = module
        self.body = body
        self.root: Any = body.graph.ast_node
        self.steps = steps = body.graph._steps
        self.variables = {binding.site: binding.variable for binding in body.bindings}
        self.start = Part(module, self.root)
        self.parts = [self.start]
        self.at_step = {0: self.start}
        """The part of each reachable step."""
        self.doing: dict[tuple[Role, Any], Part] = {}
        self.parameters: dict[ast.arg, Part] = {}
        self.arguments: dict[ast.AST, Part] = {}
        """For each expression in an argument that has a part of its own, that part."""
        self.callees: set[ast.expr] = set()
        self.tests = {steps.syntax[step] for step, kind in steps.ends if kind & (TRUE | FALSE)}
        self.suspends = isinstance(self.root, ast.AsyncFunctionDef)
        matches = [statement for statement in steps.spans if isinstance(statement, ast.Match)]
        self.catches_groups = ast.TryStar in map(type, steps.spans)
        self.subjects = {case: statement.subject for statement in matches for case in statement.cases}

        self.edges = [
            [edge for edge in edges if not edge[1] & TRUE] if is_imported and _asks_if_main(syntax) else edges
            for syntax, edges in zip(steps.syntax, steps.edges, strict=True)
        ]
        live = reachable([[target for target, _ in edges] for edges in self.edges], [0])
        keywords = {span.start: statement.lineno for statement, span in steps.spans.items() if _has_header(statement)}
        by_node: dict[object, Part] = {}
        for step in range(1, len(steps.edges)):
            role, syntax, owner = steps.roles[step], steps.syntax[step], steps.owners[step]
            work = Work(role, syntax, evaluated(role, syntax))
            self.suspends |= any(type(one) is ast.Yield or type(one) is ast.YieldFrom for one in work.expressions)
            if step not in live:
                continue
            if (key := owner if owner >= 0 else (role, syntax)) not in by_node:
                by_node[key] = self._add(syntax)
                by_node[key].keyword = keywords.get(owner)
            part = self.at_step[step] = by_node[key]
            if any(kind & (TRUE | FALSE) for _, kind in steps.edges[step]):
                self.tests.add(syntax)
            if (role, syntax) not in self.doing:
                self.doing[role, syntax] = part
                part.work.append(work)
                self._divide(part, work)

    def value_of(self, expression: ast.expr | None) -> ast.expr | None:
        """Return an expression or, if it is a name with one definition here, the value that is assigned to that."""
        chains = self.module.chains
        uses = chains.uses.get(expression, []) if isinstance(expression, ast.Name) else []
        sites = {binding.site for use in uses for binding in chains.sources(use)}
        is_local = len(sites) == 1 and uses[0].variable.scope.kind is Kind.FUNCTION
        return self._assigned.get(sites.pop(), expression) if is_local else expression

    @cached_property
    def guards(self) -> dict[ast.AST, list[Guard]]:
        """The `isinstance` tests that the names which are read here have passed or failed."""
        return guards(self.module, self.body)

    def is_in_handler(self, node: ast.AST) -> bool:
        return node in self._handling

    @cached_property
    def _handling(self) -> set[ast.AST]:
        handlers = (handler for statement in self.steps.spans for handler in getattr(statement, "handlers", ()))
        return {node for handler in handlers for statement in handler.body for node in walk(statement)}

    @cached_property
    def _assigned(self) -> dict[ast.AST, ast.expr]:
        return {one.targets[0]: one.value for _, one in self.doing if isinstance(one, ast.Assign)}

    def _add(self, syntax: ast.AST, within: Part | None = None) -> Part:
        self.parts.append(Part(self.module, syntax, within))
        return self.parts[-1]

    def _divide(self, part: Part, work: Work) -> None:
        if isinstance(work.syntax, ast.arguments):
            self.parameters = {parameter: self._add(parameter, part) for parameter in parameters(work.syntax)}
        for call in work.expressions:
            if type(call) is ast.Call:
                self.callees.add(call.func)
                for argument in _separable(call):
                    self.arguments.update(dict.fromkeys(walk(argument), self._add(argument, part)))


class Activation:
    """A body as it runs for one call, or for all the calls that have no activation to themselves."""

    def __init__(self, routine: Routine, thing: Thing, parent: "Activation | None", caller: "Activation | None"):
        self.routine = routine
        self.thing = thing
        """The function, class or module."""
        self.caller = caller
        is_method = parent is not None and parent.thing.sort is Sort.CLASS
        self.group: Thing = caller.group if caller else thing.detail.thing if is_method else thing
        """The class or function, or else the module, whose call from outside has led here."""
        self.is_callback = False
        self.homes: dict[Scope, Activation] = {**(parent.homes if parent else {}), routine.body.scope: self}
        """The activations whose variables this one can see."""
        self.units = {part: Unit(part, self) for part in routine.parts}
        self.start = self.units[routine.start]
        self.values: dict[ast.AST | None, Things] = {None: NOTHING}
        """What each expression has been found to give."""
        self.receivers: dict[Part, set[Part | None]] = {}
        """The parameters that each argument goes to. None stands for any other use."""
        self.joins: set[Hashable] = set()
        """The sets of definitions that have been given a cell."""

    def home(self, scope: Scope) -> "Activation":
        """Return the activation that holds the variables of a scope."""
        while scope not in self.homes and scope.parent:
            scope = scope.parent
        return self.homes[scope]


def evaluated(role: Role, syntax: Any) -> list[Any]:
    """Return the expressions that a step evaluates, each after its operands. Targets are left out."""
    order, stack = [], _operands(role, syntax)
    while stack:
        if (node := stack.pop()) is None:
            continue
        if isinstance(node, ast.expr | ast.comprehension) and type(getattr(node, "ctx", _LOAD)) is ast.Load:
            order.append(node)
        stack += _defaults(node) if type(node) is ast.Lambda else children(node)
    return order[::-1]


_LOAD = ast.Load()


def _operands(role: Role, syntax: Any) -> list[Any]:
    match role, syntax:
        case Role.BIND, ast.For() | ast.AsyncFor():
            return [syntax.target]
        case Role.BIND, ast.withitem():
            return [syntax.optional_vars]
        case Role.FAIL, _:
            return [syntax.msg]
        case _ if role is not Role.RUN:
            return []
        case _, ast.FunctionDef() | ast.AsyncFunctionDef():
            annotations = [parameter.annotation for parameter in parameters(syntax.args)]
            return [*syntax.decorator_list, *_defaults(syntax), *_of_annotations(*annotations, syntax.returns)]
        case _, ast.ClassDef():
            return [*syntax.decorator_list, *syntax.bases, *syntax.keywords]
        case _, ast.AnnAssign():
            return [syntax.value, syntax.target, *_of_annotations(syntax.annotation)]
        case _, ast.Assert():
            return [syntax.test]
        case _, ast.withitem():
            return [syntax.context_expr]
        case _, ast.ExceptHandler():
            return [syntax.type]
        case _, ast.match_case():
            return [syntax.pattern]
        case _, ast.arguments():
            return []
    return [syntax]


def _defaults(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.expr | None]:
    return [*function.args.defaults, *function.args.kw_defaults]


def _of_annotations(*annotations: ast.expr | None) -> Iterator[ast.AST]:
    """Yield what is evaluated of annotations. One without a call has no effect, so its names are enough."""
    for annotation in filter(None, annotations):
        pieces = [*walk(annotation)]
        yield from [annotation] if ast.Call in map(type, pieces) else (one for one in pieces if type(one) is ast.Name)


def _has_header(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.Try | ast.TryStar)


def _asks_if_main(test: ast.AST) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _separable(call: ast.Call) -> Iterator[ast.expr]:
    """Yield the arguments that need not be evaluated unless the callee uses them."""
    # A string or a number is no object here, so nothing would show that the callee may be one of its methods.
    if getattr(call.func, "attr", None) in _BUILT_IN_METHODS or is_built_in(getattr(call.func, "id", "")):
        return
    if any(type(argument) is ast.Starred for argument in call.args):
        return
    for argument in (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg)):
        if type(argument) is not ast.Constant and all(isinstance(one, _EFFECTLESS) for one in walk(argument)):
            yield argument


def _lines(work: Work) -> set[int]:
    """Return the lines on which the pieces of a step start."""
    role, syntax, expressions = work
    if role is Role.UNBIND:
        return set()
    pieces = [syntax, *(evaluated(Role.RUN, syntax) if role is Role.LEAVE else expressions)]
    if isinstance(syntax, ast.arguments):
        pieces += parameters(syntax)
    elif isinstance(syntax, ast.Import | ast.ImportFrom):
        pieces += syntax.names
    elif isinstance(syntax, ast.match_case):
        pieces += walk(syntax.pattern)
    elif isinstance(syntax, ast.Assign | ast.Delete):
        pieces += [piece for target in syntax.targets for piece in walk(target)]
    lines = {piece.lineno for piece in pieces if hasattr(piece, "lineno")}
    # In a chain of calls that is spread over lines, the name of a method is where its attribute ends.
    return lines | {piece.end_lineno for piece in pieces if isinstance(piece, ast.Attribute) and piece.end_lineno}
