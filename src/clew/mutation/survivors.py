"""Find, on each line, a change with which the whole suite passes.

Each change first meets a few of the tests that ran or checked its line, likeliest killer first, and most die there at
the first test. A test can also depend on a line by way of a fixture, a cache, a file or another process. So a change
that gets through then has a run of the whole suite. It has that run to itself, because one change can hide another.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from clew.errors import ClewError
from clew.mutation.changes import Change
from clew.mutation.equivalence import is_equivalent
from clew.mutation.infection import Infection
from clew.mutation.lab import Lab, UnchangeableError, failed
from clew.mutation.operators import Source
from clew.mutation.trials import STARTUP, Outcome

_SCREENING = 0.25
"""The share of the suite's time that a change's own tests may take, before the whole suite takes over."""
_LIKELIEST = 3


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


def _passed(outcomes: dict[str, Outcome]) -> set[str]:
    return {test for test, outcome in outcomes.items() if outcome.passed and test != STARTUP}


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
        self._lab, self._traced = lab, passed
        self._killers: dict[object, list[str]] = defaultdict(list)
        """For each function, the latest first."""
        self._doubted: set[str] = set()
        """The tests that have let through a change which they notice in the whole suite."""

    def run(self, targets: Sequence[Target]) -> None:
        if left := sorted((each for each in targets if not each.is_settled), key=lambda each: each.runs_at_import):
            self._find_stable_tests()
            changes = [(each.source, change) for each in left for change in each.changes[each.killed :]]
            (self._infection,) = self._lab.map("survey", lambda _: Infection(self._lab, changes, self._suite), [None])
            self._lab.map("line", self._search, left)

    def _find_stable_tests(self) -> None:
        lab, tests = self._lab, self._lab.tests()

        def baselines(*temperatures: bool) -> list[dict[str, Outcome]]:
            return lab.map("unchanged run", lambda cold: lab.baseline(tests, cold, collects_all=True), temperatures)

        cold, other = baselines(True, False)
        self._forks_exactly = lab.suite.forks_exactly and _passed(cold) <= _passed(other)
        if not _passed(cold) <= _passed(other):  # a test may need a thread that was started at import
            (other,) = baselines(True)
        if not (stable := _passed(cold) & _passed(other)):
            raise ClewError("no test passes each time that it is run")
        self.flaky = sorted({*self._traced, *_passed(cold), *_passed(other)} - stable)
        self._suite, self._collected = dict.fromkeys(filter(stable.__contains__, tests)), cold[STARTUP].collected
        self._screening_seconds = _SCREENING * sum(map(lab.seconds, stable))

    def _search(self, target: Target) -> None:
        kinds = (filter(self._suite.__contains__, each) for each in (target.checking, target.running))
        own = dict.fromkeys(test for tests in kinds for test in _varied(sorted(tests, key=self._lab.seconds)))
        try:
            while not target.is_settled:
                target.escapes = target.escapes or self._escapes(target, own)
                target.survives = target.escapes and self._passes_suite(target)
                if not target.survives:
                    target.killed, target.escapes = target.killed + 1, False
        except UnchangeableError:
            target.is_unchangeable = True

    def _note(self, change: Change, killers: Iterable[str]) -> None:
        known = self._killers[change.path, change.function]
        known[:] = dict.fromkeys([*(each for each in killers if each != STARTUP), *known])

    def _escapes(self, target: Target, own: dict[str, None]) -> bool:
        change = target.change
        likeliest_first = dict.fromkeys(filter(own.__contains__, self._killers[change.path, change.function])) | own
        tests = [each for each in likeliest_first if self._infection.may_matter(change, each)]
        affordable = sum(each <= self._screening_seconds for each in accumulate(map(self._lab.seconds, tests)))
        tests = tests[: max(affordable, _LIKELIEST)]
        self._note(change, killers := self._killers_of(change, tests, not target.runs_in_tests) if tests else [])
        return not killers and not is_equivalent(change, target.source.text)

    def _killers_of(self, change: Change, tests: Sequence[str], is_cold: bool) -> list[str]:
        """A shared runner may hold what earlier trials have spoilt, which could fail a test, or have cached, which
        could hide the change. So a killer has to pass there unchanged, and a fresh runner settles any doubt.
        """
        lab = self._lab
        if change.function and not is_cold:
            *_, (last, outcome) = lab.run([change], lab.independent(tests, False), is_shared=True).items()
            if outcome.is_cut_off:
                if lab.is_to_blame(last, outcome, False):
                    return [last]
            elif not outcome.passed:
                if not failed(lab.run([], [last], is_shared=True)):
                    return [last]
            elif outcome.is_changed:
                tests = [each for each in tests if each in self._doubted]
        return lab.broken_by(change, tests, is_cold) if tests else []

    def _passes_suite(self, target: Target) -> bool:
        """A change that alters which tests are collected is taken to be noticed."""
        is_cold = target.runs_at_import or not self._forks_exactly
        outcomes = self._lab.attempt(target.change, list(self._suite), is_cold, collects_all=True)
        self._note(target.change, killers := failed(outcomes))
        self._doubted.update(killers)
        return not killers and outcomes[STARTUP].collected == self._collected
