"""Put what `--why` says into `--junitxml`. pytest notes a failure at once, and it is explained at the end."""

from collections import defaultdict
from collections.abc import Generator

import pytest

from clew.pytest_plugin import internals


def _whole_text(report: pytest.TestReport) -> str:
    return "\n".join([report.longreprtext, *(text for title, text in report.sections if title == "why")])


class JUnit:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._failed: dict[str, list[pytest.TestReport]] = defaultdict(list)
        """By the text that pytest has noted."""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and internals.junit_log(self._config):
            self._failed[internals.junit_text(str(report.longrepr))].append(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        yield
        if self._failed:
            for element in internals.junit_failures(log := internals.junit_log(self._config)):
                if reports := self._failed.get(element.text):
                    element.text = internals.junit_text(_whole_text(reports.pop(0)))
            log.pytest_sessionfinish()
