"""Start pytest again as it was started this time, to try changes in."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from clew.errors import ClewError
from clew.mutation.lab import Lab
from clew.mutation.processes import Command
from clew.pytest_plugin import SERVING, internals
from clew.pytest_plugin.collecting import Collecting
from clew.report.terminal import is_terminal

_QUIET_SECONDS = 15
"""Between lines of progress in a log."""


class Trying:
    """It is made before the conftests are loaded, as they may change the path and the environment."""

    def __init__(self, config: pytest.Config, collecting: Collecting, budget: str | None, is_early: bool) -> None:
        if budget is not None and not (budget.isdecimal() and 0 < int(budget) < 10**7):
            raise ClewError(f"--confirm-budget must be a whole number of seconds, not {budget!r}")
        self._budget = int(budget or 0)
        self._collecting = collecting
        self._settings = list(map(str, config.invocation_params.args)), list(sys.path), is_early
        self._environment = dict(os.environ)
        self._told, self._is_terminal = 0.0, False

    def _command(self, is_cold: bool) -> Command:
        flags = [*["-O"] * sys.flags.optimize, *(f"-W{each}" for each in sys.warnoptions)]
        words, home = [sys.executable, *flags, "-P", "-m", SERVING], self._collecting.recorder.home
        return Command(words, home, self._environment, (*self._settings, is_cold))

    def _tell(self, reporter: "pytest.TerminalReporter", text: str) -> None:
        if time.monotonic() > self._told + (0.1 if self._is_terminal else _QUIET_SECONDS):
            self._told = time.monotonic()
            line = f"clew: trying changes: {text}"
            reporter.write(f"\r{line}\x1b[K" if self._is_terminal else f"\n{line}", flush=True)

    @contextmanager
    def lab(self, session: pytest.Session, seconds: int) -> Iterator[Lab]:
        """The block ends early, and quietly, when the time is spent or at Ctrl-C."""
        recorder, workers = self._collecting.recorder, internals.worker_count(session.config)
        self._told, self._is_terminal = time.monotonic(), is_terminal(1)
        with Lab(self._command, self._collecting.name_of, recorder.home, self._budget or seconds, workers) as lab:
            if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
                reporter.write("\n" * self._is_terminal)
                lab.progress = lambda text: self._tell(reporter, text)
            yield lab
        if reporter and self._is_terminal:
            reporter.write("\r\x1b[K")
        if lab.is_interrupted:
            session.exitstatus = pytest.ExitCode.INTERRUPTED
