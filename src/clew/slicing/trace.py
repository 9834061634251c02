"""Trace a whole program, in a process that is then given over to reporting on it."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from clew.slicing.criteria import Criterion, Outcome
from clew.slicing.program import Ending, Program, Surroundings, raising_instructions, run
from clew.slicing.result import DynamicSlice, executed_lines, sites_of
from clew.tracing import Mark, Options, Sources, Tracer, locate, read_settings


class Trace(NamedTuple):
    """A finished run."""

    ending: Ending
    mark: Mark
    """The criterion's node."""
    slice: DynamicSlice
    tracer: Tracer
    surroundings: Surroundings
    """Clew's are in place. Swap them once more before the interpreter exits, as the program's finalisers then run."""


def trace(
    program: Program,
    criterion: Criterion,
    sources: Iterable[str] = (),
    *,
    memory: int | None = None,
    data_only: bool = False,
    forward: bool = False,
    keep_whole: bool = False,
    values: bool = False,
) -> Trace:
    """Run the program and slice it. `keep_whole` asks for the graph itself, and `values` for the values in it."""
    home, process = os.getcwd(), os.getpid()
    settings = read_settings(home)
    settings = settings._replace(memory=memory or settings.memory)
    surroundings = Surroundings(program)

    def options(path: str) -> Options:
        return criterion.options(path)._replace(values=values)

    with surroundings.swapped():
        if program.is_module:
            program.compile()  # so that a mistake in it is told as ours are, and before anything runs
        added = [os.path.realpath(program.main_file()), *(path for source in sources for path in locate(source))]
        traced = Sources([home, program.directory], added, settings.untraced)
        tracer = Tracer(
            traced, settings, options, data_only=data_only, keep_whole=keep_whole, forward=forward, hit=criterion.hit
        )
        with tracer:
            with criterion.listening():
                ending = run(program, tracer, surroundings.namespace)
            for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
                with suppress(AttributeError, OSError, ValueError):
                    stream.flush()  # type: ignore[union-attr]
            if os.getpid() != process:  # a child that the program forked, and that has come to the same end
                raise SystemExit(ending.status)
            executed = executed_lines()
            mark = criterion.mark(ending, executed)
    raised = ending.error if isinstance(criterion, Outcome) and mark is ending.mark else None
    also = raising_instructions(raised) if raised else ()
    return Trace(
        ending, mark, DynamicSlice(tracer, sites_of(None if forward else mark), executed, also), tracer, surroundings
    )
