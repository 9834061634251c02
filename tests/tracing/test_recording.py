"""A run is a value: it can be built by hand, it outlives the engine, and it answers any number of questions."""

import dis

import pytest

from clew import ClewError
from clew.slicing import DynamicSlice
from clew.slicing.criteria import Line, Outcome, Printed, Variable, interest_in
from clew.slicing.result import slice_of
from clew.slicing.why import explain
from clew.tracing import Folding, Keeping, Options
from clew.tracing.launch.in_process import record_module
from clew.tracing.launch.interest import Interest
from clew.tracing.recording import Dependences, Places, Recording
from clew.tracing.recording.tape import Tape
from tests.tracing.recorded import lines_of, record

SHOP = """\
price = 5
count = 3
label = "total"
if count > 2:
    price -= 1
total = price * count
print(label)
print(total)
"""


def test_a_recording_that_is_built_by_hand():
    code = compile("a = 1\nb = 2\nc = 3\nd = a\n", "hand.py", "exec")
    stores = [each.offset for each in dis.get_instructions(code) if each.opname == "STORE_NAME"]
    places = Places()
    places.add(10, code, [(offset,) for offset in stores])
    a, b, c = 1, 2, 3
    graph = Tape.of([*(Dependences(site, 0, []) for site in (10, 11, 12)), Dependences(13, b, [a])])
    recording = Recording(graph, places, variables={"d": 4, "c": c})
    assert slice_of(recording, [Variable("d")]).lines == {"hand.py": [1, 2, 4]}
    assert slice_of(recording.without_control(), [Variable("d"), Variable("c")]).lines == {"hand.py": [1, 3, 4]}
    assert DynamicSlice(recording, graph.affected([11])).lines == {"hand.py": [2, 4]}
    with pytest.raises(ValueError, match="depends on a later one"):
        Tape.of([Dependences(10, 0, [1])])


def test_two_recordings_live_at_once():
    sources = ("a = 1\nb = 2\nresult = a + 1\n", "a = 1\nb = 5\nresult = b + 1\n")
    first, second = (record(source, Keeping(), Options(values=True))[0] for source in sources)
    folded, _ = record(sources[0])
    assert (lines_of(first), lines_of(second), lines_of(folded)) == ([1, 3], [2, 3], [1, 3])
    chains = (explain(each, [each.variables["result"]]) for each in (first, second))
    assert [chain.causes[0].values[0].value for chain in chains] == [2, 6]


def test_one_run_answers_every_question_as_a_run_that_was_folded_for_it_does(project):
    path = str(project.write(SHOP))
    at, seed = Line.at(path, 5), Line.at(path, 2, forward=True)
    whole = record_module("shop", path, Interest(watchpoints=[at.watchpoint, seed.watchpoint]), Keeping())
    for criteria, question, expected in [
        ([Variable("total")], Folding(), [1, 2, 4, 5, 6]),
        ([Variable("total")], Folding(data_only=True), [1, 2, 5, 6]),
        ([Variable("label"), Variable("count")], Folding(), [2, 3]),
        ([Printed("total")], Folding(), [3, 7]),
        ([Outcome()], Folding(), [1, 2, 3, 4, 5, 6, 7, 8]),
        ([at], Folding(), [1, 2, 4, 5]),
        ([seed], Folding(forward=True), [2, 4, 5, 6, 8]),
        ([seed], Folding(data_only=True, forward=True), [2, 4, 6, 8]),
    ]:
        for recording in (whole, record_module("shop", path, interest_in(criteria), question)):
            recording = recording.without_control() if question.data_only else recording
            assert slice_of(recording, criteria, question.forward).lines == {path: expected}, (criteria, question)


def test_a_run_that_outgrows_its_tape_is_folded_for_its_question():
    source = "a = 1\nb = 0\nfor i in range(40_000):\n    if a:\n        b += 1\nresult = b\n"
    recording, _ = record(source, Keeping(Folding(data_only=True), megabytes=0), memory=1)
    assert lines_of(recording.without_control()) == [2, 5, 6]
    with pytest.raises(ClewError, match="ended early, as it reached its limit"):
        recording.whole_graph("a test")


def test_a_folded_run_refuses_another_question():
    recording, _ = record("result = 1")
    for ask in (recording.without_control, recording.graph.affected):
        with pytest.raises(ClewError, match="folded for another kind of slice"):
            ask()


def test_repeated_criteria(project):
    project.write(SHOP)
    assert project.lines("--at", "main.py:1", "--at", "main.py:7:label", "--var", "count") == [1, 2, 3, 7]
    assert project.lines("--forward", "--at", "main.py:3", "--at", "main.py:6") == [3, 6, 7, 8]
    assert project.lines("--static", "--var", "label", "--var", "count") == [2, 3]
    assert "--var went to the program" in project.clew("slice", "main.py", "--var", "total").stderr
