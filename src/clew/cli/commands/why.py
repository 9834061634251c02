"""`clew why`: show the chain of causes behind a value."""

import argparse
from typing import NamedTuple

from clew.cli import running
from clew.cli.running import Launch
from clew.report.progress import working
from clew.slicing.criteria import Line, focus_on, line_of
from clew.tracing import Recording

__all__ = ["Request", "parse", "run"]

_MOST_STEPS = 400  # a tree can be as deep as it is long


class Request(NamedTuple):
    launch: Launch
    line: Line | None
    steps: int | None
    format: str


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.usage = f"clew why [OPTION...] {running.USAGE}"
    parser.description = "Run a program, and show the chain of causes behind a value, nearest first."
    parser.epilog = (
        "examples:\n  clew why --var total report.py orders.csv\n  clew why --var total --line rates.py:12 report.py"
    )
    running.add_arguments(parser)
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--line", metavar="FILE:LINE", help="show how this line reaches the value")
    view.add_argument("--steps", metavar="N", type=_steps, help="show up to N steps (default: 20)")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="(default: text)")
    options, launch = running.launch_of(parser, arguments)
    return Request(launch, None if options.line is None else line_of(options.line), options.steps, options.format)


def _steps(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= _MOST_STEPS:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {_MOST_STEPS}, not {text!r}")
    return int(text)


def run(request: Request) -> int:
    launch, line, steps, form = request
    output = launch.output()

    def answer(recording: Recording) -> None:
        from clew.report.why.answers import chain_answer, route_answer

        with working("following the causes"):
            focus = focus_on(recording, launch.criteria)
            found = (
                route_answer(focus, line, launch.shows_secrets)
                if line
                else chain_answer(focus, steps, launch.shows_secrets)
            )
        text = found.as_json() if form == "json" else found.as_text(output.has_colour)
        output.write(text, inputs=recording.texts)

    return launch.run(output, answer, whole=True, values=True, is_alone=form == "json")
