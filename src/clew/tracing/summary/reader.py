"""Read a summary back, and print it."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from clew.tracing.summary.schema import (
    FLAG_SHIFT,
    FLAGS,
    INPUT_COUNT,
    LISTS,
    OPERATIONS,
    STEP_FLAGS,
    Failure,
    Field,
    Header,
    Layout,
    Operation,
    Summary,
    probe_table_size,
)

_BY_CODE = list(OPERATIONS.values())


class MalformedSummary(Exception):
    """A fault of the instrumenter's."""


class Decoded(NamedTuple):
    """One operation. Each field has a list of words, which is of one unless the field is a list."""

    place: int
    operation: Operation
    flags: int
    fields: dict[str, list[int]]


class Segment(NamedTuple):
    place: int
    header: Header
    operations: list[Decoded]
    """The last is END."""


class _Cursor:
    def __init__(self, words: "array[int]", start: int, end: int) -> None:
        self.words, self.place, self.end = words, start, min(end, len(words))

    def take(self, count: int) -> list[int]:
        if self.place + count > self.end:
            raise MalformedSummary(f"it ends at word {self.end}, in the middle of something")
        self.place += count
        return self.words[self.place - count : self.place].tolist()

    def field(self, kind: Field) -> list[int]:
        return self.take(self.take(1)[0] if kind in LISTS else INPUT_COUNT if kind is Field.INPUTS else 1)

    def operation(self) -> Decoded:
        place, (flags, code) = self.place, divmod(self.take(1)[0], 1 << FLAG_SHIFT)
        if code >= len(_BY_CODE):
            raise MalformedSummary(f"word {place} is no operation")
        fields = {name: self.field(kind) for name, kind in _BY_CODE[code].fields.items()}
        return Decoded(place, _BY_CODE[code], flags, fields)


def segments(summary: Summary) -> Iterator[Segment]:
    words = array("I", summary.words)
    cursor = _Cursor(words, 1, words[0])
    while cursor.place < cursor.end:
        segment = Segment(cursor.place, Header(*cursor.take(len(Header._fields))), [cursor.operation()])
        while segment.operations[-1].operation.name != "END":
            segment.operations.append(cursor.operation())
        yield segment


def failures(summary: Summary) -> dict[int, Failure]:
    """Return the failure table, by the place of each row's last word."""
    words = array("I", summary.words)
    cursor = _Cursor(words, words[0], len(words))
    rows = ((Failure(*cursor.take(len(Failure._fields))), cursor.place - 1) for _ in range(cursor.take(1)[0]))
    return {place: row for row, place in rows}


def probed(summary: Summary) -> set[int]:
    """Return the places of the segments that probes run."""
    words = array("I", summary.words)
    start = max(failures(summary), default=words[0]) + 1
    return set(_Cursor(words, start, len(words)).take(probe_table_size(Layout(*summary.layout).code_units))) - {0}


def _word(summary: Summary, kind: Field, word: int) -> str:
    if kind is Field.MODEL:
        return summary.models.get(word, "?")
    if kind in (Field.OBJECT, Field.NAME):
        return repr(summary.objects[word]) if word < len(summary.objects) else "?"
    prefixes = {Field.INPUTS: "r", Field.SOURCE: "r", Field.TARGET: "r", Field.REGION: "r", Field.OPERAND: "$"}
    return f"{prefixes.get(kind, '')}{word}"


def describe(summary: Summary, decoded: Decoded) -> str:
    parts = [decoded.operation.name, *(name.lower() for name in STEP_FLAGS if decoded.flags & FLAGS[name])]
    for name, kind in decoded.operation.fields.items():
        words = [word for word in decoded.fields[name] if word or kind is not Field.INPUTS]
        text = " ".join(_word(summary, LISTS.get(kind, kind), word) for word in words)
        parts.append(f"{name}=[{text}]" if kind in (*LISTS, Field.INPUTS) else f"{name}={text}")
    return " ".join(parts)


def listing(summary: Summary) -> str:
    """Return the segments as text. It has no offsets, so it changes little from one version of Python to the next."""
    lines, tails = [], {segment.header.tail for segment in segments(summary)}
    for place, (_, tail, exception), operations in list(segments(summary))[:-1]:
        probe = f"handler of ${exception}" if exception else "probe"
        lines.append(f"{place}: {'tail' if place in tails else probe}{f', then {tail}' * bool(tail)}")
        lines += [f"    {describe(summary, each)}" for each in operations[:-1]]
    return "\n".join(lines)
