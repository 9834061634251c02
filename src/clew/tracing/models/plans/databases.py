"""SQLite. Each table is a key of its connection, so a query depends on the statements that wrote the tables it names.

A connection does not tell its file, so once there is one on disk all are taken to share it.
"""

import re
from functools import lru_cache
from typing import Any

from clew.tracing.models.names import attribute, is_named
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
    plan,
    state,
    text_of,
)
from clew.tracing.models.plans.files import File, writes_to

_WORD = re.compile(r"\w+")
_WRITE = re.compile(
    r"""\s*(?:(?:insert|replace)(?:\s+or\s+\w+)?\s+into|update(?:\s+or\s+\w+)?|delete\s+from
        |create\s+table(?:\s+if\s+not\s+exists)?)\s+(?:(\w+)(?![\w.])|["`[](\w+)["`\]](?!\.))""",
    re.VERBOSE,
)
_ENTANGLING = frozenset(("trigger", "view", "virtual", "attach"))
_OF_ALL_TABLES = frozenset(("sqlite_master", "sqlite_schema", "sqlite_sequence", "last_insert_rowid", "changes"))
_SETTINGS = ("row_factory", "text_factory", "isolation_level", "autocommit")
_COMMITS = " commits"
_FIRST_WORDS = {"select": "", **dict.fromkeys(("begin", "commit", "end", "savepoint", "release"), _COMMITS)}

_on_disk: set[State] = set()


class _Schemas:
    are_entangled = False
    """Whether a statement may use a table that it does not name, as through a view, a trigger or a foreign key."""


@lru_cache(maxsize=1024)
def _parsed(statement: str) -> tuple[frozenset[str], str | None]:
    """Return a statement's words, and the table that it writes: "" if it only reads, and None if it may write any."""
    text = statement.lower().strip().removesuffix(";")
    words = _WORD.findall(text) or [""]
    written = _WRITE.match(text)
    table = written[1] or written[2] if written else _FIRST_WORDS.get(words[0])
    return frozenset(words), None if ";" in text else table


def _databases(receiver: object) -> list[object]:
    return [attribute(receiver, "connection") if is_named(receiver, "sqlite3.Cursor") else receiver, *_on_disk]


@plan
def connects(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    database = argument(arguments, 0, keywords, "database")
    if text_of(database) != ":memory:":
        _on_disk.add(state("databases"))
        if (file := File(database)).inode and not writes_to(file.path or ""):  # its schema was made before the run
            _Schemas.are_entangled = True
        yield from file.read()
        yield from file.write()


@plan
def uses_database(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if text_of(attribute(callee, "__name__")) in ("backup", "deserialize"):
        _Schemas.are_entangled = True
    yield from (Access(UPDATES, each) for each in _databases(argument(arguments, 0, {})))


@plan
def commits(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Leaving a `with` by an exception rolls back instead."""
    if any(each is not None for each in arguments[1:]):
        yield from uses_database(callee, arguments, keywords)
    yield from (Access(UPDATES, each, _COMMITS) for each in _databases(argument(arguments, 0, {})))


@plan
def executes_sql(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    receiver = argument(arguments, 0, {})
    words, table = _parsed(text_of(argument(arguments, 1, {})))
    if words & _ENTANGLING or ("references" in words and words & {"cascade", "set"}):
        _Schemas.are_entangled = True
    for database in _databases(receiver):
        if table is None or _Schemas.are_entangled or words & _OF_ALL_TABLES:
            yield Access(READS if table == "" else UPDATES, database)
        else:
            yield from (Access(READS, database, name) for name in (*words, *_SETTINGS, _COMMITS))
            yield from [Access(WRITES, database, table)] if table else ()
    if is_named(receiver, "sqlite3.Cursor"):  # nothing is left of its last statement
        yield Access(REPLACES if attribute(receiver, "row_factory") is None else UPDATES, receiver)
