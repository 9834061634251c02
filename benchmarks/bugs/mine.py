"""Find real bugs: tests of one release that fail on the one before, and the least of the diff that makes them pass.

python -m benchmarks.bugs.mine [PACKAGE...] > benchmarks/bugs/real.jsonl

A test is passed over if it fails for want of a module's name or a parameter, and so is a large fix. A few small
features get through.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.bugs.packages import RELEASES, Bug, Checkout

_FEATURE = re.compile(r"(module|object) '\S+' has no attribute|unexpected keyword|ImportError|positional argument")
_MOST_BUGS, _MOST_TRIES, _MOST_RUNS, _MOST_HUNKS, _MOST_LINES = 4, 4, 30, 3, 20


class Hunk(NamedTuple):
    path: str
    start: int
    end: int
    lines: list[str]


def _hunks(checkout: Checkout) -> Iterator[Hunk]:
    for path in sorted(checkout.old.keys() & checkout.new.keys()):
        old, new = (each[path].split("\n") for each in (checkout.old, checkout.new))
        for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            if kind != "equal":
                yield Hunk(path, start, end, new[first:last])


def _passing(checkout: Checkout, hunks: list[Hunk], tests: list[str]) -> list[str]:
    files = {path: text.split("\n") for path, text in checkout.old.items()}
    for path, start, end, lines in sorted(hunks, reverse=True):
        files[path][start:end] = lines
    checkout.write({path: "\n".join(lines) for path, lines in files.items()})
    return [test for test, error in checkout.outcomes(*tests, seconds=10).items() if not error]


def _fix(checkout: Checkout, hunks: list[Hunk], test: str) -> list[Hunk]:
    """Zeller's delta debugging. Raises `StopIteration` if that takes too many runs."""
    runs = iter(range(_MOST_RUNS))

    def needed(given: list[Hunk], some: list[Hunk]) -> list[Hunk]:
        if len(some) == 1:
            return some
        one, other = some[: len(some) // 2], some[len(some) // 2 :]
        for half in (one, other):
            next(runs)
            if _passing(checkout, given + half, [test]):
                return needed(given, half)
        first = needed(given + other, one)
        return first + needed(given + first, other)

    return needed([], hunks)


def _changed(checkout: Checkout, hunk: Hunk) -> list[int]:
    lines = enumerate(checkout.old[hunk.path].split("\n"), 1)
    code = [number for number, line in lines if line.strip()[:1] not in "#"]
    before, after = [each for each in code if each <= hunk.start], [each for each in code if each > hunk.end]
    return [each for each in code if hunk.start < each <= hunk.end] or before[-1:] + after[:1]


def _bugs(package: str) -> Iterator[Bug]:
    for release, following in pairwise(RELEASES[package].split()):
        with tempfile.TemporaryDirectory() as directory:
            checkout = Checkout(package, release, following, Path(directory))
            errors = {test: error for test, error in checkout.outcomes().items() if error and "Skipped" not in error}
            hunks, failing = list(_hunks(checkout)), [test for test in errors if not _FEATURE.search(errors[test])]
            failing = failing and _passing(checkout, hunks, failing[:50])
            print(package, release, len(hunks), "hunks,", len(failing), "failing tests", file=sys.stderr)
            for _ in range(_MOST_TRIES):
                if not failing:
                    break
                try:
                    fix = _fix(checkout, hunks, failing[0])
                except StopIteration:
                    failing = [each for each in failing if each.partition("[")[0] != failing[0].partition("[")[0]]
                    continue
                fixed = _passing(checkout, fix, failing)
                failing = [each for each in failing[1:] if each not in fixed]
                size = sum(max(each.end - each.start, len(each.lines)) for each in fix)
                if fixed and len(fix) <= _MOST_HUNKS and size <= _MOST_LINES:
                    lines = [(each.path, line) for each in fix for line in _changed(checkout, each)]
                    yield Bug(package, release, following, fixed, lines)


if __name__ == "__main__":
    for name in sys.argv[1:] or RELEASES:
        for bug in islice(_bugs(name), _MOST_BUGS):
            print(json.dumps(bug), flush=True)
