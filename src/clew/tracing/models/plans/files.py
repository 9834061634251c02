"""The file system.

A file's contents go by its inode, which an open file shares, and by its path, as it may be yet to be made. A directory
also has a listing, which changes when a name anywhere below it comes or goes.
"""

import os
import stat
import time
from _weakref import ref
from functools import lru_cache
from io import FileIO
from typing import Any

from clew.files import decoded
from clew.tracing.engine import Mark, read
from clew.tracing.models.names import attribute, inherited, is_a, is_named
from clew.tracing.models.plans.accesses import (
    READS,
    REPLACES,
    UPDATES,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    State,
    argument,
    copy_state,
    forget,
    imported,
    listed,
    plan,
    state,
    text_of,
)

UNKNOWN = object()
"""A path that only the program's code could tell, or that a callback is yet to be given."""
_FIRST = ("file", "path", "name", "filename", "src", "top", "self", "database")
_SECOND = ("dst", "target")
_contents: dict[object, State] = {}
_pipes: dict[int, tuple["ref[FileIO]", State]] = {}
_ANY, _WORKING_DIRECTORY = state("files"), state("cwd")
"""The first is written by a call that may write any file."""
_UNKNOWN_CALLS = state("unknown")
_START = time.time() - 0.02  # the clock of a file system lags by a tick
_KEPT = State()
_ANYWHERE = Access(READS, _ANY), Access(READS, _KEPT)
_written: dict[State, bool] = {}
"""The files that a call which may read any file does read, each with whether it is kept."""


def _spelling(value: Any) -> str | None:
    if is_a(value, str):
        return text_of(value)
    if is_a(value, bytes):
        return decoded(value)
    if is_named(value, "pathlib.PurePath", "pathlib._local.PurePath"):
        parts = listed(attribute(value, "_raw_paths")) or listed(attribute(value, "_parts"))
        return os.path.join(".", *(_spelling(part) or "" for part in parts))
    return _spelling(attribute(value, "path")) if is_named(value, "posix.DirEntry", "nt.DirEntry") else None


def _contents_of(key: object) -> State:
    return _contents.get(key) or _contents.setdefault(key, State())


def _status(path: str | int) -> os.stat_result | None:
    if type(path) is str and path.startswith("\\\\.\\"):  # on Windows, to ask about a named pipe is to connect to it
        return None
    try:
        return os.stat(path)
    except (OSError, ValueError, OverflowError):
        return None


def _inode(status: os.stat_result | None, name: object) -> State | None:
    if type(name) is int and name in _pipes and (file := _pipes[name][0]()) and not file.closed:
        return _pipes[name][1]
    return _contents_of((status.st_dev, status.st_ino)) if status else None


def inode(path: str | int) -> State | None:
    return _inode(_status(path), path)


def pipe_to_process(file: FileIO) -> State | None:
    """Windows gives no pipe an inode, so all are taken for one. Of this one, the other end is known to be elsewhere."""
    if (status := _status(file.fileno())) and not status.st_ino:
        _pipes[file.fileno()] = ref(file), State()
    return inode(file.fileno())


def opened(file: FileIO) -> State | None:
    """Return the contents of an open file. What is written to it may have had no inode when it was opened."""
    contents = _inode(status := _status(FileIO.fileno(file)), FileIO.fileno(file))
    if contents and status and status.st_nlink and stat.S_ISREG(status.st_mode) and FileIO.writable(file):
        _written.setdefault(contents, False)
    return contents


@lru_cache(maxsize=1024)
def _lineage(folder: str) -> tuple[str, ...]:
    found = [folder]
    while folder != (folder := os.path.dirname(folder)):
        found.append(folder)
    return tuple(found)


def _ancestors(path: str | None) -> tuple[str, ...]:
    return _lineage(folder) if path and (folder := os.path.dirname(path)) != path else ()


class File:
    """What an argument names. With neither `path` nor `inode` it is no file at all, unless it is `unknown`."""

    def __init__(self, value: Any) -> None:
        self.path = _spelling(value)
        self.relative = self.path is not None and not os.path.isabs(self.path)
        if self.path is not None:
            try:
                self.path = os.path.normcase(os.path.abspath(self.path))
            except (OSError, ValueError):
                self.path, value = None, UNKNOWN
        self._status = _status(self.path) if self.path else _status(value) if type(value) is int else None
        self.inode = _inode(self._status, value)
        self.unknown = not self.path and (value is UNKNOWN or inherited(type(value), "__fspath__") is not None)

    def _own(self, effect: int) -> Accesses:
        for each in filter(None, (self.inode, _contents_of(self.path) if self.path else None)):
            if effect & WRITES:
                _written.setdefault(each, False)
            yield Access(effect, each)

    def _locate(self) -> Accesses:
        if self.relative:
            yield Access(READS, _WORKING_DIRECTORY)
        yield from (Access(READS, _contents[each]) for each in _ancestors(self.path) if each in _contents)

    def find(self) -> Accesses:
        """Learn whether it is there, and what is below it."""
        if self.unknown:
            yield from read_any()
        elif self.path:
            yield from self._locate()
            yield Access(READS, _contents_of(self.path))
            yield Access(READS, state(("listing", self.path)))
            yield from _ANYWHERE

    def read(self) -> Accesses:
        yield from self.find()
        yield from self._own(READS)
        is_new = self._status and self._status.st_mtime > _START and stat.S_ISREG(self._status.st_mode)
        if is_new and not any(read(each.target) for each in self._own(READS)):  # something unseen has written it
            yield Access(READS, _UNKNOWN_CALLS)

    def write(self, effect: int = WRITES) -> Accesses:
        yield from [Access(WRITES, _ANY)] if self.unknown else self._locate()
        yield from self._own(effect)
        if not self.inode:
            yield from self.rename()

    def overwrite(self) -> Accesses:
        return self.write(REPLACES if self.path and self.inode and os.access(self.path, os.W_OK) else WRITES)

    def rename(self) -> Accesses:
        """Make its name come or go."""
        yield from (Access(WRITES, state(("listing", each))) for each in _ancestors(self.path))


def read_any() -> Accesses:
    yield from (Access(READS, each) for each in (_ANY, _KEPT, _WORKING_DIRECTORY, *list(_written)))


def writes_to(path: str) -> Mark:
    """Return what the program has done to make a file."""
    return read(_contents.get(os.path.normcase(path))) | read(inode(path)) if _written else Mark()


def keep_writes() -> None:
    """Have the writes so far outlast `forget_writes`."""
    _written.update(dict.fromkeys(_written, True))
    copy_state(_ANY, _KEPT)


def forget_writes() -> None:
    """Have the writes so far reach only the calls that name their files."""
    forget(_ANY, _UNKNOWN_CALLS)
    for each in [file for file, is_kept in _written.items() if not is_kept]:
        del _written[each]


def _first(arguments: Arguments, keywords: Keywords) -> File:
    return File(argument(arguments, 0, keywords, *_FIRST, otherwise=UNKNOWN))


@plan
def finds_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _first(arguments, keywords).find()


@plan
def globs(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    pattern = _spelling(argument(arguments, 0, keywords, "pathname"))
    if pattern is None or "root_dir" in keywords or ".." in pattern:
        return read_any()
    fixed = pattern.replace("?", "*").replace("[", "*").partition("*")[0]
    return File(os.path.dirname(fixed)).find()


@plan
def reads_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _first(arguments, keywords).read()


@plan
def writes_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return _first(arguments, keywords).write()


@plan
def updates_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    file = _first(arguments, keywords)
    yield from file.read()
    yield from file.write()


@plan
def removes_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    file = _first(arguments, keywords)
    yield from file.find()  # it raises if there is none
    yield from file.write()
    yield from file.rename()


@plan
def opens_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    file, mode = _first(arguments, keywords), argument(arguments, 1, keywords, "mode", "flags", otherwise="r")
    if type(mode) is int:
        mode = "w" if mode & os.O_TRUNC else "a" if mode & os.O_CREAT else "r"
    mode = text_of(mode)
    if mode.startswith("w"):
        yield from file.overwrite()
    else:
        yield from file.read()
        if mode.strip("rbt"):
            yield from file.write()


@plan
def copies_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """The target may be a directory to copy into. Whatever is below a path depends on what was written to that."""
    source, target = _first(arguments, keywords), File(argument(arguments, 1, keywords, *_SECOND, otherwise=UNKNOWN))
    yield from source.read()
    yield from target.write()
    if source.path and target.path:
        yield from File(os.path.join(target.path, os.path.basename(source.path))).write()


@plan
def copies_tree(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from read_any()
    yield from copies_file(callee, arguments, keywords)


@plan
def moves_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from copies_file(callee, arguments, keywords)
    yield from removes_file(callee, arguments, keywords)


@plan
def makes_temporary_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if directory := File(argument(arguments, 2, keywords, "dir")).path:
        yield from File(os.path.join(directory, "temporary")).rename()


@plan
def runs_process(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield from read_any()
    yield Access(WRITES, _ANY)
    yield Access(READS, imported("os", "environ"))
    yield from (Access(UPDATES, keywords.get(name)) for name in ("stdin", "stdout", "stderr"))
