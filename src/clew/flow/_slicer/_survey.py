"""What a project's text shows before any of it is interpreted. All of it goes by names alone."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from clew.flow._syntax import walk
from clew.graph import reachable

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_READING_METHODS = {*dir(str), *dir(bytes), *dir(int), *dir(frozenset), "get", "items", "keys", "values"}
_READING_METHODS -= {"__init__", "__setattr__", "__delattr__"}
_CHANGING_BUILT_INS = {"anext", "delattr", "eval", "exec", "next", "setattr"}


class Survey:
    def __init__(self) -> None:
        self.statements = 0
        self.members: set[str] = set()
        """The names that classes define."""
        self.loaded: set[str] = set()
        self.assigned: set[str] = set()
        self.deleted: set[str] = set()
        """The attributes that some statement mentions, assigns, and deletes. `delattr` adds "*"."""
        self.captures_output = False
        self._functions: list[_Function] = []
        self._classes: set[str] = set()
        self._defined: dict[ast.ClassDef, set[str]] = {}

    def add(self, tree: ast.Module) -> None:
        for node in walk(tree):
            if isinstance(node, ast.stmt):
                self._add_statement(node)
            elif type(node) is ast.Attribute:
                if type(node.ctx) is not ast.Load:
                    (self.assigned if type(node.ctx) is ast.Store else self.deleted).add(node.attr)
                    self.captures_output |= node.attr == "stdout"
                self.loaded.add(node.attr)
                self.captures_output |= node.attr == "redirect_stdout"
            elif type(node) is ast.Constant:
                self.captures_output |= type(node.value) is str and node.value in ("stdout", "sys.stdout")
            elif type(node) is ast.Name and node.id == "delattr":
                self.deleted.add("*")

    def _add_statement(self, node: ast.stmt) -> None:
        self.statements += 1
        if isinstance(node, ast.ImportFrom):
            self.captures_output |= any(alias.name == "redirect_stdout" for alias in node.names)
        elif isinstance(node, ast.ClassDef):
            self._classes.add(node.name)
            self.members.update(_bound_within(node))
        elif isinstance(node, _Function):
            self._functions.append(node)

    def is_sure_to_define(self, cls: ast.ClassDef, name: str | None) -> bool:
        """Say whether a class has an attribute of its own for as long as it lives."""
        if cls not in self._defined:
            names = {getattr(node, "name", None) for node in cls.body}
            names |= {getattr(target, "id", None) for node in cls.body for target in getattr(node, "targets", ())}
            is_safe = "*" not in self.deleted and not any(isinstance(node, ast.Delete) for node in cls.body)
            # Private names of different classes share a field.
            plain = {one for one in names if one and (one[:2] != "__" or one[-2:] == "__")}
            self._defined[cls] = plain - self.deleted if is_safe else set()
        return name in self._defined[cls]

    @cached_property
    def queries(self) -> set[str]:
        """The methods that return something, and change nothing in any class that has one of the name."""
        numbers = {name: number for number, name in enumerate({one.name for one in self._functions}, 1)}
        callers: dict[int, list[int]] = defaultdict(list)  # Number 0 stands for any change.
        returning = set()
        for function in self._functions:
            for node in walk(function):
                if type(node) is ast.Return and node.value:
                    returning.add(function.name)
                elif type(node) is ast.Call:
                    name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
                    if name in numbers or not self._only_reads(node.func):
                        callers[numbers.get(name, 0)].append(numbers[function.name])
                elif isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
                    callers[0].append(numbers[function.name])
        changing = reachable([callers[number] for number in range(len(numbers) + 1)], [0])
        return {name for name in returning & self.members if numbers[name] not in changing}

    def _only_reads(self, callee: ast.expr) -> bool:
        if isinstance(callee, ast.Name):
            return callee.id in self._classes or (is_built_in(callee.id) and callee.id not in _CHANGING_BUILT_INS)
        return isinstance(callee, ast.Attribute) and callee.attr in _READING_METHODS


def _bound_within(cls: ast.ClassDef) -> Iterator[str]:
    stack: list[ast.AST] = [*cls.body]
    while stack:
        node = stack.pop()
        if isinstance(node, _Function | ast.ClassDef | ast.alias):
            yield getattr(node, "asname", None) or node.name
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        else:
            stack += ast.iter_child_nodes(node)


def is_built_in(name: str) -> bool:
    return name in vars(builtins) and name not in ("_", "__doc__", "__name__", "__package__")
