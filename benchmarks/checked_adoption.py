"""Can a project that has pytest-cov add `--checked`, and believe what it says?

python -m benchmarks.checked_adoption [--sample N] [PROJECT...]

Each suite runs under pytest-cov and under clew, with its own settings for coverage.py. Clew always counts subprocesses,
so a suite that starts any runs under pytest-cov once more, with `patch = subprocess`. Then unchecked statements are
removed, as in `checked_alarms`. Every test that is said to check nothing is listed and counted, rightly said or not.
"""

import argparse
import json
import sys
import tempfile
from typing import Any

from benchmarks.checked_alarms import removals
from benchmarks.checked_projects import ADOPTERS, Checkout

_HEADINGS = (
    *("Project", "Tests", "Differ", "coverage.py", "With subprocesses", "Covered", "Checked"),
    *("Unchecked", "Removed", "An oracle fails", "For the text alone", "Check nothing"),
)
_WITH_SUBPROCESSES = ("autoflake", "vulture", "flask-migrate")
"""Their settings say nothing else of what is measured."""


def _report(checkout: Checkout, name: str) -> Any:
    return json.loads((checkout.root / name).read_text())


def _covered(checkout: Checkout, *flags: str) -> tuple[dict[str, str], Any]:
    package = checkout.project.package
    source = f"--cov={package}" if package else "--cov"
    return checkout.ending("-p", "pytest_cov", source, "--cov-report=json", *flags)[1], _report(
        checkout, "coverage.json"
    )


def _row(name: str, checkout: Checkout, sample: int) -> list[object]:
    expected, own = _covered(checkout)
    theirs = own
    if name in _WITH_SUBPROCESSES:
        (checkout.root / "patched.ini").write_text("[run]\npatch = subprocess\n")
        theirs = _covered(checkout, "--cov-config=patched.ini")[1]
    found = checkout.ending(*checkout.checked, "--checked-report=json")[1]
    ours = _report(checkout, "checked.json")
    different = [test for test in sorted({*expected, *found}) if expected.get(test) != found.get(test)]
    for test in different:
        print(f"{test}: {expected.get(test)} without clew, {found.get(test)} with it")
    for path in sorted({*ours["files"], *theirs["files"]}):
        lines = ours["files"].get(path, {}).get("missing"), theirs["files"].get(path, {}).get("missing_lines")
        if lines[0] != lines[1] and not (lines[0] is None and path.startswith("tests/")):
            print(f"{path}: missing {lines[0]} for clew, {lines[1]} for coverage.py")
    print(*ours["caveats"], *(f"{test}: checks nothing" for test in ours["tests_checking_nothing"]), sep="\n")
    unchecked, counts = removals(checkout, sample)
    shares = [each["totals"]["percent_covered"] for each in (own, theirs)]
    shares.append(ours.get("percent_covered_with_tests", ours["totals"]["percent_covered"]))
    shares.append(ours["totals"]["percent_checked"])
    return [
        *(name, len(expected), len(different), *(f"{each:.2f}%" for each in shares)),
        *(unchecked, counts.total(), counts["oracle"], counts["text"], len(ours["tests_checking_nothing"])),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="*", default=list(ADOPTERS), help=f"of {', '.join(ADOPTERS)}")
    parser.add_argument("--sample", type=int, default=sys.maxsize, help="remove no more statements than this")
    options = parser.parse_args()
    rows = [_HEADINGS, [":--", *["--:"] * (len(_HEADINGS) - 1)]]
    for name in options.projects:
        with tempfile.TemporaryDirectory() as directory:
            rows.append(_row(name, Checkout(name, directory), options.sample))
    print("", *(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
