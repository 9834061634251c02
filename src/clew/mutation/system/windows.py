"""Job objects. A confined process holds the only handle of its own job, so all that it has started dies with it."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from ctypes import c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from multiprocessing import connection
from typing import Any

assert sys.platform == "win32"

_ACCOUNTING, _EXTENDED_LIMITS = 1, 9
_JOB_MEMORY, _DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x200, 0x400, 0x2000
_ENDING = _DIE_ON_UNHANDLED_EXCEPTION | _KILL_ON_JOB_CLOSE
_THIS_PROCESS = c_void_p(-1)
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = c_void_p


class _Accounting(ctypes.Structure):
    _fields_ = (("times", c_int64 * 4), *((each, c_uint32) for each in ("faults", "total", "active", "terminated")))


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("priorities", c_uint32 * 2),
        ("io", c_uint64 * 6),
        *((each, c_size_t) for each in ("process_memory", "job_memory", "peak_process_memory", "peak_job_memory")),
    )


def _checked(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


@cache
def _job() -> c_void_p:
    return c_void_p(_checked(_kernel.CreateJobObjectW(None, None)))


def _read(kind: int, answer: ctypes.Structure) -> Any:
    _checked(_kernel.QueryInformationJobObject(_job(), kind, ctypes.byref(answer), ctypes.sizeof(answer), None))
    return answer


def _set(limits: _Limits) -> None:
    _checked(_kernel.SetInformationJobObject(_job(), _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)))


def start(words: Sequence[str], **options: Any) -> tuple[subprocess.Popen[bytes], connection.PipeConnection]:
    """Start a process that Ctrl-C does not reach. It gets one more argument, for `connection_of`."""
    ours, theirs = connection.Pipe()
    with theirs:
        os.set_handle_inheritable(handle := theirs.fileno(), True)
        options["startupinfo"] = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.Popen([*words, str(handle)], **options), ours


def connection_of(argument: str) -> connection.PipeConnection:
    os.set_handle_inheritable(int(argument), False)
    return connection.PipeConnection(int(argument))


def confine(outlives_parent: bool = False) -> None:
    """A process is in its parent's job too, if that has one, and so dies with it."""
    _set(_Limits(flags=_ENDING))
    _checked(_kernel.AssignProcessToJobObject(_job(), _THIS_PROCESS))


def has_children() -> bool:
    return bool(_read(_ACCOUNTING, _Accounting()).active > 1)


def end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGTERM)


def limit_time(seconds: float) -> None:
    """Windows looks at a job's CPU time too seldom, so there is only the limit by the clock."""


def limit_space(size: int) -> None:
    """Allow so many more bytes of memory. Files have no limit."""
    _set(_Limits(flags=_ENDING | _JOB_MEMORY, job_memory=_read(_EXTENDED_LIMITS, _Limits()).peak_job_memory + size))
