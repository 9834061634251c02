"""`clew why`: show the chain of causes behind a value."""

import argparse
from typing import TYPE_CHECKING, NamedTuple

from clew.cli import running
from clew.cli.running import Launch
from clew.errors import ClewError
from clew.report.progress import working
from clew.report.terminal import harmless
from clew.slicing.criteria import Line, roots_of
from clew.tracing import Recording

if TYPE_CHECKING:
    from clew.report.why.chain import Row

__all__ = ["Request", "parse", "run"]

_MOST_STEPS = 400  # a tree can be as deep as it is long


class Request(NamedTuple):
    launch: Launch
    line: Line | None
    steps: int | None


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.usage = "clew why [OPTION...] (SCRIPT | -m MODULE) [ARG...]"
    parser.description = "Run a program, and show the chain of causes behind a value, nearest first."
    parser.epilog = (
        "examples:\n  clew why --var total report.py orders.csv\n  clew why --var total --line rates.py:12 report.py"
    )
    running.add_arguments(parser)
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--line", metavar="FILE:LINE", type=_line, help="show how this line reaches the value")
    view.add_argument("--steps", metavar="N", type=_steps, help="show up to N steps (default: 20)")
    options, launch = running.launch_of(parser, arguments)
    return Request(launch, options.line, options.steps)


def _line(text: str) -> Line:
    file, line, name = running.place(text)
    if name:
        raise argparse.ArgumentTypeError(f"expected FILE:LINE, not {text!r}")
    return Line.at(file, line)


def _steps(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= _MOST_STEPS:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {_MOST_STEPS}, not {text!r}")
    return int(text)


def _chain(recording: Recording, launch: Launch, steps: int | None) -> tuple[list["Row"], str]:
    from clew.report.why.chain import chain_rows
    from clew.slicing.why import STEPS, explain

    chain = explain(recording, roots_of(recording, launch.criteria), steps or STEPS, launch.shows_secrets)
    rows = chain_rows(chain, launch.home)
    if not rows:
        return [], "No traced line had a part in it."
    hint = "; --steps N shows more of it" * bool(chain.more or any(cause.more for cause in chain.breadth_first()))
    return rows, f"The slice has {chain.lines:,} line{'s' * (chain.lines != 1)}{hint}."


def _route(recording: Recording, launch: Launch, wanted: Line) -> tuple[list["Row"], str]:
    from clew.report.why.chain import route_rows
    from clew.slicing.why import route

    roots, line = roots_of(recording, launch.criteria), wanted.watchpoint.line
    path = wanted.path_among(recording.executed)
    causes = route(recording, roots, wanted.watchpoint.is_in, line, launch.shows_secrets)
    place = harmless(str(wanted))
    if causes:
        way = "control" if any(cause.is_control for cause in causes) else "data"
        return route_rows(causes, launch.home), f"{place} reaches the value through {way}."
    if line > len(recording.texts.get(path, b"").splitlines()) > 0:
        raise ClewError(f"{wanted.file} has no line {line}")
    ran = line in recording.executed[path]
    return [], f"{place} does not reach the value: {'it ran, but had no part in it' if ran else 'it never ran'}."


def run(request: Request) -> int:
    launch, line, steps = request
    output = launch.output()

    def answer(recording: Recording) -> None:
        from clew.report.why.chain import as_coloured, as_plain

        with working("following the causes"):
            rows, ending = _route(recording, launch, line) if line else _chain(recording, launch, steps)
        chain = as_coloured(rows) if output.has_colour else as_plain(rows)
        output.write(chain + "\n" * bool(rows) + ending + "\n", inputs=recording.texts)

    return launch.run(output, answer, whole=True, values=True)
