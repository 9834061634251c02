"""The processes in which trials run.

    clew ── keeper ── server ── runner ── whatever the changed code starts

The server is a test runner that has done its imports, and forks a runner for each trial. Where there is no `fork`, the
keeper serves, and each runner is a fresh process. The keeper runs none of the project's code. When clew ends or lets
go, by whatever means, it kills all that is below it and removes their temporary files.
"""

import gc
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from subprocess import DEVNULL, PIPE
from typing import Any, NamedTuple

from clew.mutation import system
from clew.mutation.trials import CUT_OFF, STARTUP, Outcome, Suite, Trial

_MEMORY = 2 << 30
"""The bytes that a trial may add to what its server holds, and the size of any file that it writes."""


class Command(NamedTuple):
    """How to start a server. It is to call `connect`, which gives it the settings."""

    words: Sequence[str]
    directory: str
    environment: Mapping[str, str]
    settings: object


class Server:
    """Clew's end. To talk to one that has died raises `EOFError` or `OSError`."""

    def __init__(self, command: Command) -> None:
        self._keeper, self.connection = system.start(
            command.words, cwd=command.directory, env=command.environment, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL
        )
        self.connection.send((command, True))

    def close(self) -> None:
        self.connection.close()
        self._keeper.communicate()


def connect() -> tuple[Connection, Any]:
    """Only a process that is to load the tests returns, with its connection and the settings."""
    connection = system.connection_of(sys.argv.pop())
    command, is_keeper = connection.recv()
    system.confine(outlives_parent=is_keeper)
    if is_keeper:
        _keep(connection, command)
    return connection, command.settings


def _keep(connection: Connection, command: Command) -> None:
    """Only a server that this has forked returns."""
    scratch = tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(prefix="clew-")
    if system.HAS_FORK and not (server := system.posix.fork()):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        return
    try:
        for each in {"SIGTERM", "SIGHUP"}.intersection(vars(signal)):
            signal.signal(vars(signal)[each], signal.default_int_handler)
        if system.HAS_FORK:
            _outlive(server, connection)
        else:
            _serve_afresh(connection, command)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def _outlive(server: int, connection: Connection) -> None:
    """Wait until clew closes this process's standard input."""
    try:
        connection.close()
        os.read(0, 1)
        time.sleep(0.2 * (sys.platform != "linux"))  # for the server to end its trial
    finally:
        system.end(server)


def _message(runner: Connection, clew: Connection, seconds: float | None) -> Any:
    """A test that waits uses no CPU, so it has a limit by the clock too. That allows for a busy machine."""
    with suppress(EOFError, OSError):
        if wait([runner, clew], seconds and 2 + 5 * seconds) == [runner]:
            return runner.recv()
    return None


def _request(connection: Connection) -> Trial:
    trial: Trial = connection.recv()
    return trial


def _watch(trial: Trial, runner: Connection, clew: Connection) -> dict[str, Outcome]:
    outcomes, failures = {}, 0
    for test, seconds in trial.limits.items():
        outcomes[test] = outcome = _message(runner, clew, seconds) or CUT_OFF
        if outcome.is_cut_off or (failures := failures + (not outcome.passed)) >= trial.most_failures:
            break
    return outcomes


def _attend(trial: Trial, runner: Connection, clew: Connection, end: Callable[[], None]) -> Trial:
    """See one runner through its trials, and return the first that is for another."""
    try:
        while True:
            runner.send(trial)
            outcomes = _watch(trial, runner, clew)
            is_cut_off = any(each.is_cut_off for each in outcomes.values())
            if is_cut_off or not _message(runner, clew, max(trial.limits.values())):  # it tears its fixtures down
                break
            clew.send(outcomes)
            if not (trial := _request(clew)).is_shared:
                return trial
    finally:
        end()
        runner.close()
    clew.send(outcomes)
    return _request(clew)


def _serve_afresh(clew: Connection, command: Command) -> None:
    trial = None
    while True:
        process, runner = system.start(command.words, stdin=DEVNULL)
        with ExitStack() as ending:
            ending.callback(process.wait)
            ending.callback(system.end, process.pid)
            runner.send((command, False))
            if not (suite := _message(runner, clew, None)):
                return
            if not trial:
                clew.send(suite)
            trial = _attend(trial or _request(clew), runner, clew, ending.close)


def _serve_by_forking(clew: Connection) -> Connection:
    """Only a runner returns."""
    gc.freeze()  # or each fork would copy every page as it collects
    spared = system.posix.children()
    trial = _request(clew)
    while True:
        runner, server = Pipe()
        if not (child := system.posix.fork()):
            clew.close()
            runner.close()
            return server
        server.close()
        trial = _attend(trial, runner, clew, partial(system.posix.end, child, spared))


def _receive(server: Connection) -> Trial:
    trial = _request(server)
    system.limit_time(trial.limits[STARTUP])
    return trial


def serve(connection: Connection, suite: Suite) -> tuple[Trial, Connection]:
    """Announce the suite. Only a runner returns, with its first trial, and is to send an `Outcome` for each test."""
    connection.send(suite)
    server = _serve_by_forking(connection) if system.HAS_FORK else connection
    system.limit_space(_MEMORY)
    return _receive(server), server


def next_trial(server: Connection) -> Trial:
    """Ask for another shared trial, unless this one has left a thread or a process running."""
    if threading.active_count() > 1 or system.has_children():
        os._exit(0)
    server.send(True)
    return _receive(server)
