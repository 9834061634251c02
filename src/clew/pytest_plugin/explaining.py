"""`--why`. A failure is explained where its test ran, and that travels with its report."""

import json
from collections.abc import Callable, Generator
from typing import Any

import pytest

from clew.checked.recorder import Recorder
from clew.errors import ClewError
from clew.pytest_plugin import internals
from clew.pytest_plugin.collecting import Collecting
from clew.report.why.failures import Explanations, Failure, failure_of
from clew.tracing import Mark

_WHY = "clew_why"
_SUSPECTS = (5, 20, None)
"""How many to show at each level of verbosity."""


def _received(text: str) -> Failure:
    test, lines, nearest, chain = json.loads(text)
    return Failure(test, list(map(tuple, lines)), list(map(tuple, nearest)), chain)


class Explaining:
    def __init__(self, recorder: Recorder, collecting: Collecting, shows_secrets: bool) -> None:
        self._recorder, self._tracer = recorder, recorder.tracer
        self._collecting = collecting
        self._shows_secrets = shows_secrets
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

    def _explain(self, item: pytest.Item) -> Failure:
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
            return Failure(name, [], [], f"clew {error}.")
        lines = self._recorder.lines_of(recording, recording.ending.node)
        return failure_of(name, recording, lines, self._recorder.home, self._shows_secrets)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed:
            vars(report)[_WHY] = json.dumps(self._tracer.unseen(self._explain, item))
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
        explanations = Explanations(failures, self._collecting.results, self._recorder.home, self._shows_secrets)
        most = _SUSPECTS[max(0, min(session.config.option.verbose, len(_SUSPECTS) - 1))]
        for report, failure in zip(self._reports, failures, strict=True):
            internals.add_section(report, "why", explanations.text(failure, most))
