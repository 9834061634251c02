"""Join instrumented code to the engine."""

import os
from array import array
from collections import defaultdict
from collections.abc import Callable
from types import CodeType

from clew.tracing import engine
from clew.tracing.instrumenter import Instrumented
from clew.tracing.recording import Places
from clew.tracing.summary import Summary

_VERIFIES = engine.IS_DEBUG_BUILD or bool(os.environ.get("CLEW_VERIFY"))
if _VERIFIES:
    from clew.tracing.summary.verifier import verify

# Instrumented code can outlive a run and take part in the next, so these last as long as the process.
places = Places()
_lines: dict[int, tuple[engine.Routine, str, bytes]] = {}
"""By each routine's first site: its file, and the lines that each of its flags shows to have run."""


def link(original: CodeType, instrumented: Instrumented, model_of: Callable[[str], engine.Model]) -> CodeType:
    """Return code that is ready to run."""
    code, fields, inner = instrumented
    summary = Summary._make(fields)
    if _VERIFIES:
        verify(summary)
    objects = list(summary.objects)
    for place, name in summary.models.items():
        objects[place] = model_of(name)
    layout = array("I", summary.layout).tobytes()
    routine = engine.Routine(summary.words, tuple(objects), summary.variables, layout, original)
    if routine.first_site:
        places.add(routine.first_site, original, summary.sites)
        _lines[routine.first_site] = routine, original.co_filename, summary.lines
    # The original's own constants are used again, so that those which were one object still are.
    constants = [*original.co_consts, *code.co_consts[len(original.co_consts) : -1], routine]
    for index, each in inner.items():
        constants[index] = link(original.co_consts[index], each, model_of)
    return code.replace(co_consts=tuple(constants), co_qualname=original.co_qualname)


def take_executed() -> dict[str, set[int]]:
    """Return the lines that have run since the last call, by file."""
    executed: dict[str, set[int]] = defaultdict(set)
    for routine in engine.take_entered():
        _, filename, lines = _lines[routine.first_site]
        routine.take_ran(lines, executed[filename])
    return {filename: lines for filename, lines in executed.items() if lines}
