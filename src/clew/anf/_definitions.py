"""Rules for `def` and `class`, and the bodies of those and of modules."""

import ast

from clew.anf._closures import parameters
from clew.anf._code import Block
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import make, rebuild
from clew.anf._plan import Reason
from clew.anf._simple import report_calls, type_parameter_values
from clew.anf._suites import region
from clew.scopes import Kind

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_CLASS, _FUNCTION = Kind.CLASS, Kind.FUNCTION  # Quicker to load than members.


def _function(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    arguments, count = node.args, len(node.decorator_list)
    header = [*node.decorator_list, *arguments.defaults, *arguments.kw_defaults]
    if header:
        frame.admit(_plan_decorators(frame, node) | frame.plan.defaults(arguments), header)
        header = frame.operands(header)
    every = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    report_calls(frame, [each.annotation for each in every if each] + [node.returns], Reason.ANNOTATION)
    signature = parameters(frame, arguments, header[count:])
    _define(frame, node, decorator_list=header[:count], args=signature, returns=frame.copy(node.returns))


def _class(frame: Frame, node: ast.ClassDef) -> None:
    arguments, flags = [*node.bases, *node.keywords], frame.plan.arguments(node, "bases")
    if getattr(node, "type_params", None):
        frame.leave(arguments, Reason.TYPE_SCOPE)
        flags = frame.flags_of(arguments)
    header = [*node.decorator_list, *arguments]
    frame.admit(flags | _plan_decorators(frame, node), header)
    header = frame.operands(header)
    bases = slice(len(node.decorator_list), len(header) - len(node.keywords))
    _define(frame, node, decorator_list=header[: bases.start], bases=header[bases], keywords=header[bases.stop :])


def _plan_decorators(frame: Frame, node: _Definition) -> int:
    flags = 0
    for decorator in node.decorator_list:
        flags |= frame.plan.edge(node, "decorator_list", decorator)
    return flags


def _define(frame: Frame, node: _Definition, **header: object) -> None:
    if hasattr(node, "type_params"):
        report_calls(frame, type_parameter_values(node), Reason.TYPE_SCOPE)
        header["type_params"] = frame.copy(node.type_params)
    if not node.decorator_list and not isinstance(node, ast.ClassDef):
        frame.variables.bind(node.name)  # Before its body can run.
    scope = frame.job.scopes[node]
    outer = frame.variables.enter(scope)
    frame.code.emit(rebuild(node, body=body(Frame(frame.job, scope, frame), node.body), **header))
    frame.variables.leave(outer)
    frame.code.release(0, node)
    frame.variables.bind(node.name)


def body(frame: Frame, statements: Block) -> Block:
    """Convert all statements of a scope."""
    result, kind = [], frame.scope.kind
    if statements and _is_docstring(statements[0]):
        result, statements = [frame.copy(statements[0])], statements[1:]
    region(frame, statements, one_each=kind is not _FUNCTION)
    if kind is _CLASS and frame.code.temporaries:
        result.append(_lodge_outside(frame))
    if frame.declared:
        result += frame.declarations(frame.scope.node)
    return result + frame.code.block


def _is_docstring(node: ast.stmt) -> bool:
    return type(node) is ast.Expr and type(node.value) is ast.Constant and isinstance(node.value.value, str)


def _lodge_outside(frame: Frame) -> ast.stmt:
    """Declare a class's temporaries to be variables of the function or module around it: its namespace is watched."""
    names, at = frame.code.temporaries, frame.scope.node
    if frame.plan.is_global:
        return make(ast.Global, at, names=list(names))
    while frame.scope.kind is Kind.CLASS and frame.outer:
        frame = frame.outer
    frame.declared |= names
    return make(ast.Nonlocal, at, names=list(names))


RULES: dict[type | None, Rule] = {ast.FunctionDef: _function, ast.AsyncFunctionDef: _function, ast.ClassDef: _class}
