"""Executions that are found among a run's nodes, against those that the engine watched as they ran."""

import pytest

from clew.slicing.criteria import Line
from clew.slicing.result import slice_of
from clew.tracing import Keeping, Options
from tests.tracing.recorded import record

SOURCE = """\
def walk(n, step):
    if n < 1:
        return step
    return n + walk(n - 1, step)
a = 1
b = 2
c = 3
total, lap = 0, 0
while lap < 3:
    if lap == 0:
        x = a
    elif lap == 1:
        x = b
    else:
        x = c
    y = sum([x * k for k in range(3)])
    total += walk(lap, y)
    lap += 1
for item in (a, b):
    last = item + x
    most = max(item, min(c, 9), item if last > 4 else lap, walk(0, 1) or a)
"""
PLACES = [
    *((line, None, hit) for line in (9, 16, 17, 18) for hit in (1, 2, 0)),
    *((2, "n", hit) for hit in (1, 3, 0)),
    *((4, name, hit) for name in ("n", "step") for hit in (1, 2, 3)),
    (17, "y", 2),
    (17, "total", 1),
    (17, "lap", 0),
    (19, "item", 1),
    (20, "x", 0),
    (20, "last", 1),
    (21, None, 1),
    (21, None, 2),
    (21, "item", 2),
]


@pytest.fixture(scope="module")
def recordings():
    watchpoints = [Line.at("main.py", *place).watchpoint for place in PLACES]
    return [record(SOURCE, Keeping(None), Options(values=True), watchpoints=each)[0] for each in (watchpoints, ())]


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_the_slice_is_that_of_the_watched_line(recordings, place):
    watched, found = (slice_of(each, [Line.at("main.py", *place)]).lines for each in recordings)
    assert found == watched
