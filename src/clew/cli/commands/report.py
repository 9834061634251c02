"""`clew report`: print stored checked coverage again."""

import argparse
import os
from typing import NamedTuple

from clew.checked.analysis import analyse
from clew.checked.diff import Diff
from clew.checked.project import Project
from clew.checked.results import DEFAULT_FILE, Results, condensed, results_file
from clew.cli.output import Output, StandardStream
from clew.report.checked.requests import (
    DESTINATIONS,
    check_destinations,
    parse_minimum,
    parse_requests,
    shortfall,
    write_reports,
)
from clew.tracing.settings import read_settings

__all__ = ["Request", "parse", "run"]


class Request(NamedTuple):
    results: str
    format: list[str] | None
    fail_under: str | None
    diff: str | None
    rcfile: str | None


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.description = "Report the checked coverage that `pytest --checked` or `clew combine` stored."
    parser.epilog = "example:\n  clew report --format term-missing --format html:build/checked"
    parser.add_argument(
        "results", nargs="?", default=results_file(), help=f"(default: $CLEW_CHECKED_FILE, or {DEFAULT_FILE})"
    )
    kinds = f"{', '.join(DESTINATIONS)}; may be repeated (default: term)"
    parser.add_argument("--format", action="append", metavar="TYPE[:DEST]", help=kinds)
    parser.add_argument("--fail-under", metavar="N", help="exit with status 1 if less than N percent is checked")
    parser.add_argument(
        "--diff", "--checked-diff", metavar="REF", help="report and gate on the lines changed since a git commit"
    )
    parser.add_argument(
        "--rcfile", metavar="FILE", help="the settings of coverage.py, if they are not in a usual place"
    )
    return Request(**vars(parser.parse_args(arguments)))


def run(request: Request) -> int:
    home, requests = os.path.realpath(os.curdir), parse_requests(request.format)
    minimum = parse_minimum(request.fail_under, read_settings(home).fail_under)
    diff = None if request.diff is None else Diff(request.diff, home)
    check_destinations(requests, request.results)
    analysis = analyse(Results.load(request.results), Project(home, request.rcfile)).within(diff)
    for text in write_reports(analysis, requests):
        Output().write(text + "\n")
    failure = shortfall(analysis, minimum)
    for message in filter(None, (*condensed(analysis.results.caveats), failure)):
        StandardStream("stderr", "standard error").tell(message)
    return 1 if failure else 0
