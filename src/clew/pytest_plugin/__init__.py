"""`pytest --checked` and `pytest --why`. Every pytest run loads this module, and only those flags load the rest."""

from collections.abc import Generator

import pytest

from clew.errors import ClewError

__all__: list[str] = []


def pytest_addoption(parser: pytest.Parser) -> None:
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
        help="term, term-missing, json, html, xml, lcov or markdown; may be repeated (default: term)",
    )
    group.addoption("--checked-fail-under", metavar="N", help="fail if less than N percent is checked")
    group.addoption("--checked-append", action="store_true", help="add to the results of earlier runs")
    group.addoption("--why", action="store_true", help="show the chain of causes behind each failure")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """A conftest is the first thing that may import the code under test."""
    options = early_config.known_args_namespace
    if options.checked or options.why:
        try:
            from clew.pytest_plugin._start import plugins

            for plugin in plugins(early_config):
                early_config.pluginmanager.register(plugin)
        except ClewError as error:
            raise pytest.UsageError(f"clew: {error}") from None
    return (yield)
