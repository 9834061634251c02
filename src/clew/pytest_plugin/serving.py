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
from typing import Any

import pytest

from clew.mutation import processes, system
from clew.mutation.loading import Holder, Loading, holders
from clew.mutation.trials import STARTUP, Outcome, Suite, Trial
from clew.pytest_plugin import SERVING, internals


def _has_spawned() -> bool:
    return not system.HAS_FORK or system.posix.has_spawned()


class Serving:
    """A cold trial begins before the conftests are loaded or, if `is_early`, before the plugins are."""

    __name__ = SERVING

    def __init__(self, connection: Connection, is_early: bool, is_cold: bool) -> None:
        self._connection, self._is_cold, self._is_early = connection, is_cold, is_early
        self._has_failed, self._is_skipped, self._line = False, False, 0
        self._holders: dict[str, list[Holder]] = {}

    def _serve(self, files: dict[str, str]) -> None:
        """Tracing cannot tell what ran before it began, or in a process that an import started."""
        suite = Suite(files, is_traced_from_start=not (self._is_early or _has_spawned()))
        trial, self._server = processes.serve(self._connection, suite)
        self._begin(trial)

    def _begin(self, trial: Trial) -> None:
        self._trial, self._since = trial, time.perf_counter()
        self._loading = Loading(trial.changes, self._holders)
        if not trial.is_shared:
            self._loading.pass_to_subprocesses()

    def pytest_addoption(self) -> None:
        if self._is_cold and self._is_early:
            self._serve({})

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        internals.leave_no_trace(early_config.known_args_namespace)
        if self._is_cold and not self._is_early:
            self._serve({})
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        internals.leave_no_trace(config.option)
        config.option.basetemp = os.path.join(tempfile.gettempdir(), "pytest")
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        wanted = self._trial.files if self._is_cold else ()
        return bool(wanted and str(collection_path) not in wanted and collection_path.is_file()) or None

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
        self._is_skipped |= report.skipped and not internals.is_of_subtest(report)

    def _report(self, passed: bool, is_last: bool = False) -> None:
        since, self._since, loading = self._since, time.perf_counter(), self._loading
        differing, loading.differing = loading.differing, set()
        signs = loading.is_in_effect, self._collected, self._line, loading.executions, differing
        has_spawned = is_last and not self._trial.changes and _has_spawned()
        self._server.send(Outcome(passed, self._since - since, *signs, self._is_skipped, has_spawned))

    def _run(self, session: pytest.Session, items: dict[str, pytest.Item]) -> None:
        trial, failures = self._trial, 0
        tests = [each for each in trial.limits if each != STARTUP]
        self._report(True)
        for test, following in zip_longest(tests, tests[1:]):
            system.limit_time(trial.limits[test])
            self._has_failed, self._is_skipped, self._line = test not in items, False, 0
            if item := items.get(test):
                item.ihook.pytest_runtest_protocol(item=item, nextitem=items.get(following))
            self._report(not self._has_failed, following is None)
            if (failures := failures + self._has_failed) >= trial.most_failures:
                break
        internals.tear_down(session)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        items = {each.nodeid: each for each in session.items}
        self._collected = len(items), session.testsfailed
        internals.stop_explaining(session.config)
        if not self._is_cold:
            internals.remember_places(session)
            self._holders = holders()
            self._serve({test: str(item.path) for test, item in items.items()})
        self._run(session, items)
        while self._trial.is_shared and self._loading.undo():
            self._begin(processes.next_trial(self._server))
            self._run(session, items)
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
