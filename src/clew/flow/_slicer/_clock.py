"""Roughly when each unit runs, so that nothing depends on what comes later.

The clock is the order of the first module's own nodes, where a whole loop is one moment. An importer's earlier calls
are one moment after those, and then come the nodes of its last call. A function runs whenever its callers do.
"""

import ast
import math
from collections.abc import Mapping

from clew.flow._slicer._routine import Activation
from clew.flow._slicer._store import Unit
from clew.flow._steps import Role
from clew.graph import predecessors, solve

Time = tuple[float, float]
"""The earliest and the latest moment."""
_NEVER: Time = (math.inf, -math.inf)
ALWAYS: Time = (0, math.inf)


def in_order(activation: Activation, first: int) -> dict[Unit, Time]:
    """Return the times within a body that runs once, from the moment `first` on."""
    steps = activation.routine.steps
    times = [(number, number) for number in range(len(steps.numbers))]
    leaving = {}
    for statement, span in steps.spans.items():  # An outer loop comes later, and overrules those within it.
        if isinstance(statement, ast.For | ast.AsyncFor | ast.While):
            times[span.start : span.stop] = [(span.start, span.stop - 1)] * len(span)
        elif isinstance(statement, ast.With | ast.AsyncWith):
            leaving.update(dict.fromkeys(statement.items, span.stop - 1))
    result: dict[Unit, Time] = {activation.start: (first, first)}
    for step, part in list(activation.routine.at_step.items())[1:]:
        syntax, owner = steps.syntax[step], steps.owners[step]
        number = owner if owner >= 0 else steps.numbers[syntax]
        last = len(times) - 1 if steps.roles[step] is Role.UNBIND else number
        end = leaving[syntax] if steps.roles[step] is Role.LEAVE else last
        result[activation.units[part]] = first + times[number][0], first + times[end][1]
    return result


def spread(units: list[Unit], runs: list[list[int]], fixed: Mapping[Unit, Time]) -> dict[Unit, Time]:
    """Pass the fixed times on to all that those units set running. `runs` has those by their positions."""
    # The start of a body whose times are fixed passes nothing on. A library may keep a callback for any later time.
    runs = [[] if unit.is_start and unit in fixed else others for unit, others in zip(units, runs, strict=True)]
    times = [fixed.get(unit) or ((math.inf, math.inf) if _is_callback(unit) else _NEVER) for unit in units]
    callers = predecessors(runs)

    def visit(number: int) -> bool:
        earliest, latest = old = times[number]
        for caller in callers[number]:
            earliest, latest = min(earliest, times[caller][0]), max(latest, times[caller][1])
        times[number] = old[0] if units[number] in fixed else earliest, latest
        return times[number] != old

    solve(runs, [number for number, unit in enumerate(units) if unit in fixed], visit)
    return dict(zip(units, times, strict=True))


def _is_callback(unit: Unit) -> bool:
    return unit.is_start and unit.home.is_callback
