"""The fields of a node and the children in them: all that it takes to visit, print or pickle a tree."""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import MISSING
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, get_args, get_origin


class Field(NamedTuple):
    """One field of a node class."""

    name: str
    default: object
    many: bool
    classes: tuple[type, ...]
    choices: tuple[str, ...]
    holds_nodes: bool

    @classmethod
    def annotated(cls, name: str, annotation: Any, default: object) -> "Field":
        many = get_origin(annotation) is Sequence
        if many:
            (annotation,) = get_args(annotation)
        if get_origin(annotation) is Literal:
            return cls(name, default, many, (str,), get_args(annotation), False)
        classes = (dict,) if get_origin(annotation) is dict else get_args(annotation) or (annotation,)
        return cls(name, default, many, classes, (), issubclass(classes[0], Structure))

    @property
    def required(self) -> bool:
        return self.default is MISSING

    def problem_with(self, value: object) -> str | None:
        """Say why `value` cannot be this field's value, or one of its values."""
        if isinstance(value, self.classes) and (not self.choices or value in self.choices):
            return None
        allowed = map(repr, self.choices) if self.choices else (c.__name__.removesuffix("Type") for c in self.classes)
        return f"'{self.name}' takes {' or '.join(allowed)}, not {reprlib.repr(value)}"


class Structure:
    """An object whose class lists its fields. It is the base of `Node`."""

    _fields: ClassVar[tuple[Field, ...]] = ()

    def children(self) -> Iterator[Any]:
        """Yield the nodes directly below this one, field by field."""
        for spec in self._fields:
            if spec.holds_nodes and (value := getattr(self, spec.name)) is not None:
                yield from value if spec.many else (value,)


S = TypeVar("S", bound=Structure)


def visit(tree: S, enter: Callable[[S], bool | None], leave: Callable[[S], object] | None = None) -> None:
    """Call `enter` on each node before its children and `leave` after them.

    Where `enter` returns False, the node's children are skipped and it is not left.
    """
    pending = [(tree, False)]
    while pending:
        node, entered = pending.pop()
        if entered:
            if leave:
                leave(node)
        elif enter(node) is not False:
            pending.append((node, True))
            pending += ((child, False) for child in reversed(list(node.children())))


def distinct_nodes(tree: S) -> list[S]:
    """Return each node once, however often it is shared, and after its children."""
    nodes: dict[int, S] = {}
    visit(tree, lambda node: id(node) not in nodes, lambda node: nodes.setdefault(id(node), node))
    return list(nodes.values())


def map_children(node: Structure, function: Callable[[Any], object]) -> dict[str, Any]:
    """Return the fields of `node` that hold children, with `function` applied to each child."""
    return {
        spec.name: tuple(map(function, value)) if spec.many else function(value)
        for spec in node._fields
        if spec.holds_nodes and (value := getattr(node, spec.name)) is not None
    }
