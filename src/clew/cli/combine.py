"""`clew combine`: merge checked coverage from several runs."""

import argparse
import glob
import os

from clew.checked.analysis import path_mapping
from clew.checked.results import DEFAULT_FILE, Results
from clew.errors import ClewError

__all__ = ["configure", "run"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Merge the checked coverage of several runs. The inputs are kept."
    parser.epilog = "example:\n  clew combine linux/.checked macos/.checked && clew report"
    meaning = f"results, or a directory of files named {DEFAULT_FILE}* (default: {DEFAULT_FILE}.*)"
    parser.add_argument("inputs", nargs="*", metavar="PATH", help=meaning)
    parser.add_argument("-o", "--output", default=DEFAULT_FILE, metavar="FILE", help=f"(default: {DEFAULT_FILE})")


def _matching(pattern: str) -> list[str]:
    if paths := sorted(glob.glob(pattern)):
        return paths
    raise ClewError(f"there are no results to combine: nothing matches {pattern}")


def _files(given: str) -> list[str]:
    return _matching(os.path.join(glob.escape(given), f"{DEFAULT_FILE}*")) if os.path.isdir(given) else [given]


def run(options: argparse.Namespace) -> int:
    paths = [path for given in options.inputs for path in _files(given)] or _matching(f"{DEFAULT_FILE}.*")
    combined = Results()
    for results in map(Results.load, paths):
        combined.merge(results, path_mapping(results.files, os.getcwd()))
    combined.save(options.output)
    print(f"Combined {len(paths)} file{'s' * (len(paths) != 1)} into {options.output}")
    return 0
