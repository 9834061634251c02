"""Building and copying syntax nodes. Each new node takes its position from an old one, `at`.

Conversion makes about three nodes for each one that it reads, so these bypass the slow constructors.
"""

import ast
from collections.abc import Mapping
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
_new: Any = ast.AST.__new__
_AST, _Name = ast.AST, ast.Name

LOAD, STORE, DEL = ast.Load(), ast.Store(), ast.Del()

_NOWHERE = {"lineno": 1, "col_offset": 0, "end_lineno": None, "end_col_offset": None}

# Fields that hold a plain value, or a node without contents that CPython shares too.
_SHARED = {"id", "attr", "arg", "ctx", "op", "kind", "conversion", "str", "type_comment"}


class _CopiedFields(dict[type[ast.AST], tuple[str, ...]]):
    def __missing__(self, cls: type[ast.AST]) -> tuple[str, ...]:
        fields = self[cls] = () if cls is ast.Constant else tuple(f for f in cls._fields if f not in _SHARED)
        return fields


_COPIED_FIELDS = _CopiedFields()


def make(cls: type[_Node], at: ast.AST, /, **fields: Any) -> _Node:
    """Build a node."""
    position = at.__dict__
    try:
        fields["lineno"], fields["col_offset"] = position["lineno"], position["col_offset"]
        fields["end_lineno"], fields["end_col_offset"] = position["end_lineno"], position["end_col_offset"]
    except KeyError:  # A tree that was built by hand.
        fields |= {name: position.get(name, default) for name, default in _NOWHERE.items()}
    node: _Node = _new(cls)
    node.__dict__ = fields
    return node


def rebuild(node: _Node, /, **fields: Any) -> _Node:
    """Build a node like `node`, given replacements for all of its children."""
    new: _Node = _new(type(node))
    new.__dict__ = node.__dict__ | fields
    return new


def repeat(atom: _Node, at: ast.AST) -> _Node:
    """Repeat a name or constant at another position."""
    return make(type(atom), at, **atom.__dict__)


def copy(node: Any, renames: Mapping[str, str] | None = None) -> Any:
    """Copy a node or a list of nodes in depth, renaming variables on the way."""
    cls = type(node)
    if cls is list:
        return [copy(item, renames) for item in node]
    if not isinstance(node, _AST):
        return node
    new = _new(cls)
    fields = new.__dict__ = node.__dict__.copy()
    if cls is _Name:
        if renames:
            fields["id"] = renames.get(fields["id"], fields["id"])
        return new
    for field in _COPIED_FIELDS[cls]:
        if child := fields.get(field):
            fields[field] = copy(child, renames)
        elif type(child) is list:
            fields[field] = []
    return new


def variable(identifier: str, at: ast.AST, context: ast.expr_context) -> ast.Name:
    """Build a name. Half of all new nodes are these, and a display is the quickest way to their fields."""
    position = at.__dict__
    node: ast.Name = _new(_Name)
    try:
        node.__dict__ = {
            "id": identifier,
            "ctx": context,
            "lineno": position["lineno"],
            "col_offset": position["col_offset"],
            "end_lineno": position["end_lineno"],
            "end_col_offset": position["end_col_offset"],
        }
    except KeyError:
        return make(_Name, at, id=identifier, ctx=context)
    return node


def load(identifier: str, at: ast.AST) -> ast.Name:
    return variable(identifier, at, LOAD)


def store(identifier: str, at: ast.AST) -> ast.Name:
    return variable(identifier, at, STORE)


def constant(value: object, at: ast.AST) -> ast.Constant:
    return make(ast.Constant, at, value=value)


def attribute(owner: str, name: str, at: ast.AST, context: ast.expr_context = LOAD) -> ast.Attribute:
    return make(ast.Attribute, at, value=load(owner, at), attr=name, ctx=context)


def call(function: ast.expr, *arguments: ast.expr) -> ast.Call:
    return make(ast.Call, function, func=function, args=list(arguments), keywords=[])


def starred(value: ast.expr) -> ast.Starred:
    return make(ast.Starred, value, value=value, ctx=LOAD)


def filled(block: list[ast.stmt], at: ast.AST) -> list[ast.stmt]:
    """Return `block`, or `pass` if it is empty."""
    return block or [make(ast.Pass, at)]
