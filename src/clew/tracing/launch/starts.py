"""Notice each start of a process, and have the new one traced.

A forked process is traced already. Any other Python finds `startup/sitecustomize.py` on its path, and a variable that
says where to report. No traced program sees either in `os.environ`.
"""

import _thread
import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import update_wrapper
from io import FileIO
from types import ModuleType
from typing import Any, ClassVar

from clew.tracing import engine
from clew.tracing.models.names import attribute
from clew.tracing.models.plans import Access, Arguments, Keywords, files, plan, state
from clew.tracing.models.plans.accesses import READS, WRITES, Accesses, argument, imported

_VARIABLE = "CLEW_JOURNAL"
_STARTUP = os.path.join(os.path.dirname(__file__), "startup")
_SYSTEM_VERSION = "ver"
"""What `platform` runs on Windows, as many a library is imported."""
_KEEP_OUTPUT_APART = ("run", "call", "check_call")
_LONGEST_SHEBANG = 256
_CLOSE_FDS, _ENVIRONMENT, _STDOUT, _STDERR = 2, 5, 12, 14
"""Among the arguments of `Popen._execute_child` that follow the command."""


def _additions(journal: str, path: str | bytes | None) -> dict[str, str]:
    return {
        _VARIABLE: journal,
        "PYTHONPATH": os.pathsep.join([_STARTUP, *[os.fsdecode(path or "")] * (path is not None)]),
    }


def _export(journal: str) -> None:
    """Set what a new process inherits. With no journal, that is what the program has set."""
    path = os.environ.get("PYTHONPATH")
    for name, value in (_additions(journal, path) if journal else {_VARIABLE: None, "PYTHONPATH": path}).items():
        os.unsetenv(name) if value is None else os.putenv(name, value)


def _is_python(command: object) -> bool:
    """Whether it names a Python, or a script of one."""
    words: Any = command if isinstance(command, list | tuple) else [command]
    with suppress(OSError, LookupError, TypeError, ValueError):
        if os.path.basename(path := os.fsdecode(words[0])).startswith("python") or path == sys.executable:
            return True
        with FileIO(path if os.path.isfile(path) else "") as file:
            return re.match(rb"#!.*python", file.read(_LONGEST_SHEBANG)) is not None
    return False


def with_journal(environment: Mapping[Any, Any], journal: str, command: object) -> Mapping[Any, Any]:
    """An environment that is made from nothing is left alone, unless a Python is to have it and will put it back."""
    given = {os.fsdecode(name): value for name, value in environment.items()}
    is_copy = 2 * len(given.keys() & os.environ.keys()) > len(os.environ)
    return given | _additions(journal, given.get("PYTHONPATH")) if is_copy or _is_python(command) else environment


class Starts:
    """Each `..._started` returns the name that the journals of the new process begin with, or "" to leave it alone."""

    current: ClassVar["Starts | None"] = None
    _hears_forks: ClassVar = False
    _lock = _thread.RLock()

    def __init__(self) -> None:
        self._patched: list[tuple[object, str, object]] = []
        self._forking = ""

    def command_started(self, popen: object = None, outputs: tuple[object, ...] = (-1,), is_seen: bool = False) -> str:
        """`outputs` are where its streams lead, or -1 for ours. Unless it `is_seen`, the caller may return them."""
        raise NotImplementedError

    def command_ended(self, result: object) -> None:
        """`subprocess.run` is about to return or raise this."""

    def worker_started(self, is_new_pool: bool = False) -> str:
        raise NotImplementedError

    def fork_started(self, is_worker: bool) -> str:
        raise NotImplementedError

    def forked(self, journal: str) -> None:
        """This is the new process."""
        raise NotImplementedError

    def open(self) -> None:
        Starts.current = self
        self.watch()
        if hasattr(os, "fork") and not Starts._hears_forks:
            Starts._hears_forks = True
            os.register_at_fork(before=_before_fork, after_in_child=_after_fork)

    def close(self) -> None:
        Starts.current = None
        _export("")
        while self._patched:
            setattr(*self._patched.pop())

    def watch(self) -> None:
        """Step in where `Popen` has settled the environment and the pipes, and where `run` has its result."""
        self.replace(imported("subprocess", "Popen"), "_execute_child", _starting)
        for name in ("CompletedProcess", "CalledProcessError", "TimeoutExpired"):
            self.replace(imported("subprocess", name), "__init__", _ending)

    def replace(self, owner: object, name: str, wrap: Callable[[Any], Any]) -> None:
        """Wrap a function of a module or class, once. The wrapper goes by its name, and so by its model."""
        own = vars(owner).get(name) if type(owner) in (type, ModuleType) else None
        if own is None or attribute(plain := getattr(owner, name), "is_watched"):
            return
        wrapper = update_wrapper(wrap(plain), plain)
        vars(wrapper)["is_watched"] = True
        self._patched.append((owner, name, own))
        setattr(owner, name, staticmethod(wrapper) if type(own) is classmethod else wrapper)


def _starting(plain: Callable[..., Any]) -> Callable[..., Any]:
    def prepare(popen: object, command: object, rest: list[Any], caller: Any) -> None:
        if type(command) is str and command == _SYSTEM_VERSION:
            return
        while caller.f_globals is plain.__globals__ and caller.f_code.co_name in _KEEP_OUTPUT_APART and caller.f_back:
            caller = caller.f_back
        is_seen = engine.original_of(caller.f_code) is not caller.f_code
        journal = Starts.current and Starts.current.command_started(popen, (rest[_STDOUT], rest[_STDERR]), is_seen)
        _export(journal or "")
        if journal and rest[_ENVIRONMENT] is None and not rest[_CLOSE_FDS]:  # `posix_spawn` would be given this
            rest[_ENVIRONMENT] = os.environ
        if journal and isinstance(rest[_ENVIRONMENT], Mapping):
            rest[_ENVIRONMENT] = with_journal(rest[_ENVIRONMENT], journal, command)

    def _execute_child(popen: object, command: object, *rest: Any) -> Any:
        __tracebackhide__ = True
        with Starts._lock:
            engine.unseen(prepare, popen, command, arguments := list(rest), sys._getframe(1).f_back or sys._getframe(1))
            return plain(popen, command, *arguments)

    return _execute_child


def _ending(plain: Callable[..., Any]) -> Callable[..., Any]:
    def __init__(self: object, *arguments: Any, **keywords: Any) -> None:
        plain(self, *arguments, **keywords)
        if Starts.current and sys._getframe(1).f_globals is plain.__globals__:
            engine.unseen(Starts.current.command_ended, self)

    return __init__


def _before_fork() -> None:
    if starts := Starts.current:
        caller = sys._getframe().f_back
        module = str(caller and caller.f_globals.get("__name__")).partition(".")[0]
        starts._forking = (
            "" if module == "subprocess" else engine.unseen(starts.fork_started, module == "multiprocessing")
        )


def _after_fork() -> None:
    Starts._lock = _thread.RLock()
    if (starts := Starts.current) and starts._forking:
        starts.forked(starts._forking)


@plan
def opens_process(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if Starts.current:
        Starts.current.watch()
    return files.runs_process(callee, arguments, keywords)


@plan
def runs_command(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if Starts.current:
        _export(Starts.current.command_started())
    return files.runs_process(callee, arguments, keywords)


@plan
def awaits_process(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """It may have read any file by now, apart from those that it has written itself."""
    yield Access(READS, popen := argument(arguments, 0, {}), "input")
    yield Access(READS, attribute(popen, "stdin"))
    yield from (each for each in files.read_any() if each.target is not state("files"))
    yield Access(WRITES, popen, "returncode")


@plan
def communicates(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    popen = argument(arguments, 0, {})
    yield from (each for each in awaits_process(callee, arguments, keywords) if each.effect == READS)
    yield from (Access(READS, attribute(popen, name)) for name in ("stdout", "stderr"))
    if argument(arguments, 1, keywords, "input") is not None:
        yield from (Access(WRITES, popen, "input"), Access(WRITES, state("files")), Access(WRITES, state("output")))


@plan
def starts_worker(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if Starts.current:
        _export(Starts.current.worker_started())
    yield from files.runs_process(callee, (), {})
    yield Access(READS, state("results"))  # only now does that hold what the worker will send


@plan
def makes_pool(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if Starts.current:
        _export(Starts.current.worker_started(is_new_pool=True))
    return files.runs_process(callee, (), {})
