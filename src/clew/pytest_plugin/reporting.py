"""Store and report checked coverage when the session ends."""

import os
from collections.abc import Iterator
from contextlib import chdir, suppress
from typing import TYPE_CHECKING

import pytest

from clew import files
from clew.checked.combining import append
from clew.checked.diff import Diff
from clew.checked.results import IMPORTING, Results, abridged, condensed, results_file, stored_path
from clew.errors import ClewError
from clew.pytest_plugin.arguments import Request
from clew.pytest_plugin.collecting import Collecting
from clew.report.checked.requests import check_destinations, parse_minimum, parse_requests, shortfall, write_reports
from clew.report.terminal import harmless, legible

if TYPE_CHECKING:
    from clew.pytest_plugin.trying import Trying

_BUDGET = 600


class Reporting:
    def __init__(self, request: Request, collecting: Collecting, trying: "Trying | None") -> None:
        from clew.checked.project import Project

        self._requests = parse_requests(request.reports)
        self._minimum = parse_minimum(request.minimum, collecting.recorder.tracer.policy.settings.fail_under)
        self._appends = request.appends
        self._collecting = collecting
        self._trying = trying
        self._home = collecting.recorder.home
        self._project = Project(self._home, request.rcfile)
        self._diff = None if request.diff is None else Diff(request.diff, self._home)
        self._path = results_file()
        self._texts: list[str] = []
        self._warnings: list[str] = []
        self._failure: str | None = None
        # What cannot be written or added to is refused before the tests run.
        files.check(self._path, files.Content.RESULTS)
        check_destinations(self._requests, self._path)
        self._has_earlier = self._appends and os.path.exists(self._path) and bool(Results.load(self._path).files)

    def _validated(self) -> Results:
        """Return this run's results, unless they would be a misleading 0%."""
        results = self._collecting.results
        results.forget_transient(self._home)
        wanted = self._collecting.recorder.scope.wanted
        results.lacks_branches, results.has_source = not wanted.branches, bool(wanted.sources or wanted.packages)
        has_run = any(record.ran for record in results.tests.values())
        if too_early := sorted(stored_path(path, self._home) for path in self._collecting.recorder.too_early):
            names = abridged(too_early)
            results.caveats.append(f"{names}: imported before pytest started, so what ran then counts as missing")
        for source in self._collecting.unmatched():
            message = f"the source {source!r} matches nothing: it is neither a path nor Python that can be imported"
            if not has_run:
                raise ClewError(message)
            results.omit(message)
        if not results.files:
            raise ClewError("the source matches nothing: it holds no Python files other than tests")
        if not has_run and not self._has_earlier:
            raise ClewError(
                f"no measured file, such as {min(results.files)}, was ever imported;"
                " the tests may use an installed copy, or another build of Python"
            )
        return results

    def _confirm(self, results: Results, trying: "Trying", session: pytest.Session) -> str:
        """Add the survivors to the results, and say how much was tried."""
        from clew.checked.analysis import analyse
        from clew.checked.gaps import Gaps
        from clew.mutation.survivors import Search

        earlier = Results()
        with suppress(ClewError):
            earlier = Results.load(self._path)
        gaps = Gaps(analyse(results, self._project).within(self._diff), earlier)
        known = sum(each.is_settled for each in gaps.targets)
        with trying.lab(session, _BUDGET) as lab:
            search = Search(lab, [name for name, each in results.tests.items() if each.passed and name != IMPORTING])
            if not gaps.is_settled:
                search.run(gaps.targets)
        gaps.store(results, search.has_untraced)
        results.caveats += gaps.caveats(lab.hindrance, search.flaky)
        if self._diff:
            results.caveats.append(f"changes were tried only on the lines changed since {self._diff.ref}")
        summary = f"Ran {lab.trials} trials of changes to {len(gaps.targets)} checked lines"
        return summary + (f", of which {known} were known from the last run." if known else ".")

    def _report(self, session: pytest.Session, interrupted: bool) -> Iterator[str]:
        from clew.checked.analysis import analyse

        results, summary = self._validated(), []
        if interrupted:
            results.caveats.append("the run was cut short, so only the tests that finished are counted")
        elif self._trying:
            summary.append(self._confirm(results, self._trying, session))
        if self._appends:
            results, changed = append(results, self._path, self._home)
            self._warnings += [
                f"{path} has changed since the earlier runs, so they no longer count for it" for path in changed
            ]
        else:
            results.save(self._path)
        if self._requests or self._minimum:
            analysis = analyse(results, self._project).within(self._diff)
            results, self._failure = analysis.results, shortfall(analysis, self._minimum)
            yield from write_reports(analysis, self._requests)
        yield from summary
        self._warnings += condensed(results.caveats)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        has_no_tests = len(self._collecting.results.tests) < 2 and exitstatus != pytest.ExitCode.OK
        if self._collecting.is_worker or session.config.option.collectonly or has_no_tests:
            return
        status = pytest.ExitCode.TESTS_FAILED
        try:
            with chdir(self._home):
                self._texts += self._report(session, exitstatus == pytest.ExitCode.INTERRUPTED)
        except ClewError as error:
            self._failure, status = str(error), pytest.ExitCode.USAGE_ERROR
        if self._failure and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = status

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._texts or self._warnings or self._failure:
            terminalreporter.section("checked coverage")
        for text in self._texts:
            terminalreporter.line(legible(text))
        for warning in self._warnings:
            terminalreporter.line(f"clew: {harmless(warning)}", yellow=True)
        if self._failure:
            terminalreporter.line(f"clew: {harmless(self._failure)}", red=True, bold=True)
