"""`--why`: add to each failure the lines that go with failing, and its chain of causes.

The chain is made where the test ran, and travels with its report. The ranking has to wait for all the other tests.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import pytest

from clew.checked.recorder import Recorder
from clew.checked.results import Lines, Results, stored_path
from clew.checked.suspects import Spectrum, places
from clew.errors import ClewError
from clew.report.terminal import harmless
from clew.report.why.chain import as_plain, chain_rows
from clew.slicing.why import Step, explain
from clew.tracing import Mark, engine

_WHY = "clew_why"
_SUSPECTS = (5, 20, None)
"""How many to show at each level of verbosity."""


def _breadth_first(steps: list[Step]) -> Iterator[Step]:
    while steps:
        yield from steps
        steps = [cause for step in steps for cause in step.causes]


class Explaining:
    def __init__(self, recorder: Recorder, results: Results, home: str) -> None:
        self._recorder = recorder
        self._results = results
        self._home = home
        self._raised = Mark()
        self._failures: list[pytest.TestReport] = []

    def _noting(self, tell: Callable[..., None]) -> Callable[..., None]:
        def note(*arguments: Any, **keywords: Any) -> None:
            self._raised = self._raised or engine.take_outcome()
            tell(*arguments, **keywords)

        return note

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """Unittest tells its item of a failure, and then runs `tearDown`, whose outcome would take its place."""
        for name in ("addFailure", "addError"):
            if hasattr(item, name):
                setattr(item, name, self._noting(getattr(item, name)))

    def _explain(self, is_doctest: bool) -> dict[str, Any]:
        # A subtest fails in the middle of its test, at the end of a `with`.
        mark = self._raised or engine.current()[0] or (Mark() if is_doctest else engine.take_outcome())
        mark = mark or self._recorder.take_checked()
        why: dict[str, Any] = {"lines": {}, "nearest": [], "chain": "It failed outside the traced code."}
        try:
            why["lines"] = {path: f"{bits:x}" for path, bits in self._recorder.lines_of(mark).items()}
            if (chain := explain(mark, self._recorder.tracer)).steps:
                why["chain"] = as_plain(chain_rows(chain, self._home)).rstrip("\n")
                why["nearest"] = [
                    [stored_path(each.path, self._home), each.line] for each in _breadth_first(chain.steps)
                ]
        except ClewError:
            why["chain"] = (
                "There is no chain, as the run has outgrown the memory for it."
                " Run the failures alone, with --last-failed, or raise `memory` in [tool.clew]."
            )
        return why

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed:
            vars(report)[_WHY] = engine.unseen(self._explain, isinstance(item, pytest.DoctestItem))
        self._raised = Mark()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and _WHY in vars(report):
            self._failures.append(report)

    def _section(self, report: pytest.TestReport, lines: Lines, spectrum: Spectrum, most: int | None) -> Iterable[str]:
        why, record = vars(report)[_WHY], self._results.tests.get(report.nodeid)
        suspects = spectrum.suspects(lines, map(tuple, why["nearest"]))[:most]
        if suspects:
            ran, sliced = set(places(record.ran if record else {})), set(places(lines))
            yield f"The failure depends on {len(sliced & ran)} of the {len(ran)} lines that it ran outside the tests."
            yield f"Suspects, from {spectrum.failing_count} failing and {spectrum.passing_count} passing slices:"
            width = max(len(f"{each.path}:{each.line}") for each in suspects)
            for path, line, source, failing, passing in suspects:
                yield harmless(f"  {f'{path}:{line}':{width}}  {failing:3} failing {passing:4} passing  {source[:100]}")
            yield ""
        yield why["chain"]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workerinput"):
            return
        slices = [{path: int(bits, 16) for path, bits in vars(each)[_WHY]["lines"].items()} for each in self._failures]
        spectrum = Spectrum(slices, self._results, self._home)
        most = _SUSPECTS[max(0, min(session.config.option.verbose, len(_SUSPECTS) - 1))]
        for report, lines in zip(self._failures, slices, strict=True):
            text = "\n".join(self._section(report, lines, spectrum, most))
            if add_section := getattr(report.longrepr, "addsection", None):
                add_section("why", text)
            else:
                report.sections.append(("why", text))
