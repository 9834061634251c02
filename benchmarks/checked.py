"""Do real suites end the same under `--checked`, and what does it cost beside pytest-cov?

python -m benchmarks.checked [--repeat N | --once] [PROJECT...]
"""

import argparse
import json
import statistics
import sys
import tempfile

from benchmarks.checked_projects import PROJECTS, Checkout
from benchmarks.harness import Process, measure

_QUICK = [name for name in PROJECTS if name != "more-itertools"]


def _differences(checkout: Checkout, *flags: str) -> tuple[int, list[str]]:
    plain, expected = checkout.ending(*flags)
    traced, found = checkout.ending(*flags, *checkout.checked, "--checked-report=json")
    different = [test for test in sorted({*expected, *found}) if expected.get(test) != found.get(test)]
    return len(expected), different + ["(exit status)"] * (plain.status != traced.status)


def _cold(checkout: Checkout) -> Process:
    with tempfile.TemporaryDirectory() as empty:
        options = checkout.options | {"env": checkout.options["env"] | {"CLEW_CACHE_DIR": empty}}
        return measure(checkout.command(*checkout.checked), **options)


def _costs(checkout: Checkout, repeat: int) -> list[Process]:
    """Return the cheapest run plain, under pytest-cov, under clew, and under clew with nothing in its cache."""
    flags = [(), ("-p", "pytest_cov", f"--cov={checkout.project.package}"), checkout.checked]
    commands = [checkout.command(*each) for each in flags]
    runs = [[*(measure(each, **checkout.options) for each in commands), _cold(checkout)] for _ in range(repeat)]
    return [min(each, key=lambda process: process.cpu_seconds) for each in zip(*runs, strict=True)]


def _once(name: str) -> bool:
    """For a long suite. Return whether it ended differently."""
    with tempfile.TemporaryDirectory() as directory:
        checkout = Checkout(name, directory)
        endings = {"plain": checkout.ending(), "clew": checkout.ending(*checkout.checked)}
    for kind, (process, _) in endings.items():
        summary = "; ".join(" ".join(line.split()) for line in process.output.splitlines()[-2:])
        print(f"{name}, {kind}: {process.cpu_seconds:.1f} s, {process.peak_megabytes:.0f} MB; {summary}")
    return endings["plain"][1] != endings["clew"][1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=_QUICK, help=f"of {', '.join(PROJECTS)}")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--no-xdist", dest="xdist", action="store_false", help="compare endings in one process only")
    parser.add_argument("--once", action="store_true", help="only run each suite once plain and once traced")
    options = parser.parse_args()
    if options.once:
        return sum(map(_once, options.projects))
    heads = ["Tests", "Differ", "Covered", "Checked", "Plain", "pytest-cov", "clew", "Cold", "Ratio", "Cold ratio"]
    print(f"| Project | {' | '.join(heads)} | Peak MB, plain | clew |")
    print("|:--" + "|--:" * (len(heads) + 2) + "|")
    ratios, differences = [], []
    for name in options.projects:
        with tempfile.TemporaryDirectory() as directory:
            checkout = Checkout(name, directory)
            different = _differences(checkout, "-p", "xdist.plugin", "-n", "2")[1] if options.xdist else []
            count, alone = _differences(checkout)
            different += alone
            totals = json.loads((checkout.root / "checked.json").read_text())["totals"]
            plain, covered, checked, cold = costs = _costs(checkout, options.repeat)
        differences += different
        ratios.append(checked.cpu_seconds / covered.cpu_seconds)
        shares = [f"{totals[each]:.1f}%" for each in ("percent_covered", "percent_checked")]
        times = [f"{each.cpu_seconds:.2f} s" for each in costs]
        memory = [f"{each.peak_megabytes:.0f}" for each in (plain, checked)]
        over = [f"{each.cpu_seconds / covered.cpu_seconds:.2f}" for each in (checked, cold)]
        row = [name, str(count), str(len(different)), *shares, *times, *over, *memory]
        print(f"| {' | '.join(row)} |", flush=True)
    print(f"\nGeometric mean of clew over pytest-cov: {statistics.geometric_mean(ratios):.2f}")
    print(*(f"ends differently: {test}" for test in differences), sep="\n")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main())
