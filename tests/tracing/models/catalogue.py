"""The callables that this interpreter really has, found by looking in modules and classes."""

import asyncio  # noqa: F401  (on 3.11, to import `_asyncio` first leaves asyncio with no current task)
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import CodeType, FunctionType, MethodType

from clew.tracing.models.names import members, names_of, type_name


def unwrapped(value):
    """Return what the engine is asked about when the program calls this member."""
    while isinstance(value, MethodType | staticmethod | classmethod):
        value = value.__func__
    return value


def callables_in(owner):
    found = {name: unwrapped(value) for name, value in list(vars(owner).items())}
    return {name: value for name, value in found.items() if callable(value)}


def import_nearest(dotted):
    """Import the module that a name is in, and return it. None if this version has none."""
    while dotted:
        with suppress(ImportError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return import_module(dotted)
        dotted = dotted.rpartition(".")[0]
    return None


def all_classes():
    seen, pending = {}, [object]
    while pending:
        cls = pending.pop()
        if id(cls) not in seen:
            seen[id(cls)] = cls
            pending += type.__subclasses__(cls)
    return list(seen.values())


def inner_names(module, code):
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield f"{module}.{each.co_qualname}"
            yield from inner_names(module, each)


@cache
def real_names(prefixes):
    """Return every name by which the engine could look up something in the modules of these prefixes."""
    modules = {module for prefix in prefixes if (module := import_nearest(prefix))}
    packages = {prefix.partition(".")[0] for prefix in prefixes}
    classes = [cls for cls in all_classes() if type_name(cls).partition(".")[0] in packages]
    names = {f"{type_name(cls)}.__call__" for cls in classes if "__call__" in members(cls)}
    for value in (*classes, *(each for owner in (*modules, *classes) for each in callables_in(owner).values())):
        names.update(names_of(value))
        if isinstance(value, FunctionType):
            names.update(inner_names(value.__module__, value.__code__))
    return names
