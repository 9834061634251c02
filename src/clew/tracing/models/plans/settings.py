"""State that a library keeps for itself, and that a call consults without being given it."""

import sys
from types import BuiltinMethodType
from typing import Any

from clew.tracing.models.names import attribute, is_a, is_named, members, type_name
from clew.tracing.models.plans.accesses import (
    READS,
    REPLACES,
    UPDATES,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    State,
    argument,
    imported,
    plan,
    state,
    text_of,
)
from clew.tracing.models.plans.files import File

_on_disk: set[State] = set()


@plan
def reads_environment(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield Access(READS, imported("os", "__dict__"), "environ")
    yield Access(READS, imported("os", "environ"))


@plan
def reads_arguments(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if argument(arguments, 1, keywords, "args") is None:
        yield Access(READS, vars(sys), "argv")
        yield Access(READS, vars(sys).get("argv"))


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
def connects(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """A connection does not tell its file, so once there is one on disk all are taken to share it."""
    database = argument(arguments, 0, keywords, "database")
    if text_of(database) != ":memory:":
        _on_disk.add(state("databases"))
        yield from File(database).read()
        yield from File(database).write()


@plan
def executes_sql(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    receiver, statement = argument(arguments, 0, {}), text_of(argument(arguments, 1, {}))
    connection = attribute(receiver, "connection") if is_named(receiver, "sqlite3.Cursor") else receiver
    only_reads = statement.lstrip()[:6].upper() == "SELECT" and ";" not in statement
    yield from (Access(READS if only_reads else UPDATES, each) for each in (connection, *_on_disk))


@plan
def warns(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """`catch_warnings(record=True)` leaves the `append` of its list where warnings are shown."""
    shows = imported("warnings", "_showwarnmsg_impl")
    if type(shows) is BuiltinMethodType:
        yield Access(WRITES, shows.__self__)
