"""How the engine is to read the instances of each type."""

import sys
from _weakref import ref
from collections.abc import Callable
from types import BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType

from clew.catalogue import table
from clew.catalogue.vocabulary import KINDS
from clew.tracing.models.names import attribute, bases, is_a, is_generated, is_python_class, members, type_name

_NUMBERS = {name: number for number, name in enumerate(KINDS)}
_KINDS = {name: kind.upper() for name, kind in table("kinds").items()}
_INERT = frozenset(("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"))
_NOT_BEHAVIOUR = frozenset(
    f"__{name}__"
    for name in "init new init_subclass class_getitem subclasshook annotate_func replace getstate setstate".split()  # noqa: SIM905
)
_BY_OPENNESS = ("OWN", "FOLLOWED", "RECORD", "LIBRARY")


class Kinds:
    """A type has a listed kind, or else goes by how untraced code can use its instances.

    They are OWN or FOLLOWED if that is only through traced methods, RECORD if also through generated ones, and
    otherwise LIBRARY.
    """

    def __init__(
        self, is_own: Callable[[type], bool], has_rows: Callable[[type], bool], traces: Callable[[object], bool]
    ) -> None:
        self._is_own, self._has_rows, self._traces = is_own, has_rows, traces
        self._known: dict[int, tuple[ref[type], str]] = {}

    def of(self, cls: type) -> int:
        for base in bases(cls):
            if kind := _KINDS.get(type_name(base)):
                return _NUMBERS["LIBRARY" if _shares_changes(base) else kind]
        return _NUMBERS[max(map(self._remembered, bases(cls)), key=_BY_OPENNESS.index)]

    def _remembered(self, cls: type) -> str:
        if id(cls) not in self._known or self._known[id(cls)][0]() is not cls:
            self._known[id(cls)] = ref(cls), self._by_members(cls)
        return self._known[id(cls)][1]

    def _by_members(self, cls: type) -> str:
        """Return the kind that a class would have without its bases."""
        if type_name(cls) in _INERT:
            return "OWN"
        is_own, found = self._is_own(cls), list(members(cls).items())
        is_native = not is_python_class(cls) or any(_is_native_method(name, value) for name, value in found)
        if is_native or (not is_own and self._has_rows(cls)):
            return "LIBRARY"
        special = (value for name, value in found if _is_behaviour(name) and callable(value))
        if untraced := [method for method in special if not self._traces(method)]:
            return "RECORD" if all(map(is_generated, untraced)) else "LIBRARY"
        return "OWN" if is_own else "FOLLOWED"


def _shares_changes(cls: type) -> bool:
    """Before pandas 3, a store to a Series could change the DataFrame that it came from."""
    version = attribute(sys.modules.get("pandas"), "__version__") if type_name(cls).startswith("pandas.") else None
    return type(version) is str and version.startswith(("0.", "1.", "2."))


def _is_behaviour(name: object) -> bool:
    return type(name) is str and name.startswith("__") and name not in _NOT_BEHAVIOUR


def _is_native_method(name: object, value: object) -> bool:
    makes = type(name) is str and name in ("__new__", "__init__")
    return is_a(value, MethodDescriptorType) or (makes and is_a(value, BuiltinFunctionType, WrapperDescriptorType))
