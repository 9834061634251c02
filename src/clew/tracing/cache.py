"""Instrumented code on disk. It is never in `__pycache__`, where an untraced run would find it.

There is one file for each source file, interpreter and set of options. It is a checksum and then, marshalled, clew's
own fingerprint, the code as it was compiled, and what was made of that. An entry is used only for equal code, so it is
right whatever hooks and flags did the compiling. It holds the source's constants, so only its owner can read it.
"""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import source_hash
from io import FileIO
from types import CodeType
from typing import Any

from clew import files
from clew.errors import ClewError
from clew.tracing.instrumenter import Instrumented

MOST_BYTES = 256 << 20
"""Past this, a run that has added to the cache removes the entries that were used longest ago."""
_CHECKSUM = 8
_SUFFIX = ".clew-code"


def _own_fingerprint() -> bytes:
    """Anything that changes clew's files changes what it emits, whatever its version number says."""
    package = os.path.dirname(os.path.dirname(__file__))
    folders = (os.path.join(package, part) for part in ("bytecode", "catalogue", "graph", "tracing"))
    paths = [os.path.join(folder, name) for top in folders for folder, _, names in os.walk(top) for name in names]
    stamps = [(path, os.stat(path).st_mtime_ns) for path in sorted(paths) if path.endswith((".py", ".txt"))]
    return source_hash(ascii((stamps, sys.version)).encode())


class Cache:
    def __init__(self) -> None:
        base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._directory = os.path.abspath(os.environ.get("CLEW_CACHE_DIR") or os.path.join(base, "clew"))
        self._own = _own_fingerprint()
        self._has_grown = False

    def get(self, code: CodeType, options: object, make: Callable[[], Instrumented]) -> Instrumented:
        """Return what `make` does for this code and these options."""
        name = source_hash(ascii((code.co_filename, options, sys.version)).encode()).hex()
        path = os.path.join(self._directory, name + _SUFFIX)
        with suppress(OSError), FileIO(path) as file:
            stored = file.readall()
            if source_hash(stored[_CHECKSUM:]) == stored[:_CHECKSUM]:
                fingerprint, made_from, instrumented = marshal.loads(stored[_CHECKSUM:])
                if fingerprint == self._own and made_from == code:
                    return instrumented  # type: ignore[no-any-return]
        entry: Any = (self._own, code, instrumented := make())
        # A cache that cannot be written only costs time. A hook may have left constants that cannot be marshalled.
        with suppress(OSError, ClewError, ValueError):
            payload = marshal.dumps(entry)
            os.makedirs(self._directory, mode=0o700, exist_ok=True)
            files.write(path, source_hash(payload) + payload, mode=0o600)
            self._has_grown = True
        return instrumented

    def prune(self) -> None:
        if not self._has_grown:
            return
        self._has_grown, total = False, 0
        with suppress(OSError):  # another run is at it too
            entries = [(each.stat(), each.path) for each in os.scandir(self._directory) if each.name.endswith(_SUFFIX)]
            for status, path in sorted(entries, key=lambda entry: -max(entry[0].st_atime, entry[0].st_mtime)):
                if (total := total + status.st_size) > MOST_BYTES:
                    os.remove(path)
