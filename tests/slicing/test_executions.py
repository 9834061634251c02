"""Executions that are found among a run's nodes, against those that the engine watched as they ran."""

import pytest

from clew.errors import ClewError
from clew.slicing.criteria import Line
from clew.slicing.executions import Executions
from clew.slicing.result import slice_of
from clew.tracing import Keeping, Options
from clew.tracing.recording.tape import Tape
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
class Box:
    def __init__(self, held):
        self.held = held
def ignore(thing):
    yield a
rows = []
rows.append(b)
Box.limit = c
ignore(rows)
box = Box(lap)
ignore(Box)
if a < b < 0:
    pass
pair = (rows, 0)[1]
for outer in ((a,), (b,)):
    for inner in outer:
        pass
"""
RECORDED = Options(values=True, arguments=True)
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
    *((line, None, 0) for line in (30, 31, 32, 33, 35)),
    *((37, None, hit) for hit in (2, 3)),
]


@pytest.fixture(scope="module")
def recordings():
    watchpoints = [Line.at("main.py", *place).watchpoint for place in PLACES]
    return [record(SOURCE, Keeping(None), RECORDED, watchpoints=each)[0] for each in (watchpoints, ())]


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_the_slice_is_that_of_the_watched_line(recordings, place):
    watched, found = (slice_of(each, [Line.at("main.py", *place)]).lines for each in recordings)
    assert found == watched


def test_a_yield_is_one_execution_with_its_resumption():
    recording, _ = record("n = 1\ndef once():\n    yield n\nlist(once())", Keeping(None), RECORDED)
    assert slice_of(recording, [Line.at("main.py", 3)]).lines == {"main.py": [1, 2, 3, 4]}


def test_a_late_lap_that_handed_on_an_object_is_refused():
    source = """
        def ignore(thing):
            pass
        rows = [0]
        for lap in range(11_000):
            rows[0] = lap
            ignore(rows)
    """
    recording, _ = record(source, Keeping(None), RECORDED)
    assert 5 in slice_of(recording, [Line.at("main.py", 6, hit=3)]).lines["main.py"]
    assert slice_of(recording, [Line.at("main.py", 5)]).lines == {"main.py": [3, 4, 5]}
    with pytest.raises(ClewError, match=r"does not have what 'rows' held at that moment; .* --at main\.py:6$"):
        slice_of(recording, [Line.at("main.py", 6)])


@pytest.mark.parametrize("line", [9, 16, 19, 21, 37])
def test_executions_are_the_same_wherever_a_chunk_begins(recordings, line, monkeypatch):
    def found():
        return [*Executions(recordings[1], "main.py".__eq__, line).latest_first()]

    whole = found()
    nodes = sorted(node for execution in whole for node in execution)
    for cut in range(1, len(nodes)):
        chunks = nodes[:cut], nodes[cut:]
        monkeypatch.setattr(Tape, "executions", lambda *_, newest_first=True: iter(chunks[:: 1 - 2 * newest_first]))  # noqa: B023
        assert found() == whole
