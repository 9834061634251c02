"""Process groups and resource limits. Linux can also find a process that has left its group."""

import ctypes
import glob
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_prctl = getattr(ctypes.CDLL(None), "prctl", lambda *arguments: None)


def start(words: Sequence[str], **options: Any) -> tuple[subprocess.Popen[bytes], Connection]:
    """Start a process that Ctrl-C does not reach. It gets one more argument, for `connection_of`."""
    ours, theirs = Pipe()
    with theirs:
        handle = theirs.fileno()
        return subprocess.Popen([*words, str(handle)], pass_fds=[handle], start_new_session=True, **options), ours


def connection_of(argument: str) -> Connection:
    os.set_inheritable(int(argument), False)
    return Connection(int(argument))


def confine(outlives_parent: bool = False) -> None:
    """Keep hold of all that this process starts, so that `end` finds it."""
    _prctl(_SET_CHILD_SUBREAPER, 1)
    if not outlives_parent:
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def fork() -> int:
    if not (child := os.fork()):
        os.setpgid(0, 0)
        confine()
    return child


def children() -> set[int]:
    """Linux makes orphans our children, and tells which those are. Elsewhere there are only process groups."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return set()
    return {int(each) for path in glob.glob("/proc/self/task/*/children") for each in Path(path).read_bytes().split()}


def has_children() -> bool:
    return bool(children())


def has_spawned() -> bool:
    """Whether there has ever been a child. One may end within a tick of the clock, but not without a page fault."""
    return has_children() or resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt > 0


def end(child: int, spared: Collection[int] = ()) -> None:
    """Kill a child, its group, and whatever has left that group."""
    with suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    doomed = {child}
    while doomed:
        for each in doomed:
            with suppress(OSError):
                os.kill(each, signal.SIGKILL)
                os.waitpid(each, 0)
        doomed = children().difference(spared, doomed)


def limit_time(seconds: float) -> None:
    """Die after so much more CPU."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def limit_space(size: int) -> None:
    """Allow so many more bytes of memory, and no file that is larger."""
    held = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with suppress(OSError):  # Linux also counts what is reserved and not yet used, of which some libraries have much
        held = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
    for kind, most in ((resource.RLIMIT_DATA, held + size), (resource.RLIMIT_FSIZE, size), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError, OSError):  # there is a lower one already
            resource.setrlimit(kind, (most, most))
