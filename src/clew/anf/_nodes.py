"""Building and copying syntax nodes. Each new node takes its position from an old one, `at`.

Conversion makes about three nodes for each one that it reads, so these bypass the slow constructors.
"""

import ast
from collections.abc import Mapping
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
_new: Any = ast.AST.__new__
_Assign, _Delete, _Name = ast.Assign, ast.Delete, ast.Name

LOAD, STORE, DEL = ast.Load(), ast.Store(), ast.Del()

_NOWHERE = {"lineno": 1, "col_offset": 0, "end_lineno": None, "end_col_offset": None}

# Fields that hold a plain value, or a node without contents that CPython shares too.
_SHARED = {"id", "attr", "arg", "ctx", "op", "kind", "conversion", "str", "type_comment"}


class _CopiedFields(dict[type, tuple[str, ...] | None]):
    """The fields that may hold children, for each class of node. Any other class has None."""

    def __missing__(self, cls: type) -> tuple[str, ...] | None:
        self[cls] = tuple(name for name in cls._fields if name not in _SHARED) if issubclass(cls, ast.AST) else None
        return self[cls]


_COPIED_FIELDS = _CopiedFields({ast.Constant: ()})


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
    if cls is _Name:
        new = _new(cls)
        fields = new.__dict__ = node.__dict__.copy()
        if renames:
            fields["id"] = renames.get(fields["id"], fields["id"])
        return new
    if cls is list:
        items = []
        for item in node:
            items.append(copy(item, renames))
        return items
    if (children := _COPIED_FIELDS[cls]) is None:
        return node
    new = _new(cls)
    fields = new.__dict__ = node.__dict__.copy()
    for field in children:
        if child := fields.get(field):
            fields[field] = copy(child, renames)
        elif type(child) is list:
            fields[field] = []
    return new


# Most new nodes are names, assignments and deletions. A display or a copy is the quickest way to their fields.


def variable(identifier: str, at: ast.AST, context: ast.expr_context) -> ast.Name:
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


def variables(identifiers: list[str], like: ast.expr, context: ast.expr_context) -> list[Any]:
    """Build names at the position of `like`, which is another."""
    model, nodes = like.__dict__, []
    for identifier in identifiers:
        node = _new(_Name)
        fields = node.__dict__ = model.copy()
        fields["id"], fields["ctx"] = identifier, context
        nodes.append(node)
    return nodes


def loading(target: ast.Name) -> ast.Name:
    """Build the name that reads what `target` stores."""
    node: ast.Name = _new(_Name)
    fields = node.__dict__ = target.__dict__.copy()
    fields["ctx"] = LOAD
    return node


def assignment(targets: list[Any], value: ast.expr) -> ast.Assign:
    """Build an assignment to new names, at their position."""
    node: ast.Assign = _new(_Assign)
    fields = node.__dict__ = targets[0].__dict__.copy()
    del fields["id"], fields["ctx"]
    fields["targets"], fields["value"] = targets, value
    return node


def deletion(identifiers: list[str], at: ast.AST) -> ast.Delete:
    first = variable(identifiers[0], at, DEL)
    node: ast.Delete = _new(_Delete)
    fields = node.__dict__ = first.__dict__.copy()
    del fields["id"], fields["ctx"]
    fields["targets"] = [first, *variables(identifiers[1:], first, DEL)] if len(identifiers) > 1 else [first]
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
