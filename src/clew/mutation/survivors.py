"""Find, on each line, a change with which the whole suite passes.

Each change first meets only the tests that ran or checked its line, likeliest killer first, and most die there at the
first test. A test can also depend on a line by way of a fixture, a cache or another process. So those that are left are
then made together, in a cold run of the whole suite, and a group that fails is halved. One change can hide
another, so a line that is known to reach tests in such a way has a run to itself.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from clew.errors import ClewError
from clew.mutation.changes import Change
from clew.mutation.equivalence import is_idle
from clew.mutation.infection import Infection
from clew.mutation.lab import Lab, UnchangeableError
from clew.mutation.operators import Source
from clew.mutation.processes import STARTING

_RESERVE = 0.2
"""The share of the budget that is kept for the runs of the whole suite."""


@dataclass
class Target:
    """A line, and how far the search of it has come."""

    source: Source
    changes: Sequence[Change]
    checking: Sequence[str]
    running: Sequence[str]
    is_imported: bool
    """Whether it runs only outside the tests."""
    outlasts_tests: bool
    """Whether what it does reaches a test that does not run it. Then its own tests say little."""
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

    def rule_out(self) -> None:
        self.killed, self.escapes = self.killed + 1, False


class Search:
    """`passed` are the tests that passed when they were traced."""

    def __init__(self, lab: Lab, passed: Collection[str]) -> None:
        self.flaky: list[str] = []
        """The tests that passed once, and not every time."""
        self._lab, self._passed = lab, passed
        self._suite: dict[str, None] = {}
        self._killers: dict[object, list[str]] = defaultdict(list)
        """For each function, the latest first."""
        self._reserve = _RESERVE * lab.seconds_left

    def run(self, targets: Sequence[Target]) -> None:
        if left := [each for each in targets if not each.is_settled]:
            self._rehearse()
            changes = [(each.source, change) for each in left for change in each.changes[each.killed :]]
            (self._infection,) = self._lab.map("survey", lambda _: Infection(self._lab, changes, self._suite), [None])
        while left := [each for each in targets if not (each.is_settled or each.is_unchangeable)]:
            left.sort(key=lambda each: each.is_imported)
            if not (escaped := [each for each in self._lab.map("line", self._hunt, left) if each.escapes]):
                return
            together = sorted((each for each in escaped if not each.outlasts_tests), key=lambda each: each.change[:3])
            groups = [together] * bool(together) + [[each] for each in escaped if each.outlasts_tests]
            while groups:
                groups = [half for halves in self._lab.map("whole suite", self._prove, groups) for half in halves]

    def _rehearse(self) -> None:
        tests = self._lab.tests()
        warm, cold = self._lab.map("unchanged run", lambda is_cold: self._lab.passing(tests, is_cold), (False, True))
        self._suite = dict.fromkeys(each for each in tests if each in warm and each in cold)
        self.flaky = sorted({*self._passed, *warm, *cold}.difference(self._suite))
        if not self._suite:
            raise ClewError("no test passes each time that it is run")

    def _hunt(self, target: Target) -> Target:
        kinds = (filter(self._suite.__contains__, each) for each in (target.checking, target.running))
        own = dict.fromkeys(test for tests in kinds for test in sorted(tests, key=self._lab.seconds))
        while not (target.is_settled or target.escapes) and self._lab.seconds_left > self._reserve:
            change = target.change
            killers = self._killers[change.path, change.function]
            likeliest_first = dict.fromkeys(filter(own.__contains__, killers)) | own
            tests = [each for each in likeliest_first if self._infection.may_matter(change, each)]
            try:
                failed = self._lab.killing(change, tests, target.is_imported) if tests or not own else []
            except UnchangeableError:
                target.is_unchangeable = True
                break
            killers[:] = dict.fromkeys([*(each for each in failed if each != STARTING), *killers])
            if failed or is_idle(change, target.source.text):
                target.rule_out()
            else:
                target.escapes = True
        return target

    def _prove(self, group: list[Target]) -> list[list[Target]]:
        """Return the halves that have to be tried apart. Neighbours are the likeliest to clash, so they are parted."""
        changes = [each.change for each in group]
        if not any(one.path == other.path and one.end > other.start for one, other in pairwise(changes)):
            endings = self._lab.run(changes, self._suite, is_cold=True).values()
            if all(each.passed for each in endings) and any(each.is_changed for each in endings):
                for each in group:
                    each.survives = True
                return []
            if len(group) == 1:
                if all(each.passed for each in endings):
                    group[0].is_unchangeable = True
                else:
                    group[0].rule_out()
                return []
        return [group[::2], group[1::2]]
