"""The file system.

A file's contents go by its inode, which an open file shares, and by its path, as it may be yet to be made. A directory
also has a listing, which changes when a name anywhere below it comes or goes.
"""

from collections.abc import Iterator
from os import O_CREAT, O_TRUNC, W_OK, access, fsdecode, getcwd, stat  # bound now, before a test can patch them
from posixpath import join, normpath
from typing import Any

from clew.tracing.models.names import attribute, inherited, is_a, is_named
from clew.tracing.models.plans.steps import (
    READS,
    REPLACES,
    UPDATES,
    WRITES,
    Arguments,
    Keywords,
    State,
    Step,
    Steps,
    argument,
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
_ANY, _WORKING_DIRECTORY = state("files"), state("cwd")


def _spelling(value: Any) -> str | None:
    if is_a(value, str):
        return text_of(value)
    if is_a(value, bytes):
        return fsdecode(bytes.__bytes__(value))
    if is_named(value, "pathlib.PurePath", "pathlib._local.PurePath"):
        parts = listed(attribute(value, "_raw_paths")) or listed(attribute(value, "_parts"))
        return join(".", *(_spelling(part) or "" for part in parts))
    return _spelling(attribute(value, "path")) if is_named(value, "posix.DirEntry") else None


def _contents_of(key: object) -> State:
    return _contents.get(key) or _contents.setdefault(key, State())


def inode(path: str | int) -> State | None:
    try:
        status = stat(path)
    except (OSError, ValueError, OverflowError):
        return None
    return _contents_of((status.st_dev, status.st_ino))


class File:
    """What an argument names. With neither `path` nor `inode` it is no file at all, unless it is `unknown`."""

    def __init__(self, value: Any) -> None:
        self.path = _spelling(value)
        self.relative = self.path is not None and not self.path.startswith("/")
        if self.path is not None:
            try:
                self.path = normpath(join(getcwd(), self.path) if self.relative else self.path)
            except OSError:
                self.path, value = None, UNKNOWN
        self.inode = inode(self.path) if self.path else inode(value) if type(value) is int else None
        self.unknown = not self.path and (value is UNKNOWN or inherited(type(value), "__fspath__") is not None)

    def _ancestors(self) -> Iterator[str]:
        path = self.path or ""
        while path:
            yield (path := path.rpartition("/")[0]) or "/"

    def _own(self, effect: int) -> Steps:
        yield from (Step(effect, each) for each in (self.inode, self.path and _contents_of(self.path)) if each)

    def _locate(self) -> Steps:
        if self.relative:
            yield Step(READS, _WORKING_DIRECTORY)
        yield from (Step(READS, _contents[each]) for each in self._ancestors() if each in _contents)

    def find(self) -> Steps:
        """Learn whether it is there, and what is below it."""
        if self.unknown:
            yield from read_any()
        elif self.path:
            yield from self._locate()
            yield from (Step(READS, each) for each in (_ANY, _contents_of(self.path), state(("listing", self.path))))

    def read(self) -> Steps:
        yield from self.find()
        yield from self._own(READS)

    def write(self, effect: int = WRITES) -> Steps:
        yield from [Step(WRITES, _ANY)] if self.unknown else self._locate()
        yield from self._own(effect)
        if not self.inode:
            yield from self.rename()

    def overwrite(self) -> Steps:
        return self.write(REPLACES if self.path and self.inode and access(self.path, W_OK) else WRITES)

    def rename(self) -> Steps:
        """Make its name come or go."""
        yield from (Step(WRITES, state(("listing", each))) for each in self._ancestors())


def read_any() -> Steps:
    yield from (Step(READS, each) for each in (_ANY, _WORKING_DIRECTORY, *list(_contents.values())))


def _first(arguments: Arguments, keywords: Keywords) -> File:
    return File(argument(arguments, 0, keywords, *_FIRST, otherwise=UNKNOWN))


@plan
def finds_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return _first(arguments, keywords).find()


@plan
def globs(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    pattern = _spelling(argument(arguments, 0, keywords, "pathname"))
    if pattern is None or "root_dir" in keywords or ".." in pattern:
        return read_any()
    fixed = pattern.replace("?", "*").replace("[", "*").partition("*")[0]
    return File(fixed[: fixed.rfind("/") + 1]).find()


@plan
def reads_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return _first(arguments, keywords).read()


@plan
def reads_any_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return read_any()


@plan
def writes_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    return _first(arguments, keywords).write()


@plan
def updates_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    file = _first(arguments, keywords)
    yield from file.read()
    yield from file.write()


@plan
def overwrites_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    file = _first(arguments, keywords)
    return file.overwrite() if is_a(argument(arguments, 1, keywords, "data"), str, bytes) else file.write()


@plan
def removes_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    file = _first(arguments, keywords)
    yield from file.find()  # it raises if there is none
    yield from file.write()
    yield from file.rename()


@plan
def opens_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    file, mode = _first(arguments, keywords), argument(arguments, 1, keywords, "mode", "flags", otherwise="r")
    if type(mode) is int:
        mode = "w" if mode & O_TRUNC else "a" if mode & O_CREAT else "r"
    mode = text_of(mode)
    if mode.startswith("w"):
        yield from file.overwrite()
    else:
        yield from file.read()
        if mode.strip("rbt"):
            yield from file.write()


@plan
def copies_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    """The target may be a directory to copy into. Whatever is below a path depends on what was written to that."""
    source, target = _first(arguments, keywords), File(argument(arguments, 1, keywords, *_SECOND, otherwise=UNKNOWN))
    yield from source.read()
    yield from target.write()
    if source.path and target.path:
        yield from File(join(target.path, source.path.rpartition("/")[2])).write()


@plan
def copies_tree(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from read_any()
    yield from copies_file(callee, arguments, keywords)


@plan
def moves_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from copies_file(callee, arguments, keywords)
    yield from removes_file(callee, arguments, keywords)


@plan
def makes_temporary_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    if directory := File(argument(arguments, 2, keywords, "dir")).path:
        yield from File(join(directory, "temporary")).rename()


@plan
def runs_process(callee: Any, arguments: Arguments, keywords: Keywords) -> Steps:
    yield from read_any()
    yield Step(WRITES, _ANY)
    yield Step(READS, imported("os", "environ"))
    yield from (Step(UPDATES, keywords.get(name)) for name in ("stdin", "stdout", "stderr"))
