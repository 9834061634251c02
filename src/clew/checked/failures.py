"""Weigh each failure against all the tests of the run, and against what changes do to it."""

import ast
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clew.checked.results import IMPORTING, Lines, Record, Results, numbers
from clew.checked.rules import Rules
from clew.slicing.masking import masked
from clew.slicing.why.suspects import Counts, Line, Suspect, in_order, ranked

if TYPE_CHECKING:
    from clew.mutation.fixes import Candidate, Fix
    from clew.mutation.lab import Lab

_TELLING, _FEW_TRIALS = 5, 300
"""Failures that have so many first suspects in common are taken to be one, unless trials have been few."""


class Failure(NamedTuple):
    """What is known of a failure where the test ran."""

    test: str
    distances: dict[Line, int]
    """Of each measured line in its slice."""
    data: set[Line]
    """Those that gave it data."""
    chain: str
    chain_lines: Sequence[Line]


@dataclass
class Finding:
    failure: Failure
    ran: set[Line]
    suspects: list[Suspect]
    fixes: dict[Line, "Fix"] = field(default_factory=dict)
    remark: str = ""
    """On how far changes were tried."""


def listed(lines: Lines) -> set[Line]:
    return {(path, line) for path, bits in lines.items() for line in numbers(bits)}


def _has(lines: Lines, line: Line) -> int:
    return lines.get(line[0], 0) >> line[1] & 1


class Findings:
    """The ranking has to wait for all the tests."""

    def __init__(self, failures: Sequence[Failure], results: Results, home: str, shows_secrets: bool) -> None:
        self.passing = {name: each for name, each in results.tests.items() if each.passed and name != IMPORTING}
        self.shows_secrets = shows_secrets
        self.text = cache(lambda path: _text(os.path.join(home, path)))
        self._lines = cache(lambda path: _worthwhile_lines(self.text(path), shows_secrets))
        self._counts = cache(self._count)
        self._imported = listed(results.tests.get(IMPORTING, Record()).ran)
        ran = [listed(results.tests.get(each.test, Record()).ran) for each in failures]
        self._sliced = Counter(line for each in failures for line in each.distances)
        self._reached = Counter(
            line for each, its in zip(failures, ran, strict=True) for line in {*its, *each.distances}
        )
        self.all = [
            Finding(each, its, ranked(each.test, list(self._suspects(each, its))))
            for each, its in zip(failures, ran, strict=True)
        ]

    def dependents(self, line: Line) -> list[str]:
        """Return the passing tests that have a line in their slice, and then those that only ran it."""
        checking = [name for name, each in self.passing.items() if _has(each.checked, line)]
        return list(dict.fromkeys([*checking, *(name for name, each in self.passing.items() if _has(each.ran, line))]))

    def _count(self, line: Line) -> tuple[Counts, Counts]:
        checking = sum(_has(each.checked, line) for each in self.passing.values())
        return Counts(self._reached[line], len(self.dependents(line))), Counts(self._sliced[line], checking)

    def _suspects(self, failure: Failure, ran: set[Line]) -> Iterator[Suspect]:
        """A line that ran outside the slice is a suspect too: it may be at fault for what it did not do."""
        for line in {*ran, *failure.distances}:
            if place := self._lines(line[0]).get(line[1]):
                (source, function), (reached, sliced), distance = place, self._counts(line), failure.distances.get(line)
                yield Suspect(line, source, function, reached, sliced, distance, line in failure.data, line in ran)

    def confirm(self, lab: "Lab") -> None:
        """Try changes for each failure in turn, unless one that came before it has settled it."""
        from clew.mutation.fixes import Candidate, Search
        from clew.mutation.operators import Source

        source = cache(lambda path: Source(path, self.text(path)))
        searched: dict[frozenset[Line], str] = {}
        for finding in self.all:
            test, first = finding.failure.test, frozenset(each.line for each in finding.suspects[:_TELLING])
            if first in searched and lab.trials > _FEW_TRIALS and not finding.remark:
                finding.remark = f"Its first suspects are those of {searched[first]}, where changes were tried."
            if finding.remark:
                continue
            if obstacle := (search := Search(lab, test)).obstacle():
                finding.remark = f"No change was tried, as {obstacle}."
                continue
            searched[first], before = test, lab.trials
            only_imported = self._imported - finding.ran
            candidates = [
                Candidate(source(at[0]), at[1], self._others(test, at), self.dependents(at), at in only_imported)
                for at in (each.line for each in finding.suspects)
            ]
            try:
                search.run(candidates, lab.seconds_left / (1 if finding is self.all[-1] else 2))
            finally:
                tried = f"{sum(each.is_tried for each in candidates)} of the {len(candidates)} suspects"
                finding.remark = f"Tried changes to {tried}, in {lab.trials - before} trials."
                finding.remark += " None makes it pass." * (not any(each.fix for each in candidates))
                self._learn(finding, candidates)

    def _others(self, test: str, line: Line) -> list[str]:
        reaching = (each.failure for each in self.all if line in each.ran or line in each.failure.distances)
        return list(dict.fromkeys(each.test for each in reaching if each.test != test))

    def _learn(self, tried: Finding, candidates: Iterable["Candidate"]) -> None:
        by_line = {(each.source.path, each.line): each for each in candidates if each.weight}
        for finding in self.all:
            own = {
                line: candidate
                for line, candidate in by_line.items()
                if finding is tried
                or (candidate.fix and finding.failure.test in candidate.fix.mended and line not in finding.fixes)
            }
            finding.fixes |= {line: candidate.fix for line, candidate in own.items() if candidate.fix}
            finding.suspects = in_order(
                each._replace(score=each.score + own[each.line].weight) if each.line in own else each
                for each in finding.suspects
            )
            if not finding.remark and any(not each.broken for each in finding.fixes.values()):
                finding.remark = f"These changes were found for {tried.failure.test}."


def _text(path: str) -> str:
    try:
        ast.parse(text := decode_source(Path(path).read_bytes()))
    except (OSError, SyntaxError, ValueError):  # a test has changed or removed it
        return ""
    return text


def _worthwhile_lines(text: str, shows_secrets: bool) -> dict[int, tuple[str, str]]:
    """Return each line that is more than a declaration, with the function that it is in. A `def` with defaults is."""
    rules, owners = Rules(tree := ast.parse(text)), dict[int, str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            name = f"{owners[node.lineno]}.{node.name}" if node.lineno in owners else node.name
            owners |= dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1), name)
    inert = {line for first in rules.inert for line in numbers(rules.own_lines.get(first, 1 << first))}
    lines = enumerate((text if shows_secrets else masked(text)).split("\n") if text else (), 1)
    return {at: (line.strip(), owners.get(at, "")) for at, line in lines if at not in inert or "=" in line}
