"""Find, on each line, a change with which the whole suite passes.

Each change is first screened by a few of the tests that ran or checked its line, likeliest killer first, and most die
there at the first test. One that gets through is then proved, in a fresh runner, by the whole suite. It has that
run to itself, because one change can hide another. No test is left out, as one may crash on what an earlier test has
left in C, where nothing can see it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from clew.mutation.changes import Change
from clew.mutation.equivalence import is_equivalent
from clew.mutation.infection import Infection
from clew.mutation.lab import Lab, UnchangeableError, failed
from clew.mutation.operators import Source
from clew.mutation.survey import Survey, has_untraced
from clew.mutation.trials import STARTUP

_SCREENING, _LEAST_SECONDS, _LIKELIEST = 0.04, 0.03, 3
"""A change's likeliest killers may take this share of the time of its line's tests, or this time, or be this many."""
_BATCH = 40
"""So many lines are screened and then proved, as each proof ends the shared runner."""


@dataclass
class Target:
    """A line, and how far the search of it has come."""

    source: Source
    changes: Sequence[Change]
    checking: Sequence[str]
    running: Sequence[str]
    runs_at_import: bool
    runs_in_tests: bool
    killed: int = 0
    """How many of the changes have been ruled out."""
    escapes: bool = False
    """Whether the next has got past the line's own tests."""
    survives: bool = False
    is_unchangeable: bool = False

    @property
    def change(self) -> Change:
        return self.changes[self.killed]

    @property
    def is_settled(self) -> bool:
        return self.survives or self.killed >= len(self.changes)


def _varied(tests: Iterable[str]) -> list[str]:
    """Put one case of each parametrised test before the second case of any."""
    turns, seen = {}, Counter[str]()
    for test in tests:
        function = test.partition("[")[0].rpartition("::")[2]
        turns[test] = seen[function] = seen[function] + 1
    return sorted(turns, key=turns.__getitem__)


class Search:
    """`passed` are the tests that passed when they were traced."""

    def __init__(self, lab: Lab, passed: Collection[str]) -> None:
        self.flaky: list[str] = []
        """The tests that passed once, and not every time."""
        self.has_untraced: bool | None = None
        """Whether some test may run lines of which tracing knows nothing, once that has been found out."""
        self._lab, self._traced = lab, passed
        self._killers: dict[object, list[str]] = defaultdict(list)
        """For each function, the latest first."""
        self._doubted: set[str] = set()
        """The tests that have let a change through in a shared runner, and noticed it in its proof."""

    def run(self, targets: Sequence[Target]) -> None:
        left = sorted((each for each in targets if not each.is_settled), key=lambda each: each.runs_at_import)
        self._lab.start()
        self._lab.map("survey", self._begin, [left])
        for start in range(0, len(left), _BATCH):
            task, batch = f"{start} of {len(left)} lines done, then", left[start : start + _BATCH]
            while batch := [each for each in batch if not (each.is_settled or each.is_unchangeable)]:
                self._lab.map(f"{task} line", self._advance, [each for each in batch if not each.escapes])
                self._lab.map(f"{task} proof", self._advance, [each for each in batch if each.escapes])

    def _begin(self, targets: Sequence[Target]) -> None:
        warm = self._lab.baseline(self._lab.tests)
        self.has_untraced = has_untraced(warm, self._traced) or not self._lab.suite.is_traced_from_start
        if targets:
            changes = ((each.source, change) for each in targets for change in each.changes[each.killed :])
            self._infection = Infection(changes)
            self._survey = Survey(self._lab, warm, self._traced, self._infection)
            self.flaky = self._survey.flaky

    def _advance(self, target: Target) -> None:
        try:
            if not target.escapes:
                target.killed = self._screen(target, is_shared=True)
                target.escapes = not target.is_settled
            elif self._passes_suite(target):
                target.survives = True
            else:
                target.killed, target.escapes = target.killed + 1, False
        except UnchangeableError:
            target.is_unchangeable = True

    def _note(self, change: Change, killers: Iterable[str]) -> None:
        known = self._killers[change.path, change.function]
        known[:] = dict.fromkeys([*(each for each in killers if each != STARTUP), *known])

    def _screen(self, target: Target, is_shared: bool) -> int:
        """Return the place of the first change that gets past the line's likeliest killers.

        A shared runner may hold what earlier trials have spoilt, so the killers then have to pass there unchanged.
        """
        lab, killers = self._lab, dict[str, None]()
        kinds = (filter(self._survey.suite.__contains__, each) for each in (target.checking, target.running))
        own = dict.fromkeys(test for tests in kinds for test in _varied(sorted(tests, key=lab.seconds)))
        seconds, place = max(_SCREENING * sum(map(lab.seconds, own)), _LEAST_SECONDS), target.killed
        for change in target.changes[place:]:
            tests, is_cold = self._likeliest(change, own, seconds), not (target.runs_in_tests and change.function)
            found: list[str] = []
            if tests and is_shared and not is_cold:
                found, tests = self._try_shared(change, tests, killers)
            self._note(change, found := lab.broken_by(change, tests, is_cold) if tests else found)
            if not (found or is_equivalent(change, target.source.text)):
                break
            place += 1
        is_spoilt = killers and failed(lab.run([], killers, is_shared=True))
        return self._screen(target, is_shared=False) if is_spoilt else place

    def _likeliest(self, change: Change, own: dict[str, None], seconds: float) -> list[str]:
        known = filter(own.__contains__, self._killers[change.path, change.function])
        tests, spent = list[str](), 0.0
        for test in filter(partial(self._infection.is_likely_to_matter, change), dict.fromkeys(known) | own):
            if (spent := spent + self._lab.seconds(test)) > seconds and len(tests) >= _LIKELIEST:
                break
            tests.append(test)
        return tests

    def _try_shared(self, change: Change, tests: list[str], failures: dict[str, None]) -> tuple[list[str], list[str]]:
        """Return the killer, or else the tests that have to be run again in a fresh runner. Add to the `failures`."""
        *_, (last, outcome) = self._lab.run([change], self._lab.independent(tests, False), is_shared=True).items()
        if outcome.is_cut_off:
            return ([last], []) if self._lab.is_to_blame(last, outcome, False) else ([], tests)
        if not outcome.passed:
            failures[last] = None
            return [last], []
        return [], [each for each in tests if each in self._doubted or not outcome.is_changed]

    def _passes_suite(self, target: Target) -> bool:
        """A change that alters which tests are collected is taken to be noticed."""
        change, survey = target.change, self._survey
        is_cold = target.runs_at_import or not survey.forks_exactly
        outcomes = self._lab.attempt(change, list(survey.suite), is_cold, collects_all=True)
        self._note(change, killers := failed(outcomes))
        self._doubted.update(killers)
        return not killers and outcomes[STARTUP].collected == survey.collected
