"""A process that a traced one has started. It writes to its journal before each message, and as it ends."""

import _signal
import _thread
import atexit
import marshal
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from io import FileIO
from types import FrameType
from typing import Any

from clew.errors import ClewError
from clew.tracing import engine
from clew.tracing.engine import Mark
from clew.tracing.isolation import isolate
from clew.tracing.launch.endings import LastWords, report_uncaught
from clew.tracing.launch.journal import Writer
from clew.tracing.launch.program import Program
from clew.tracing.launch.starts import Starts, with_journal
from clew.tracing.models.names import attribute, bases, type_name
from clew.tracing.models.plans import files, state
from clew.tracing.models.plans.accesses import imported, listed
from clew.tracing.recording.graph import Folding
from clew.tracing.tracer import Tracer

RECIPE, LATEST = "recipe", "latest"
"""The files beside the journals: how to trace, and the journal of the latest pool."""
NESTED = ".nested"
"""Marks the journal of a process that a child has started. Any of what that puts out may leave by any channel."""
_PATIENCE = 2
_SHARED = ("multiprocessing.", "_ctypes.")


def _contents(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


def _read(*holders: object) -> Mark:
    mark = Mark()
    for each in holders:
        mark |= engine.read(each)
    return mark


def _shared_arguments() -> list[object]:
    """Return those of a `multiprocessing.Process` that are in shared memory."""
    given = listed(attribute(imported("multiprocessing.process", "_current_process"), "_args"))
    return [each for each in given if any(type_name(base).startswith(_SHARED) for base in bases(type(each)))]


class Child(Starts):
    def __init__(self, tracer: Tracer, journal: str, *, is_fork: bool) -> None:
        super().__init__()
        self._tracer, self._journal, self._is_fork = tracer, journal, is_fork
        self._writer = Writer(f"{journal}.{os.getpid()}-{os.urandom(4).hex()}")
        self._writing = _thread.RLock()
        self._is_over = False
        self.serves_forks = False
        self.status = Mark()
        # A fork inherits what has been written so far, and has not written it.
        for each in ("output", "results"):
            engine.reset(state(each), Mark())
        self._inherited = {each.target: engine.read(each.target) for each in files.read_any()}

        if not isinstance(Starts.current, Child):
            atexit.register(_end)
            self.replace(sys.modules["os"], "_exit", _exiting)
            self.replace(sys.modules["os"], "execve", _executing)
        last_words = LastWords(_signal.SIG_DFL)
        last_words.conclude = _end
        last_words.stand_in(_PATIENCE)
        self.replace(imported("multiprocessing.reduction", "ForkingPickler"), "dumps", _pickling)
        self.open()

    def command_started(self, popen: object = None, outputs: tuple[object, ...] = (-1,), is_seen: bool = False) -> str:
        if not popen:  # it may be about to replace this process
            self.tell({}, is_ending=True)
        return self.worker_started()

    def worker_started(self, is_new_pool: bool = False) -> str:
        return self._journal.removesuffix(NESTED) + NESTED

    def fork_started(self, is_worker: bool) -> str:
        """A fork server works for whichever pool was made last."""
        with suppress(OSError):
            if self.serves_forks and NESTED not in self._journal:
                return os.fsdecode(_contents(os.path.join(os.path.dirname(self._journal), LATEST)))
        return self.worker_started()

    def forked(self, journal: str) -> None:
        Child(self._tracer, journal, is_fork=True)

    def _channels(self) -> dict[str, Mark]:
        streams = [files.inode(1), files.inode(2)]
        buffers = (attribute(each, "buffer") for each in (sys.stdout, sys.stderr))
        written = (each.target for each in files.read_any() if each.target not in streams)
        changed = (each for each in written if engine.read(each).node != self._inherited.get(each, Mark()).node)
        return {
            "status": self.status | engine.take_checked() | engine.read(state("checked")),
            "output": _read(state("output"), *streams, *buffers),
            "files": _read(*changed, state("sockets"), state("databases")),
            "messages": _read(state("results"), *_shared_arguments()),
        }

    def tell(self, marks: dict[str, Mark], is_ending: bool = False, is_last: bool = False) -> None:
        with self._writing, suppress(OSError, ClewError, MemoryError):
            if not self._is_over and engine.is_running():
                self._is_over = is_last
                marks = self._channels() if is_ending else marks
                self._writer.write(self._tracer.recording(variables=marks, whole=False), is_last)

    def end(self) -> None:
        engine.unseen(self.tell, {}, True, True)
        if not self._is_fork and engine.is_running():
            self._tracer.__exit__()


def _end(ending: object = None) -> None:
    if isinstance(child := Starts.current, Child):
        child.end()


def _exiting(plain: Callable[[int], None]) -> Callable[[int], None]:
    def _exit(status: int) -> None:
        if isinstance(child := Starts.current, Child):
            step, returned = engine.current()
            child.status = step | returned if status else step
            child.end()
        plain(status)

    return _exit


def _executing(plain: Callable[..., Any]) -> Callable[..., Any]:
    def execve(path: Any, argv: Any, env: Any) -> Any:
        if isinstance(child := Starts.current, Child) and isinstance(env, Mapping):
            env = engine.unseen(lambda: with_journal(env, child.command_started(), path))
        return plain(path, argv, env)

    return execve


def _pickling(plain: Callable[..., Any]) -> Callable[..., Any]:
    """A pool's worker sends what has come back to the step that is running it. A queue sends from a thread."""

    def dumps(message: object, protocol: int | None = None) -> Any:
        pickled = plain(message, protocol)
        if isinstance(child := Starts.current, Child) and engine.is_running():
            step, returned = engine.current()
            engine.unseen(lambda: child.tell({"messages": step | returned | _read(message, state("results"))}))
        return pickled

    return dumps


def _entry(frame: FrameType, tracer: Tracer) -> tuple[Any, object] | None:
    """If the frame is the start of the main program, return what does the same traced, and its argument."""
    code, sources = frame.f_code, tracer.policy.sources
    if code.co_name == "_run_module_as_main":
        name, alters_argv = (frame.f_locals[each] for each in code.co_varnames[:2])
        with suppress(ClewError):
            sources.add([os.path.realpath(Program(name, is_module=True).main_file())])
        return partial(frame.f_globals[code.co_name], alter_argv=alters_argv), name
    if code.co_name != "<module>" or frame.f_globals is not vars(sys.modules["__main__"]):
        return None
    with suppress(OSError, ClewError):
        return tracer.prepare(
            code, _contents(code.co_filename) if code.co_filename in sources else None
        ), frame.f_globals
    return code, frame.f_globals


def _await_main(tracer: Tracer, frame: FrameType, event: str, _: object) -> None:
    """The interpreter runs a script without `exec`. So it is run here in its place, and then never starts itself."""
    if event != "call" or frame.f_back or not (entry := _entry(frame, tracer)):
        return
    sys.setprofile(None)
    try:
        sys.call_tracing(engine.run_at_bottom, entry)
    except BaseException as raised:
        error = raised.with_traceback(raised.__traceback__ and raised.__traceback__.tb_next)
    else:
        raise SystemExit
    if isinstance(ours := Starts.current, Child):
        ours.status = tracer.take_outcome() | engine.read(error)
        if not isinstance(error, SystemExit) or not isinstance(error.code, int | None):  # it is shown
            engine.reset(state("output"), engine.read(state("output")) | ours.status)
    if isinstance(error, SystemExit):
        raise error
    status = report_uncaught(error)
    if isinstance(error, KeyboardInterrupt):
        sys.excepthook = lambda *shown_already: None
        raise error
    raise SystemExit(status)


def inherit(journal: str, forget_modules: Callable[[], None]) -> None:
    """Trace the program that this interpreter is about to run, as its parent is traced."""
    recipe = _contents(os.path.join(os.path.dirname(journal), RECIPE))
    version, question, (module, name, *arguments) = marshal.loads(recipe)
    if version != sys.version:
        raise ClewError("it is another Python")
    policy = getattr(__import__(module, fromlist=[name]), name).from_recipe(*arguments)
    tracer = Tracer(policy, Folding(*question))
    isolate()
    forget_modules()
    command = sys.orig_argv[len(sys.orig_argv) - len(sys.argv)]
    if "from multiprocessing." in command:
        __import__("multiprocessing.reduction")
    child = Child(tracer.__enter__(), journal, is_fork=False)
    child.serves_forks = "from multiprocessing.forkserver" in command
    sys.setprofile(partial(_await_main, tracer))
