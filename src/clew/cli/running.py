"""What the commands that run a program share: its place on the command line, the criteria, and the running."""

import argparse
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from clew.cli.output import Output, StandardStream
from clew.errors import ClewError
from clew.files import Content
from clew.slicing.criteria import Criterion, Line, Outcome, Printed, Variable, interest_in
from clew.tracing import Folding, Keeping, Program, Recording, record_program

_CRITERIA = ("--var", "--at", "--printed")


class Launch(NamedTuple):
    """A program to run, and what is asked of it."""

    program: Program
    criteria: Sequence[Criterion]
    question: Folding
    sources: Sequence[str]
    memory: int | None
    shows_secrets: bool
    destination: str | None
    home: str
    """The working directory, which the program may change."""

    def output(self, content: Content = Content.OTHER) -> Output:
        return Output(self.destination, content, [] if self.program.is_module else [self.program.target])

    def run(self, output: Output, answer: Callable[[Recording], None], *, whole: bool, values: bool = False) -> int:
        """Return the program's status, or 2 if there was no answer. `whole` asks for the graph itself."""
        errors = StandardStream("stderr", "standard error")
        errors.hold()
        output.standard.hold()
        misplaced = [word for word in self.program.arguments if word.partition("=")[0] in _CRITERIA]

        def conclude(run: Recording | ClewError) -> int | None:
            if misplaced and isinstance(self.criteria[0], Outcome):
                errors.tell(f"{misplaced[0].partition('=')[0]} went to the program; clew's options go before its name")
            try:
                if isinstance(run, ClewError):
                    raise run
                answer(run.without_control() if self.question.data_only else run)
            except ClewError as error:
                errors.tell(str(error))
                return 2
            return None

        interest = interest_in(self.criteria)._replace(values=values)
        sink = Keeping(self.question) if whole else self.question
        return record_program(self.program, conclude, interest, sink, self.sources, self.memory)


def split(parser: argparse.ArgumentParser, arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return clew's own arguments, and the program with its arguments, which argparse is not to see."""
    switches = [word for action in parser._actions if action.nargs == 0 for word in action.option_strings]
    index = 0
    while index < len(arguments) and arguments[index].startswith("-") and not arguments[index].startswith("-m"):
        word = arguments[index]
        if word == "--":
            return arguments[:index], arguments[index + 1 :]
        is_switch = any(each.startswith(word) for each in switches)
        index += 1 if is_switch or "=" in word or (word[1:2] != "-" and len(word) > 2) else 2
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
    group = parser.add_argument_group(
        "criteria", "Give any number. With none it is the uncaught exception, or else everything printed."
    )
    for flag, metavar, kind, meaning in (
        ("--var", "NAME", str, "the final value of a global of the main module"),
        ("--at", "FILE:LINE[:NAME]", place, "a line, or one name read there"),
        ("--printed", "TEXT", str, "the last write to standard output that holds TEXT"),
    ):
        group.add_argument(flag, metavar=metavar, type=kind, action="append", default=[], help=meaning)
    group.add_argument("--hit", metavar="N", type=_positive, help="with --at, the Nth execution instead of the last")
    parser.add_argument(
        "--source", metavar="PACKAGE_OR_DIR", action="append", default=[], help="trace this too; may be repeated"
    )
    parser.add_argument("--memory", metavar="MB", type=_positive, help="memory for the dependence graph (default: 256)")
    parser.add_argument("--data-only", action="store_true", help="leave out the branches that decided what ran")
    parser.add_argument("--show-secrets", action="store_true", help="show passwords, tokens and the environment's text")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE instead of standard output")
    parser.set_defaults(forward=False)


def _program_of(words: list[str]) -> Program:
    if words[:1] == ["-m"] and words[1:]:
        return Program(words[1], True, tuple(words[2:]))
    if not words or words == ["-m"]:
        raise ClewError("name a script, or a module with -m")
    is_module = words[0].startswith("-m")
    return Program(words[0][2:] if is_module else words[0], is_module, tuple(words[1:]))


def launch_of(parser: argparse.ArgumentParser, arguments: list[str]) -> tuple[argparse.Namespace, Launch]:
    own, words = split(parser, arguments)
    options = parser.parse_args(own)
    if options.hit and not options.at:
        raise ClewError("--hit needs --at FILE:LINE")
    criteria: list[Criterion] = [*map(Variable, options.var), *map(Printed, options.printed)]
    criteria += [Line.at(file, line, name, options.hit or 0, options.forward) for file, line, name in options.at]
    return options, Launch(
        _program_of(words),
        criteria or [Outcome()],
        Folding(options.data_only, options.forward),
        options.source,
        options.memory,
        options.show_secrets,
        options.output,
        os.getcwd(),
    )
