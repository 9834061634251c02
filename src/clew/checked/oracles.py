"""What verifies a value, and the ways by which a value gets there. These are the plans of the catalogue's oracles."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from clew.catalogue import table
from clew.checked.failing import fails, look_up
from clew.tracing import Mark, Settings, Tracer, origin
from clew.tracing.models.names import (
    attribute,
    bases,
    is_a,
    is_named,
    is_traced,
    names_of,
)
from clew.tracing.models.plans import PLANS, Access, Arguments, Keywords, files, plan, state
from clew.tracing.models.plans.accesses import (
    READS,
    READS_AFTERWARDS,
    READS_VALUE,
    WRITES,
    Accesses,
    argument,
    forget,
    imported,
    listed,
    running_traced_frame,
    text_of,
)

_CHECKS = Access(WRITES, state("checked"))

log_fixtures: list[object] = []
"""The running test's `caplog`. Its records are properties, which no row can describe, so logging writes to it."""
requested_fixtures: list[str] = []
"""The names that the running test has given to `getfixturevalue`."""
is_measured: Callable[[int], bool] = bool
"""Tells whether a site is in the code under test."""
_matched_errors: dict[int, object] = {}
"""The types of the exceptions whose messages the running test is to match, by identity."""
_kept_matched_errors: dict[int, object] = {}
_tables: dict[int, tuple[Any, object]] = {}
"""The state of each table of parameters, which is kept so that its identity stays its own."""


def with_oracles(settings: Settings) -> Settings:
    """Add our rows, and one for each oracle that the user names. The user's own rows have the last word."""
    named = dict.fromkeys(settings.oracles, "all; oracle")
    return settings._replace(models={**table("oracles"), **named, **settings.models})


def take_checked() -> Mark:
    """Return what oracles have checked since the last call, and forget the output that none has read."""
    checked = Tracer.take_checked() | Tracer.read(state("checked"))
    forget(*map(state, ("checked", "output", "logging", "warnings")))
    return checked


def take_glanced() -> Mark:
    """Return what has been asked only whether it is None, or of what type, since the last call."""
    glanced = Tracer.read(state("glanced"))
    forget(state("glanced"))
    return glanced


def keep_state() -> None:
    """What has been done so far was done for many tests."""
    files.keep_writes()
    _kept_matched_errors.update(_matched_errors)


def end_test() -> None:
    """Forget what a later test would depend on only because we cannot tell which file, thread or record it uses."""
    files.forget_writes()
    forget(*map(state, ("threads", "results", "log records")))
    log_fixtures.clear()
    _matched_errors.clear()


def printed() -> Mark:
    return Tracer.read(state("output"))


def _is_table(values: object) -> bool:
    return type(values) is list or type(values) is tuple


def _parameters(values: Any, is_known: bool = False) -> object:
    """A fixture makes a tuple of its list, so the items are what identifies it."""
    if not _is_table(values):
        return state(("parameters", id(values)))
    if id(values) not in _tables or not is_known:
        _tables[id(values)] = values, state(("parameters", tuple(map(id, values))))
    return _tables[id(values)][1]


def parameters(values: object) -> Mark:
    """Return what made the values that were given to `parametrize`, or as a fixture's `params`."""
    return Tracer.read(_parameters(values, is_known=True))


def generated_parameters(test: str, name: str) -> Mark:
    """Return what made the values that `pytest_generate_tests` gave to an argument."""
    return Tracer.read(state(("generated", test, name)))


def doubt(oracle: str) -> str | None:
    """Say why an oracle that the user has named would go unrecognised, if its package has been imported."""
    parts = oracle.split(".")
    if len(parts) < 2:
        return f"[tool.clew] oracles: {oracle!r} must begin with the name of its module"
    if parts[0] not in sys.modules or "*" in parts:
        return None
    found = look_up(oracle, dict(sys.modules))
    if not callable(found):
        return f"[tool.clew] oracles: there is no function {oracle!r}"
    names = list(names_of(found))
    if names and oracle not in names and not is_traced(found):
        return f"[tool.clew] oracles: write {oracle!r} as {names[0]!r}, which is where it is defined"
    return None


@plan
def may_fail(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    frame = running_traced_frame()
    if any(fails(name, frame.f_globals) for name in text_of(argument(arguments, 0, {})).split()):
        yield _CHECKS


@plan
def asserts_for_test(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """What a library asserts on behalf of the code under test is no more an oracle than that code's own `assert`."""
    if not is_measured(origin()):
        yield _CHECKS


@plan
def glances(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    is_match = is_named(argument(arguments, 1, keywords, "obj"), "re.Match")
    yield Access(WRITES, state("checked" if is_match else "glanced"))


def _await_message(expected: object) -> Accesses:
    kinds = (each if is_a(each, type) else BaseException for each in listed(expected) or [expected])
    _matched_errors.update((id(each), each) for each in kinds)
    return iter(())


@plan
def may_match_error(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    is_matched = any(keywords.get(name) is not None for name in ("match", "check"))
    return _await_message(argument(arguments, 0, keywords, "expected_exception")) if is_matched else iter(())


@plan
def matches_error(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _await_message(argument(arguments, 1, keywords, "expected_exception"))


@plan
def expects_error(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """It is looked into only if its type is to be matched. From Python 3.14 the manager itself is not at hand."""
    error = argument(arguments, 2, keywords)
    if any(id(each) in _matched_errors or id(each) in _kept_matched_errors for each in bases(type(error))):
        yield Access(READS_VALUE, error)


def _log_records(handler: object) -> list[object]:
    """Return where the handlers of `caplog` and of `assertLogs` keep what they are given."""
    return [attribute(handler, "records"), *listed(attribute(handler, "watcher"))]


@plan
def logs_to_tests(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Pytest's handlers last as long as the session, so to read one would tie each message to all before it."""
    for access in PLANS["logs"](callee, arguments, keywords):
        if access.effect == READS and is_named(access.target, "logging.Handler"):
            yield from (Access(WRITES, each) for each in (*log_fixtures, *_log_records(access.target)))
        else:
            yield access


def _forget(name: str, *holders: object) -> Accesses:
    forget(state(name), *holders)
    return iter(())


@plan
def forgets_output(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _forget("output")


@plan
def forgets_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    handlers = listed(attribute(imported("logging", "root"), "handlers"))
    return _forget("logging", *log_fixtures, *(each for handler in handlers for each in _log_records(handler)))


@plan
def awaits_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _forget("logging")


@plan
def forgets_warnings(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _forget("warnings")


@plan
def collects_warnings(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from _forget("warnings")
    yield Access(READS_AFTERWARDS, state("warnings"))


@plan
def calls_mock(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Write to the list of calls alone. To write to the mock would reach every other, through the sentinels."""
    yield Access(WRITES, attribute(callee, "_mock_call_args_list"))


@plan
def patches(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if len(arguments) > 3 and type(arguments[2]) is str and not is_a(arguments[1], type):
        yield Access(WRITES, vars(arguments[1]) if is_a(arguments[1], ModuleType) else arguments[1], arguments[2])


@plan
def gives_parameters(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    values = argument(arguments, 1, keywords, "argvalues", "params")
    if values is not None:
        yield Access(READS_VALUE, values if _is_table(values) else None)
        yield Access(WRITES, _parameters(values))


@plan
def generates_parameters(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    test = text_of(attribute(attribute(argument(arguments, 0, {}), "definition"), "name"))
    given = argument(arguments, 1, keywords, "argnames")
    names = map(text_of, listed(given)) if _is_table(given) else text_of(given).split(",")
    yield from (Access(WRITES, state(("generated", test, name.strip()))) for name in names)


@plan
def requests_fixture(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    requested_fixtures.append(text_of(argument(arguments, 1, keywords, "argname")))
    yield from ()


def _local_path(arguments: Arguments) -> Arguments:
    return tuple(attribute(each, "strpath") for each in arguments[:1])


@plan
def reads_local_path(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from PLANS["reads_file"](callee, _local_path(arguments), {})


@plan
def writes_local_path(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from PLANS["writes_file"](callee, _local_path(arguments), {})
