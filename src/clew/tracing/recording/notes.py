"""What the engine noted beside the tape: values, secrets and output. Its `runtime/capture.c` has their encoding."""

import json
import struct
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from clew.tracing import engine
from clew.tracing.recording.blocks import Block, Store
from clew.tracing.recording.graph import Node, unpacked

LONGEST_TEXT = 200
"""A longer string is noted by one character more than this."""

Text = Any
"""A string, `{"hidden": origin}`, or a sketch as `tracing.sketches` makes it."""


class Kind(IntEnum):
    NONE, BOOL, NATURAL, NEGATIVE, FLOAT = range(5)
    LIST, TUPLE, DICT, SET = range(5, 9)
    """These have a length."""
    CODE = 9
    OBJECT, TEXT, CONTENTS, SECRET, WRITTEN, WRITTEN_BYTES = range(10, 16)
    """These have the index of a text. `CONTENTS` follows a sketch, with the node that wrote what the object held."""


VALUES = frozenset(map(Kind, range(Kind.CONTENTS)))


class Note(NamedTuple):
    node: Node
    kind: int
    low: int
    high: int

    def number(self) -> object:
        whole = self.high << 32 | self.low
        if self.kind == Kind.FLOAT:
            return struct.unpack("<d", whole.to_bytes(8, "little"))[0]
        return (None, bool(whole), whole, ~whole)[self.kind]


class Batch(NamedTuple):
    """The notes of a stretch of the run, and the texts that they refer to."""

    first: Node
    """No value in it is of an earlier node, and none in the batch before is of so late a one."""
    kinds: int
    """A bit for each `Kind` that it has."""
    notes: bytes | Block
    texts: Sequence[Text] | Block


def encoded(texts: Text) -> bytes:
    return json.dumps(texts).encode()


def _is_text(text: object) -> bool:
    match text:
        case str() | {"hidden": str()} | None:
            return True
        case [bool(), *parts]:
            return all(type(each) is str for each in parts[::2]) and all(map(_is_string, parts[1::2]))
    return False


def _is_string(part: object) -> bool:
    match part:
        case str() | {"hidden": str()} | {"secret": str(), "text": str()}:
            return True
    return False


class Notes(NamedTuple):
    batches: Sequence[Batch] = ()
    secrets: Mapping[str, str] = MappingProxyType({})
    """The origin of each text that is known to be secret."""
    is_scrubbed: bool = False
    """Whether all that is secret has been taken out."""
    store: Store = Store("the recording")

    def batch_of(self, node: Node) -> int:
        """Return the number of the batch that would have a node's value, or -1."""
        return bisect_right(self.batches, node, key=lambda batch: batch.first) - 1

    def words(self, number: int, kinds: frozenset[Kind] | set[Kind]) -> Sequence[int]:
        """Return the fields of a batch's notes of some kinds, in a row."""
        batch, wanted = self.batches[number], sum(1 << kind for kind in kinds)
        if not batch.kinds & wanted:
            return ()
        notes = batch.notes.read() if isinstance(batch.notes, Block) else batch.notes
        try:
            return unpacked(engine.read_notes(notes, wanted))
        except ValueError:
            raise self.store.damaged("its values do not hold together") from None

    def read(self, number: int, *kinds: Kind) -> Iterator[Note]:
        words = iter(self.words(number, set(kinds)))
        return map(Note, words, words, words, words)

    def spelled(self, number: int) -> bytes:
        """Return a batch's texts in JSON, which is quick to search."""
        texts = self.batches[number].texts
        return texts.read() if isinstance(texts, Block) else encoded(texts)

    def texts(self, number: int) -> Sequence[Text]:
        texts = self.batches[number].texts
        if not isinstance(texts, Block):
            return texts
        try:
            found = json.loads(texts.read())
        except (ValueError, RecursionError):
            found = None
        if type(found) is not list or not all(map(_is_text, [each for each in found if type(each) is not str])):
            raise self.store.damaged("its texts do not hold together")
        return found
