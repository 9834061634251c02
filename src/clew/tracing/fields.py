"""Look inside an object without running any of its code."""

from collections.abc import Iterator
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

MISSING: Any = object()
_OF_TYPE = vars(type)


def bases(value: object) -> tuple[type, ...]:
    return _OF_TYPE["__mro__"].__get__(type(value))  # type: ignore[no-any-return]


def name_of(cls: type) -> str:
    return _OF_TYPE["__name__"].__get__(cls)  # type: ignore[no-any-return]


def namespace_of(cls: type) -> Any:
    return _OF_TYPE["__dict__"].__get__(cls)


def qualified_name(cls: type) -> str:
    """Return the class's name after that of its top package."""
    try:
        module = _OF_TYPE["__module__"].__get__(cls)
    except AttributeError:
        module = None
    return f"{module.partition('.')[0] if type(module) is str else ''}.{name_of(cls)}"


def inherited(value: object, name: str) -> Any:
    return next((namespace_of(cls)[name] for cls in bases(value) if name in namespace_of(cls)), MISSING)


def _native(descriptor: Any, value: object) -> Any:
    try:
        return descriptor.__get__(value)
    except (AttributeError, TypeError):
        return MISSING


def _instance_dict(value: object) -> dict[Any, Any]:
    descriptor = inherited(value, "__dict__")
    is_native = type(descriptor) is GetSetDescriptorType or type(descriptor) is MemberDescriptorType
    found = _native(descriptor, value) if is_native else None
    return found if type(found) is dict else {}


def field(value: object, name: str) -> Any:
    """Return an attribute that the object has as data, or `MISSING`. A property is not."""
    found = inherited(value, name)
    if (
        type(found) is MemberDescriptorType
        or type(found) is GetSetDescriptorType
        or name_of(type(found)) == "_tuplegetter"
    ):
        return _native(found, value)
    if inherited(found, "__set__") is not MISSING:
        return MISSING
    return _instance_dict(value).get(name, found if inherited(found, "__get__") is MISSING else MISSING)


def field_names(value: object) -> Iterator[str]:
    """Yield the names of a named tuple's fields, of slots, and of what is in the object's dict."""
    names = inherited(value, "_fields") if issubclass(type(value), tuple) else ()
    yield from (each for each in (names if type(names) is tuple else ()) if type(each) is str)
    for cls in bases(value):
        if "__slots__" in namespace_of(cls):
            yield from [name for name, each in namespace_of(cls).items() if type(each) is MemberDescriptorType]
    yield from (name for name in list(_instance_dict(value)) if type(name) is str)
