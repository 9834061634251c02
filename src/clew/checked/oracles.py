"""What verifies a value, and the ways by which a value gets there. These are the plans of `oracles.txt`."""

import _warnings
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from clew.tracing import Mark, Settings, engine, original_of
from clew.tracing.instrumenter.oracles import FAILURE, bound_to_reach
from clew.tracing.models.names import bases, is_a, is_traced, members, names_of, type_name
from clew.tracing.models.plans import PLANS, Arguments, Keywords, Step, plan, state
from clew.tracing.models.rows import read_table

_READS, _WRITES = engine.EFFECTS["ITEMS"], engine.EFFECTS["CHANGE"]
_READS_AFTERWARDS = _READS | engine.EFFECTS["AGAIN"]
_FAILURE_TYPES = frozenset(("builtins.AssertionError", "builtins.Failed", "_pytest.outcomes.Failed"))
_PYTEST_FAIL = frozenset(("_pytest.outcomes._Fail", "_pytest.outcomes.fail"))
_DEEPEST_HELPER = 5

log_fixtures: list[object] = []
"""The running test's `caplog`. Its records are properties, which no row can describe, so logging writes to it."""
listeners: dict[str, Callable[..., None]] = {}
"""What the recorder wants to be told of: "examples" before doctest runs any, and "fixture" with a requested name."""


def with_oracles(settings: Settings) -> Settings:
    """Add our rows, and one for each oracle that the user names. The user's own rows have the last word."""
    with open(os.path.join(os.path.dirname(__file__), "oracles.txt"), encoding="utf-8") as table:
        rows = dict(read_table(table.read()))
    return settings._replace(models={**rows, **dict.fromkeys(settings.oracles, "all; oracle"), **settings.models})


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


def _look_up(name: str, namespace: dict[str, Any]) -> object:
    first, *attributes = name.split(".")
    found = namespace.get(first)
    for attribute in attributes:
        if is_a(found, ModuleType):
            found = vars(found).get(attribute)
        else:
            owners = map(members, bases(found if isinstance(found, type) else type(found)))
            found = next((each[attribute] for each in owners if attribute in each), None)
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
        return any(type_name(base) in _FAILURE_TYPES | _PYTEST_FAIL for base in bases(cls))  # type: ignore[arg-type]
    if not is_traced(found) or depth == _DEEPEST_HELPER:
        return f"{found.__module__}.{found.__name__}" in _PYTEST_FAIL
    return any(
        each == FAILURE or _fails(each, found.__globals__, depth + 1) for each in _bound_to_reach(found.__code__)
    )


@plan
def may_fail(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    frame = sys._getframe(1)
    while original_of(frame.f_code) is frame.f_code and frame.f_back:
        frame = frame.f_back
    if any(_fails(name, frame.f_globals) for name in arguments[0].split()):
        yield Step(_WRITES, state("checked"))


def _log_records(logger: object) -> Iterator[object]:
    """Yield where `caplog` and `assertLogs` keep what a logger is given."""
    yield from log_fixtures
    while logger is not None:
        for handler in map(vars, vars(logger)["handlers"]):
            yield handler.get("records")
            yield from handler["watcher"] if is_a(handler.get("watcher"), tuple) else ()
        logger = vars(logger)["parent"]


@plan
def logs_to_tests(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    if logging := sys.modules.get("logging"):
        yield from PLANS["logs"](callee, arguments, keywords)
        logger = arguments[0] if arguments and is_a(arguments[0], logging.Logger) else logging.root
        yield from (Step(_WRITES, each) for each in _log_records(logger))


@plan
def warns_tests(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    """Under `catch_warnings(record=True)`, the function that shows a warning is the `append` of the record."""
    show = vars(sys.modules.get("warnings", _warnings)).get("_showwarnmsg_impl")
    if type(record := getattr(show, "__self__", None)) is list:
        yield Step(_WRITES, record)


def _forget(name: str, *holders: object) -> Iterator[Step]:
    for each in (state(name), *holders):
        engine.reset(each)
    return iter(())


@plan
def forgets_output(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    return _forget("output")


@plan
def forgets_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    return _forget("logging", *_log_records(sys.modules["logging"].root))


@plan
def awaits_logging(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    return _forget("logging")


@plan
def forgets_warnings(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    return _forget("warnings")


@plan
def collects_warnings(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield from _forget("warnings")
    yield Step(_READS_AFTERWARDS, state("warnings"))


@plan
def collects_output(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield from _forget("output")
    yield Step(_READS_AFTERWARDS, state("output"))


@plan
def echoes(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield from PLANS["prints"](callee, (), keywords)


@plan
def calls_mock(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    """Write to the list of calls alone. To write to the mock would reach every other, through the sentinels."""
    mock = vars(callee).get("mock") if type(callee) is FunctionType else callee
    if type(kept := getattr(mock, "__dict__", None)) is dict:
        yield Step(_WRITES, kept.get("_mock_call_args_list"))


@plan
def patches(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    if len(arguments) > 3 and type(arguments[2]) is str and not is_a(arguments[1], type):
        yield Step(_WRITES, vars(arguments[1]) if is_a(arguments[1], ModuleType) else arguments[1], arguments[2])


@plan
def gives_parameters(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    values = keywords.get("argvalues", keywords.get("params", arguments[1] if len(arguments) > 1 else None))
    if values is not None:
        yield Step(engine.EFFECTS["VALUE"], values if type(values) in (list, tuple) else None)
        yield Step(_WRITES, _parameters(values))


@plan
def requests_fixture(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    listeners["fixture"](keywords.get("argname", arguments[-1]))
    yield from ()


@plan
def runs_examples(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    listeners["examples"]()
    yield from ()


@plan
def reads_local_path(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield from PLANS["reads_file"](callee, (vars(arguments[0])["strpath"],), {})


@plan
def writes_local_path(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield from PLANS["writes_file"](callee, (vars(arguments[0])["strpath"],), {})
