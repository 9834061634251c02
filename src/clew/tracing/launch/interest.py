"""What to observe of a run besides its graph, and the observing of it."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from clew.tracing.engine import Mark
from clew.tracing.recording import Ending, Recording, Watchpoint
from clew.tracing.tracer import Tracer


class Interest(NamedTuple):
    """By default a recording can answer for any global and any output. To narrow that makes a long run cheaper."""

    variables: Collection[str] | None = None
    printed: Collection[str] | None = None
    """The texts whose last writes are wanted."""
    output: bool = True
    """Whether all that was printed is wanted as one value."""
    watchpoints: Sequence[Watchpoint] = ()
    values: bool = False


@contextmanager
def _tapping(stream: Any, listen: Callable[[Any], None]) -> Iterator[None]:
    """Hear each write to a stream. It stays the same object, so that `sys.stdout is sys.__stdout__` still holds."""
    if not hasattr(stream, "__dict__"):
        yield
        return
    plain = stream.write

    def write(text: Any, /) -> Any:
        written = plain(text)
        Tracer.unseen(listen, text)
        return written

    stream.write = write
    try:
        yield
    finally:
        vars(stream).pop("write", None)


class Observation:
    def __init__(self, interest: Interest, tracer: Tracer) -> None:
        self._interest, self._tracer = interest, tracer
        self._stream = sys.stdout
        self._output = Mark()
        self._writes: dict[type, dict[object, tuple[Mark, str]]] = {bytes: {}, str: {}}
        """Text reaches the buffer late, during some other write, so bytes count only where no text will do."""
        self._step, self._recent = Mark(), ""
        self._longest = max(map(len, interest.printed or ()), default=0)

    @contextmanager
    def listening(self) -> Iterator[None]:
        wants_writes = self._interest.printed is None or bool(self._interest.printed)
        text = self._stream if wants_writes or self._interest.output else None
        buffer = getattr(self._stream, "buffer", None) if wants_writes else None
        with _tapping(text, self._hear), _tapping(buffer, self._hear_bytes):
            yield

    def _keep(self, kind: type, mark: Mark, text: str, step: Mark) -> None:
        wanted = self._interest.printed
        for key in [step.node] if wanted is None else [each for each in wanted if each in text]:
            self._writes[kind].pop(key, None)
            self._writes[kind][key] = mark, text

    def _hear(self, text: str) -> None:
        """One `print` is several writes."""
        step, returned = self._tracer.current()
        earlier = self._recent[-self._longest :] if step.node == self._step.node else ""
        self._step, self._recent = step, "" if self._interest.printed == () else earlier + text
        self._keep(str, step | returned, self._recent, step)
        if self._interest.output:
            self._output |= step | returned

    def _hear_bytes(self, data: bytes) -> None:
        step, returned = self._tracer.current()
        self._keep(bytes, step | returned, os.fsdecode(bytes(data)), step)

    def recording(self, namespace: dict[str, Any], outcome: Mark, ending: Ending) -> Recording:
        tracer, interest = self._tracer, self._interest
        if tracer.refusals:
            raise tracer.refusals[0]
        names = [name for name in list(namespace) if type(name) is str and name != "__builtins__"]
        wanted = names if interest.variables is None else set(interest.variables) & set(names)
        return tracer.recording(
            outcome,
            ending,
            variables={name: tracer.read_variable(namespace, name) for name in wanted},
            writes=[write for writes in self._writes.values() for write in writes.values()],
            output=self._output | tracer.read(getattr(self._stream, "buffer", None)) if interest.output else Mark(),
        )
