"""`clew slice`: show the lines that produced a value."""

import argparse
import os

from clew.cli import running
from clew.cli.running import split
from clew.errors import ClewError
from clew.files import Content
from clew.report.progress import working
from clew.report.slice.sliced import Sliced, as_json, from_dynamic
from clew.report.slice.text import as_text
from clew.slicing.program import Program, Surroundings
from clew.slicing.trace import Trace, trace

__all__ = ["configure", "run", "split"]

_GRAPH_FORMATS = ("html", "dot", "py")


def configure(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument("--forward", action="store_true", help="show instead what the line of --at went on to affect")
    parser.add_argument("--static", action="store_true", help="do not run it: show what may matter on any run")


def _document(sliced: Sliced, traced: Trace | None, options: argparse.Namespace, home: str, main_file: str) -> str:
    from clew.cli import _formats

    if options.format == "html" or not traced:
        return _formats.as_page(sliced, traced, options, home)
    return _formats.as_dot(sliced, traced, home) if options.format == "dot" else _formats.as_program(traced, main_file)


def _check_format(options: argparse.Namespace) -> None:
    refused = {"dot": ("static", "forward"), "py": ("static", "forward", "data_only")}
    for flag in refused.get(options.format, ()):
        if getattr(options, flag):
            raise ClewError(f"--format {options.format} cannot be used with --{flag.replace('_', '-')}")


def _main_file(program: Program) -> str:
    with Surroundings(program).swapped():
        return program.main_file()


def _static(program: Program, options: argparse.Namespace, home: str) -> Sliced:
    from clew.cli._static import slice_statically

    if options.printed is not None or options.hit or options.source:
        raise ClewError("--static does not run the program, so it cannot take --printed, --hit or --source")
    script = _main_file(program) if program.is_module else program.target
    return slice_statically(script, options.var, options.at, options.forward, options.data_only, home)


def run(options: argparse.Namespace) -> int:
    home, program = os.getcwd(), running.program_of(options)
    _check_format(options)
    output = running.output_of(options, program, Content.SOURCE if options.format == "py" else Content.OTHER)
    is_document = options.format in _GRAPH_FORMATS
    main_file = os.path.realpath(_main_file(program)) if options.format == "py" else ""
    traced = None
    if not options.static:
        criterion = running.criterion_of(options, options.forward)
        mode = {"data_only": options.data_only, "forward": options.forward}
        keep_whole = is_document and not options.forward
        traced = trace(program, criterion, options.source, memory=options.memory, keep_whole=keep_whole, **mode)
    with working("making the slice"):
        sliced = from_dynamic(traced.slice, traced.tracer.texts, home) if traced else _static(program, options, home)
        document = _document(sliced, traced, options, home, main_file) if is_document else None
    if document is None:
        document = as_json(sliced) if options.format == "json" else as_text(sliced, output.has_colour)
    inputs = traced.tracer.texts if traced else [file.path for file in sliced.files]
    output.write(document, is_document=is_document, inputs=inputs)
    return running.finish(traced) if traced else 0
