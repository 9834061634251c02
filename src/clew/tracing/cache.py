"""Instrumented code on disk. It is never in `__pycache__`, where an untraced run would find it.

There is one file for each source file, interpreter and set of options. It is a checksum and then, marshalled, the
fingerprint of what it was made from and the code. It is replaced atomically, and rebuilt if it does not check out.
"""

import marshal
import os
import sys
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from importlib.util import source_hash
from io import FileIO
from typing import Any

from clew.tracing.instrumenter import Instrumented

_CHECKSUM = 8


def _own_fingerprint() -> bytes:
    """Anything that changes clew's files changes what it emits, whatever its version number says."""
    package = os.path.dirname(os.path.dirname(__file__))
    folders = (os.path.join(package, part) for part in ("bytecode", "graph", "tracing"))
    paths = [os.path.join(folder, name) for top in folders for folder, _, names in os.walk(top) for name in names]
    stamps = [(path, os.stat(path).st_mtime_ns) for path in sorted(paths) if "__pycache__" not in path]
    return source_hash(ascii((stamps, sys.version)).encode())


class Cache:
    def __init__(self) -> None:
        base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._directory = os.path.abspath(os.environ.get("CLEW_CACHE_DIR") or os.path.join(base, "clew"))
        self._own = _own_fingerprint()

    def get(self, identity: object, source: bytes, make: Callable[[], Instrumented]) -> Instrumented:
        """Return what `make` does for this source. `identity` is whatever else that depends on."""
        name = source_hash(ascii((identity, sys.version, sys.flags.optimize, sys._xoptions)).encode()).hex()
        path, fingerprint = os.path.join(self._directory, name), self._own + source_hash(source)
        with suppress(OSError), FileIO(path) as file:
            stored = file.readall()
            if source_hash(stored[_CHECKSUM:]) == stored[:_CHECKSUM]:
                made_from, instrumented = marshal.loads(stored[_CHECKSUM:])
                if made_from == fingerprint:
                    return instrumented  # type: ignore[no-any-return]
        instrumented = make()
        entry: Any = (fingerprint, instrumented)
        payload, unfinished = marshal.dumps(entry), f"{path}.{os.getpid()}.{get_ident()}"
        with suppress(OSError):  # a cache that cannot be written only costs time
            os.makedirs(self._directory, mode=0o700, exist_ok=True)
            with FileIO(unfinished, "w") as file:
                file.write(source_hash(payload) + payload)
            os.replace(unfinished, path)
        return instrumented
