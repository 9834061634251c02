"""All that clew uses of pytest and pytest-xdist beyond their documented interfaces."""

import argparse
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import pytest
from _pytest import junitxml


def config_of(manager: pytest.PytestPluginManager) -> pytest.Config:
    config = manager.get_plugin("pytestconfig")
    assert isinstance(config, pytest.Config)
    return config


def stop_rewriting(config: pytest.Config) -> None:
    """pytest rewrites the assertions of a plugin's whole package. It would compile all of clew in each new place."""
    hook = config.pluginmanager.rewrite_hook
    if marked := getattr(hook, "_must_rewrite", None):
        marked -= {name for name in marked if name.partition(".")[0] == "clew"}
        hook.mark_rewrite()


def add_paths(config: pytest.Config, paths: Sequence[str]) -> None:
    """Have the first conftests looked for in these too."""
    config.known_args_namespace.file_or_dir += paths


def argument_names(item: pytest.Function) -> Sequence[str]:
    return item._fixtureinfo.argnames


def requesting_item(request: Any) -> pytest.Item:
    item: pytest.Item = request._pyfuncitem
    return item


def is_log_fixture(value: object) -> bool:
    return type(value) is pytest.LogCaptureFixture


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


def junit_log(config: pytest.Config) -> Any:
    return config.stash.get(junitxml.xml_key, None)


def junit_text(text: str) -> str:
    return junitxml.bin_xml_escape(text)


def junit_failures(log: Any) -> list[Any]:
    return [each for case in log.node_reporters_ordered for each in case.to_xml() if each.tag in ("failure", "error")]


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def worker_output(holder: object) -> dict[str, Any]:
    """Return what a worker sends as it ends, given its config or the controller's node for it."""
    return getattr(holder, "workeroutput", {})


def worker_name(node: Any) -> str:
    return str(node.gateway.id)


_TRACELESS: dict[str, object] = {
    **dict.fromkeys(("numprocesses", "maxfail"), 0),
    **dict.fromkeys(("usepdb", "trace", "cacheclear", "lf", "stepwise", "showlocals", "fulltrace"), False),
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "debug", "pastebin"), None),
    "dist": "no",
    "tx": [],
    "cov_source": [],
    "log_file": os.devnull,
    "tbstyle": "no",
}


def leave_no_trace(options: argparse.Namespace) -> None:
    """Turn off the options, of pytest and its usual plugins, that write files, start workers, or stop a run."""
    vars(options).update({name: value for name, value in _TRACELESS.items() if name in options})


def stop_explaining(config: pytest.Config) -> None:
    """Save the time that goes to comparing values for a message, to the terminal, and to other displays."""
    for name in ("assertion", "terminalreporter", "setuponly", "faulthandler", "lfplugin", "nfplugin"):
        if plugin := config.pluginmanager.get_plugin(name):
            for hook in config.pluginmanager.get_hookcallers(plugin) or ():
                hook._remove_plugin(plugin)


def remember_places(session: pytest.Session) -> None:
    """Work out once what each fork would work out again: where a test is, and which conftests apply to it."""
    vars(session)["gethookproxy"] = cache(session.gethookproxy)
    for item in session.items:
        _ = item.location, item.ihook


def skip_traceback(item: pytest.Item) -> None:
    vars(item).update(dict.fromkeys(("repr_failure", "_repr_failure_py"), lambda *arguments, **keywords: "failed"))


def tear_down(session: pytest.Session) -> None:
    session._setupstate.teardown_exact(None)


def worker_count(config: pytest.Config) -> int:
    return len(getattr(config.option, "tx", ())) or 1
