"""State that a library keeps for itself, and that a call consults without being given it."""

from types import BuiltinMethodType
from typing import Any

from clew.tracing.models.names import is_a, members, type_name
from clew.tracing.models.plans.accesses import (
    READS,
    REPLACES,
    UPDATES,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    imported,
    plan,
)


@plan
def reads_environment(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield Access(READS, imported("os", "__dict__"), "environ")
    yield Access(READS, imported("os", "environ"))


@plan
def reads_annotations(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from (Access(READS, members(each).get("__annotations__")) for each in arguments if is_a(each, type))


@plan
def seeds(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Nothing is left of what a generator drew before, but a subclass may have more state than that."""
    if arguments:
        plain = type_name(type(arguments[0])) == "random.Random" and len(arguments) == 2
        yield Access(REPLACES if plain and is_a(arguments[1], int, float, str, bytes) else UPDATES, arguments[0])


@plan
def sets_decimal_context(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Every context stands for the same thing."""
    yield Access(WRITES, imported("decimal", "DefaultContext"))


@plan
def warns(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """`catch_warnings(record=True)` leaves the `append` of its list where warnings are shown."""
    shows = imported("warnings", "_showwarnmsg_impl")
    if type(shows) is BuiltinMethodType:
        yield Access(WRITES, shows.__self__)
