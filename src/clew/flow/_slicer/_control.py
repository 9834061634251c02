"""Control dependence within one activation, where an exception is a branch only if something may come of it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clew.flow._slicer._routine import Activation, Part, Routine
from clew.flow._slicer._store import Unit
from clew.flow._steps import EXCEPTION, FAULT, Role
from clew.flow._syntax import walk
from clew.graph import control_dependence


class Control(NamedTuple):
    """All that an activation's control dependence takes from the rest of the program."""

    may_throw: bool
    """Whether it matters that the body ends by an exception."""
    leaving: frozenset[Part]
    """The parts whose exceptions matter to a caller."""
    catching: frozenset[Part]
    """The parts whose exceptions the body itself may catch."""
    calling: frozenset[Part]
    """The parts that call the project's own code."""


def controllers(routine: Routine, control: Control) -> dict[Part, set[Part]]:
    """Return the parts that decide directly whether each one runs."""
    steps, parts = routine.steps, routine.at_step
    # Whether the program goes on after an exception is for an `__exit__` to say, if the project has it.
    asking = {step for step, part in parts.items() if steps.roles[step] is Role.LEAVE and part in control.calling}
    exits = [step for step, kind in steps.ends if control.may_throw or step in asking or not kind & EXCEPTION]
    successors: list[list[int]] = [[] for _ in steps.edges]
    for step, part in parts.items():
        matters = part in control.leaving or part in control.catching
        successors[step] = [target for target, kind in routine.edges[step] if matters or kind != FAULT]
        if steps.fallible[step] and part in control.leaving and all(kind != FAULT for _, kind in steps.edges[step]):
            exits.append(step)
    branches = control_dependence(successors, exits)
    result: dict[Part, set[Part]] = {part: set() for part in parts.values() if part is not routine.start}
    for step, part in parts.items():
        if step:
            result[part].update(parts[branch] for branch in branches[step])
    return result


def protected(activation: Activation) -> set[Part]:
    """Return the parts whose exceptions their own body may catch or see."""
    routine = activation.routine
    nodes = {node for _, span, _ in _guards(activation) for node in span}
    for statement, span in routine.steps.spans.items():
        final = (node for last in getattr(statement, "finalbody", ()) for node in walk(last))
        if any(isinstance(node, ast.Return | ast.Break | ast.Continue) for node in final):
            nodes.update(span)
    if not nodes:
        return set()
    owners, numbers, syntax = routine.steps.owners, routine.steps.numbers, routine.steps.syntax
    steps = routine.at_step.items()
    return {
        part for step, part in steps if step and (numbers[syntax[step]] if owners[step] < 0 else owners[step]) in nodes
    }


def catchers(activation: Activation) -> Iterator[tuple[Part, set[Part], bool]]:
    """Yield each part that takes exceptions, those that may raise them, and whether it keeps the exception."""
    steps = activation.routine.steps
    raisers: dict[int, set[Part]] = defaultdict(set)
    for step, part in activation.routine.at_step.items():
        if steps.fallible[step]:
            raisers[steps.owners[step]].add(part)
    for catcher, nodes, keeps_exception in _guards(activation):
        yield catcher, {part for node in nodes for part in raisers[node]}, keeps_exception


def _may_swallow(leaving: Unit) -> bool:
    return bool(leaving.callees or leaving.catches)


def _guards(activation: Activation) -> Iterator[tuple[Part, range, bool]]:
    routine = activation.routine
    for statement, span in routine.steps.spans.items():
        if isinstance(statement, ast.Try | ast.TryStar):
            for handler in statement.handlers:
                if part := routine.doing.get((Role.RUN, handler)):
                    yield part, range(span.start, routine.steps.numbers[statement.handlers[0]]), bool(handler.name)
        elif isinstance(statement, ast.With | ast.AsyncWith):
            for item in statement.items:
                if (part := routine.doing.get((Role.LEAVE, item))) and _may_swallow(activation.units[part]):
                    yield part, span, False
