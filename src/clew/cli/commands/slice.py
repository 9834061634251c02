"""`clew slice`: show the lines that produced a value. Views are imported once the program has ended."""

import argparse
import os
from importlib.util import decode_source
from typing import NamedTuple

from clew.cli import running
from clew.cli.output import Output
from clew.cli.running import Launch
from clew.errors import ClewError
from clew.files import Content
from clew.report.progress import working
from clew.report.slice.sliced import Sliced, as_json, from_dynamic
from clew.report.slice.text import as_text
from clew.slicing.criteria import Line, roots_of
from clew.slicing.result import slice_of
from clew.tracing import Recording

__all__ = ["Request", "parse", "run"]

_GRAPH_FORMATS = ("html", "dot", "py")
_REFUSED = {"dot": ("static", "forward"), "py": ("static", "forward", "data_only")}


class Request(NamedTuple):
    launch: Launch
    format: str
    is_static: bool
    whole_files: bool


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.usage = "clew slice [OPTION...] (SCRIPT | -m MODULE) [ARG...]"
    parser.description = "Run a program, and show the lines that produced a value."
    parser.epilog = (
        "examples:\n  clew slice --var total report.py orders.csv\n  clew slice --format html -o slice.html report.py"
    )
    running.add_arguments(parser)
    parser.add_argument(
        "--format",
        choices=("text", "json", *_GRAPH_FORMATS),
        default="text",
        help="html is a page to explore, dot the dependence graph, py a cut-down program (default: text)",
    )
    parser.add_argument("--whole-files", action="store_true", help="put the lines outside the slice in the page too")
    parser.add_argument("--forward", action="store_true", help="show instead what the line of --at went on to affect")
    parser.add_argument("--static", action="store_true", help="do not run it: show what may matter on any run")
    options, launch = running.launch_of(parser, arguments)
    for flag in _REFUSED.get(options.format, ()):
        if getattr(options, flag):
            raise ClewError(f"--format {options.format} cannot be used with --{flag.replace('_', '-')}")
    if options.static and (options.printed or options.hit or options.source):
        raise ClewError("--static does not run the program, so it cannot take --printed, --hit or --source")
    if options.static and not (options.var or options.at):
        raise ClewError("--static needs either --var NAME or --at FILE:LINE[:NAME]")
    if options.forward and not options.static and not all(isinstance(each, Line) for each in launch.criteria):
        raise ClewError("--forward needs --at FILE:LINE, and takes no other criterion")
    return Request(launch, options.format, options.static, options.whole_files)


def _title(request: Request) -> str:
    import shlex

    launch, (target, is_module, arguments) = request.launch, request.launch.program
    kind = (
        "What follows from" if launch.question.forward else "What may lead to" if request.is_static else "What led to"
    )
    words = ["-m"] * is_module + [target, *arguments * launch.shows_secrets]
    return f"{kind} {' and '.join(map(str, launch.criteria))} in {shlex.join(words)}"


def _as_page(sliced: Sliced, recording: Recording | None, request: Request) -> str:
    """A page with no dependences is still worth having."""
    from clew.report.slice.page import as_html
    from clew.slicing.dependences import dependences

    graph, notice = None, "Only a backward slice of a run has dependences to follow."
    if recording and not request.launch.question.forward:
        try:
            graph, notice = dependences(recording, roots_of(recording, request.launch.criteria)), ""
        except ClewError as error:
            notice = f"This is the slice alone: {error}."
    return as_html(sliced, graph, request.launch.home, _title(request), notice, request.whole_files)


def _as_dot(sliced: Sliced, recording: Recording, launch: Launch) -> str:
    from clew.report.slice.graph import diagram_of
    from clew.slicing.dependences import dependences

    return diagram_of(sliced, dependences(recording, roots_of(recording, launch.criteria)), launch.home).as_dot()


def _as_program(recording: Recording, launch: Launch, main_file: str) -> str:
    """How the program ended is kept too, as that may be all that stops a loop."""
    from clew.slicing.runnable import needed_statements
    from clew.slicing.statements import Statements

    roots = [*roots_of(recording, launch.criteria), recording.ending.node]
    path = next((each for each in recording.executed if os.path.realpath(each) == main_file), None)
    if path is None:
        raise ClewError(f"{main_file} was not traced, so there is nothing to cut it down by")
    statements = Statements(decode_source(recording.texts[path]))
    return statements.text_with(needed_statements(statements, path, recording, roots))


def _view(sliced: Sliced, recording: Recording | None, request: Request, output: Output) -> str:
    if request.format == "html":
        return _as_page(sliced, recording, request)
    if recording and request.format == "dot":
        return _as_dot(sliced, recording, request.launch)
    return as_json(sliced) if request.format == "json" else as_text(sliced, output.has_colour)


def run(request: Request) -> int:
    launch, is_document = request.launch, request.format in _GRAPH_FORMATS
    output = launch.output(Content.SOURCE if request.format == "py" else Content.OTHER)
    if request.is_static:
        from clew.cli.static import sliced_of

        with working("making the slice"):
            sliced = sliced_of(launch)
            text = _view(sliced, None, request, output)
        output.write(text, is_document=is_document, inputs=[file.path for file in sliced.files])
        return 0
    main_file = os.path.realpath(launch.program.find_main_file()) if request.format == "py" else ""

    def answer(recording: Recording) -> None:
        with working("making the slice"):
            if request.format == "py":
                text = _as_program(recording, launch, main_file)
            else:
                found = slice_of(recording, launch.criteria, launch.question.forward)
                sliced = from_dynamic(found, recording.texts, launch.home, launch.shows_secrets)
                text = _view(sliced, recording, request, output)
        output.write(text, is_document=is_document, inputs=recording.texts)

    return launch.run(output, answer, whole=is_document and not launch.question.forward)
