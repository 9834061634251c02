"""Where do `pytest --why`, `--why-confirm`, Ochiai over line coverage, and FauxPy rank a line that the fix changed?

python -m benchmarks.bugs.ranks [--group tuned|seen|held-out] [--tools NAME,...] [--package NAME] real|seeded

Each tool runs the file that holds the bug's failing tests, less any tests that fail for another reason. Clew's rank is
that among the suspects of the first failure. Where a peer gives lines one score, the rank is the expected one.
"""

import argparse
import csv
import json
import math
import os
import statistics
import sys
import sysconfig
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coverage import CoverageData

from benchmarks.bugs.packages import FLAGS, GROUPS, Bug, Checkout
from benchmarks.harness import install, measure

Scores = dict[tuple[str, int], float]
_SELECTING = """
import json
def pytest_collection_modifyitems(items):
    unwanted = json.load(open("unwanted.json"))
    items[:] = [each for each in items if each.nodeid not in unwanted]
"""


class Case:
    def __init__(self, bug: Bug, directory: str) -> None:
        self.bug, self.checkout = bug, Checkout(bug.package, bug.release, bug.tests_of, Path(directory))
        self.root, self.file = self.checkout.root, bug.failing[0].partition("::")[0]
        self.source = os.path.commonpath(self.checkout.old)
        self.seconds = 0.0
        if bug.seeded:
            self.checkout.seed(bug)
        unwanted = [
            test for test, error in self.checkout.outcomes(self.file).items() if error and test not in bug.failing
        ]
        (self.root / "unwanted.json").write_text(json.dumps(unwanted))
        (self.root / "selecting.py").write_text(_SELECTING)

    def pytest(self, *flags: str, path: tuple[str, ...] = ()) -> str:
        variables = {"PYTHONPATH": os.pathsep.join([*self.checkout.path, *path]), "PYTHONDONTWRITEBYTECODE": ""}
        variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONHASHSEED": "0"}
        command = [sys.executable, "-m", "pytest", self.file, *FLAGS, "--tb=short", "-p", "selecting", *flags]
        process = measure(command, cwd=self.root, env=os.environ | variables)
        self.seconds = process.cpu_seconds
        return process.output


def why(case: Case, flag: str = "--why") -> Scores:
    case.pytest("-p", "clew", flag, "--why-report=json:why.json")
    failures = json.loads((case.root / "why.json").read_text())["failures"]
    suspects = next(iter(failures.values()), {"suspects": []})["suspects"]
    return {(each["path"], each["line"]): -rank for rank, each in enumerate(suspects)}


def ochiai(case: Case) -> Scores:
    (case.root / "empty.rc").touch()
    source = case.source.removesuffix(".py")
    case.pytest("-p", "pytest_cov", f"--cov={source}", "--cov-context=test", "--cov-report=", "--cov-config=empty.rc")
    data, scores = CoverageData(str(case.root / ".coverage")), {}
    data.read()
    for path in data.measured_files():
        for line, contexts in data.contexts_by_lineno(path).items():
            tests = {each.rpartition("|")[0] for each in contexts if each}
            if failing := len(tests.intersection(case.bug.failing)):
                scores[os.path.relpath(path, case.root), line] = failing / math.sqrt(len(tests))
    return scores


def fauxpy(case: Case) -> Scores:
    """Its default family, which is spectra, by Ochiai."""
    path = sysconfig.get_path("stdlib"), str(install("fauxpy"))  # it brings an obsolete `pathlib`
    case.pytest("-p", "fauxpy.main", "--src", case.source, path=path)
    scores = {}
    for report in case.root.parent.glob("FauxPyReport*/Scores_Ochiai.csv"):
        for entity, score in list(csv.reader(report.read_text().splitlines()))[1:]:
            path, _, line = entity.rpartition("::")
            scores[os.path.relpath(case.root / path, case.root), int(line)] = float(score)
    return scores


TOOLS = {"confirm": lambda case: why(case, "--why-confirm"), "why": why, "ochiai": ochiai, "fauxpy": fauxpy}


def rank(scores: Scores, lines: list[tuple[str, int]]) -> float:
    """Return the expected place of the first faulty line, with ties in random order."""
    faulty = Counter(scores[line] for line in set(map(tuple, lines)) if line in scores)
    if not faulty:
        return math.inf
    best, all_scores = max(faulty), list(scores.values())
    return sum(each > best for each in all_scores) + (all_scores.count(best) + 1) / (faulty[best] + 1)


def bugs(corpus: str) -> list[Bug]:
    return [Bug(*json.loads(line)) for line in Path(__file__).with_name(f"{corpus}.jsonl").read_text().splitlines()]


@contextmanager
def prepared(bug: Bug) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as directory:
        yield Case(bug, os.path.realpath(directory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=("real", "seeded"))
    parser.add_argument("--group", choices=GROUPS)
    parser.add_argument("--package")
    parser.add_argument("--tools", type=lambda text: text.split(","), default=list(TOOLS))
    options = parser.parse_args()
    found = {tool: [] for tool in options.tools}
    for bug in bugs(options.corpus):
        if (not options.group or bug.package in GROUPS[options.group]) and options.package in (None, bug.package):
            with prepared(bug) as case:
                row = {tool: (rank(TOOLS[tool](case), bug.lines), round(case.seconds, 1)) for tool in found}
            print(bug.package, bug.release, "{}:{}".format(*bug.lines[0]), row, flush=True)
            for tool, result in row.items():
                found[tool].append(result)
    print("\n| Tool | Bugs | First | Top five | Median rank | Median CPU |\n|:--|--:|--:|--:|--:|--:|")
    for tool, results in found.items():
        ranks, seconds = zip(*results, strict=True)
        counts = " | ".join(str(sum(each <= most for each in ranks)) for most in (math.inf, 1, 5))
        print(f"| {tool} | {counts} | {statistics.median(ranks):.3g} | {statistics.median(seconds):.1f} s |")


if __name__ == "__main__":
    main()
