"""What to observe of a run besides its graph, and the observing of it."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from clew.files import decoded
from clew.tracing import engine
from clew.tracing.engine import Mark
from clew.tracing.launch.children import Children
from clew.tracing.parts import Part, nearest_parts, read_part
from clew.tracing.recording import Ending, Recording, Watchpoint
from clew.tracing.tracer import Tracer

_LONGEST_WRITE = 1 << 20
_OVERLAP = 1000


class Interest(NamedTuple):
    """By default a recording can answer for any global and any output. To narrow that makes a long run cheaper."""

    variables: Collection[str] | None = None
    """Globals, or parts of them."""
    printed: Collection[str] | None = None
    """The texts whose last writes are wanted."""
    output: bool = True
    """Whether all that went to standard output is wanted as one value."""
    watchpoints: Sequence[Watchpoint] = ()
    values: bool = False
    parts: Collection[str] = ()
    """Parts of globals to have for sure, where `variables` is None."""
    before_write: Callable[[], None] | None = None


def _tap(stream: Any, before: Callable[[], None] | None, listen: Callable[[Any], None]) -> None:
    """Hear each write to a stream. It stays the same object, so that `sys.stdout is sys.__stdout__` still holds."""
    plain = stream.write

    def write(text: Any, /) -> Any:
        if before:
            Tracer.unseen(before)
        written = plain(text)
        Tracer.unseen(listen, text)
        return written

    stream.write = write


class Observation:
    """A run that is kept has all its writes noted beside the tape. Otherwise those that are wanted are held here."""

    def __init__(self, interest: Interest, tracer: Tracer) -> None:
        self._interest, self._tracer = interest, tracer
        self._notes_writes = bool(tracer.keeper) and interest.printed is None
        self._children = Children(tracer)
        self._stream = sys.stdout
        self._output = Mark()
        self._writes: dict[type | None, dict[object, tuple[Mark, str]]] = {None: {}, bytes: {}, str: {}}
        """Text reaches the buffer late, during some other write, so bytes count only where no text will do. Last
        of all comes what no traced line wrote, such as a traceback."""
        self._step, self._writer, self._pieces = Mark(), Mark(), list[str]()
        self._is_noted = False

    @contextmanager
    def listening(self) -> Iterator[None]:
        interest = self._interest
        wants_writes = interest.printed is None or bool(interest.printed)
        taps: list[tuple[Any, Callable[[], None] | None, Callable[[Any], None]]] = []
        for stream in {id(each): each for each in (sys.stdout, sys.stderr)}.values():
            is_output = stream is self._stream and interest.output
            if wants_writes or is_output or interest.before_write:
                taps.append((stream, interest.before_write, partial(self._hear, is_output)))
            if wants_writes:
                taps.append((getattr(stream, "buffer", None), None, self._hear_bytes))
        taps = [tap for tap in taps if hasattr(tap[0], "__dict__")]
        try:  # not an `ExitStack`, which from 3.15 would import `inspect` into the program
            for tap in taps:
                _tap(*tap)
            with self._children.following():
                yield
        finally:
            for stream, _, _ in taps:
                vars(stream).pop("write", None)

    def _keep(self, kind: type, mark: Mark, text: str) -> None:
        wanted = self._interest.printed
        for start in range(0, len(text), _LONGEST_WRITE) if self._notes_writes else ():
            engine.note_written(mark, text[start : start + _LONGEST_WRITE + _OVERLAP], kind is bytes)
        writes = self._writes[kind if mark else None]
        for key in () if self._notes_writes else [mark.node] if wanted is None else filter(text.__contains__, wanted):
            writes.pop(key, None)
            writes[key] = mark, text

    def _end_step(self) -> None:
        pieces, self._pieces = self._pieces, []
        if not self._is_noted:
            self._keep(str, self._writer, "".join(pieces))

    def _hear(self, is_output: bool, text: str) -> None:
        """One `print` is several writes. A step that was folded has the node of all that are like it."""
        step, returned = self._tracer.current()
        if step.node != self._step.node or len(self._pieces) > _OVERLAP:
            recent = self._pieces[-8:] * (step.node == self._step.node)
            self._end_step()
            self._pieces = recent
        self._step, self._writer = step, step | returned
        self._pieces += [text] * (self._interest.printed != ())
        self._is_noted = self._notes_writes and text.endswith("\n")
        if self._is_noted:  # now, as the tape may have ended by the next write
            self._keep(str, self._writer, "".join(self._pieces))
            del self._pieces[:-8]
        if is_output:
            self._output |= self._writer

    def _hear_bytes(self, data: bytes) -> None:
        step, returned = self._tracer.current()
        self._keep(bytes, step | returned, decoded(bytes(data)))

    def _variables(self, namespace: dict[str, Any]) -> dict[str, Mark]:
        interest = self._interest
        names = [name for name in list(namespace) if type(name) is str and name != "__builtins__"]
        parts = [*map(Part.parse, [*(interest.variables or ()), *interest.parts])]
        found = {part.name: Mark() for part in parts if part.name in names}  # so that it is known to be set
        if interest.variables is None:
            parts += map(Part, names)
            found |= nearest_parts(namespace, names) if self._tracer.keeper else {}
        return found | {part.key: mark for part in parts if (mark := read_part(namespace, part)) is not None}

    def recording(self, namespace: dict[str, Any], outcome: Mark, ending: Ending) -> Recording:
        tracer, interest = self._tracer, self._interest
        if tracer.refusals:
            raise tracer.refusals[0]
        self._end_step()
        recording = tracer.recording(
            outcome,
            ending,
            variables=self._variables(namespace),
            writes=[write for writes in self._writes.values() for write in writes.values()],
            output=self._output | tracer.read(getattr(self._stream, "buffer", None)) if interest.output else Mark(),
        )
        return self._children.join(recording)
