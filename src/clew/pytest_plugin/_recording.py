"""Trace the tests in this process, and follow values through pytest: from fixtures and parameters to their users."""

from collections.abc import Generator, Iterable
from types import CodeType, MethodType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from clew.checked import oracles
from clew.checked.recorder import Recorder
from clew.checked.results import IMPORTING, Results
from clew.errors import ClewError
from clew.tracing import Mark, engine
from clew.tracing.models.names import is_traced, type_name

_DEEPEST_DECORATION = 20


class Recording:
    """Adds a record to `results` as each test ends."""

    def __init__(self, config: pytest.Config, recorder: Recorder, results: Results) -> None:
        self._config = config
        self._recorder = recorder
        self._results = results
        self._fixtures: dict[str, dict[pytest.FixtureDef[Any], Mark]] = {}
        """What made the value of each fixture that is set up, by name: one may override another, and use it."""
        self._running: str | None = None
        self._passed = False
        self._requested: list[str] = []
        oracles.listeners["fixture"] = self._requested.append
        try:
            recorder.tracer.__enter__()
        except RuntimeError:
            raise ClewError("this process is being traced already, so run the inner pytest in a subprocess") from None
        # Pytest's loader caches its own code, and then passes it to `exec`, which a global of that name gets first.
        vars(rewrite)["exec"] = self._execute
        config.add_cleanup(self._stop)

    def _stop(self) -> None:
        del vars(rewrite)["exec"]
        self._recorder.stop()

    def _execute(self, code: CodeType, namespace: dict[str, Any]) -> None:
        __tracebackhide__ = True
        exec(engine.unseen(self._prepare, code, namespace["__name__"]), namespace)

    def _prepare(self, code: CodeType, name: str) -> CodeType:
        scope, tracer = self._recorder.scope, self._recorder.tracer
        scope.add_tests(code.co_filename)
        if code.co_filename not in scope:
            return code
        tracer.modules.add(name)
        compiler = f"pytest {pytest.__version__} {self._config.getini('enable_assertion_pass_hook')}"
        with open(code.co_filename, "rb") as file:
            return tracer.prepare(code, file.read(), compiler)

    def _record(self, name: str, passed: bool) -> None:
        try:
            self._results.add(name, engine.unseen(self._recorder.take, passed))
        except ClewError as error:
            self._results.merge(Results(caveats=[f"{error}; some tests count as checking nothing"]))

    def _fixture(self, name: str) -> Mark:
        made = Mark()
        for mark in self._fixtures.get(name, {}).values():
            made |= mark
        return made

    @staticmethod
    def _expect(function: Any, marks: dict[str, Mark]) -> None:
        """Give the marks to the outermost traced function of a stack of decorators."""
        for _ in range(_DEEPEST_DECORATION):
            function = function.__func__ if type(function) is MethodType else function
            if is_traced(function):
                engine.expect(function, tuple(marks), tuple(marks.values()))
                return
            function = getattr(function, "__wrapped__", None) or getattr(
                getattr(function, "hypothesis", None), "inner_test", None
            )

    @staticmethod
    def _parameters(node: pytest.Item, name: str) -> Mark:
        """Return what made the values that `parametrize` gives to an argument."""
        made = Mark()
        for marker in node.iter_markers("parametrize"):
            given = dict(zip(("argnames", "argvalues"), marker.args, strict=False)) | dict(marker.kwargs)
            names: Iterable[str] = given["argnames"]
            if name in (map(str.strip, names.split(",")) if isinstance(names, str) else names):
                made |= oracles.parameters(given["argvalues"])
        return made

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        parameters = Mark()
        if hasattr(request, "param"):
            parameters = oracles.parameters(fixturedef.params) | self._parameters(
                request._pyfuncitem, fixturedef.argname
            )
        marks = {name: parameters if name == "request" else self._fixture(name) for name in fixturedef.argnames}
        self._expect(fixturedef.func, marks)
        engine.take_outcome()
        value = yield
        # If traced code asked for the fixture, the value has gone to that.
        made = engine.take_outcome() | engine.current()[1]
        if not made:  # an untraced fixture may make anything of what it is given
            for mark in (parameters, *marks.values()):
                made |= mark
        self._fixtures.setdefault(fixturedef.argname, {})[fixturedef] = made
        if type_name(type(value)) == "_pytest.logging.LogCaptureFixture":
            oracles.log_fixtures[:] = [value]
        return value

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        self._fixtures.get(fixturedef.argname, {}).pop(fixturedef, None)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed or report.nodeid.endswith(".py"):
            self._record(IMPORTING, report.passed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self) -> None:
        self._record(IMPORTING, True)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self._config.pluginmanager.has_plugin("dsession"):
            self._running, self._passed = nodeid, True

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        self._recorder.watch_doctest()
        if isinstance(item, pytest.Function):
            self._expect(item.obj, {name: self._fixture(name) for name in item._fixtureinfo.argnames})
        engine.take_outcome()
        try:
            return (yield)
        finally:  # a model cannot hand a mark to `getfixturevalue`, so what it fetched gets the benefit of the doubt
            while self._requested:
                self._recorder.count_as_checked(self._fixture(self._requested.pop()))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        if report.nodeid == self._running:
            is_skipped_part = report.skipped and hasattr(report, "context")  # one subtest
            self._passed &= report.passed or is_skipped_part
            if report.when == "teardown":
                self._record(report.nodeid, self._passed)
                self._running = None
                oracles.log_fixtures.clear()
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        if self._running:  # interrupted
            self._record(self._running, False)
        self._record(IMPORTING, True)
        return (yield)
