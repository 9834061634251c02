"""Instrumented code on disk. It is never in `__pycache__`, where an untraced run would find it.

There is one file for each source file, interpreter and set of options. It is a checksum and then, marshalled, clew's
own fingerprint and an entry for the module, or for each function of a library that has been called. An entry is the
code as it was compiled and what was made of that. It is used only for equal code, so it is right whatever hooks and
flags did the compiling. It holds the source's constants, so only its owner can read it. The examples of a package's
doctests share one file, and a source's `literals` have another.
"""

import marshal
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from io import FileIO
from time import perf_counter
from typing import Any, TypeVar

from clew import files
from clew.errors import ClewError

MOST_BYTES = 256 << 20
"""Past this, a run that has added to the cache removes the entries that were used longest ago."""
_PATIENCE = 2.0
_CHECKSUM = 8
_SUFFIX = ".clew-code"
_Entries = dict[tuple[str, object], bytes]
_T = TypeVar("_T")


def _stamps(folder: str) -> Iterator[tuple[str, int]]:
    """On Windows a listing comes with the times, and to ask for each is slow."""
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".txt")):
            yield entry.path, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _stamps(entry.path)


@cache
def _own_fingerprint() -> bytes:
    """Anything that changes clew's files changes what it emits, whatever its version number says."""
    package = os.path.dirname(os.path.dirname(__file__))
    folders = (os.path.join(package, part) for part in ("bytecode", "catalogue", "graph", "tracing"))
    stamps = sorted(stamp for folder in folders for stamp in _stamps(folder))
    return source_hash(ascii((stamps, sys.version)).encode())


class Cache:
    def __init__(self) -> None:
        base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._directory = os.path.abspath(os.environ.get("CLEW_CACHE_DIR") or os.path.join(base, "clew"))
        self._own = _own_fingerprint()
        self._files: dict[tuple[str, object], _Entries] = {}
        self._spent = 0.0
        self._changed: set[tuple[str, object]] = set()

    def _path(self, key: tuple[str, object]) -> str:
        return os.path.join(self._directory, source_hash(ascii((key, sys.version)).encode()).hex() + _SUFFIX)

    def _read(self, key: tuple[str, object]) -> _Entries:
        with suppress(OSError), FileIO(self._path(key)) as file:
            stored = file.readall()
            if source_hash(stored[_CHECKSUM:]) == stored[:_CHECKSUM]:
                fingerprint, entries = marshal.loads(stored[_CHECKSUM:])
                return entries if fingerprint == self._own else {}
        return {}

    def get(self, name: str, variety: object, place: object, origin: object, make: Callable[[], _T]) -> _T:
        """Return what `make` makes of `origin`, which is at some place of the file that has this name."""
        if (key := (name.partition(".")[0] if name.endswith(">") else name, variety)) not in self._files:
            self._files[key] = self._read(key)
        entries = self._files[key]
        if (name, place) in entries:
            made_from, made = marshal.loads(entries[name, place])
            if made_from == origin:
                return made  # type: ignore[no-any-return]
        start = perf_counter()  # time-machine patches the other clocks in place
        entry: Any = (origin, result := make())
        self._spend(perf_counter() - start)
        with suppress(ValueError):  # a hook has left constants that cannot be marshalled
            entries[name, place] = marshal.dumps(entry)
            self._changed.add(key)
        return result

    def _spend(self, seconds: float) -> None:
        self._spent += seconds
        if self._spent - seconds < _PATIENCE <= self._spent and os.isatty(2):
            with suppress(OSError):
                os.write(2, b"clew: preparing code for tracing; the next run will find it in the cache\n")

    def save(self) -> None:
        """A cache that cannot be written, or that another run is pruning too, only costs time."""
        with suppress(OSError, ClewError):
            if not self._changed:
                return
            os.makedirs(self._directory, mode=0o700, exist_ok=True)
            while self._changed:
                payload = marshal.dumps((self._own, self._files[key := self._changed.pop()]))
                files.write(self._path(key), source_hash(payload) + payload, mode=0o600)
            self._prune()

    def _prune(self) -> None:
        total = 0
        entries = [(each.stat(), each.path) for each in os.scandir(self._directory) if each.name.endswith(_SUFFIX)]
        for status, path in sorted(entries, key=lambda entry: -max(entry[0].st_atime, entry[0].st_mtime)):
            if (total := total + status.st_size) > MOST_BYTES:
                os.remove(path)
