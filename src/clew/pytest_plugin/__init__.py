"""`pytest --checked` and `pytest --why`.

Every pytest run loads this module, and only those flags load the rest.
It has to load in any version of pytest and pluggy, so its wrapper is of the old style.
"""

from collections.abc import Generator

import pytest

from clew.errors import ClewError

__all__: list[str] = []

SERVING = "clew.pytest_plugin.serving"
"""The plugin by which pytest runs trials. Then nothing is traced."""
_OLDEST_PYTEST = 8


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("clew", "checked coverage, and why tests fail (clew)")
    group.addoption(
        "--checked",
        action="append",
        nargs="?",
        const="",
        metavar="SOURCE",
        help="measure which statements of a package or directory the tests verify; may be repeated"
        " (default: coverage.py's source, or else the project)",
    )
    group.addoption(
        "--checked-report",
        action="append",
        metavar="TYPE[:DEST]",
        help="term, term-missing, json, html, xml, lcov, markdown, markdown-append or github; may be repeated"
        " (default: term)",
    )
    group.addoption("--checked-fail-under", metavar="N", help="fail if less than N percent is checked")
    group.addoption("--checked-diff", metavar="REF", help="report and gate on the lines changed since a git commit")
    group.addoption("--checked-branch", action="store_true", help="measure branches too, as coverage.py's `branch`")
    group.addoption("--checked-append", action="store_true", help="add to the results of earlier runs")
    group.addoption(
        "--checked-confirm", action="store_true", help="run changed code, to find changes that no test notices"
    )
    group.addoption("--why", action="store_true", help="show the chain of causes behind each failure")
    group.addoption(
        "--why-confirm", action="store_true", help="run changed code, to find changes that make a failing test pass"
    )
    group.addoption("--why-report", metavar="json[:FILE]", help="write every suspect, and the chain, of each failure")
    group.addoption(
        "--confirm-budget",
        metavar="SECONDS",
        help="the time for trying changes (default: 60 for --why-confirm, 600 for --checked-confirm)",
    )
    group.addoption("--why-show-secrets", action="store_true", help="show passwords, tokens and the environment's text")


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line("markers", "no_check: run this test untraced, and leave it out of checked coverage")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: "pytest.Config", args: list[str]) -> Generator[None]:
    """A conftest may import the code under test."""
    options = early_config.known_args_namespace
    is_measuring = options.checked or options.checked_confirm or options.checked_diff is not None
    is_wanted = is_measuring or options.why or options.why_confirm or options.why_report
    if is_wanted and not early_config.pluginmanager.has_plugin(SERVING):
        try:
            if int(pytest.__version__.partition(".")[0]) < _OLDEST_PYTEST:
                raise ClewError(f"--checked and --why need pytest {_OLDEST_PYTEST} or later, not {pytest.__version__}")
            from clew.collector import collector_paused
            from clew.pytest_plugin.internals import stop_rewriting

            stop_rewriting(early_config)
            with collector_paused():
                from clew.pytest_plugin.start import start

            start(early_config, args)
        except ClewError as error:
            from clew.report.terminal import harmless

            raise pytest.UsageError(f"clew: {harmless(str(error))}") from None
    yield
