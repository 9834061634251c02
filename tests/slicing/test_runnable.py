"""Runnable slices of random programs, against a run of each whole."""

import pytest

from clew.slicing.result import executed_lines
from clew.slicing.runnable import needed_statements
from clew.slicing.statements import Statements
from clew.tracing import Settings, Sources, Tracer, engine
from tests.flow.tangled import program

NAMES = ("a", "b", "c", "n", "xs", "ys", "table")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # from their unfinished generators
@pytest.mark.parametrize("seed", range(0, 90, 3))
def test_each_global_is_computed_by_its_runnable_slice(seed):
    source, whole = program(seed), {}
    with Tracer(Sources([]), Settings(), keep_whole=True) as tracer:
        exec(tracer.prepare(compile(source, "main.py", "exec"), source.encode()), whole)
        marks = {name: engine.read_name(whole, name) | engine.read(whole[name]) for name in NAMES}
        executed = executed_lines()["main.py"]
    statements = Statements(source)
    for name, mark in marks.items():
        cut, namespace = statements.text_with(needed_statements(statements, "main.py", [mark], tracer, executed)), {}
        exec(cut, namespace)
        assert namespace[name] == whole[name], cut
        assert len(cut) < len(source)
