"""The formats of `clew slice` that say more than which lines matter. This is imported once the program has ended."""

import argparse
import os
import shlex
from importlib.util import decode_source

from clew.errors import ClewError
from clew.report.slice.sliced import Sliced
from clew.slicing.dependences import dependences
from clew.slicing.trace import Trace


def _title(options: argparse.Namespace) -> str:
    place = options.at and ":".join(str(part) for part in options.at if part)
    printed = options.printed is not None and f"the printing of {options.printed!r}"
    subject = options.var or place or printed or "the outcome"
    hit = f", hit {options.hit}," if options.hit else ""
    kind = "What follows from" if options.forward else "What may lead to" if options.static else "What led to"
    return f"{kind} {subject}{hit} in {shlex.join(options.program)}"


def as_page(sliced: Sliced, traced: Trace | None, options: argparse.Namespace, home: str) -> str:
    """A page with no dependences is still worth having."""
    from clew.report.slice.page import as_html

    graph, notice = None, "Only a backward slice of a run has dependences to follow."
    if traced and not options.forward:
        try:
            graph, notice = dependences(traced.mark, traced.tracer), ""
        except ClewError as error:
            notice = f"This is the slice alone: {error}."
    return as_html(sliced, graph, home, _title(options), notice)


def as_dot(sliced: Sliced, traced: Trace, home: str) -> str:
    from clew.report.slice.graph import diagram_of

    return diagram_of(sliced, dependences(traced.mark, traced.tracer), home).as_dot()


def as_program(traced: Trace, main_file: str) -> str:
    """How the program ended is kept too, as that may be all that stops a loop."""
    from clew.slicing.runnable import needed_statements
    from clew.slicing.statements import Statements

    path = next((each for each in traced.slice.executed if os.path.realpath(each) == main_file), None)
    if path is None:
        raise ClewError(f"{main_file} was not traced, so there is nothing to cut it down by")
    statements = Statements(decode_source(traced.tracer.texts[path]))
    marks, executed = (traced.mark, traced.ending.mark), set(traced.slice.executed[path])
    return statements.text_with(needed_statements(statements, path, marks, traced.tracer, executed))
