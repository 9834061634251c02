"""Bring the records of all processes together.

A worker of pytest-xdist sends each test's record with its last report, so a crash or Ctrl-C loses no finished test.
"""

from typing import Any

import pytest

from clew.checked.recorder import Recorder
from clew.checked.results import Results

_RESULTS, _UNMATCHED = "clew_results", "clew_unmatched"


class Collecting:
    def __init__(self, recorder: Recorder) -> None:
        self.results = Results()
        self.is_worker = False
        self.too_early = recorder.scope.already_imported()
        self._recorder = recorder
        self._matched_by_workers: set[str] = set()

    def unmatched(self) -> list[str]:
        """Return the sources that no process has found."""
        return [each for each in self._recorder.scope.unmatched if each not in self._matched_by_workers]

    def pytest_configure(self, config: pytest.Config) -> None:
        self.is_worker = hasattr(config, "workerinput")

    def _drain(self) -> str:
        self.results.files = self._recorder.take_files()
        text = self.results.to_json()
        self.results.tests.clear()
        return text

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self.is_worker and _RESULTS in vars(report):
            self.results.merge(Results.from_json(vars(report).pop(_RESULTS)))
        elif self.is_worker and report.when == "teardown":
            vars(report)[_RESULTS] = self._drain()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        output = getattr(node, "workeroutput", {})
        if _RESULTS in output:
            self.results.merge(Results.from_json(output[_RESULTS]))
            self._matched_by_workers.update(set(self._recorder.scope.unmatched) - set(output[_UNMATCHED]))
        elif error:
            self.results.caveats.append(
                f"worker {node.gateway.id} died, and the test that it was running is not counted"
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._recorder.scope.resolve()
        if self.is_worker:
            self.results.caveats += self._recorder.doubts()
            output = vars(session.config)["workeroutput"]
            output[_RESULTS], output[_UNMATCHED] = self._drain(), self._recorder.scope.unmatched
        else:
            self.results.merge(Results(self._recorder.take_files(), {}, self._recorder.doubts()))
