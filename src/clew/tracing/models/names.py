"""Name and look into objects without running any of the program's code.

Everything goes by name, since the program imports its own copies of the modules that clew uses. Even `==` on two
classes may call a metaclass, so they are compared with `is`.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

from clew.tracing.engine import attribute as attribute
from clew.tracing.engine import inherited as inherited
from clew.tracing.engine import original_of

_DESCRIPTORS = (MethodDescriptorType, ClassMethodDescriptorType, WrapperDescriptorType)
_NAMED_BY_INSTANCE = ("numpy.ufunc", "_ArrayFunctionDispatcher", "cython_function_or_method", "fused_cython_function")
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_DEEPEST_WRAPPING = 8
_BRACKETED = re.compile(r"\([^()]*\)")

_order = vars(type)["__mro__"].__get__
_members = vars(type)["__dict__"].__get__
_flags = vars(type)["__flags__"].__get__
_module = vars(type)["__module__"].__get__
_qualified_name = vars(type)["__qualname__"].__get__


def members(cls: type) -> Mapping[Any, Any]:
    """Return a class's own attributes. Some of the interpreter's types have none until they are first used."""
    return _members(cls) or {}


def bases(cls: type) -> tuple[type, ...]:
    """Return the method resolution order, which a class does not have while its metaclass is working it out."""
    return _order(cls) or (cls,)


def is_a(value: object, *types: type) -> bool:
    """Like `isinstance`, which may ask the value for its `__class__`."""
    return issubclass(type(value), types)


def _text(value: object, otherwise: str) -> str:
    return str.__str__(value) if is_a(value, str) else otherwise


def is_python_class(cls: type) -> bool:
    """Whether it may have been made by a `class` statement."""
    return bool(_flags(cls) & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE)


def module_name(cls: type) -> str:
    return _text(members(cls).get("__module__") if _flags(cls) & _HEAP_TYPE else _module(cls), "builtins")


def type_name(cls: type) -> str:
    return f"{module_name(cls)}.{_text(_qualified_name(cls), '')}"


@cache
def _endings(names: tuple[str, ...]) -> frozenset[str]:
    """Return whatever may be the qualified name of a class that has one of these names."""
    return frozenset(name.split(".", count)[-1] for name in names for count in range(1, name.count(".") + 1))


def is_named(value: object, *names: str) -> bool:
    """Whether the value is an instance of a class that has one of these names."""
    endings = _endings(names)
    return any(type_name(base) in names for base in bases(type(value)) if str.__str__(_qualified_name(base)) in endings)


def is_traced(value: Any) -> bool:
    """Whether it is an instrumented function, or a method made of one."""
    if is_a(value, MethodType, staticmethod, classmethod):
        value = attribute(value, "__func__")
    return type(value) is FunctionType and original_of(value.__code__) is not value.__code__


def is_hidden(code: CodeType) -> bool:
    """Whether it is a library's code, instrumented."""
    return original_of(code) is not code and not code.co_consts[-1].first_site


def untraced_code(function: FunctionType) -> CodeType:
    return original_of(function.__code__)


def _unwrapped(value: object) -> Iterator[FunctionType]:
    """Yield each function from a decorator's inwards."""
    for _ in range(_DEEPEST_WRAPPING):
        if type(value) is FunctionType:
            yield value
        if (value := attribute(value, "__wrapped__")) is None:
            return


def is_generated(value: object) -> bool:
    """Whether it is a function that `dataclass`, `namedtuple` or the like made from text."""
    files = (each.__code__.co_filename for each in _unwrapped(value) if not is_traced(each))
    return any(file.startswith("<") and not file.startswith("<frozen") for file in files)


def parameters_of(callee: Any) -> tuple[str, ...]:
    """Return the names of the positional parameters, if it is written in Python."""
    is_class = is_a(callee, type)
    functions = list(_unwrapped(inherited(callee, "__init__") if is_class else callee))
    if not functions:
        return ()
    code = functions[-1].__code__
    return code.co_varnames[is_class : code.co_argcount]


def documented_parameters(callee: Any) -> tuple[str, ...]:
    """Return the names of the positional parameters of a C function, as its signature or its docstring gives them."""
    function = next(filter(callable, [attribute(callee, "__wrapped__")]), callee)
    text = _text(attribute(function, "__text_signature__") or attribute(function, "__doc__"), "").lstrip()
    head, _, rest = text.partition("(")
    parts = _BRACKETED.sub("", rest).partition(")")[0].partition("*")[0].split(",") if " " not in head else []
    names = [name for part in parts if (name := part.partition("=")[0].strip(" \n$[]")).isidentifier()]
    receiver = attribute(callee, "__self__")
    is_method = is_a(callee, MethodDescriptorType) or not (receiver is None or is_a(receiver, ModuleType))
    return ("self",) * (is_method and names[:1] != ["self"]) + tuple(names)


def names_of(callee: Any) -> Iterator[str]:
    """Yield the names that a model for a callable may go by, the best first. There is at least one."""
    kind = type(callee)
    if kind is FunctionType:
        if is_generated(callee):
            yield f"generated.{_text(callee.__name__, '')}"
        yield _declared_name(callee)
        yield f"{_text(dict.get(callee.__globals__, '__name__'), '')}.{callee.__code__.co_qualname}"
    elif is_a(callee, *_DESCRIPTORS):
        yield f"{type_name(callee.__objclass__)}.{callee.__name__}"
        if _is_built_in_exception(callee.__objclass__):
            yield f"builtins.BaseException.{callee.__name__}"
    elif is_a(callee, BuiltinFunctionType):
        yield _built_in_name(callee)
    elif is_a(callee, type):
        yield from _constructor_names(callee)
    elif type_name(kind).endswith(_NAMED_BY_INSTANCE):
        yield _declared_name(callee, "numpy")
    else:
        yield from (f"{type_name(base)}.__call__" for base in bases(kind) if "__call__" in members(base))
        yield f"{type_name(kind)}.__call__"


def _declared_name(callee: object, usual_module: str = "") -> str:
    name = _text(attribute(callee, "__qualname__") or attribute(callee, "__name__"), "")
    return f"{_text(attribute(callee, '__module__'), usual_module)}.{name}"


def _built_in_name(callee: Any) -> str:
    owner, name = callee.__self__, callee.__name__
    if name == "__new__":  # one definition serves every type
        return "builtins.object.__new__"
    if is_a(owner, ModuleType):
        return f"{_text(callee.__module__, _text(attribute(owner, '__name__'), ''))}.{name}"
    for base in (*(bases(owner) if is_a(owner, type) else ()), *bases(type(owner))):
        if is_a(members(base).get(name), *_DESCRIPTORS, BuiltinFunctionType):
            return f"{type_name(base)}.{name}"
    return f"{_text(callee.__module__, 'builtins')}.{callee.__qualname__ if owner is None else name}"


def _is_built_in_exception(cls: type) -> bool:
    return issubclass(cls, BaseException) and module_name(cls) == "builtins"


def _constructor_names(cls: type) -> Iterator[str]:
    yield from (f"{type_name(base)}.__call__" for base in bases(type(cls))[:-2] if "__call__" in members(base))
    for base in bases(cls) or (cls,):
        own = [members(base)[name] for name in ("__init__", "__new__") if name in members(base)]
        if own and all(map(is_generated, own)):
            yield "generated.class"
        yield type_name(base)
        if own:
            if _is_built_in_exception(base):
                yield "builtins.BaseException"
            return
