"""Which names are ways to fail a test: to raise an `AssertionError`, or to call what does."""

from collections.abc import Iterator, Mapping
from functools import cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from clew.tracing.instrumenter.observers.assertions import FAILURE, bound_to_reach
from clew.tracing.models.names import attribute, bases, inherited, is_a, is_traced, members, type_name, untraced_code

_FAILURE_TYPES = frozenset(("builtins.AssertionError", "builtins.Failed", "_pytest.outcomes.Failed"))
_PYTEST_FAIL = frozenset(("_pytest.outcomes._Fail", "_pytest.outcomes.fail"))
_DEEPEST_HELPER = 5

_bound_to_reach = cache(bound_to_reach)
_known: dict[int, tuple[object, frozenset[str]]] = {}
"""The failing names of each library's module or class, which is kept so that its identity stays its own."""


def _member(value: object, name: str) -> Any:
    own = attribute(value, name)
    return inherited(type(value), name) if own is None else own


def look_up(name: str, namespace: dict[str, Any]) -> Any:
    first, *rest = name.split(".")
    found: Any = namespace.get(first)
    for each in rest:
        found = inherited(found, each) if is_a(found, type) else _member(found, each)
    return found.__func__ if type(found) in (MethodType, staticmethod, classmethod) else found


def fails(name: str, namespace: dict[str, Any], depth: int = 0) -> bool:
    """Whether to raise or call what has this name is bound to fail the test."""
    found = look_up(name, namespace)
    if type(found) is not FunctionType:
        cls = found if is_a(found, type) else type(found)
        return any(type_name(base) in _FAILURE_TYPES | _PYTEST_FAIL for base in bases(cls))
    if not is_traced(found) or depth == _DEEPEST_HELPER:
        return f"{found.__module__}.{found.__name__}" in _PYTEST_FAIL
    return any(
        each == FAILURE or fails(each, found.__globals__, depth + 1) for each in _bound_to_reach(untraced_code(found))
    )


def _is_failure(value: object) -> bool:
    return is_a(value, type) and any(base is AssertionError for base in bases(value))  # type: ignore[arg-type]


def _may_fail(value: Any) -> bool:
    """Whether it is a kind of `AssertionError`, or a function that names one."""
    if type(value) is not FunctionType:
        return _is_failure(value)
    names = value.__code__.co_names
    return FAILURE in names or any(_is_failure(value.__globals__.get(each)) for each in names if each[:1].isupper())


def _failing_in(holder: object, names: Mapping[str, Any]) -> frozenset[str]:
    if id(holder) not in _known:
        _known[id(holder)] = holder, frozenset(name for name, value in list(names.items()) if _may_fail(value))
    return _known[id(holder)][1]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for each in code.co_consts if type(each) is CodeType for name in _names(each))


def failing_names(function: FunctionType) -> tuple[str, ...]:
    """Return the names in a library's function that may fail a test: its globals, its modules' and its class's."""
    namespace, names = function.__globals__, set(_names(function.__code__))
    modules = [namespace, *(vars(each) for each in map(namespace.get, names) if type(each) is ModuleType)]
    found = [_failing_in(each, each) for each in modules]
    owner: Any = namespace.get(function.__code__.co_qualname.partition(".")[0])
    if is_a(owner, type):
        mixers = type.__subclasses__(owner) if len(bases(owner)) == 2 else []  # a mixin calls what it does not have
        found += (_failing_in(each, members(each)) for each in (*bases(owner), *mixers))
    return tuple(sorted(name for each in found if each for name in each & names))
