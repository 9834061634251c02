"""Change one constant of a random program. If the result changes on the same path, its line must be in the slice.

For a long run, with new programs each time: CLEW_EXAMPLES=5000 pytest tests/tracing/test_soundness.py
"""

import os
import sys

from hypothesis import HealthCheck, given, settings

from clew.tracing import Folding, Keeping, Options
from clew.tracing.recording.graph import FoldedGraph
from tests.tracing.generated import programs
from tests.tracing.recorded import lines_of, record

EXAMPLES = os.environ.get("CLEW_EXAMPLES")


def with_constants(template, changed=None):
    """Each constant is different. One of them is raised by a multiple of 6, which most branches do not notice."""
    first, *rest = template.split("#")
    return first + "".join(f"{7 * index + 1 + 600 * (index == changed)}{part}" for index, part in enumerate(rest))


def run(source):
    """Return the result and the path that led to it."""
    path, namespace = [], {}

    def trace(frame, event, argument):
        path.append(frame.f_lineno)
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        exec(compile(source, "generated", "exec"), namespace)
    finally:
        sys.settrace(previous)
    return repr(namespace["result"]), path


def sliced(source, memory):
    recording, namespace = record(source, Keeping() if memory else Folding(), memory=memory)
    return repr(namespace["result"]), lines_of(recording), isinstance(recording.graph, FoldedGraph)


@settings(
    max_examples=int(EXAMPLES or 60),
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(programs())
def test_a_constant_that_matters_is_in_the_slice(template):
    source = with_constants(template)
    result, path = run(source)
    traced, lines, _ = sliced(source, memory=256)
    assert traced == result
    # With no memory, the graph is folded at every probe.
    assert sliced(source, memory=0) == (result, lines, True), source
    # After a long loop, nodes are folded as they are made, and a call gets none for its end.
    warm, _ = record(f"for _ in range(30_000): _ = -_\n{source}", memory=1)
    assert [line - 1 for line in lines_of(warm)] == lines, source
    # To capture values, each step makes a node of its own.
    assert lines_of(record(source, Keeping(), Options(values=True))[0]) == lines, source
    constants = [number for number, line in enumerate(template.split("\n"), 1) for _ in range(line.count("#"))]
    for index, line in enumerate(constants):
        if line not in lines:
            other_result, other_path = run(with_constants(template, index))
            assert other_result == result or other_path != path, f"line {line} matters in:\n{source}"
