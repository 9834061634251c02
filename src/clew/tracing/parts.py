"""Parts of a global, such as `report["rows"][1].cents`: their names, and what wrote them."""

import ast
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from time import process_time
from typing import Any, NamedTuple

from clew.catalogue.secrets import is_secret
from clew.errors import ClewError
from clew.tracing import engine
from clew.tracing.engine import Mark
from clew.tracing.fields import MISSING, field, field_names, inherited, namespace_of

_MOST_PARTS = 20_000
_MOST_ITEMS = 2000
_DEEPEST = 8
_PATIENCE = 1.0
"""Seconds of CPU time for reading parts that nobody has asked for. Each may hold the whole heap."""
_KEYS = (str, int, float, bytes, bool, type(None))


class Step(NamedTuple):
    is_attribute: bool
    key: Any


class Part(NamedTuple):
    name: str
    steps: Sequence[Step] = ()

    @classmethod
    def parse(cls, text: str) -> "Part":
        steps: list[Step] = []
        try:
            node = ast.parse(text.strip(), mode="eval").body
            while isinstance(node, ast.Attribute | ast.Subscript):
                is_attribute = isinstance(node, ast.Attribute)
                steps.append(
                    Step(is_attribute, node.attr if isinstance(node, ast.Attribute) else ast.literal_eval(node.slice))
                )
                hash(steps[-1])
                node = node.value
            if isinstance(node, ast.Name):
                return cls(node.id, tuple(reversed(steps)))
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            pass
        raise ClewError(f"expected a name with attributes and constant subscripts, such as rows[1].cents, not {text!r}")

    @property
    def key(self) -> str:
        """What a recording lists it under. A subscript may be a secret, so that is a digest."""
        if not self.steps:
            return self.name
        from hashlib import sha256  # it loads OpenSSL

        spelled = "".join(f".{key}" if is_attribute else f"[{key!a}]" for is_attribute, key in self.steps)
        return f"{self.name} {sha256(spelled.encode()).hexdigest()[:24]}"


def _base(value: object) -> Any:
    return next((cls for cls in (list, tuple, deque, dict) if issubclass(type(value), cls)), None)


def _held(value: Any, step: Step) -> Any:
    """Return a part, or `MISSING` if there is none or if to get it would run code."""
    if step.is_attribute:
        return namespace_of(value).get(step.key, MISSING) if issubclass(type(value), type) else field(value, step.key)
    base = _base(value)
    if not base or inherited(value, "__getitem__") is not vars(base)["__getitem__"]:
        return MISSING
    if base is dict:
        return dict.get(value, step.key, MISSING)
    is_within = type(step.key) is int and -base.__len__(value) <= step.key < base.__len__(value)
    return base.__getitem__(value, step.key) if is_within else MISSING


def _steps_into(value: Any, most: int) -> Iterator[Step]:
    base = _base(value)
    if base is dict:
        yield from (Step(False, key) for key in list(islice(dict.keys(value), most)) if _is_constant(key))
    elif base:
        count = min(base.__len__(value), most // 2)
        yield from (Step(False, index) for index in (*range(count), *range(-1, -count - 1, -1)))
    if not callable(value) and field(value, "__spec__") is MISSING:
        yield from (Step(True, name) for name in islice(field_names(value), most))


def _is_constant(key: object) -> bool:
    return any(type(key) is each for each in _KEYS) or (type(key) is tuple and all(map(_is_constant, key)))


def read_part(namespace: dict[str, Any], part: Part, notes_value: bool = True) -> Mark | None:
    """Return what put a part where it is and what wrote all that it holds, or None if it cannot be found."""
    value, way = namespace.get(part.name, MISSING), engine.read_name(namespace, part.name)
    for step in part.steps:
        if value is MISSING or (held := _held(value, step)) is MISSING:
            return None
        value, way = held, way | engine.read_part(value, step.key, step.is_attribute)
    if value is MISSING:
        return None
    is_shown = notes_value and not any(
        type(key) is str and is_secret(key) for key in (part.name, *(step.key for step in part.steps))
    )
    return engine.noted(way | engine.read(value), value) if is_shown else way | engine.read(value)


def nearest_parts(namespace: dict[str, Any], names: Sequence[str]) -> dict[str, Mark]:
    """Read parts of some globals, the shallowest first, for as long as that is cheap."""
    found: dict[str, Mark] = {}
    work = [(Part(name), namespace[name]) for name in names if not name.startswith("__")]
    deadline = process_time() + _PATIENCE
    for (name, steps), value in work:
        for step in _steps_into(value, _MOST_ITEMS):
            if len(found) >= _MOST_PARTS or process_time() > deadline:
                return found
            part = Part(name, (*steps, step))
            if (mark := read_part(namespace, part, notes_value=False)) is not None:
                found[part.key] = mark
                work += [(part, _held(value, step))] * (len(steps) < _DEEPEST)
    return found
