"""The summary's schema, and all that comes from it."""

import re
from array import array
from pathlib import Path

import pytest

from clew.tracing import Options
from clew.tracing.instrumenter import instrument
from clew.tracing.summary import Layout, Summary
from clew.tracing.summary.headers import headers
from clew.tracing.summary.reader import MalformedSummary, listing, segments
from clew.tracing.summary.schema import LISTS, Field
from clew.tracing.summary.verifier import verify

GOLDEN = [each.partition("\n---\n")[::2] for each in Path(__file__).with_name("golden.txt").read_text().split("\n\n")]


def summary_of(source, options=None):
    (function,) = instrument(compile(source, "golden", "exec"), options or Options())[2].values()
    return Summary._make(function[1])


@pytest.mark.parametrize(("source", "expected"), GOLDEN, ids=[source.split("(")[0][4:] for source, _ in GOLDEN])
def test_golden(source, expected):
    """Registers past the locals are numbered from the size of the stack, which is the compiler's to choose."""
    summary, names = summary_of(source), {}
    first = 2 + len(summary.variables)

    def rename(found):
        number = int(found[1])
        return found[0] if number < first else names.setdefault(number, f"t{len(names) + 1}")

    assert re.sub(r"\br(\d+)", rename, listing(summary)) == expected.rstrip("\n")


def test_the_headers_are_those_of_the_schema():
    engine = Path(__file__).parents[3] / "src/clew/tracing/engine"
    assert {path: (engine / path).read_text() for path in headers()} == headers(), "run `make headers`"


BUSY = """
def busy(a, *rest, key=None):
    try:
        first, *others = [a, rest[0]]
        for each in others:
            a.total += abs(each, key=key) if each else first
    except KeyError:
        a[key] = f"{a}"
    return lambda: a
"""


def test_the_verifier_refuses_each_field_that_is_out_of_range():
    summary, tried = summary_of(BUSY, Options(values=True, untaken=True)), set()
    verify(summary)
    for decoded in (each for segment in segments(summary) for each in segment.operations):
        place = decoded.place + 1
        for name, kind in decoded.operation.fields.items():
            place += kind in LISTS
            if kind is not Field.NUMBER and decoded.fields[name]:
                words = array("I", summary.words)
                words[place] = 10_000
                with pytest.raises(MalformedSummary, match=f"its {name} is out of range"):
                    verify(summary._replace(words=words.tobytes()))
                tried.add(kind)
            place += len(decoded.fields[name])
    assert set(Field) - tried == {Field.NUMBER, Field.WATCH}


def test_the_verifier_refuses_what_is_cut_short_or_misplaced():
    summary = summary_of(BUSY)
    layout, words = Layout(*summary.layout), array("I", summary.words)
    for message, broken in {
        "in the middle of something": summary._replace(words=summary.words[:40]),
        "is no operation": summary._replace(words=array("I", [*words[:4], 255, *words[5:]]).tobytes()),
        "the tail of segment 1": summary._replace(words=array("I", [*words[:2], 2, *words[3:]]).tobytes()),
        "its arguments are miscounted": summary._replace(layout=layout._replace(arguments=0)),
        "a variable for each parameter": summary._replace(variables=("a",)),
        "belong to no segment": summary._replace(lines=array("q", [2, 1]).tobytes()),
    }.items():
        with pytest.raises(MalformedSummary, match=message):
            verify(broken)
