"""Slices that are taken during a run, as those of a suite's tests are."""

import random

from clew.slicing import DynamicSlice
from clew.tracing import Folding, Keeping
from clew.tracing.recording.graph import in_order
from clew.tracing.recording.projection import Projection
from tests.tracing.recorded import tracer_of


def suite():
    """Functions that each work on two of many shared cells."""
    lines = ["cells = [0] * 2000"]
    for number in range(100):
        lines += [f"def f{number}(i, j):", "    a = cells[i] + 1", f"    b = a * 3 if a % 2 else {number}"]
        lines += [f"    cells[j] = {('a', 'b', 'a + b', 'b + cells[j]', '1')[number % 5]} % 11", "    return b"]
    return "\n".join(lines)


def slices_along_the_way(source, sink, memory):
    draw, namespace, found = random.Random(0), {}, []
    with tracer_of(sink, memory=memory) as tracer:
        exec(tracer.prepare(compile(source, "main.py", "exec"), source.encode()), namespace)
        for _ in range(60):
            for _ in range(400):
                namespace[f"f{draw.randrange(100)}"](draw.randrange(2000), draw.randrange(2000))
            recording = tracer.recording(tracer.take_outcome())
            found.append((recording, recording.slice([recording.ending.node])))
    return [DynamicSlice(*each).lines for each in found]


def test_folding_in_groups_changes_no_slice():
    """One megabyte makes many folds, and sets are collected in the middle of some."""
    expected = slices_along_the_way(suite(), Keeping(None), 256)
    assert len({len(each["main.py"]) for each in expected}) > 10
    assert slices_along_the_way(suite(), Folding(), 1) == expected


def test_a_projection_unites_what_each_site_stands_for_and_asks_once():
    draw, asked = random.Random(0), []
    rows = [[(draw.choice("abc"), draw.randrange(3000)) for _ in range(draw.randrange(3))] for _ in range(500)]
    projection = Projection(lambda site: asked.append(site) or rows[site])
    for count in (0, 1, 200, 30, 500):
        sites, expected = draw.sample(range(500), count), {}
        for group, number in (each for site in sites for each in rows[site]):
            expected[group] = expected.get(group, 0) | 1 << number
        assert projection.of(in_order(sites)) == expected
    assert sorted(asked) == [*range(500)]
