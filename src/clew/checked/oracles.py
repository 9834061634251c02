"""What verifies a value, and the ways by which a value gets there. These are the plans of the catalogue's oracles."""

import sys
from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from clew.catalogue import table
from clew.tracing import Mark, Settings, engine, original_of
from clew.tracing.instrumenter.oracles import FAILURE, bound_to_reach
from clew.tracing.models.names import attribute, bases, inherited, is_a, is_named, is_traced, names_of, type_name
from clew.tracing.models.plans import PLANS, Arguments, Keywords, Step, plan, state
from clew.tracing.models.plans.steps import READS, READS_VALUE, WRITES, Steps, argument, imported, listed, text_of
from clew.tracing.models.plans.streams import write_to

_READS_AFTERWARDS = READS | engine.EFFECTS["AGAIN"]
_FAILURE_TYPES = frozenset(("builtins.AssertionError", "builtins.Failed", "_pytest.outcomes.Failed"))
_PYTEST_FAIL = frozenset(("_pytest.outcomes._Fail", "_pytest.outcomes.fail"))
_DEEPEST_HELPER = 5

log_fixtures: list[object] = []
"""The running test's `caplog`. Its records are properties, which no row can describe, so logging writes to it."""
listeners: dict[str, Callable[..., None]] = {}
"""What the recorder wants to be told of: "examples" before doctest runs any, and "fixture" with a requested name."""


def with_oracles(settings: Settings) -> Settings:
    """Add our rows, and one for each oracle that the user names. The user's own rows have the last word."""
    named = dict.fromkeys(settings.oracles, "all; oracle")
    return settings._replace(models={**table("oracles"), **named, **settings.models})


def take_checked() -> Mark:
    """Return what oracles have checked since the last call, and forget the output that none has read."""
    checked = engine.take_checked() | engine.read(state("checked"))
    for name in ("checked", "output", "logging", "warnings"):
        engine.reset(state(name))
    return checked


def printed() -> Mark:
    return engine.read(state("output"))


def _parameters(values: Any) -> object:
    """A fixture makes a tuple of its list, so the items are what identifies it."""
    return state(("parameters", tuple(map(id, values)) if type(values) in (list, tuple) else id(values)))


def parameters(values: object) -> Mark:
    """Return what made the values that were given to `parametrize`, or as a fixture's `params`."""
    return engine.read(_parameters(values))


def _member(value: object, name: str) -> Any:
    own = attribute(value, name)
    return inherited(type(value), name) if own is None else own


def _look_up(name: str, namespace: dict[str, Any]) -> Any:
    first, *rest = name.split(".")
    found: Any = namespace.get(first)
    for each in rest:
        found = inherited(found, each) if is_a(found, type) else _member(found, each)
    return found.__func__ if type(found) in (MethodType, staticmethod, classmethod) else found


def doubt(oracle: str) -> str | None:
    """Say why an oracle that the user has named would go unrecognised, if its package has been imported."""
    parts = oracle.split(".")
    if len(parts) < 2:
        return f"[tool.clew] oracles: {oracle!r} must begin with the name of its module"
    if parts[0] not in sys.modules or "*" in parts:
        return None
    found = _look_up(oracle, dict(sys.modules))
    if not callable(found):
        return f"[tool.clew] oracles: there is no function {oracle!r}"
    names = list(names_of(found))
    if names and oracle not in names and not is_traced(found):
        return f"[tool.clew] oracles: write {oracle!r} as {names[0]!r}, which is where it is defined"
    return None


@cache
def _bound_to_reach(code: CodeType) -> set[str]:
    return bound_to_reach(original_of(code))


def _fails(name: str, namespace: dict[str, Any], depth: int = 0) -> bool:
    """Whether to raise or call what has this name is to fail the test."""
    found = _look_up(name, namespace)
    if type(found) is not FunctionType:
        cls = found if is_a(found, type) else type(found)
        return any(type_name(base) in _FAILURE_TYPES | _PYTEST_FAIL for base in bases(cls))
    if not is_traced(found) or depth == _DEEPEST_HELPER:
        return f"{found.__module__}.{found.__name__}" in _PYTEST_FAIL
    return any(
        each == FAILURE or _fails(each, found.__globals__, depth + 1) for each in _bound_to_reach(found.__code__)
    )


@plan
def may_fail(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    frame = sys._getframe(1)
    while original_of(frame.f_code) is frame.f_code and frame.f_back:
        frame = frame.f_back
    if any(_fails(name, frame.f_globals) for name in arguments[0].split()):
        yield Step(WRITES, state("checked"))


def _log_records(handler: object) -> list[object]:
    """Return where the handlers of `caplog` and of `assertLogs` keep what they are given."""
    return [attribute(handler, "records"), *listed(attribute(handler, "watcher"))]


@plan
def logs_to_tests(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    """Pytest's handlers last as long as the session, so to read one would tie each message to all before it."""
    for step in PLANS["logs"](callee, arguments, keywords):
        if step.effect == READS and is_named(step.target, "logging.Handler"):
            yield from (Step(WRITES, each) for each in (*log_fixtures, *_log_records(step.target)))
        else:
            yield step


def _forget(name: str, *holders: object) -> Steps:
    for each in (state(name), *holders):
        engine.reset(each)
    return iter(())


@plan
def forgets_output(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return _forget("output")


@plan
def forgets_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    handlers = listed(attribute(imported("logging", "root"), "handlers"))
    return _forget("logging", *log_fixtures, *(each for handler in handlers for each in _log_records(handler)))


@plan
def awaits_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return _forget("logging")


@plan
def forgets_warnings(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return _forget("warnings")


@plan
def collects_warnings(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from _forget("warnings")
    yield Step(_READS_AFTERWARDS, state("warnings"))


@plan
def collects_output(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from _forget("output")
    yield Step(_READS_AFTERWARDS, state("output"))


@plan
def echoes(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return write_to(argument(arguments, 1, keywords, "file"))


@plan
def calls_mock(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    """Write to the list of calls alone. To write to the mock would reach every other, through the sentinels."""
    mock = attribute(callee, "mock") if type(callee) is FunctionType else callee
    yield Step(WRITES, attribute(mock, "_mock_call_args_list"))


@plan
def patches(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    if len(arguments) > 3 and type(arguments[2]) is str and not is_a(arguments[1], type):
        yield Step(WRITES, vars(arguments[1]) if is_a(arguments[1], ModuleType) else arguments[1], arguments[2])


@plan
def gives_parameters(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    values = argument(arguments, 1, keywords, "argvalues", "params")
    if values is not None:
        yield Step(READS_VALUE, values if type(values) in (list, tuple) else None)
        yield Step(WRITES, _parameters(values))


@plan
def requests_fixture(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    listeners["fixture"](text_of(argument(arguments, 1, keywords, "argname")))
    yield from ()


@plan
def runs_examples(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    listeners["examples"]()
    yield from ()


def _local_path(arguments: Arguments) -> Arguments:
    return tuple(attribute(each, "strpath") for each in arguments[:1])


@plan
def reads_local_path(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from PLANS["reads_file"](callee, _local_path(arguments), {})


@plan
def writes_local_path(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from PLANS["writes_file"](callee, _local_path(arguments), {})
