"""Where a logging call goes. The state "logging" stands for all that is logged."""

from collections.abc import Iterator
from typing import Any

from clew.tracing.models.names import attribute, inherited, is_named, is_traced
from clew.tracing.models.plans.accesses import (
    CALLS,
    READS,
    READS_AFTERWARDS,
    READS_VALUE,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    argument,
    imported,
    listed,
    plan,
    state,
    text_of,
)
from clew.tracing.models.plans.files import File
from clew.tracing.models.plans.streams import write_to

_LEVELS = {"debug": 10, "info": 20, "warning": 30, "warn": 30, "error": 40, "exception": 40}
_DEEPEST = 50
RECORDS = state("log records")
"""Stands for every record, as a filter may change the one that a call is yet to make."""


def _lineage(logger: object) -> Iterator[object]:
    """Yield the adapters, the logger and its ancestors."""
    for _ in range(_DEEPEST):
        if logger is None:
            return
        yield logger
        parent = attribute(logger, "parent")
        logger = attribute(logger, "logger") if parent is None else parent


def _threshold(holder: object) -> int:
    level = attribute(holder, "level")
    return level if type(level) is int else 0


def _emit(handler: object) -> Accesses:
    yield from (Access(CALLS, each) for each in listed(attribute(handler, "filters")))
    yield Access(READS, handler)
    if is_traced(inherited(type(handler), "emit")):
        return
    if (stream := attribute(handler, "stream")) is not None:
        yield from write_to(stream)
    else:
        yield from (
            Access(WRITES, each) for each in (handler, attribute(handler, "queue"), attribute(handler, "buffer"))
        )
        yield from File(attribute(handler, "baseFilename")).write()


@plan
def logs(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    is_method = arguments and is_named(arguments[0], "logging.Logger", "logging.LoggerAdapter")
    loggers = list(_lineage(arguments[0] if is_method else imported("logging", "root")))
    yield from (Access(READS_VALUE, logger) for logger in loggers)
    name, given = text_of(attribute(callee, "__name__")), argument(arguments, bool(is_method), keywords, "level")
    level = given if name == "log" and type(given) is int else _LEVELS.get(name)
    if level and level < next(filter(None, map(_threshold, loggers)), 0):
        return
    yield from (Access(READS_VALUE, each) for each in (*arguments[bool(is_method) :], *keywords.values()))
    yield Access(READS_AFTERWARDS, RECORDS)
    yield Access(WRITES, state("logging"))
    for logger in loggers:
        for handler in listed(attribute(logger, "handlers")):
            if not level or level >= _threshold(handler):
                yield from _emit(handler)
        if attribute(logger, "propagate") is False:
            return


@plan
def reads_loggers(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from (Access(READS, logger) for first in arguments[:1] for logger in _lineage(first))


@plan
def configures_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield Access(WRITES, imported("logging", "root"))
    yield from File(keywords.get("filename")).write()
