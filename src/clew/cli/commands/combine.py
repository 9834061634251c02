"""`clew combine`: merge checked coverage from several runs."""

import argparse
import glob
import os
from typing import NamedTuple

from clew.checked.combining import combined
from clew.checked.project import Project
from clew.checked.results import DEFAULT_FILE, LOCK_SUFFIX, Results, results_file
from clew.cli.output import Output
from clew.errors import ClewError
from clew.report.terminal import harmless

__all__ = ["Request", "parse", "run"]


class Request(NamedTuple):
    inputs: list[str]
    output: str
    rcfile: str | None


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.description = "Merge the checked coverage of several runs. The inputs are kept."
    parser.epilog = "example:\n  clew combine linux/.checked macos/.checked && clew report"
    meaning = f"results, or a directory of files named {DEFAULT_FILE}* (default: {DEFAULT_FILE}.*)"
    parser.add_argument("inputs", nargs="*", metavar="PATH", help=meaning)
    parser.add_argument(
        "-o",
        "--output",
        default=results_file(),
        metavar="FILE",
        help=f"(default: $CLEW_CHECKED_FILE, or {DEFAULT_FILE})",
    )
    parser.add_argument(
        "--rcfile", metavar="FILE", help="the settings of coverage.py, if they are not in a usual place"
    )
    return Request(**vars(parser.parse_args(arguments)))


def _matching(pattern: str) -> list[str]:
    if paths := sorted(each for each in glob.glob(pattern) if not each.endswith(LOCK_SUFFIX)):
        return paths
    raise ClewError(f"there are no results to combine: nothing matches {pattern}")


def _files(given: str) -> list[str]:
    """The shells of Windows leave a pattern to the command."""
    if os.path.isdir(given):
        return _matching(os.path.join(glob.escape(given), f"{DEFAULT_FILE}*"))
    return [given] if os.path.exists(given) or given == glob.escape(given) else _matching(given)


def run(request: Request) -> int:
    paths = [path for given in request.inputs for path in _files(given)] or _matching(
        f"{glob.escape(results_file())}.*"
    )
    project, parts = Project(os.path.realpath(os.curdir), request.rcfile), [Results() for _ in paths]
    for part, results in zip(parts, map(Results.load, paths), strict=True):
        part.merge(results, project.mapping(results.paths()))
    combined(parts).save(request.output)
    Output().write(f"Combined {len(paths)} file{'s' * (len(paths) != 1)} into {harmless(request.output)}\n")
    return 0
