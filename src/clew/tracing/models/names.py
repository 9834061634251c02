"""Name types and callables without running any of the program's code.

Everything goes by name, since the program imports its own copies of the modules that clew uses.
"""

from collections.abc import Iterator, Mapping
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

from clew.tracing._engine import Program

_DESCRIPTORS = (MethodDescriptorType, ClassMethodDescriptorType, WrapperDescriptorType)
_NAMED_BY_INSTANCE = {"numpy.ufunc": "numpy", "numpy._ArrayFunctionDispatcher": "numpy"}


def is_a(value: object, *types: type) -> bool:
    """Like `isinstance`, which may ask the value for its `__class__`."""
    return issubclass(type(value), types)


def _of_type(attribute: str, cls: type) -> Any:
    return vars(type)[attribute].__get__(cls)


def bases(cls: type) -> tuple[type, ...]:
    return _of_type("__mro__", cls) or (cls,)


def members(cls: type) -> Mapping[str, Any]:
    return _of_type("__dict__", cls)  # type: ignore[no-any-return]


def module_name(cls: type) -> str:
    name = members(cls).get("__module__") if _of_type("__flags__", cls) & 1 << 9 else _of_type("__module__", cls)
    return name if type(name) is str else "builtins"


def type_name(cls: type) -> str:
    return f"{module_name(cls)}.{_of_type('__qualname__', cls)}"


def is_traced(value: object) -> bool:
    """Whether it is an instrumented function, or a method made of one."""
    if type(value) in (MethodType, staticmethod, classmethod):
        value = value.__func__  # type: ignore[attr-defined]
    return type(value) is FunctionType and any(type(each) is Program for each in value.__code__.co_consts[-1:])


def is_generated(value: object) -> bool:
    """Whether it is a function that `dataclass`, `namedtuple` or the like made from text."""
    value = value.__func__ if type(value) is staticmethod else value
    while type(value) is FunctionType and not value.__code__.co_filename.startswith("<"):
        value = vars(value).get("__wrapped__")
    return type(value) is FunctionType and not value.__code__.co_filename.startswith("<frozen")


def names_of(callee: Any) -> Iterator[str]:
    """Yield the names that a model for a callable may go by, the best first."""
    kind = type(callee)
    if kind is FunctionType:
        if is_generated(callee):
            yield f"generated.{callee.__name__}"
        yield f"{callee.__module__}.{callee.__qualname__}"
        yield f"{callee.__globals__.get('__name__')}.{callee.__code__.co_qualname}"
    elif kind in _DESCRIPTORS:
        yield f"{type_name(callee.__objclass__)}.{callee.__name__}"
    elif is_a(callee, BuiltinFunctionType):
        yield _built_in_name(callee)
    elif is_a(callee, type):
        yield from _constructor_names(callee)
    elif type_name(kind) in _NAMED_BY_INSTANCE:
        yield f"{_NAMED_BY_INSTANCE[type_name(kind)]}.{callee.__name__}"
    elif type_name(kind).endswith(("cython_function_or_method", "fused_cython_function")):
        yield f"{callee.__module__}.{callee.__qualname__}"
    else:
        yield from (f"{type_name(base)}.__call__" for base in bases(kind) if "__call__" in members(base))


def _built_in_name(callee: Any) -> str:
    owner, name = callee.__self__, callee.__name__
    if is_a(owner, ModuleType):
        return f"{callee.__module__ or vars(owner).get('__name__')}.{name}"
    for base in (*(bases(owner) if is_a(owner, type) else ()), *bases(type(owner))):
        if type(members(base).get(name)) in (*_DESCRIPTORS, BuiltinFunctionType):
            return f"{type_name(base)}.{name}"
    return f"{callee.__module__ or 'builtins'}.{callee.__qualname__}"


def _constructor_names(cls: type) -> Iterator[str]:
    yield from (f"{type_name(base)}.__call__" for base in bases(type(cls))[:-2] if "__call__" in members(base))
    for base in bases(cls):
        own = [members(base)[name] for name in ("__init__", "__new__") if name in members(base)]
        if own and all(map(is_generated, own)):
            yield "generated.__init__"
        yield type_name(base)
        if own:
            if issubclass(cls, BaseException) and module_name(base) == "builtins":
                yield "builtins.BaseException"
            return
