"""Seed bugs in real packages, and see where `pytest --why` ranks the faulty line.

python -m benchmarks.seeded_bugs [PROJECT...]

A rank is the line's place among the suspects of one failing test. The table gives the median over the failing tests.
A test that runs none of the package in its own process is counted apart: subprocesses are not traced.
So is one that fails in just the same way with `pass` for the line, which then has fed it nothing.
"""

import re
import statistics
import sys
import tempfile
from typing import NamedTuple

from benchmarks.checked_projects import Checkout
from benchmarks.harness import measure


class Bug(NamedTuple):
    project: str
    path: str
    right: str
    wrong: str


_TABULATE, _SCHEMA = ("tabulate", "tabulate/__init__.py"), ("schema", "schema/__init__.py")
BUGS = [
    Bug(*_TABULATE, "maxdecimals = max(decimals)", "maxdecimals = min(decimals)"),
    Bug(*_TABULATE, 'fmt = "{0:^%ds}" % width', 'fmt = "{0:<%ds}" % width'),
    Bug(*_TABULATE, "return len(string) - pos - 1", "return len(string) - pos - 2"),
    Bug(*_SCHEMA, "failed: bool = self.match_count > 1", "failed: bool = self.match_count > 2"),
    Bug(*_SCHEMA, "(len(new) != len(data))", "(len(new) > len(data))"),
    Bug(*_SCHEMA, "if not required.issubset(coverage):", "if required.isdisjoint(coverage) and required:"),
    Bug("toolz", "toolz/itertoolz.py", "d[item] += 1", "d[item] = 1"),
    Bug("toolz", "toolz/itertoolz.py", "seen_add(val)", "seen_add(item)"),
    Bug("toolz", "toolz/itertoolz.py", "d[k] = binop(d[k], item)", "d[k] = binop(item, d[k])"),
    Bug("toolz", "toolz/dicttoolz.py", "d2[key] = value", "d2.setdefault(key, value)"),
]


class Failure(NamedTuple):
    test: str
    sliced: int
    ran: int
    rank: int | None
    symptom: list[str]


def _failures(output: str, place: str) -> list[Failure]:
    failures = []
    for test, report in re.findall(r"^_+ (\S.*?) _+\n(.*?)(?=^_+ \S.* _+$|^=+ )", output, re.MULTILINE | re.DOTALL):
        sizes = re.search(r"depends on (\d+) of the (\d+) lines", report)
        suspects = re.findall(r"^  (\S+:\d+) +\d+ failing", report, re.MULTILINE)
        rank = suspects.index(place) + 1 if place in suspects else None
        symptom = re.findall(r"^E .*|^Got:\n.*", re.sub(r"0x\w+", "", report.partition("- why -")[0]), re.MULTILINE)
        failures.append(Failure(test, *map(int, sizes.groups() if sizes else (0, 0)), rank, symptom))
    return failures


def _try(checkout: Checkout, bug: Bug) -> tuple[str, list[Failure]]:
    file = checkout.root / bug.path
    original = file.read_text(encoding="utf-8")
    if original.count(bug.right) != 1:
        raise LookupError(f"{bug.right!r} is not in {bug.path} exactly once")
    place = f"{bug.path}:{original[: original.index(bug.right)].count(chr(10)) + 1}"
    file.write_text(original.replace(bug.right, bug.wrong), encoding="utf-8")
    try:
        run = measure(checkout.command("-p", "clew", "--why", "-vvv", "--tb=short"), **checkout.options)
    finally:
        file.write_text(original, encoding="utf-8")
    return place, _failures(run.output.partition("= FAILURES =")[2], place)


def main() -> int:
    print("| Bug | Change | Failing tests | In a subprocess | No effect | Line in slice | Slice | Lines run | Rank |")
    print("|:--|:--" + "|--:" * 7 + "|")
    missed = []
    with tempfile.TemporaryDirectory() as directory:
        checkouts = {name: Checkout(name, directory) for name in sys.argv[1:] or {bug.project for bug in BUGS}}
        for bug in (each for each in BUGS if each.project in checkouts):
            place, failures = _try(checkouts[bug.project], bug)
            found = [each for each in failures if each.rank]
            elsewhere = [each for each in failures if not each.rank and not each.ran]
            absent = [each for each in failures if not each.rank and each.ran]
            without = _try(checkouts[bug.project], bug._replace(wrong="pass"))[1] if absent else []
            idle = [each for each in absent if (each.test, each.symptom) in [(x.test, x.symptom) for x in without]]
            missed += [f"{place}: {each.test}" for each in absent if each not in idle]
            missed += [f"{place}: no test fails"] * (not failures)
            medians = [f"{statistics.median_low(column)}" for column in list(zip(*found, strict=True))[1:4]]
            counts = [str(len(each)) for each in (failures, elsewhere, idle, found)]
            change = " → ".join(f"`{text.splitlines()[0]}`" for text in (bug.right, bug.wrong))
            print(f"| {' | '.join([place, change, *counts, *medians])} |", flush=True)
    print(*(f"not in the slice: {each}" for each in missed), sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
