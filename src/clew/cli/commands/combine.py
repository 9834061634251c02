"""`clew combine`: merge checked coverage from several runs."""

import argparse
import glob
import os

from clew.checked.analysis import path_mapping
from clew.checked.results import DEFAULT_FILE, Results, results_file
from clew.cli.output import Output
from clew.errors import ClewError
from clew.report.terminal import harmless

__all__ = ["configure", "run"]


def configure(parser: argparse.ArgumentParser) -> None:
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


def _matching(pattern: str) -> list[str]:
    if paths := sorted(glob.glob(pattern)):
        return paths
    raise ClewError(f"there are no results to combine: nothing matches {pattern}")


def _files(given: str) -> list[str]:
    return _matching(os.path.join(glob.escape(given), f"{DEFAULT_FILE}*")) if os.path.isdir(given) else [given]


def run(options: argparse.Namespace) -> int:
    paths = [path for given in options.inputs for path in _files(given)] or _matching(
        f"{glob.escape(results_file())}.*"
    )
    combined = Results()
    for results in map(Results.load, paths):
        combined.merge(results, path_mapping(results.files, os.getcwd()))
    combined.save(options.output)
    Output().write(f"Combined {len(paths)} file{'s' * (len(paths) != 1)} into {harmless(options.output)}\n")
    return 0
