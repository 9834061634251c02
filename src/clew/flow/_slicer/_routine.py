"""Dividing a body into the units that a slice takes or leaves."""

import ast
from collections.abc import Iterator
from typing import Any

from clew.flow._dataflow import Body
from clew.flow._slicer._store import Unit
from clew.flow._steps import FALSE, FAULT, TRUE, Role
from clew.flow._syntax import children, parameters
from clew.graph import reachable


class Routine:
    """A body with its units: one for its start, one for each reachable node, and one for leaving each `with`."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.root: Any = body.graph.ast_node
        self.steps = steps = body.graph._steps
        self.start = Unit()
        self.units: dict[int, Unit] = {0: self.start}
        """The unit of each reachable step."""
        self.work: dict[tuple[Role, Any], Unit] = {}
        """What those steps do. The copies of a `finally` block do the same."""
        self.tests: set[ast.AST] = set()
        matches = [statement for statement in steps.spans if isinstance(statement, ast.Match)]
        self.subjects = {case: statement.subject for statement in matches for case in statement.cases}
        self.suspends = isinstance(self.root, ast.AsyncFunctionDef) or any(
            isinstance(part, ast.Yield | ast.YieldFrom)
            for role, syntax in zip(steps.roles, steps.syntax, strict=True)
            for part in evaluated(role, syntax)
        )

        keywords = {span.start: statement.lineno for statement, span in steps.spans.items() if _has_header(statement)}
        by_node: dict[object, Unit] = {}
        for step in sorted(reachable(steps.successors(), [0]) - {0}):
            role, syntax, owner = steps.roles[step], steps.syntax[step], steps.owners[step]
            unit = by_node.setdefault(owner if owner >= 0 else (role, syntax), Unit())
            self.units[step] = self.work[role, syntax] = unit
            unit.lines |= _lines(role, syntax) | ({keywords[owner]} if owner in keywords else set())
            unit.throws |= role is Role.FAIL or isinstance(syntax, ast.Raise)
            unit.catches |= any(kind == FAULT for _, kind in steps.edges[step])
            if any(kind & (TRUE | FALSE) for _, kind in steps.edges[step]):
                self.tests.add(syntax)
        self.tests.update(steps.syntax[step] for step, kind in steps.ends if kind & (TRUE | FALSE))


def evaluated(role: Role, syntax: Any) -> Iterator[ast.AST]:
    """Return the expressions that a step evaluates, each after its operands. Targets are left out."""
    order, stack = [], _operands(role, syntax)
    while stack:
        if (node := stack.pop()) is None:
            continue
        if isinstance(node, ast.expr | ast.comprehension) and isinstance(getattr(node, "ctx", _LOAD), ast.Load):
            order.append(node)
        stack += _defaults(node) if isinstance(node, ast.Lambda) else children(node)
    return reversed(order)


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
            return [*syntax.decorator_list, *_defaults(syntax), *filter(_has_call, [*annotations, syntax.returns])]
        case _, ast.ClassDef():
            return [*syntax.decorator_list, *syntax.bases, *syntax.keywords]
        case _, ast.AnnAssign():
            return [syntax.value, syntax.target, *filter(_has_call, [syntax.annotation])]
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


def _has_call(annotation: ast.expr | None) -> bool:
    """Say whether an annotation may have effects. The others only name types."""
    return annotation is not None and any(isinstance(part, ast.Call) for part in ast.walk(annotation))


def _has_header(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.Try | ast.TryStar)


def _lines(role: Role, syntax: Any) -> set[int]:
    """Return the lines on which the parts of a step start."""
    if role is Role.UNBIND:
        return set()
    parts: list[Any] = [syntax, *evaluated(Role.RUN if role is Role.LEAVE else role, syntax)]
    if isinstance(syntax, ast.arguments):
        parts += parameters(syntax)
    elif isinstance(syntax, ast.Import | ast.ImportFrom):
        parts += syntax.names
    elif isinstance(syntax, ast.match_case):
        parts += ast.walk(syntax.pattern)
    elif isinstance(syntax, ast.Assign | ast.Delete):
        parts += [part for target in syntax.targets for part in ast.walk(target)]
    lines = {part.lineno for part in parts if hasattr(part, "lineno")}
    # In a chain of calls that is spread over lines, the name of a method is where its attribute ends.
    return lines | {part.end_lineno for part in parts if isinstance(part, ast.Attribute) and part.end_lineno}
