"""How the engine is to read the instances of each type."""

from collections.abc import Container

from clew.catalogue import table
from clew.catalogue.vocabulary import KINDS
from clew.tracing.models.names import attribute, bases, is_generated, is_traced, members, module_name, type_name

_NUMBERS = {name: number for number, name in enumerate(KINDS)}
_KINDS = {name: _NUMBERS[kind.upper()] for name, kind in table("kinds").items()}
_INERT = frozenset(("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"))
_NOT_BEHAVIOUR = frozenset(
    f"__{name}__"
    for name in "init new init_subclass class_getitem subclasshook annotate_func replace getstate setstate".split()  # noqa: SIM905
)


def kind_of(cls: type, traced_modules: Container[str]) -> int:
    """Return a listed kind, or else go by how a library can use the instances.

    They are OWN if that is only through traced methods, RECORD if also through generated ones, and otherwise LIBRARY.
    """
    for base in bases(cls):
        if type_name(base) in _KINDS:
            return _KINDS[type_name(base)]
    classes = [base for base in bases(cls) if type_name(base) not in _INERT]
    untraced = [method for base in classes for method in _untraced_behaviour(base)]
    if not all(_is_own(base, traced_modules) for base in classes) or not all(map(is_generated, untraced)):
        return _NUMBERS["LIBRARY"]
    return _NUMBERS["RECORD" if untraced else "OWN"]


def _is_own(cls: type, traced_modules: Container[str]) -> bool:
    fields = "__dataclass_fields__" in members(cls)
    return fields or module_name(cls) in traced_modules or any(map(is_traced, members(cls).values()))


def _untraced_behaviour(cls: type) -> list[object]:
    """Return its untraced special methods, but for those of `total_ordering`, which only call the others."""
    special = (value for name, value in members(cls).items() if type(name) is str and _is_behaviour(name))
    untraced = (value for value in special if callable(value) and not is_traced(value))
    return [
        value for value in untraced if type(name := attribute(value, "__module__")) is not str or name != "functools"
    ]


def _is_behaviour(name: str) -> bool:
    return name.startswith("__") and name not in _NOT_BEHAVIOUR
