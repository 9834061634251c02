"""Weigh each failure against all the tests of the run, and against what changes do to it."""

import ast
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clew.checked.outline import Outline
from clew.checked.results import IMPORTING, Lines, Record, Results, numbers
from clew.slicing.why.suspects import Counts, Line, Suspect, in_order, ranked

if TYPE_CHECKING:
    from clew.mutation.fixes import Candidate, Fix
    from clew.mutation.lab import Lab
    from clew.mutation.operators import Source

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
    traceback: Collection[Line] = ()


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
        self._outline = cache(lambda path: Outline(self.text(path), shows_secrets))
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

    def _witnesses(self, reached: Collection[Line]) -> dict[Line, Line]:
        """Return each line that may be a suspect, with the line whose tests are taken for its own.

        One that ran outside the slice may be at fault for what it did not do, and so may a constant that it names.
        """
        found = {line: line for line in sorted(reached, key=lambda line: (-self._counts(line)[0].log_ochiai, line))}
        users, constants = list(found), set[tuple[str, range]]()
        for path, user in users:
            outline = self._outline(path)
            for span in (each for each in outline.named.get(user, ()) if (path, each) not in constants):
                constants.add((path, span))
                users += (new := [(path, at) for at in span if (path, at) not in found and at not in outline.starts])
                found |= dict.fromkeys(new, found[path, user])
        return found

    def _suspects(self, failure: Failure, ran: set[Line]) -> Iterator[Suspect]:
        witnesses = self._witnesses({*ran, *failure.distances})
        guards = {(path, self._outline(path).guards.get(line)) for path, line in witnesses.keys() & failure.traceback}
        for path in {path for path, _ in witnesses}:
            outline = self._outline(path)
            for number, place in outline.places.items():
                line = path, number
                seen = line if line in witnesses else (path, outline.starts.get(number, 0))
                if witness := witnesses.get(seen):
                    (source, function), (reached, sliced) = place, self._counts(witness)
                    signs = failure.distances.get(seen), seen in failure.data, seen in ran, line in guards
                    yield Suspect(line, witness, source, function, reached, sliced, *signs)

    def _candidate(self, test: str, suspect: Suspect, source: "Source") -> "Candidate":
        from clew.mutation.fixes import Candidate

        line, witness = suspect.line, suspect.witness
        is_cold = not suspect.has_run and (line != witness or line in self._imported)
        return Candidate(source, line[1], self._others(test, witness), self.dependents(witness), is_cold)

    def confirm(self, lab: "Lab") -> None:
        """Try changes for each failure in turn, unless one that came before it has settled it."""
        from clew.mutation.fixes import Search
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
            candidates = [self._candidate(test, each, source(each.line[0])) for each in finding.suspects]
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
