"""The programs that log their side effects log the same under each kind of instrumenting, and their lines agree."""

import sys
from pathlib import Path

import pytest

from clew.tracing import Keeping, Options, Watchpoint
from tests.tracing.recorded import EVERY_OBSERVER, tracer_of

CASES = [
    path
    for path in sorted((Path(__file__).parent.parent / "cases" / "anf").glob("*.py"))
    if not path.name.startswith("py3") or sys.version_info >= (3, int(path.name[3:5]))
]


def observe(code, capsys):
    """Return what the code prints, and the events that a trace function sees."""
    events, namespace = [], {"__name__": "__main__"}

    def trace(frame, event, argument):
        # A generator that an earlier run left suspended has the same file, and may be collected during this one.
        if frame.f_code.co_filename == code.co_filename and frame.f_globals is namespace:
            # Whether the end of a loop over a generator is an event depends on how the loop has been specialised.
            if event != "exception" or argument[0] is not StopIteration:
                events.append((frame.f_code.co_name, event, frame.f_lineno))
            return trace
        return None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        exec(code, namespace)
    finally:
        sys.settrace(previous)
    return capsys.readouterr().out, events


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_log_and_the_events_are_the_same(path, capsys):
    code = compile(path.read_bytes(), str(path), "exec")
    plain = observe(code, capsys)
    last_line = max(line for _, event, line in plain[1] if event == "line")
    ways = [*((options, ()) for options in EVERY_OBSERVER), (Options(), [Watchpoint(str(path), last_line)])]
    for options, watchpoints in ways:
        with tracer_of(Keeping(), options, watchpoints=watchpoints) as tracer:
            assert observe(tracer.prepare(code), capsys) == plain
            ran = tracer.recording().executed[str(path)]
        assert ran == {line for _, event, line in plain[1] if event == "line"}
