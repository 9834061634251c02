"""Where a command's answer and its errors go."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import count

from clew import files
from clew.errors import ClewError
from clew.files import Content
from clew.report.terminal import harmless, is_terminal, legible, wants_colour

_OUT_OF_THE_WAY = 200
"""Descriptors from here on, so that a traced program's own get the numbers that they would have had."""


def _identity(descriptor: int) -> tuple[int, int] | None:
    try:
        found = os.fstat(descriptor)
    except OSError:
        return None
    return found.st_dev, found.st_ino


class StandardStream:
    """Standard output or standard error as clew was given it, whatever a traced program has since done to it."""

    def __init__(self, name: str, title: str) -> None:
        self._title = title
        self._stream, self._original = getattr(sys, name), getattr(sys, f"__{name}__")
        self._descriptor = self._original.fileno() if self._original else -1
        self._identity = _identity(self._descriptor)
        self._copy = -1

    def hold(self) -> None:
        """Keep a descriptor of its own. A forked child does not, or a daemon would keep a pipe open."""
        if self._identity:
            free = next(each for each in count(_OUT_OF_THE_WAY) if not _identity(each))
            with suppress(OSError):
                self._copy = os.dup2(self._descriptor, free, inheritable=False)
            if hasattr(os, "fork"):
                os.register_at_fork(after_in_child=self._release)

    def divert(self, other: "StandardStream") -> None:
        """Send what the program writes here to the other stream, and keep this one for clew.

        On Windows, the `sys.stdout` that Python makes for a console can write to nothing else.
        """
        is_console = os.name == "nt" and os.isatty(self._descriptor)
        if self._copy >= 0 and self._stream is self._original and not is_console:
            with suppress(ClewError):
                os.dup2(other.descriptor(), self._descriptor)

    def _release(self) -> None:
        if _identity(self._copy) == self._identity:
            os.close(self._copy)

    def descriptor(self) -> int:
        for each in (self._copy, self._descriptor):
            if self._identity and _identity(each) == self._identity:
                return each
        raise ClewError(f"cannot write to {self._title}: it is closed")

    def is_terminal(self) -> bool:
        return self._stream is self._original and any(map(is_terminal, (self._copy, self._descriptor)))

    def write(self, text: str, encoding: str | None = None) -> None:
        if self._stream is not self._original:  # the caller of `main` has redirected it
            self._stream.write(text)
            return
        descriptor = self.descriptor()
        data = (
            text.encode(encoding, "backslashreplace")
            if encoding
            else legible(text, self._stream.encoding).encode(self._stream.encoding)
        )
        try:
            files.write_through(descriptor, data)
        except OSError as error:
            raise ClewError(f"cannot write to {self._title}: {error.strerror}") from None

    def tell(self, message: str) -> None:
        """Write one line from clew itself, if there is anywhere to write it."""
        with suppress(ClewError):
            self.write(f"clew: {harmless(message)}\n")


class Output:
    """A file, or else standard output. It is checked at once, so that no work is done in vain."""

    def __init__(self, path: str | None = None, content: Content = Content.OTHER, inputs: Iterable[str] = ()) -> None:
        self.standard = StandardStream("stdout", "standard output")
        self._path, self._content = path and os.path.abspath(path), content
        self._inputs = [os.path.abspath(each) for each in inputs]
        if path is None:
            self.standard.descriptor()
            return
        files.check(path, content, self._inputs)
        if not os.path.exists(path) and not os.access(os.path.dirname(os.path.realpath(path)), os.W_OK):
            raise ClewError(f"cannot write {path}: its directory is missing or read-only")

    @property
    def is_standard(self) -> bool:
        return self._path is None

    def write_privately(self, pieces: Iterable[bytes], inputs: Iterable[str]) -> None:
        assert self._path
        files.write(self._path, pieces, self._content, (*self._inputs, *inputs), mode=0o600)

    @property
    def has_colour(self) -> bool:
        return wants_colour(self._path is None and self.standard.is_terminal())

    def write(self, text: str, *, is_document: bool = False, inputs: Iterable[str] = ()) -> None:
        """A document, such as Python or DOT, is UTF-8 whatever the terminal reads. So is every file."""
        if self._path is None:
            self.standard.write(text, "utf-8" if is_document else None)
        else:
            files.write(self._path, text.encode(errors="backslashreplace"), self._content, (*self._inputs, *inputs))
