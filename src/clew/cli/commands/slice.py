"""`clew slice`: show the lines that produced a value. Views are imported once the program has ended."""

import argparse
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
from clew.slicing.criteria import Focus, Line, Unrun, Variable, focus_on
from clew.slicing.result import slice_behind, slice_of
from clew.tracing import Recording

__all__ = ["Request", "parse", "run"]

_IN_A_WORKER = "may run another process, which is not followed"
_GRAPH_FORMATS = ("html", "dot", "py")
_REFUSED = {"dot": ("static", "forward"), "py": ("static", "forward", "data_only")}


class Request(NamedTuple):
    launch: Launch
    format: str
    is_static: bool
    whole_files: bool


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.usage = f"clew slice [OPTION...] {running.USAGE}"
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
    is_fine = (
        options.part
        or options.when
        or any(
            isinstance(each, Unrun) or (isinstance(each, Variable) and not each.name.isidentifier())
            for each in launch.criteria
        )
    )
    if options.static and (launch.recorded or is_fine):
        raise ClewError("--static takes a whole variable or a line, and not --from, --part, --when or --not")
    if options.forward and options.when and not launch.recorded:
        raise ClewError("--forward takes --when only with --from; make a recording with `clew record` first")
    if options.static and not (options.var or options.at):
        raise ClewError("--static needs either --var NAME or --at FILE:LINE[:NAME]")
    if options.forward and not options.static and not all(isinstance(each, Line) for each in launch.criteria):
        raise ClewError("--forward needs --at FILE:LINE, and takes no other criterion")
    return Request(launch, options.format, options.static, options.whole_files)


def _title(request: Request, command: str) -> str:
    launch = request.launch
    kind = (
        "What follows from" if launch.question.forward else "What may lead to" if request.is_static else "What led to"
    )
    return f"{kind} {' and '.join(map(str, launch.criteria))} in {command}"


def _as_dot(sliced: Sliced, focus: Focus, launch: Launch) -> str:
    from clew.report.slice.graph import diagram_of
    from clew.slicing.dependences import dependences

    graph = focus.recording.whole_graph("a diagram", focus.roots, launch.megabytes())
    return diagram_of(sliced, dependences(focus.recording, graph, focus.roots), focus.recording.origin.home).as_dot()


def _as_program(focus: Focus, launch: Launch) -> str:
    """How the program ended is kept too, as that may be all that stops a loop."""
    from clew.slicing.runnable import needed_statements
    from clew.slicing.statements import Statements

    recording, path = focus.recording, focus.recording.origin.main_file
    if path not in recording.executed:
        raise ClewError(f"{path} was not traced, so there is nothing to cut it down by")
    for site in recording.slice(focus.roots) & recording.assumptions.keys():
        if recording.assumptions[site].text.endswith(_IN_A_WORKER):
            raise ClewError(
                "a runnable slice holds one process, and this value may come from a worker; try --format text"
            )
    statements, roots = Statements(decode_source(recording.texts[path])), [*focus.roots, recording.ending.node]
    return statements.text_with(needed_statements(statements, path, recording, roots, launch.megabytes()))


def _view(sliced: Sliced, request: Request, output: Output, command: str, focus: Focus | None = None) -> str:
    if request.format == "html":
        from clew.report.slice.page import as_html

        return as_html(sliced, focus, _title(request, command), request.whole_files, request.launch.shows_secrets)
    if focus and request.format == "dot":
        return _as_dot(sliced, focus, request.launch)
    return as_json(sliced) if request.format == "json" else as_text(sliced, output.has_colour)


def _answer(recording: Recording, request: Request, output: Output) -> str:
    launch = request.launch
    focus = None if launch.question.forward else focus_on(recording, launch.criteria)
    if focus and request.format == "py":
        return _as_program(focus, launch)
    if focus and request.format == "html":
        from clew.report.slice.executions import excerpt

        excerpt(focus)  # the slice then takes no pass of its own
    found = slice_behind(focus) if focus else slice_of(recording, launch.criteria, forward=True)
    sliced = from_dynamic(found, recording.texts, recording.origin.home, launch.shows_secrets)
    return _view(sliced, request, output, recording.origin.command, focus)


def run(request: Request) -> int:
    launch, is_document = request.launch, request.format in _GRAPH_FORMATS
    output = launch.output(Content.SOURCE if request.format == "py" else Content.OTHER)
    if request.is_static:
        from clew.cli.static import sliced_of

        with working("making the slice"):
            sliced = sliced_of(launch)
            text = _view(sliced, request, output, launch.command)
        output.write(text, is_document=is_document, inputs=[file.path for file in sliced.files])
        return 0

    def answer(recording: Recording) -> None:
        with working("making the slice"):
            text = _answer(recording, request, output)
        output.write(text, is_document=is_document, inputs=recording.texts)

    whole = (is_document and not launch.question.forward) or any(isinstance(each, Unrun) for each in launch.criteria)
    return launch.run(
        output, answer, whole=whole, values=whole and request.format == "html", is_alone=request.format != "text"
    )
