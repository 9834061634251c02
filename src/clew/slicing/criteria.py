"""What to slice on."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from clew.errors import ClewError
from clew.slicing.program import Ending
from clew.tracing import Mark, Options, engine


class Criterion:
    """Picks a value out of a run."""

    hit = 0

    def options(self, path: str) -> Options:
        """Return how a file must be instrumented."""
        return Options()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Surround the run."""
        yield

    def mark(self, ending: Ending, executed: Mapping[str, set[int]]) -> Mark:
        """Return what the value depends on. The engine is still running."""
        raise NotImplementedError


class Variable(Criterion):
    """The final value of a global of the main module."""

    def __init__(self, name: str) -> None:
        self.name = name

    def mark(self, ending: Ending, executed: Mapping[str, set[int]]) -> Mark:
        if self.name not in ending.namespace:
            early = f", which ended early with {type(ending.error).__name__}" if ending.error else ""
            raise ClewError(f"the variable {self.name!r} is not set at the end of the program{early}")
        return engine.read_name(ending.namespace, self.name) | engine.read(ending.namespace[self.name])


class Line(Criterion):
    """One execution of a line, or one name on it. `file` may be just the end of a path."""

    def __init__(self, file: str, line: int, name: str | None = None, hit: int = 0, forward: bool = False) -> None:
        self.file, self.line, self.name, self.hit = file, line, name, hit
        self._forward = forward
        self._path = os.path.realpath(file) if os.path.isfile(file) else os.sep + os.path.normpath(file)

    def names(self, path: str) -> bool:
        """Whether this is the file."""
        return os.path.realpath(path).endswith(self._path)

    def options(self, path: str) -> Options:
        return Options(self.line, self.name, self._forward) if self.names(path) else Options()

    def path_among(self, traced: Iterable[str]) -> str:
        """Return the one traced file that this names."""
        paths = {os.path.realpath(path): path for path in sorted(traced) if self.names(path)}
        if not paths:
            raise ClewError(f"no traced code ran from {self.file}; if it is installed elsewhere, add it with --source")
        if len(paths) > 1:
            raise ClewError(f"{self.file} could be any of {', '.join(paths)}")
        return paths.popitem()[1]

    def mark(self, ending: Ending, executed: Mapping[str, set[int]]) -> Mark:
        self.path_among(executed)
        lines = {line for path in executed if self.names(path) for line in executed[path]}
        place = f"{self.file}:{self.line}"
        mark, found, hits = engine.watched()
        if found:
            return mark
        if self.name and self.line in lines and not (self.hit > hits > 0):
            raise ClewError(f"{place} ran, but did not read or set {self.name!r}")
        if hits:
            raise ClewError(f"{place} ran {hits} time{'s' * (hits != 1)}, so there is no hit {self.hit}")
        others = lines - {self.line}
        nearest = min(others, key=lambda line: (abs(line - self.line), line), default=None)
        raise ClewError(f"{place} never ran" + (f"; the nearest line that did is {nearest}" if nearest else ""))


@contextmanager
def _tapping(stream: Any, listen: Callable[[Any], None]) -> Iterator[None]:
    """Hear each write to a stream. It stays the same object, so that `sys.stdout is sys.__stdout__` still holds."""
    if not hasattr(stream, "__dict__"):
        yield
        return
    plain = stream.write

    def write(text: Any, /) -> Any:
        written = plain(text)
        engine.unseen(listen, text)
        return written

    stream.write = write
    try:
        yield
    finally:
        vars(stream).pop("write", None)


class Printed(Criterion):
    """The last write to standard output that holds some text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[type, Mark] = {}
        self._step = 0
        self._recent = ""

    @contextmanager
    def listening(self) -> Iterator[None]:
        with _tapping(sys.stdout, self._hear), _tapping(getattr(sys.stdout, "buffer", None), self._hear_bytes):
            yield

    def _hear(self, text: str) -> None:
        """One `print` is several writes."""
        step, returned = engine.current()
        self._recent = (self._recent[-len(self.text) :] if step.node == self._step else "") + text
        self._step = step.node
        if self.text in self._recent:
            self._found[str] = step | returned

    def _hear_bytes(self, data: bytes) -> None:
        if os.fsencode(self.text) in bytes(data):
            step, returned = engine.current()
            self._found[bytes] = step | returned

    def mark(self, ending: Ending, executed: Mapping[str, set[int]]) -> Mark:
        # Text reaches the buffer late, during some other write.
        for kind in (str, bytes):
            if kind in self._found:
                return self._found[kind]
        raise ClewError(f"the program never printed {self.text!r}")


class Outcome(Criterion):
    """The uncaught exception; otherwise everything printed; otherwise the call of `sys.exit`."""

    def __init__(self) -> None:
        self._printed = Mark()
        self._stream = sys.stdout

    @contextmanager
    def listening(self) -> Iterator[None]:
        with _tapping(self._stream, self._hear):
            yield

    def _hear(self, text: str) -> None:
        step, returned = engine.current()
        self._printed |= step | returned

    def mark(self, ending: Ending, executed: Mapping[str, set[int]]) -> Mark:
        if ending.error and not isinstance(ending.error, SystemExit):
            return ending.mark
        return self._printed | engine.read(getattr(self._stream, "buffer", None)) or ending.mark
