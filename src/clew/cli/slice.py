"""`clew slice`: show the lines that produced a value."""

import argparse
import os

from clew.cli import _running
from clew.cli._running import Destination, split
from clew.errors import ClewError
from clew.report.sliced import Sliced, SlicedFile, as_json, from_dynamic, shown_path
from clew.report.terminal import write_text
from clew.slicing.program import Program, Surroundings
from clew.slicing.trace import trace

__all__ = ["configure", "run", "split"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "clew slice [OPTION...] (SCRIPT | -m MODULE) [ARG...]"
    parser.description = "Run a program, and show the lines that produced a value."
    parser.epilog = "example:\n  clew slice --var total report.py orders.csv"
    _running.add_arguments(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="(default: text)")
    parser.add_argument("--forward", action="store_true", help="show instead what the line of --at went on to affect")
    parser.add_argument("--static", action="store_true", help="do not run it: show what may matter on any run")


def _write(sliced: Sliced, options: argparse.Namespace, destination: Destination) -> None:
    with destination.open() as stream:
        if options.format == "json":
            stream.write(as_json(sliced))
        else:
            write_text(sliced, stream)


def _static(program: Program, options: argparse.Namespace, home: str) -> Sliced:
    import ast

    from clew.cli._static import slice_statically
    from clew.cli._target import read_target

    if options.printed is not None or options.hit or options.source:
        raise ClewError("--static does not run the program, so it cannot take --printed, --hit or --source")
    with Surroundings(program).swapped():
        script = program.main_file() if program.is_module else program.target
    found = slice_statically(script, options.var, options.at, options.forward, options.data_only)
    target = read_target(script)
    statements = sorted({*found.lines, *(node.lineno for node in ast.walk(target.tree) if isinstance(node, ast.stmt))})
    file = SlicedFile(shown_path(script, home), target.text, found.lines, statements, {})
    return Sliced([file], found.assumptions, is_static=True)


def run(options: argparse.Namespace) -> int:
    home, program = os.getcwd(), _running.program_of(options)
    destination = Destination(options.output, program)
    if options.static:
        _write(_static(program, options, home), options, destination)
        return 0
    criterion = _running.criterion_of(options, options.forward)
    traced = trace(
        program, criterion, options.source, memory=options.memory, data_only=options.data_only, forward=options.forward
    )
    _write(from_dynamic(traced.slice, traced.tracer.texts, home), options, destination)
    return _running.finish(traced)
