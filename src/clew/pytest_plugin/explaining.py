"""`--why`. A failure is explained where its test ran, and that travels with its report."""

import json
import os
from collections.abc import Callable, Generator
from contextlib import chdir, suppress
from functools import cache
from traceback import walk_tb
from typing import TYPE_CHECKING, Any

import pytest

from clew import files
from clew.checked.failures import Failure, Findings, listed
from clew.checked.results import stored_path
from clew.errors import ClewError
from clew.pytest_plugin import internals
from clew.pytest_plugin.arguments import Request
from clew.pytest_plugin.collecting import Collecting
from clew.report.terminal import harmless, legible
from clew.report.why.failures import as_json, as_text, chain_of
from clew.slicing.why.distances import distances
from clew.slicing.why.suspects import Line
from clew.tracing import Mark

if TYPE_CHECKING:
    from clew.pytest_plugin.trying import Trying

_WHY = "clew_why"
_BUDGET = 60
_SUSPECTS = (5, 20, None)
"""How many to show at each level of verbosity."""


def _sent(failure: Failure) -> str:
    test, found, data, chain, chain_lines, traceback = failure
    return json.dumps([test, list(found.items()), list(data), chain, chain_lines, list(traceback)])


def _received(text: str) -> Failure:
    test, found, data, chain, chain_lines, traceback = json.loads(text)
    distances = {tuple(line): steps for line, steps in found}
    return Failure(test, distances, set(map(tuple, data)), chain, chain_lines, set(map(tuple, traceback)))


def _destination(report: str | None) -> str | None:
    if report is None:
        return None
    kind, _, path = report.partition(":")
    if kind != "json":
        raise ClewError(f"--why-report must be json or json:FILE, not {report!r}")
    files.check(path or "why.json")
    return path or "why.json"


class Explaining:
    def __init__(self, request: Request, collecting: Collecting, trying: "Trying | None") -> None:
        self._recorder, self._tracer = collecting.recorder, collecting.recorder.tracer
        self._collecting, self._trying = collecting, trying
        self._shows_secrets = request.shows_secrets
        self._destination = _destination(request.why_report)
        self._error = ""
        self._raised = Mark()
        self._reports: list[pytest.TestReport] = []

    def _noting(self, tell: Callable[..., None]) -> Callable[..., None]:
        def note(*arguments: Any, **keywords: Any) -> None:
            self._raised = self._raised or self._tracer.take_outcome()
            tell(*arguments, **keywords)

        return note

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """Unittest tells its item of a failure, and then runs `tearDown`, whose outcome would take its place."""
        for name in internals.UNITTEST_REPORTERS:
            if hasattr(item, name):
                setattr(item, name, self._noting(getattr(item, name)))

    def _explain(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Failure:
        # A subtest fails in the middle of its test, at the end of a `with`.
        tracer, name = self._tracer, self._collecting.name_of(item.nodeid)
        mark = (
            self._raised
            or tracer.current()[0]
            or (Mark() if isinstance(item, pytest.DoctestItem) else tracer.take_outcome())
        )
        try:
            recording = tracer.recording(mark or self._recorder.take_checked(), takes_lines=False)
        except ClewError as error:
            return Failure(name, {}, set(), f"clew {error}.", [])
        root, lines_at = recording.ending.node, cache(self._recorder.lines_at)
        found, data = dict.fromkeys(listed(self._recorder.lines_of(recording, root)), 0), set[Line]()
        with suppress(ClewError):  # a graph that has been folded has no distances
            near, data = distances(recording.tape("a distance").behind([root]), root, lines_at)
            found |= near
        home, frames = self._recorder.home, walk_tb(call.excinfo.tb if call.excinfo else None)
        traceback = {(stored_path(os.path.realpath(frame.f_code.co_filename), home), line) for frame, line in frames}
        return Failure(name, found, data, *chain_of(recording, home, self._shows_secrets), traceback)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed:
            vars(report)[_WHY] = _sent(self._tracer.unseen(self._explain, item, call))
        self._raised = Mark()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and _WHY in vars(report):
            self._reports.append(report)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._collecting.is_worker:
            return
        failures = [_received(vars(each)[_WHY]) for each in self._reports]
        findings = Findings(failures, self._collecting.results, self._recorder.home, self._shows_secrets)
        if self._trying and failures and session.exitstatus != pytest.ExitCode.INTERRUPTED:
            with self._trying.lab(session, _BUDGET) as lab:
                findings.confirm(lab)
            for each in findings.all:
                each.remark = each.remark or f"No change was tried, as {lab.hindrance}."
        most = _SUSPECTS[max(0, min(session.config.option.verbose, len(_SUSPECTS) - 1))]
        for report, finding in zip(self._reports, findings.all, strict=True):
            internals.add_section(report, "why", legible(as_text(findings, finding, most)))
        try:
            if self._destination:
                with chdir(self._recorder.home):
                    files.write(self._destination, as_json(findings).encode())
        except ClewError as error:
            self._error, session.exitstatus = str(error), session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._error:
            terminalreporter.line(f"clew: {harmless(self._error)}", red=True, bold=True)
