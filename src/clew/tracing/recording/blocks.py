"""Compressed blocks of bytes, in a file or on their way to one."""

import os
import sys
import zlib
from _thread import RLock
from array import array
from contextlib import suppress
from functools import cache
from io import FileIO
from itertools import count
from typing import Any, NamedTuple

from clew.errors import ClewError

_ZSTD_IS_BUILT_IN = sys.version_info >= (3, 14)
"""PEP 784 added `compression.zstd`. Before that, pyproject.toml asks for its backport."""
LARGEST_BLOCK = 1 << 28
_HASTY = -20
"""The level for data that will hardly compress."""
_OUT_OF_THE_WAY = 210
"""Descriptors from here on, so that a traced program's own get the numbers that they would have had."""


@cache
def _zstd() -> Any:
    return __import__("compression.zstd" if _ZSTD_IS_BUILT_IN else "backports.zstd").zstd


def little_endian(words: bytes) -> bytes:
    """Turn 32-bit words from this machine's order to a file's, or back."""
    if sys.byteorder == "little":
        return words
    swapped = array("I", words)
    swapped.byteswap()
    return swapped.tobytes()


class Store:
    """A file of blocks. `name` is what errors call it."""

    def __init__(self, name: str, file: FileIO | None = None) -> None:
        self.name, self._file = name, file
        self._lock = RLock()

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        assert self._file
        try:
            with self._lock:
                self._file.seek(offset)
                return self._file.read(size)
        except OSError as error:
            raise ClewError(f"cannot read {self.name}: {error.strerror}") from None

    def damaged(self, how: object) -> ClewError:
        return ClewError(f"{self.name} is damaged: {how}")


class Block(NamedTuple):
    store: Store
    offset: int
    size: int
    full_size: int
    checksum: int

    def compressed(self) -> bytes:
        data = self.store.read(self.offset, self.size)
        if len(data) != self.size or zlib.crc32(data) != self.checksum:
            raise self.store.damaged(f"the checksum of the block at byte {self.offset} is wrong")
        return data

    def read(self) -> bytes:
        with suppress(_zstd().ZstdError):
            data: bytes = _zstd().ZstdDecompressor().decompress(self.compressed(), min(self.full_size, LARGEST_BLOCK))
            if len(data) == self.full_size:
                return data
        raise self.store.damaged(f"the block at byte {self.offset} cannot be expanded")


def compress(data: bytes) -> bytes:
    return _zstd().compress(data, 1)  # type: ignore[no-any-return]


def expand(data: bytes) -> bytes:
    """Only for what this process has compressed."""
    return _zstd().decompress(data)  # type: ignore[no-any-return]


def _identity(descriptor: int) -> tuple[int, int] | None:
    try:
        return os.fstat(descriptor)[1:3]
    except OSError:
        return None


class Spill(Store):
    """Holds blocks in memory up to a size, and from then on in a temporary file that has no name."""

    def __init__(self, memory: int) -> None:
        import tempfile  # now, while no program is running

        super().__init__("the run's temporary file")
        self._directory = os.getcwd()
        with suppress(OSError):  # a short run needs none
            self._directory = tempfile.gettempdir()
        self._compressors = _zstd().ZstdCompressor(1), _zstd().ZstdCompressor(_HASTY)
        self._memory = memory
        self._held = bytearray()
        self._written = 0
        self._descriptor = -1
        self._identity: tuple[int, int] | None = None

    def __del__(self) -> None:
        if self._identity and _identity(self._descriptor) == self._identity:
            os.close(self._descriptor)

    @property
    def size(self) -> int:
        return self._written + len(self._held)

    def add(self, data: bytes, is_noisy: bool = False) -> Block:
        compressor = self._compressors[is_noisy]
        compressed = compressor.compress(data, compressor.FLUSH_FRAME)
        with self._lock:
            block = Block(self, self.size, len(compressed), len(data), zlib.crc32(compressed))
            self._held += compressed
        return block

    def flush(self) -> None:
        """Move what is held to the file, if that is due. After an `OSError` it is still held."""
        if len(self._held) < self._memory:
            return
        with self._lock:
            file = self._open()
            file.seek(self._written)
            done = 0
            while done < len(self._held):
                done += file.write(self._held[done : done + (1 << 20)])
            self._written, self._held = self.size, bytearray()

    def _open(self) -> FileIO:
        if not self._identity:
            path = os.path.join(self._directory, f"clew-{os.urandom(8).hex()}")
            flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0) | getattr(os, "O_TEMPORARY", 0)
            self._descriptor = first = os.open(path, flags, 0o600)
            with suppress(OSError):  # where an open file cannot be removed, O_TEMPORARY does it
                os.remove(path)
            with suppress(OSError):
                free = next(each for each in count(_OUT_OF_THE_WAY) if not _identity(each))
                self._descriptor = os.dup2(first, free, inheritable=False)
                os.close(first)
            self._identity = _identity(self._descriptor)
        if _identity(self._descriptor) != self._identity:
            raise OSError(0, "the program closed it")
        return FileIO(self._descriptor, "r+", closefd=False)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            if offset >= self._written:
                return bytes(self._held[offset - self._written : offset - self._written + size])
            try:
                file = self._open()
                file.seek(offset)
                return file.read(size)
            except OSError as error:
                raise ClewError(f"cannot read {self.name}: {error.strerror}") from None
