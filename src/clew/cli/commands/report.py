"""`clew report`: print stored checked coverage again."""

import argparse
import os

from clew.checked.analysis import analyse
from clew.checked.results import DEFAULT_FILE, Results, results_file
from clew.cli.output import Output
from clew.report.checked.formats import DESTINATIONS, parse_minimum, parse_requests, shortfall, write_reports

__all__ = ["configure", "run"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Report the checked coverage that `pytest --checked` or `clew combine` stored."
    parser.epilog = "example:\n  clew report --format term-missing --format html:build/checked"
    parser.add_argument(
        "results", nargs="?", default=results_file(), help=f"(default: $CLEW_CHECKED_FILE, or {DEFAULT_FILE})"
    )
    kinds = f"{', '.join(DESTINATIONS)}; may be repeated (default: term)"
    parser.add_argument("--format", action="append", metavar="TYPE[:DEST]", help=kinds)
    parser.add_argument("--fail-under", metavar="N", help="exit with status 1 if less than N percent is checked")


def run(options: argparse.Namespace) -> int:
    requests, minimum = parse_requests(options.format), parse_minimum(options.fail_under)
    analysis = analyse(Results.load(options.results), os.getcwd())
    for text in write_reports(analysis, requests):
        Output().write(text + "\n")
    failure = shortfall(analysis, minimum)
    for message in filter(None, (*analysis.results.caveats, failure)):
        options.errors.tell(message)
    return 1 if failure else 0
