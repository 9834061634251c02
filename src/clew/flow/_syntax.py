"""What the rest of the package asks of a syntax tree. Nothing here recurses."""

import ast
import copy
from collections.abc import Iterator
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_WITH_A_BODY = {ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef}
_NEVER_NODES = {"ctx", "op", "ops", "attr", "arg", "names", "type_comment", "conversion", "is_async", "kwd_attrs"}


class _Fields(dict[type, tuple[str, ...]]):
    """For each class, the fields that may hold nodes, last first: the order in which to push them on a stack."""

    def __missing__(self, cls: type) -> tuple[str, ...]:
        self[cls] = tuple(name for name in reversed(getattr(cls, "_fields", ())) if name not in _NEVER_NODES)
        return self[cls]


FIELDS = _Fields({ast.Name: (), ast.Constant: (), ast.MatchSingleton: ()})


def children(node: ast.AST) -> list[Any]:
    """Return the nodes directly within `node`, in the order of its fields."""
    found: list[Any] = []
    for name in reversed(FIELDS[type(node)]):
        value = getattr(node, name, None)
        found += value if type(value) is list else [value]
    return [child for child in found if isinstance(child, ast.AST)]


def walk(tree: ast.AST) -> Iterator[Any]:
    """Yield a node and all within it, apart from operators, contexts and the aliases of imports."""
    stack: list[Any] = [tree]
    while stack:
        if isinstance(node := stack.pop(), ast.AST):
            yield node
            for name in FIELDS[type(node)]:
                value = getattr(node, name, None)
                stack += value[::-1] if type(value) is list else (value,)


def definitions(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield every function, lambda and class in `tree`, each before those within it."""
    stack: list[Any] = [tree]
    while stack:
        node = stack.pop()
        cls = type(node)
        if cls is ast.Name or cls is ast.Constant:
            continue
        if cls is ast.Attribute:
            stack.append(node.value)
            continue
        if cls in _WITH_A_BODY:
            yield node
        for name in FIELDS[cls]:
            if value := getattr(node, name, None):
                if type(value) is list:
                    stack += value[::-1]
                else:
                    stack.append(value)


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    """Return the parameters of a signature, in source order."""
    every = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return list(filter(None, every))


def heading(node: ast.AST) -> str:
    """Return a node as one line of source, without any body."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.ExceptHandler | ast.match_case):
        node = copy.copy(node)
        vars(node).update(body=[], guard=None, decorator_list=[])
    try:
        text = ast.unparse(node).strip().removesuffix(":")
    except (RecursionError, ValueError):  # Too deep, or an integer too long to print.
        text = f"<{type(node).__name__}>"
    return f"({text})" if isinstance(node, ast.arguments) else text or "<empty>"
