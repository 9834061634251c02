"""The processes in which trials run. Nothing else in clew relies on `fork`.

    clew ── keeper ── server ── trial ── whatever the changed code starts

The server is a test runner that has done its imports, and forks for each trial. The keeper only waits for clew to end
or let go, by whatever means, and then kills all that is below it and removes their temporary files.
"""

import ctypes
import gc
import glob
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from select import select
from typing import Any, NamedTuple

from clew.mutation.changes import Change

STARTING = ""
"""Stands for a test, and is all that a trial does before its first."""
MEMORY = 2 << 30
"""The bytes that a trial may add to what its server holds, and the size of any file that it writes."""
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_prctl = getattr(ctypes.CDLL(None), "prctl", lambda *arguments: None)


class Trial(NamedTuple):
    changes: Sequence[Change]
    limits: Mapping[str, float]
    """The tests to run, in order and from STARTING, with the seconds of CPU that each may take."""
    most_failures: int
    files: Collection[str] = ()
    """Where those tests are, if they have yet to be collected."""
    is_shared: bool = False
    """Whether one fork may serve it and others like it, which is several times quicker."""


class Ending(NamedTuple):
    """Of one test."""

    passed: bool
    seconds: float = 0
    is_changed: bool = True
    """Whether the changes had taken effect."""
    executions: int = 0
    """Of the branch that was to be flipped."""
    line: int = 0
    """Where it failed, in its own function."""
    differing: Collection[int] = ()
    """The forms of conditions that would have gone the other way."""
    is_sure: bool = False
    """In a shared trial, whether it failed and then passed with the change undone."""
    is_cut_off: bool = False
    """Whether it hung or crashed, so that no later test ran."""


class Command(NamedTuple):
    """How to start a server. It is to call `connect`, and is then sent the greeting."""

    words: Sequence[str]
    directory: str
    environment: Mapping[str, str]
    greeting: object


class Server:
    """Clew's end. To talk to one that has died raises `EOFError` or `OSError`."""

    def __init__(self, command: Command) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._keeper = subprocess.Popen(
                [*command.words, str(theirs.fileno())],
                cwd=command.directory,
                env=command.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.connection.send(command.greeting)

    def close(self) -> None:
        self.connection.close()
        self._keeper.communicate()


def _children() -> set[int]:
    """Linux makes orphans our children, and tells which those are. Elsewhere there are only process groups."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return set()
    return {int(each) for path in glob.glob("/proc/self/task/*/children") for each in Path(path).read_bytes().split()}


def _end(leader: int, spared: Collection[int] = ()) -> None:
    """Kill a child, its group, and whatever has left that group."""
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    doomed = {leader}
    while doomed:
        for each in doomed:
            with suppress(OSError):
                os.kill(each, signal.SIGKILL)
                os.waitpid(each, 0)
        doomed = _children().difference(spared, doomed)


def _fork() -> int:
    """The child leads a group of its own, adopts the orphans below it, and dies with its parent."""
    if not (child := os.fork()):
        os.setpgid(0, 0)
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        _prctl(_SET_CHILD_SUBREAPER, 1)
    return child


def connect() -> tuple[Connection, Any]:
    """Become a keeper. Only the server returns, with its connection and the greeting."""
    connection, scratch = Connection(int(sys.argv.pop())), tempfile.mkdtemp(prefix="clew-")
    _prctl(_SET_CHILD_SUBREAPER, 1)
    if server := _fork():
        connection.close()
        for each in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(each, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            os.read(0, 1)
            time.sleep(0.2 * (sys.platform != "linux"))  # for the server to end its trial
        _end(server)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.set_inheritable(connection.fileno(), False)
    tempfile.tempdir = os.environ["TMPDIR"] = scratch
    return connection, connection.recv()


def limit_time(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _limit_space() -> None:
    held = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    for kind, most in (
        (resource.RLIMIT_DATA, held + MEMORY),
        (resource.RLIMIT_FSIZE, MEMORY),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError, OSError):  # there is a lower one already
            resource.setrlimit(kind, (most, most))


def _request(connection: Connection) -> Trial:
    trial: Trial = connection.recv()
    return trial


def _message(results: Connection, connection: Connection, seconds: float) -> Any:
    """A test that waits uses no CPU, so it has a limit by the clock too. That allows for a busy machine."""
    with suppress(EOFError, OSError):
        if select([results, connection], [], [], 2 + 5 * seconds)[0] == [results]:
            return results.recv()
    return None


def _watch(trial: Trial, results: Connection, connection: Connection) -> dict[str, Ending]:
    endings, failures = {}, 0
    for test, seconds in trial.limits.items():
        endings[test] = ending = _message(results, connection, seconds) or Ending(False, is_cut_off=True)
        if ending.is_cut_off or (failures := failures + (not ending.passed)) >= trial.most_failures:
            break
    return endings


def _is_ready_again(trial: Trial, results: Connection, connection: Connection) -> bool:
    """Wait while its fixtures are torn down."""
    return bool(_message(results, connection, max(trial.limits.values())))


def next_trial(results: Connection) -> Trial:
    """Ask for another shared trial, unless this one has left a thread or a process running."""
    if threading.active_count() > 1 or _children():
        os._exit(0)
    results.send(True)
    trial = _request(results)
    limit_time(trial.limits[STARTING])
    return trial


def _attend(trial: Trial, child: int, results: Connection, connection: Connection, spared: set[int]) -> Trial:
    """See one fork through its trials, and return the first that is for another."""
    while True:
        endings = _watch(trial, results, connection)
        if any(each.is_cut_off for each in endings.values()) or not _is_ready_again(trial, results, connection):
            _end(child, spared)
            connection.send(endings)
            return _request(connection)
        connection.send(endings)
        if not (trial := _request(connection)).is_shared:
            _end(child, spared)
            return trial
        results.send(trial)


def serve(connection: Connection) -> tuple[Trial, Connection]:
    """Fork for each trial that is sent. Only that fork returns, and is to send an `Ending` for each of its tests."""
    gc.freeze()  # or each fork would copy every page as it collects
    spared = _children()
    trial = _request(connection)
    while True:
        results, theirs = Pipe()
        if not (child := _fork()):
            connection.close()
            results.close()
            _limit_space()
            limit_time(trial.limits[STARTING])
            return trial, theirs
        theirs.close()
        with results:
            trial = _attend(trial, child, results, connection, spared)
