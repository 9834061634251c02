"""Join instrumented code to the engine, and say what the engine's site numbers stand for."""

from bisect import bisect_right
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from clew.tracing._engine import Program
from clew.tracing.instrumenter import Instrumented, Summary
from clew.tracing.models import Models


class Linked(NamedTuple):
    """One code object that has been given to the engine."""

    program: Program
    original: CodeType
    summary: Summary

    def take_lines(self) -> set[int]:
        """Return the lines that have run since the last call."""
        lines = self.summary.lines
        return {line for segment in self.program.take_ran(tuple(lines)) for line in lines[segment]}


class Place(NamedTuple):
    """The instructions of one site."""

    code: CodeType
    halves: tuple[int, ...]
    """Their offsets, plus one for the second half of an instruction that loads or stores two locals."""

    @property
    def offsets(self) -> tuple[int, ...]:
        return tuple(half & ~1 for half in self.halves)


# Instrumented code can outlive a trace and run in the next, so this lasts as long as the process.
_linked: list[Linked] = []
_first_sites: list[int] = []


def link(original: CodeType, instrumented: Instrumented, models: Models) -> CodeType:
    """Return code that is ready to run."""
    code, fields, inner = instrumented
    summary = Summary._make(fields)
    objects = list(summary.objects)
    for place, name in summary.models.items():
        objects[place] = models.of_instruction(name)
    program = Program(summary.words, tuple(objects), summary.variables, summary.layout)
    place = bisect_right(_first_sites, program.first_site)
    _first_sites.insert(place, program.first_site)
    _linked.insert(place, Linked(program, original, summary))
    # The original's own constants are used again, so that those which were one object still are.
    constants = [*original.co_consts, *code.co_consts[len(original.co_consts) : -1], program]
    for index, each in inner.items():
        constants[index] = link(original.co_consts[index], each, models)
    return code.replace(co_consts=tuple(constants))


def linked() -> Iterator[Linked]:
    return iter(_linked)


def place_of(site: int) -> Place | None:
    """Return the instructions of a site, unless it is an assumption."""
    index = bisect_right(_first_sites, site) - 1
    if index < 0:
        return None
    found, number = _linked[index], site - _first_sites[index]
    return Place(found.original, found.summary.sites[number]) if number < len(found.summary.sites) else None


def original_of(code: CodeType) -> CodeType:
    """Return the code that this was made from, or itself if it is not instrumented."""
    program = code.co_consts[-1] if code.co_consts else None
    return _linked[bisect_right(_first_sites, program.first_site) - 1].original if type(program) is Program else code
