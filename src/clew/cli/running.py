"""What the commands that run a program share: its place on the command line, the criterion, and how they end."""

import argparse
import sys

from clew.cli.output import Output
from clew.errors import ClewError
from clew.files import Content
from clew.slicing.criteria import Criterion, Line, Outcome, Printed, Variable
from clew.slicing.program import Program
from clew.slicing.trace import Trace

_WITHOUT_VALUE = ("-h", "--help", "--data-only", "--forward", "--static")


def split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return clew's own arguments, and the program with its arguments, which argparse is not to see."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-") and not arguments[index].startswith("-m"):
        word = arguments[index]
        if word == "--":
            return arguments[:index], arguments[index + 1 :]
        index += 1 if word in _WITHOUT_VALUE or "=" in word or (word[1:2] != "-" and len(word) > 2) else 2
    return arguments[:index], arguments[index:]


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 31:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def place(text: str) -> tuple[str, int, str | None]:
    """Parse FILE:LINE[:NAME]."""
    rest, _, last = text.rpartition(":")
    name = last if last.isidentifier() else None
    file, _, line = (rest if name else text).rpartition(":")
    if not file or not line.isdecimal():
        raise argparse.ArgumentTypeError(f"expected FILE:LINE or FILE:LINE:NAME, not {text!r}")
    return file, _positive(line), name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("criterion (by default the uncaught exception, or else everything printed)")
    criterion = group.add_mutually_exclusive_group()
    criterion.add_argument("--var", metavar="NAME", help="the final value of a global of the main module")
    criterion.add_argument("--at", metavar="FILE:LINE[:NAME]", type=place, help="a line, or one name read there")
    criterion.add_argument("--printed", metavar="TEXT", help="the last write to standard output that holds TEXT")
    group.add_argument("--hit", metavar="N", type=_positive, help="with --at, the Nth execution instead of the last")
    parser.add_argument(
        "--source", metavar="PACKAGE_OR_DIR", action="append", default=[], help="trace this too; may be repeated"
    )
    parser.add_argument("--memory", metavar="MB", type=_positive, help="memory for the dependence graph (default: 256)")
    parser.add_argument("--data-only", action="store_true", help="leave out the branches that decided what ran")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE instead of standard output")


def program_of(options: argparse.Namespace) -> Program:
    words = options.program
    if words[:1] == ["-m"] and words[1:]:
        return Program(words[1], True, tuple(words[2:]))
    if not words or words == ["-m"]:
        raise ClewError("name a script, or a module with -m")
    is_module = words[0].startswith("-m")
    return Program(words[0][2:] if is_module else words[0], is_module, tuple(words[1:]))


def criterion_of(options: argparse.Namespace, forward: bool = False) -> Criterion:
    if options.at:
        file, line, name = options.at
        return Line(file, line, name, options.hit or 0, forward)
    if options.hit or forward:
        raise ClewError(f"{'--forward' if forward else '--hit'} needs --at FILE:LINE")
    if options.printed is not None:
        return Printed(options.printed)
    return Outcome() if options.var is None else Variable(options.var)


def output_of(options: argparse.Namespace, program: Program, content: Content = Content.OTHER) -> Output:
    output = Output(options.output, content, [] if program.is_module else [program.target])
    output.standard.hold()
    options.errors.hold()
    return output


def finish(trace: Trace) -> int:
    """Hand the process back to the program, to end as it would have."""
    trace.surroundings.swap()
    if isinstance(trace.ending.error, KeyboardInterrupt):
        sys.excepthook = lambda *shown_already: None
        raise KeyboardInterrupt  # the interpreter then dies by the signal, which is what a shell looks for
    return trace.ending.status
