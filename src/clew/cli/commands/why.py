"""`clew why`: show the chain of causes behind a value."""

import argparse
import os
from typing import TYPE_CHECKING

from clew.cli import running
from clew.cli.running import split
from clew.errors import ClewError
from clew.report.progress import working
from clew.report.terminal import harmless
from clew.slicing.criteria import Line
from clew.slicing.trace import Trace, trace

if TYPE_CHECKING:
    from clew.report.why.chain import Row

__all__ = ["configure", "run", "split"]

_MOST_STEPS = 400  # a tree can be as deep as it is long


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "clew why [OPTION...] (SCRIPT | -m MODULE) [ARG...]"
    parser.description = "Run a program, and show the chain of causes behind a value, nearest first."
    parser.epilog = (
        "examples:\n  clew why --var total report.py orders.csv\n  clew why --var total --line rates.py:12 report.py"
    )
    running.add_arguments(parser)
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--line", metavar="FILE:LINE", type=_line, help="show how this line reaches the value")
    view.add_argument("--steps", metavar="N", type=_steps, help="show up to N steps (default: 20)")


def _line(text: str) -> Line:
    file, line, name = running.place(text)
    if name:
        raise argparse.ArgumentTypeError(f"expected FILE:LINE, not {text!r}")
    return Line(file, line)


def _steps(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= _MOST_STEPS:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {_MOST_STEPS}, not {text!r}")
    return int(text)


def _chain(traced: Trace, steps: int | None, home: str) -> tuple[list["Row"], str]:
    from clew.report.why.chain import chain_rows
    from clew.slicing.why import STEPS, explain

    chain = explain(traced.mark, traced.tracer, steps or STEPS)
    rows = chain_rows(chain, home)
    if not rows:
        return [], "No traced line had a part in it."
    every = list(chain.steps)
    for step in every:
        every += step.causes
    hint = "; --steps N shows more of it" * bool(chain.more or any(step.more for step in every))
    return rows, f"The slice has {chain.lines:,} line{'s' * (chain.lines != 1)}{hint}."


def _route(traced: Trace, wanted: Line, home: str) -> tuple[list["Row"], str]:
    from clew.report.why.chain import route_rows
    from clew.slicing.why import route

    path = wanted.path_among(traced.slice.executed)
    steps = route(traced.mark, traced.tracer, wanted.names, wanted.line)
    place = harmless(f"{wanted.file}:{wanted.line}")
    if steps:
        way = "control" if any(step.is_control for step in steps) else "data"
        return route_rows(steps, home), f"{place} reaches the value through {way}."
    if wanted.line > len(traced.tracer.texts.get(path, b"").splitlines()) > 0:
        raise ClewError(f"{wanted.file} has no line {wanted.line}")
    ran = wanted.line in traced.slice.executed[path]
    return [], f"{place} does not reach the value: {'it ran, but had no part in it' if ran else 'it never ran'}."


def run(options: argparse.Namespace) -> int:
    home, program = os.getcwd(), running.program_of(options)
    output, criterion = running.output_of(options, program), running.criterion_of(options)
    mode = {"data_only": options.data_only, "keep_whole": True, "values": True}
    traced = trace(program, criterion, options.source, memory=options.memory, **mode)

    from clew.report.why.chain import as_coloured, as_plain

    with working("following the causes"):
        rows, ending = _route(traced, options.line, home) if options.line else _chain(traced, options.steps, home)
    chain = as_coloured(rows) if output.has_colour else as_plain(rows)
    output.write(chain + "\n" * bool(rows) + ending + "\n", inputs=traced.tracer.texts)
    return running.finish(traced)
