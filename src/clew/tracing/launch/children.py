"""Follow values out of the processes that a run starts.

What a new process will put out is not known when it starts. So each of its channels gets a *promise*: a site on which
all that may come by that channel depends. The process writes the slice of each channel to its journal, and when a
recording is taken, those slices take the place of the promises. What went into the process is no concern of its
journal: the call that starts it depends on its arguments, its input, the environment and any file.
"""

import _thread
import marshal
import os
import stat
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from contextlib import contextmanager, suppress
from io import FileIO
from types import MappingProxyType

from clew.tracing import engine
from clew.tracing.engine import Mark
from clew.tracing.launch.child import LATEST, NESTED, RECIPE, Child
from clew.tracing.launch.journal import CHANNELS, Reader
from clew.tracing.launch.starts import Starts
from clew.tracing.models.names import attribute
from clew.tracing.models.plans import files, stands_for, state
from clew.tracing.recording import Assumption, Recording
from clew.tracing.recording.graph import FoldedGraph, Site, in_order, unpacked
from clew.tracing.tracer import Tracer

UNFOLLOWED = "another process, which is not followed"
_LIKELY_DESCRIPTORS = 200
"""Windows has no list of those that are open."""


class _Launch:
    """A command or a fork with all that it starts in turn, or the workers of a pool."""

    def __init__(self, journal: str) -> None:
        self.journal = journal
        self.promises = dict(enumerate(CHANNELS, engine.add_sites(len(CHANNELS))))
        self.marks = {channel: engine.mark_at(site) for site, channel in self.promises.items()}
        self.slices: dict[str, set[Site]] = {channel: set() for channel in CHANNELS}
        self.executed: dict[str, set[int]] = defaultdict(set)
        self.news = 0
        """The number of its latest entry, among those of all journals."""
        self.stdin: object = None
        self.is_command = False
        """If so, an exception in it comes out as a status and as text, and is not raised again here."""


def _add(mark: Mark, *holders: object) -> None:
    for each in holders:
        if each is not None:
            engine.reset(each, engine.read(each) | mark)


def _pipe(stream: object) -> object:
    raw = attribute(attribute(stream, "buffer") or stream, "raw") or attribute(stream, "buffer") or stream
    return files.pipe_to_process(raw) if type(raw) is FileIO else None


def _open_files(is_fork: bool) -> Iterator[object]:
    """Yield those that a new process may write to. A fork has all the descriptors, and a command has the paths."""
    with suppress(OSError):
        for number in range(_LIKELY_DESCRIPTORS) if os.name == "nt" else map(int, os.listdir("/dev/fd")):
            with suppress(OSError):
                status = os.fstat(number)
                if number > 2 and (is_fork or (stat.S_ISREG(status.st_mode) and status.st_nlink)):
                    yield files.inode(number)


class Children(Starts):
    """Only a run that is folded for a backward slice is followed."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self._tracer = tracer
        temporary = os.path.abspath(os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp")
        self._directory = os.path.join(temporary, f"clew-{os.urandom(8).hex()}")
        self._process, self._thread = os.getpid(), _thread.get_ident()
        self._launches: dict[str, _Launch] = {}
        self._promised: dict[Site, _Launch] = {}
        self._workers: _Launch | None = None
        self._latest: dict[int, Mark] = {}
        """The output of the command that each thread started last."""
        self._reader = Reader()
        self.news = 0
        self._texts: dict[str, bytes] = {}
        self._assumptions: dict[Site, Assumption] = {}
        self._unfollowed: set[Site] = set()

    @contextmanager
    def following(self) -> Iterator[None]:
        if self._tracer.folds and not self._tracer.question.forward:
            self.open()
        try:
            yield
        finally:
            if os.getpid() == self._process:
                self.close()
                with suppress(OSError):
                    self._listen()
                    for name in os.listdir(self._directory):
                        os.remove(os.path.join(self._directory, name))
                    os.rmdir(self._directory)

    def _leave(self, name: str, data: bytes) -> None:
        """Put a file where the processes will look for it, all at once."""
        os.makedirs(self._directory, mode=0o700, exist_ok=True)
        with FileIO(draft := os.path.join(self._directory, f"draft-{os.getpid()}"), "w") as file:
            file.write(data)
        os.replace(draft, os.path.join(self._directory, name))

    def _is_for_program(self) -> bool:
        """A test runner starts its workers from the main thread, and from no traced code."""
        return bool(engine.origin()) or _thread.get_ident() != self._thread

    def _launch(self, is_fork: bool = False) -> _Launch | None:
        if not self._is_for_program():
            return None
        try:
            self._leave(
                RECIPE, marshal.dumps((sys.version, tuple(self._tracer.question), self._tracer.policy.recipe()))
            )
        except OSError:
            return None
        name = f"{os.getpid()}-{len(self._launches)}"
        launch = self._launches[name] = _Launch(os.path.join(self._directory, name))
        self._promised |= dict.fromkeys(launch.promises, launch)
        engine.feed(launch.marks["status"])
        _add(launch.marks["files"], state("files"), state("sockets"), state("databases"), *_open_files(is_fork))
        return launch

    def command_started(self, popen: object = None, outputs: tuple[object, ...] = (-1,), is_seen: bool = False) -> str:
        if not (launch := self._launch()):
            return ""
        streams = [attribute(popen, name) for name in ("stdout", "stderr")]
        _add(output := launch.marks["output"], *streams, *map(_pipe, streams))
        if outputs[0] == -1 or (outputs[-1] == -1 and not streams[0]):
            _add(output, state("output"))
        for each in (each for each, stream in zip(outputs, streams, strict=False) if each != -1 and not stream):
            _add(output, files.inode(each) if type(each) is int else state("files"))
        if not engine.origin():  # an executor's thread runs it
            _add(output | launch.marks["status"], stands_for(state("results")))
        elif popen and not is_seen:
            engine.feed(output | launch.marks["files"])
        launch.stdin, launch.is_command = _pipe(attribute(popen, "stdin")), True
        self._latest[_thread.get_ident()] = output
        return launch.journal

    def command_ended(self, result: object) -> None:
        if output := self._latest.get(_thread.get_ident()):
            for name in ("stdout", "stderr", "output"):
                engine.write_name(result, name, output)

    def worker_started(self, is_new_pool: bool = False) -> str:
        """A pool may start a worker at any time, and give it any task, so its workers are one launch."""
        if is_new_pool or not self._workers:
            if not (launch := self._launch()):
                return ""
            self._workers = launch
            with suppress(OSError):
                self._leave(LATEST, os.fsencode(launch.journal))
            _add(launch.marks["output"], state("output"))
        marks = self._workers.marks
        engine.feed(marks["status"])
        _add(marks["messages"], state("results"))
        return self._workers.journal

    def fork_started(self, is_worker: bool) -> str:
        if is_worker and self._workers and self._is_for_program():
            return self._workers.journal
        if not (launch := self._launch(is_fork=not is_worker)):
            return ""
        _add(launch.marks["output"], state("output"))
        _add(launch.marks["messages"], state("results"))
        engine.feed(launch.marks["files"])
        return launch.journal

    def forked(self, journal: str) -> None:
        Child(self._tracer, journal, is_fork=True)

    def end_test(self) -> None:
        self._workers = None

    def _listen(self) -> None:
        for name in os.listdir(self._directory) if self._launches else ():
            if not (launch := self._launches.get(name.partition(".")[0])):
                continue
            for slices, executed in self._reader.read(os.path.join(self._directory, name)):
                for filename, lines in executed.items():
                    launch.executed[filename] |= lines
                launch.news = self.news = self.news + 1
                for channel, sites in slices.items():
                    for each in CHANNELS if NESTED in name else [channel]:
                        launch.slices[each] |= sites

    def promises_in(self, sites: Sequence[Site]) -> set[Site]:
        """The sites are in order, and most are older than any promise."""
        return self._promised.keys() & sites[bisect_left(sites, next(iter(self._promised), sys.maxsize)) :]

    def commands_behind(self, sites: Sequence[Site]) -> Iterator[dict[str, set[int]]]:
        """Yield the lines that ran in each command of which a slice holds anything."""
        launches = {self._promised[each] for each in self.promises_in(sites)}
        return (each.executed for each in launches if each.is_command)

    def have_reported(self, promises: set[Site]) -> bool:
        return all(self._promised[each].news for each in promises)

    def has_news(self, promises: set[Site], since: int) -> bool:
        return any(self._promised[each].news > since for each in promises)

    def kept(self, sites: Iterable[Site]) -> Sequence[Site]:
        """Return a slice with all that its promises stand for, and what has been written to those processes."""
        sites, done = set(sites), set[Site]()
        while promises := (self._promised.keys() & sites) - done:
            done |= promises
            for site, launch in zip(promises, map(self._promised.__getitem__, promises), strict=True):
                sites.update(launch.slices[launch.promises[site]])
                sites.update(unpacked(engine.folded_slice(engine.read(launch.stdin))))
        if self.have_reported(done):
            sites -= self._unfollowed
        return in_order(sites)

    def join(self, recording: Recording, takes_lines: bool = True) -> Recording:
        """Return a recording with what the processes have told so far."""
        if not self._launches or not isinstance(graph := recording.graph, FoldedGraph):
            return recording
        with suppress(OSError):
            self._listen()
        executed: dict[str, AbstractSet[int]] = {**self._reader.take_executed()} if takes_lines else {}
        for name, lines in recording.executed.items():
            executed[name] = executed[name] | lines if name in executed else lines
        self._texts |= {**recording.texts, **self._reader.texts}
        if len(self._assumptions) < len(recording.assumptions) + len(self._reader.assumptions):
            self._assumptions = {**recording.assumptions, **self._reader.assumptions}
            self._unfollowed = {site for site, each in self._assumptions.items() if each.text.endswith(UNFOLLOWED)}
        slices = {node: self.kept(sites) if self.promises_in(sites) else sites for node, sites in graph.slices.items()}
        return recording._replace(
            graph=graph._replace(slices=slices),
            texts=MappingProxyType(self._texts),
            executed=MappingProxyType(executed),
            assumptions=MappingProxyType(self._assumptions),
        )
