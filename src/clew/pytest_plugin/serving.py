"""Pytest as a server of trials. `trying` runs this module, which loads nothing that traces."""

import os
import sys
import tempfile
import time
from collections.abc import Generator
from itertools import zip_longest
from multiprocessing.connection import Connection
from pathlib import Path
from traceback import walk_tb
from types import FunctionType
from typing import Any

import pytest

from clew.mutation import processes, system
from clew.mutation.loading import Loading, live_functions
from clew.mutation.processes import STARTING, Ending
from clew.pytest_plugin import SERVING, internals


class Serving:
    """A cold trial begins before the conftests are loaded or, if `is_early`, before the plugins are."""

    __name__ = SERVING

    def __init__(self, connection: Connection, is_early: bool, is_cold: bool) -> None:
        self._connection, self._is_cold, self._is_early = connection, is_cold, is_early
        self._has_failed, self._line = False, 0

    def _serve(self, tests: list[tuple[str, str]], functions: dict[str, list[FunctionType]]) -> None:
        self._trial, self._results = processes.serve(self._connection, tests)
        self._since = time.perf_counter()
        self._loading = Loading(self._trial.changes, functions)
        if self._is_cold:
            self._loading.bequeath()

    def pytest_addoption(self) -> None:
        if self._is_cold and self._is_early:
            self._serve([], {})

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        internals.leave_no_trace(early_config.known_args_namespace)
        if self._is_cold and not self._is_early:
            self._serve([], {})
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        internals.leave_no_trace(config.option)
        config.option.basetemp = os.path.join(tempfile.gettempdir(), "pytest")
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_unwanted = self._is_cold and str(collection_path) not in self._trial.files and collection_path.is_file()
        return is_unwanted or None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        internals.skip_traceback(item)
        report = yield
        if call.excinfo and report.failed:
            frames, path = walk_tb(call.excinfo.tb), str(item.path)
            self._line = next((line for frame, line in frames if frame.f_code.co_filename == path), 0)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._has_failed |= report.failed

    def _report(self, passed: bool, is_sure: bool = False) -> None:
        since, self._since, loading = self._since, time.perf_counter(), self._loading
        differing, loading.differing = loading.differing, set()
        signs = loading.executions, self._line, differing
        self._results.send(Ending(passed, self._since - since, loading.is_in_effect, *signs, is_sure))

    def _passes(self, test: str, following: str | None) -> bool:
        system.limit_time(self._trial.limits[test])
        self._has_failed = test not in self._items
        if item := self._items.get(test):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=self._items.get(following or ""))
        return not self._has_failed

    def _run(self, session: pytest.Session) -> bool:
        """Return whether the process is fit for another trial. What failed here may have failed for an earlier one."""
        trial, failures, is_sure = self._trial, 0, False
        tests = [each for each in trial.limits if each != STARTING]
        self._report(True)
        for test, following in zip_longest(tests, tests[1:]):
            passed = self._passes(test, following)
            if trial.is_shared and not passed:
                internals.tear_down(session)
                is_sure = self._loading.undo() and self._passes(test, None)
            self._report(passed, is_sure)
            if (failures := failures + (not passed)) >= trial.most_failures:
                break
        internals.tear_down(session)
        return trial.is_shared and (is_sure or not failures) and self._loading.undo()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self._items = {each.nodeid: each for each in session.items}
        internals.stop_explaining(session.config)
        functions = {} if self._is_cold else live_functions()
        if not self._is_cold:
            self._serve([(test, str(item.path)) for test, item in self._items.items()], functions)
        while self._run(session):
            self._trial = processes.next_trial(self._results)
            self._loading = Loading(self._trial.changes, functions)
        os._exit(0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """Something has cut the tests short. No plugin is to write its report."""
        os._exit(1)


if __name__ == "__main__":
    try:
        connection, (arguments, sys.path[:], *kind) = processes.connect()
        pytest.main(arguments, [Serving(connection, *kind)])
    finally:
        os._exit(1)
