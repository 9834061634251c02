"""What the commands that run a program share: its place on the command line, the criteria, and the running."""

import argparse
import os
import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from clew.cli.output import Output, StandardStream
from clew.errors import ClewError
from clew.files import Content
from clew.report.progress import Counter
from clew.slicing.criteria import Criterion, Outcome, criteria_of, interest_in
from clew.tracing import Folding, Keeping, Recording, read_settings
from clew.tracing.launch.interest import Interest
from clew.tracing.launch.program import Program
from clew.tracing.launch.whole import record_program

USAGE = "(SCRIPT | -m MODULE | COMMAND) [ARG...]"
_CRITERIA = ("--var", "--at", "--printed", "--not", "--from")


class Launch(NamedTuple):
    """A program to run or a recording of one, and what is asked of it."""

    program: Program
    recorded: str | None
    criteria: Sequence[Criterion]
    question: Folding
    sources: Sequence[str]
    memory: int | None
    most_megabytes: int
    shows_secrets: bool
    destination: str | None
    home: str
    """The working directory, which the program may change."""

    @property
    def command(self) -> str:
        target, is_module, arguments, command = self.program
        words = ["-m"] * is_module + [os.path.basename(command) if command else target]
        return shlex.join([*words, *arguments * self.shows_secrets])

    def megabytes(self) -> int:
        return self.memory or read_settings(self.home).memory

    def output(self, content: Content = Content.OTHER) -> Output:
        return Output(
            self.destination, content, [] if self.program.is_module else [self.recorded or self.program.target]
        )

    def run(
        self,
        output: Output,
        answer: Callable[[Recording], None],
        *,
        whole: bool,
        values: bool = False,
        is_alone: bool = False,
    ) -> int:
        """Return the program's status, or 2 if there was no answer. `whole` asks for the graph itself.

        An answer that `is_alone` on standard output is for another program to read.
        """
        errors = StandardStream("stderr", "standard error")

        def answer_asked(recording: Recording) -> None:
            if recording.cut and not self.recorded:
                raise ClewError(f"the recording ended early, as {recording.cut}. `clew slice` has no such limit")
            answer(recording.without_control() if self.question.data_only else recording)
            if recording.cut:
                errors.tell(f"this is about the run only until its recording ended, as {recording.cut}")

        if self.recorded is not None:
            from clew.tracing.recording.file import read

            answer_asked(read(self.recorded))
            return 0
        interest = interest_in(self.criteria)
        interest = interest._replace(values=values or interest.values)
        return self.record(output, answer_asked, interest, whole or interest.values, errors, is_alone)

    def record(
        self,
        output: Output,
        answer: Callable[[Recording], None],
        interest: Interest,
        whole: bool,
        errors: StandardStream,
        is_alone: bool = False,
    ) -> int:
        errors.hold()
        output.standard.hold()
        if is_alone and output.is_standard:
            output.standard.divert(errors)
        counter = Counter(errors.write) if whole and errors.is_terminal() else None
        misplaced = [word for word in self.program.arguments if word.partition("=")[0] in _CRITERIA]

        def conclude(run: Recording | ClewError) -> int | None:
            if counter:
                counter.clear()
            if misplaced and interest.printed is not None and isinstance(self.criteria[0], Outcome):
                errors.tell(f"{misplaced[0].partition('=')[0]} went to the program; clew's options go before its name")
            try:
                if isinstance(run, ClewError):
                    raise run
                answer(run._replace(origin=run.origin._replace(home=self.home, command=self.command)))
            except ClewError as error:
                errors.tell(str(error))
                return 2
            return None

        sink = Keeping(None, self.most_megabytes, counter.show if counter else None) if whole else self.question
        observed = interest._replace(before_write=counter.clear if counter else None)
        return record_program(self.program, conclude, observed, sink, self.sources, self.memory)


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


def add_criteria(group: argparse._ArgumentGroup, meanings: dict[str, str]) -> None:
    metavars = {"--var": "EXPR", "--at": "FILE:LINE[:NAME]", "--printed": "TEXT", "--not": "FILE:LINE"}
    for flag, meaning in meanings.items():
        group.add_argument(flag, metavar=metavars[flag], action="append", default=[], help=meaning)
    group.add_argument("--hit", metavar="N", type=_positive, help="with --at, the Nth execution instead of the last")
    group.add_argument("--when", metavar="COND", help="with --at, the last execution at which COND held")


def add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source", metavar="PACKAGE_OR_DIR", action="append", default=[], help="trace this too; may be repeated"
    )
    parser.add_argument("--memory", metavar="MB", type=_positive, help="memory for the dependence graph (default: 256)")
    parser.add_argument(
        "--max-size",
        metavar="MB",
        type=_positive,
        default=Keeping().megabytes,
        help="disk for the recording (default: %(default)s)",
    )
    parser.add_argument("--show-secrets", action="store_true", help="show passwords, tokens and the environment's text")
    parser.set_defaults(forward=False, data_only=False, recorded=None, part=None, printed=[], **{"not": []})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_running(parser)
    group = parser.add_argument_group(
        "criteria", "Give any number. With none it is the uncaught exception, or else everything printed."
    )
    meanings = {
        "--var": "the final value of a global of the main module, or a part of one, such as rows[1].cents",
        "--printed": "the last write to standard output or standard error that holds TEXT",
        "--at": "a line, or one name read there",
        "--not": "what kept a line from running",
    }
    add_criteria(group, meanings)
    group.add_argument("--part", metavar="TEXT", help="with --var or --printed, only what made that part of the string")
    parser.add_argument("--from", metavar="FILE", dest="recorded", help="answer from a recording, and run nothing")
    parser.add_argument("--data-only", action="store_true", help="leave out the branches that decided what ran")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE instead of standard output")


def _program_of(words: list[str]) -> Program:
    if words[:1] == ["-m"] and words[1:]:
        return Program(words[1], True, tuple(words[2:]))
    if not words or words == ["-m"]:
        raise ClewError("name a script, a command, or a module with -m")
    if words[0].startswith("-m"):
        return Program(words[0][2:], True, tuple(words[1:]))
    return Program.named(words[0], tuple(words[1:]))


def launch_of(parser: argparse.ArgumentParser, arguments: list[str]) -> tuple[argparse.Namespace, Launch]:
    own, words = split(parser, arguments)
    options = parser.parse_args(own)
    if options.recorded is not None and (words or options.source):
        raise ClewError("--from runs nothing, so it takes neither a program nor --source")
    asked = options.var, options.at, options.printed, getattr(options, "not")
    return options, Launch(
        _program_of(words) if options.recorded is None else Program(""),
        options.recorded,
        criteria_of(*asked, part=options.part, hit=options.hit or 0, when=options.when, forward=options.forward),
        Folding(options.data_only, options.forward),
        options.source,
        options.memory,
        options.max_size,
        options.show_secrets,
        options.output,
        os.getcwd(),
    )
