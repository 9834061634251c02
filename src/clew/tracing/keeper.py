"""Take the tape and its notes from the engine as they fill, and spill them."""

import os
from typing import Any

from clew.tracing import engine
from clew.tracing.recording.blocks import Block, Spill, little_endian
from clew.tracing.recording.graph import Keeping
from clew.tracing.recording.notes import Batch, Notes, encoded
from clew.tracing.recording.tape import CHUNK_NODES, Tape
from clew.tracing.secrets import SecretTexts
from clew.tracing.sketches import sketch

MOST_NODES = 4_000_000_000
_MOST_HELD = 16 << 20


class Keeper:
    """A thread or a signal may ask for the tape in the middle of a spill, so each piece is good in either form."""

    def __init__(self, sink: Keeping, memory: int) -> None:
        self.cut = ""
        """Why the tape has ended before the run."""
        self._secrets = SecretTexts()
        self.answers: dict[str, Any] = {
            "spill": self._spill_some,
            "sketch": sketch,
            "secrets_in": self._secrets.search,
            "secret_named": self._secrets.add,
        }
        """To what the engine asks only while it keeps the graph."""
        self._sink = sink
        self._process = os.getpid()
        self._spill = Spill(min(memory // 4, _MOST_HELD))
        self._chunks: list[bytes | Block] = []
        self._batches: list[Any] = []
        self._spilled_chunks = self._spilled_batches = 0
        self._is_noisy = False
        self._rest = b"", 0, 0

    def _take(self) -> bool:
        rest = engine.take_tape(self._chunks, self._batches)
        self._rest = rest or self._rest
        return bool(rest)

    def _spill_some(self) -> bool:
        """Return whether there is room for more."""
        if os.getpid() != self._process:  # the file is the parent's
            self.cut = "the process is a fork"
        if self.cut or not self._take():
            return False
        add = self._spill.add
        for number, chunk in enumerate(self._chunks[self._spilled_chunks :], self._spilled_chunks):
            self._chunks[number] = add(little_endian(chunk)) if isinstance(chunk, bytes) else chunk
            self._spilled_chunks = number + 1
        for number, (first, kinds, notes, texts) in enumerate(
            self._batches[self._spilled_batches :], self._spilled_batches
        ):
            if isinstance(notes, bytes):
                self._batches[number] = first, kinds, (block := add(notes, self._is_noisy)), add(encoded(texts))
                # Floats are much like noise. Now and then it is worth finding out whether there are still so many.
                self._is_noisy = block.size > block.full_size // 2 and number % 64 > 0
            self._spilled_batches = number + 1
        try:
            self._spill.flush()
        except OSError as error:
            self.cut = f"its temporary file could not be written ({error.strerror}); TMPDIR says where that goes"
        if self._spill.size > self._sink.megabytes << 20:
            self.cut = f"it reached its limit of {self._sink.megabytes:,} MB, which --max-size sets"
        if self._rest[1] > MOST_NODES:
            self.cut = f"it reached the limit of {MOST_NODES:,} steps"
        if self._sink.progress:
            self._sink.progress(self._rest[1], self._spill.size)
        return not self.cut

    def so_far(self) -> tuple[Tape, Notes]:
        """Raises `MemoryError` if the engine has run out."""
        if not self._take() and not self.cut:
            raise MemoryError
        rest, node_count, site_count = self._rest
        chunks = [*self._chunks[: node_count // CHUNK_NODES], *[rest] * bool(rest)]
        notes = Notes([*map(Batch._make, self._batches)], self._secrets.origins())
        return Tape(chunks, node_count, site_count, self._spill), notes
