"""Runnable slices of random programs, against a run of each whole."""

import pytest

from clew.slicing.runnable import needed_statements
from clew.slicing.statements import Statements
from clew.tracing import Keeping
from tests.flow.tangled import program
from tests.tracing.recorded import record

NAMES = ("a", "b", "c", "n", "xs", "ys", "table")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # from their unfinished generators
@pytest.mark.parametrize("seed", range(0, 90, 3))
def test_each_global_is_computed_by_its_runnable_slice(seed):
    source = program(seed)
    (recording, whole), statements = record(source, Keeping()), Statements(source)
    for name in NAMES:
        needed = needed_statements(statements, "main.py", recording, [recording.variables[name]])
        cut, namespace = statements.text_with(needed), {}
        exec(cut, namespace)
        assert namespace[name] == whole[name], cut
        assert len(cut) < len(source)
