"""The one way in which clew writes a file: whole or not at all, and never over source or stored results."""

import os
import stat
import zlib
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from io import FileIO

from clew.errors import ClewError

RESULTS_FORMAT = "clew checked coverage"
"""What stored results say that they are, in the first key of their gzipped JSON."""
RECORDING_HEADER = b"clew recording, version "
_GZIP = 16 + zlib.MAX_WBITS
_STANDARD_STREAMS = (1, 2)


class Content(Enum):
    """What a file holds. Source, results and recordings are replaced only by their own kind."""

    SOURCE = "Python source"
    RESULTS = "stored results"
    RECORDING = "a recording"
    OTHER = "a report"


def _content_of(path: str) -> Content:
    head = b""
    with suppress(OSError), FileIO(path) as file:
        head = file.read(1024)
    with suppress(zlib.error):
        if RESULTS_FORMAT.encode() in zlib.decompressobj(_GZIP).decompress(head, 64):
            return Content.RESULTS
    if head.startswith(RECORDING_HEADER):
        return Content.RECORDING
    is_script = head.startswith(b"#!") and b"python" in head.partition(b"\n")[0]
    return Content.SOURCE if is_script or path.endswith((".py", ".pyi", ".pyw")) else Content.OTHER


def _is_same(found: os.stat_result, other: str | int) -> bool:
    try:
        return os.path.samestat(found, os.stat(other))
    except (OSError, ValueError):
        return False


def check(path: str, content: Content = Content.OTHER, inputs: Iterable[str] = ()) -> None:
    """Refuse a path that is not to be written. `inputs` are the files that the content was made from."""
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return
    except OSError as error:
        raise ClewError(f"cannot write {path}: {error.strerror}") from None
    if stat.S_ISDIR(found.st_mode):
        raise ClewError(f"cannot write {path}: it is a directory")
    if not stat.S_ISREG(found.st_mode):
        return
    if any(_is_same(found, each) for each in inputs):
        raise ClewError(f"will not write over {path}: it is source that this command reads")
    if (held := _content_of(os.path.realpath(path))) not in (content, Content.OTHER):
        raise ClewError(f"will not write over {path}: it holds {held.value}")
    if not os.access(path, os.W_OK):
        raise ClewError(f"cannot write {path}: it is read-only")


def write_through(file: str | int, data: bytes | Iterable[bytes]) -> None:
    """Write all of the data to a descriptor, a pipe or a device."""
    with suppress(BrokenPipeError), FileIO(file, "w", closefd=isinstance(file, str)) as stream:
        for piece in [data] if isinstance(data, bytes) else data:
            rest = memoryview(piece)
            while rest:
                rest = rest[stream.write(rest) or 0 :]


def _replace(path: str, data: bytes | Iterable[bytes], mode: int, is_exact: bool) -> None:
    """The unfinished file is never more readable than the finished one will be."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    unfinished = os.path.join(os.path.dirname(path), f".unfinished-{os.urandom(8).hex()}")
    try:
        with FileIO(unfinished, "x", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            write_through(file.fileno(), data)
        if is_exact:
            os.chmod(unfinished, mode)
        os.replace(unfinished, path)
    finally:
        with suppress(OSError):
            os.remove(unfinished)


def write(
    path: str,
    data: bytes | Iterable[bytes],
    content: Content = Content.OTHER,
    inputs: Iterable[str] = (),
    *,
    mode: int = 0o666,
) -> None:
    """Write through links and pipes. A file is replaced atomically and keeps its mode. A new one has `mode`.

    So has a recording, which is private whatever it replaces.
    """
    check(path, content, inputs)
    try:
        found = os.stat(path) if os.path.exists(path) else None
        if found is None:
            _replace(os.path.realpath(path), data, mode, is_exact=False)
        elif streams := [each for each in _STANDARD_STREAMS if _is_same(found, each)]:
            write_through(streams[0], data)  # /dev/stdout, where a shell may be appending to a log
        elif stat.S_ISREG(found.st_mode):
            kept = mode if content is Content.RECORDING else stat.S_IMODE(found.st_mode)
            _replace(os.path.realpath(path), data, kept, is_exact=True)
        else:
            write_through(path, data)
    except OSError as error:
        raise ClewError(f"cannot write {path}: {error.strerror}") from None
