"""The one way in which clew writes a file: whole or not at all, and never over source or stored results."""

import errno
import os
import stat
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from io import FileIO
from time import sleep

from clew.errors import ClewError

RESULTS_FORMAT = "clew checked coverage"
"""What stored results say that they are, in the first key of their gzipped JSON."""
RECORDING_HEADER = b"clew recording, version "
_GZIP = 16 + zlib.MAX_WBITS
_STANDARD_STREAMS = (1, 2)
_READER_GONE = errno.EINVAL if os.name == "nt" else errno.EPIPE
_WAITS = (0.01, 0.05, 0.2, 0.5, 1.0) if os.name == "nt" else ()
"""Windows replaces no file that is open, as one is for a moment to a reader, an indexer or a virus scanner."""


class Content(Enum):
    """What a file holds. Source, results and recordings are replaced only by their own kind."""

    SOURCE = "Python source"
    RESULTS = "stored results"
    RECORDING = "a recording"
    OTHER = "a report"


def decoded(data: bytes) -> str:
    """Like `os.fsdecode`, but it takes any bytes on Windows too."""
    return bytes.decode(data, sys.getfilesystemencoding(), "surrogateescape")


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
    return Content.SOURCE if is_script or path.lower().endswith((".py", ".pyi", ".pyw")) else Content.OTHER


def _is_same(found: os.stat_result, other: str | int) -> bool:
    """Windows gives no number to a pipe or a device."""
    try:
        return bool(found.st_ino) and os.path.samestat(found, os.stat(other))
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
    """Write all of the data to a descriptor, a pipe or a device. A console on Windows takes it as UTF-8."""
    with open(file, "wb", buffering=0, closefd=isinstance(file, str)) as stream:
        try:
            for piece in [data] if isinstance(data, bytes) else data:
                rest = memoryview(piece)
                while rest:
                    rest = rest[stream.write(rest) or 0 :]
        except OSError as error:
            if error.errno != _READER_GONE or stream.seekable():
                raise


def _move(source: str, target: str) -> None:
    for seconds in _WAITS:
        with suppress(PermissionError):
            return os.replace(source, target)
        sleep(seconds)
    return os.replace(source, target)


def _replace(path: str, data: bytes | Iterable[bytes], mode: int, is_exact: bool) -> None:
    """The unfinished file is never more readable than the finished one will be.

    It has a directory of its own because a file on Windows has no mode. It takes the access list of the directory that
    it is made in, and keeps that when it moves.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    folder = os.path.join(os.path.dirname(path), f".unfinished-{os.urandom(8).hex()}")
    os.mkdir(folder, 0o777 if mode & 0o077 else 0o700)
    unfinished = os.path.join(folder, "file")
    try:
        with FileIO(unfinished, "x", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            write_through(file.fileno(), data)
        if is_exact:
            os.chmod(unfinished, mode)
        _move(unfinished, path)
    finally:
        with suppress(OSError):
            os.remove(unfinished)
        with suppress(OSError):
            os.rmdir(folder)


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
