"""Graphs and def-use chains against real runs."""

import sys
import types

import pytest

from tests.flow import generated
from tests.flow.execution import Recording
from tests.flow.programs import cases, sections

pytestmark = pytest.mark.filterwarnings("ignore:.* in a 'finally' block:SyntaxWarning")

PROGRAMS = cases("slices") | cases("anf") | sections("tricky.txt")


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_step_of_a_run_is_an_edge(name, monkeypatch):
    recording = Recording(PROGRAMS[name])
    monkeypatch.setitem(sys.modules, "__main__", module := types.ModuleType("__main__"))
    recording.run(vars(module))
    assert recording.steps
    assert recording.missing() == []


def test_the_probes_notice_a_missing_edge():
    recording = Recording("try:\n 1 / 0\nexcept:\n pass", implicit_exceptions=False)
    recording.run({})
    assert recording.missing() == ["line 2: 1 / 0 -> line 3: except"]


def test_random_functions_take_every_edge_and_no_other_step():
    # Odd seeds give shallow functions, whose rarest paths are still soon taken.
    for seed in range(1, 160, 2):
        taken, edges = generated.edges(seed, patience=30_000)
        assert taken == edges, generated.function(seed)


def test_random_functions_read_only_the_definitions_that_are_claimed():
    seen = 0
    for seed in range(150):
        real, claimed = generated.chains(seed)
        assert real <= claimed, generated.function(seed, variables=True)
        seen += len(real)
    assert seen > 300
