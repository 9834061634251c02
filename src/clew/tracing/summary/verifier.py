"""Check that the engine can run a summary without going outside its frame or its words."""

from collections.abc import Iterator

from clew.tracing.summary.reader import Decoded, MalformedSummary, Segment, describe, failures, probed, segments
from clew.tracing.summary.schema import (
    FIRST_LOCAL,
    FLAGS,
    LISTS,
    NOTHING,
    STEP_FLAGS,
    WHERE,
    Field,
    Layout,
    Summary,
)


def _looks(decoded: Decoded) -> bool:
    """Whether it needs the frame as its own probe finds it."""
    operands = (name for name, kind in decoded.operation.fields.items() if kind is Field.OPERAND)
    return decoded.operation.is_step or any(decoded.fields[name] != [0] for name in operands)


class _Verifier:
    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._layout = layout = Layout(*summary.layout)
        objects = summary.objects
        self._allowed = {
            Field.INPUTS: range(layout.registers),
            Field.SOURCE: range(layout.registers),
            Field.TARGET: range(NOTHING + 1, layout.registers),
            Field.REGION: range(layout.registers - 1),
            Field.SITE: range(layout.sites),
            Field.OBJECT: range(len(objects)),
            Field.NAME: {place for place, each in enumerate(objects) if type(each) is str} - summary.models.keys(),
            Field.MODEL: summary.models.keys(),
            Field.OPERAND: range(layout.slots + 1),
            Field.CURSOR: range(layout.cursors),
            Field.WATCH: range(layout.watches),
            Field.NUMBER: range(1 << 32),
            Field.FLAG: range(2),
        }

    def _faults_of(self, decoded: Decoded) -> Iterator[str]:
        name, fields = decoded.operation.name, decoded.fields
        for label, kind in decoded.operation.fields.items():
            if any(word not in self._allowed[LISTS.get(kind, kind)] for word in fields[label]):
                yield f"its {label} is out of range"
                return
        if decoded.flags > sum(FLAGS[each] for each in STEP_FLAGS) * decoded.operation.is_step:
            yield "it has unknown flags"
        if "arguments" in fields and not len(fields["objects"]) == len(fields["arguments"]) <= self._layout.arguments:
            yield "its arguments are miscounted"
        if (on := fields.get("on")) and NOTHING in on[: sum(map(bool, on))]:
            yield "it has an input after NOTHING"
        if name == "MIGHT" and fields["where"][0] >= len(WHERE):
            yield "it names no place"
        if name == "UNPACK" and fields["star"][0] > len(fields["items"]):
            yield "its star is past its items"
        if name in ("CALL", "BUILD", "OPERATE"):
            yield from self._faults_of_tuple(name, fields)

    def _faults_of_tuple(self, name: str, fields: dict[str, list[int]]) -> Iterator[str]:
        held = self._summary.objects[(fields.get("keywords") or fields.get("keys") or fields["operators"])[0]]
        if name == "CALL":
            lengths = range(len(fields["arguments"]) + 1)
        elif name == "BUILD":
            lengths = range(len(fields["items"]), len(fields["items"]) + 1)
        else:
            lengths = range(len(fields["more"]) // 2 + 1, len(fields["more"]) // 2 + 2)
        if not (type(held) is tuple and len(held) in lengths) and not (name == "BUILD" and held is None):
            yield "its object is not a tuple of the right length"

    def _faults_of_segment(self, segment: Segment, by_place: dict[int, Segment]) -> Iterator[str]:
        _, tail, exception = segment.header
        if exception > self._layout.slots:
            yield f"segment {segment.place} is handed an operand that the frame lacks"
        if tail and (tail not in by_place or any(map(_looks, by_place[tail].operations))):
            yield f"the tail of segment {segment.place} is no segment, or looks at the frame"
        for decoded in segment.operations:
            faults = list(self._faults_of(decoded))
            if decoded.operation.is_step and decoded is not segment.operations[-2]:
                faults.append("it is a step, and does not end its segment")
            yield from (f"at word {decoded.place}, {describe(self._summary, decoded)}: {each}" for each in faults)

    def faults(self) -> Iterator[str]:
        summary, layout = self._summary, self._layout
        by_place = {segment.place: segment for segment in segments(summary)}
        for segment in by_place.values():
            yield from self._faults_of_segment(segment, by_place)
        rows = failures(summary)
        for row in rows.values():
            operations = by_place[row.segment].operations if row.segment in by_place else []
            if (row.segment and row.place not in [each.place for each in operations]) or row.site >= layout.sites:
                yield f"the failure at offset {row.offset} has no place among the operations"
            if any(_looks(each) for each in operations if each.place < row.place):
                yield f"the failure at offset {row.offset} comes after a look at the frame"
        if probed(summary) - by_place.keys():
            yield "a probe has no segment"
        if set(memoryview(summary.lines).cast("q")[::2]) - by_place.keys() - rows.keys():
            yield "some lines belong to no segment or failure"
        if len(summary.sites) != (0 if layout.flags & FLAGS["HIDDEN"] else layout.sites):
            yield "the sites are miscounted"
        stars = (layout.flags & FLAGS["STAR"] > 0) + (layout.flags & FLAGS["STAR_STAR"] > 0)
        parameters = layout.positional + layout.keyword_only + stars
        if not parameters <= len(summary.variables) <= layout.registers - FIRST_LOCAL:
            yield "there is not a variable for each parameter, and a register for each variable"


def verify(summary: Summary) -> None:
    """Raise `MalformedSummary` at the first fault."""
    for fault in _Verifier(summary).faults():
        raise MalformedSummary(fault)
