"""Make a record of each test, and bring those of all processes together.

A test that runs in another process, as under pytest-xdist or pytest-forked, sends its record with its last report. So a
crash or Ctrl-C loses no finished test.
"""

import os
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from clew.checked import oracles
from clew.checked.recorder import Recorder
from clew.checked.results import IMPORTING, Results
from clew.errors import ClewError
from clew.pytest_plugin import internals
from clew.tracing.pausing import untraced
from clew.tracing.secrets import environment_texts

_RESULTS, _UNMATCHED = "clew_results", "clew_unmatched"
_UNTRACED = ("no_check", "no_cover")


class Collecting:
    def __init__(self, recorder: Recorder) -> None:
        self.results = Results()
        self.is_worker = False
        self.recorder = recorder
        self._process = os.getpid()
        self._environment = environment_texts()
        self._matched_by_workers: set[str] = set()
        self._running: str | None = None
        self._passed = False

    def unmatched(self) -> list[str]:
        """Return the sources that no process has found."""
        return [each for each in self.recorder.scope.unmatched if each not in self._matched_by_workers]

    def name_of(self, nodeid: str) -> str:
        """A test's parameters are in its name, and may be text from the environment."""
        name, bracket, parameters = nodeid.partition("[")
        for text, variable in self._environment.items() if parameters else ():
            parameters = parameters.replace(text, f"${variable}")
        return name + bracket + parameters

    def pytest_configure(self, config: pytest.Config) -> None:
        self.is_worker = internals.is_worker(config)

    def _record(self, name: str, passed: bool, is_last: bool = False) -> None:
        try:
            self.results.add(self.name_of(name), self.recorder.tracer.unseen(self.recorder.take, name, passed))
            for test, record in self.recorder.take_late() if is_last else ():
                self.results.add(self.name_of(test), record)
            self.results.merge(self.recorder.take_findings())
        except ClewError as error:
            self.results.merge(Results(caveats=[f"{error}; some tests count as checking nothing"]))
        oracles.keep_state() if name == IMPORTING else self.recorder.end_test()

    def _list_files(self) -> None:
        found = self.recorder.take_files()
        self.results.files |= found.files
        self.results.merge(found)

    def _drain(self) -> str:
        self.results.files.clear()
        self._list_files()
        text = self.results.to_json()
        self.results.tests.clear()
        self.results.starts.clear()
        self.results.counted.clear()
        return text

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed or report.nodeid.endswith(".py"):
            self._record(IMPORTING, report.passed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self) -> None:
        self._record(IMPORTING, True)
        if not self.is_worker:  # now, or each forked test would list them
            self._list_files()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        if os.getpid() != self._process:
            self.results = Results()
        self._running, self._passed = item.nodeid, True
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """As with pytest-cov's `no_cover`, what the fixtures of a test that is left out run still counts."""
        __tracebackhide__ = True
        if not any(map(item.get_closest_marker, _UNTRACED)) and "no_cover" not in getattr(item, "fixturenames", ()):
            return (yield)
        self._passed = False
        self._record(item.nodeid, False)
        try:
            with untraced():
                return (yield)
        finally:
            with suppress(ClewError):
                self.recorder.take(item.nodeid, False)

    def _note(self, report: pytest.TestReport) -> None:
        if report.nodeid == self._running:
            self._passed &= report.passed or (report.skipped and internals.is_of_subtest(report))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown" or os.getpid() != self._process:  # any other is noted as it is logged
            self._note(report)
        if report.when == "teardown" and report.nodeid == self._running:
            self._record(report.nodeid, self._passed, is_last=os.getpid() != self._process)
            self._running = None
            if self.is_worker or os.getpid() != self._process:
                vars(report)[_RESULTS] = self._drain()
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._note(report)
        if not self.is_worker and _RESULTS in vars(report):
            self.results.merge(Results.from_json(vars(report).pop(_RESULTS)))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        output = internals.worker_output(node)
        if _RESULTS in output:
            self.results.merge(Results.from_json(output[_RESULTS]))
            self._matched_by_workers.update(set(self.recorder.scope.unmatched) - set(output[_UNMATCHED]))
        elif error:
            name = internals.worker_name(node)
            self.results.caveats.append(f"worker {name} died, and the test that it was running is not counted")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._running:  # interrupted
            self._record(self._running, False)
        self._record(IMPORTING, True, is_last=True)
        self.recorder.scope.resolve()
        self.results.merge(Results(caveats=self.recorder.doubts()))
        if self.is_worker:
            output = internals.worker_output(session.config)
            output[_RESULTS], output[_UNMATCHED] = self._drain(), self.recorder.scope.unmatched
        else:
            self._list_files()
        self.recorder.stop()  # or the libraries that make the reports would be traced
        return (yield)
