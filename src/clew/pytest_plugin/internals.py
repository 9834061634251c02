"""All that clew uses of pytest and pytest-xdist beyond their documented interfaces."""

from collections.abc import Sequence
from typing import Any

import pytest

from clew.tracing.models.names import type_name


def config_of(manager: pytest.PytestPluginManager) -> pytest.Config:
    config = manager.get_plugin("pytestconfig")
    assert isinstance(config, pytest.Config)
    return config


def add_paths(config: pytest.Config, paths: Sequence[str]) -> None:
    """Have the first conftests looked for in these too."""
    config.known_args_namespace.file_or_dir += paths


def argument_names(item: pytest.Function) -> Sequence[str]:
    return item._fixtureinfo.argnames


def requesting_item(request: Any) -> pytest.Item:
    item: pytest.Item = request._pyfuncitem
    return item


def is_log_fixture(value: object) -> bool:
    return type_name(type(value)) == "_pytest.logging.LogCaptureFixture"


def is_of_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


UNITTEST_REPORTERS = ("addFailure", "addError")
"""The methods by which unittest tells its item of a failure."""


def add_section(report: pytest.TestReport, title: str, text: str) -> None:
    """Put text right after a failure's traceback, where it shows whatever `--show-capture` says."""
    if add := getattr(report.longrepr, "addsection", None):
        add(title, text)
    else:
        report.sections.append((title, text))


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def worker_output(holder: object) -> dict[str, Any]:
    """Return what a worker sends as it ends, given its config or the controller's node for it."""
    return getattr(holder, "workeroutput", {})


def worker_name(node: Any) -> str:
    return str(node.gateway.id)
