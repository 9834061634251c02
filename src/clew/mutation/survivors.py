"""Find, on each line, a change with which the whole suite passes.

Each change first meets only the tests that ran or checked its line, likeliest killer first, and most die there at the
first test. A test can also depend on a line by way of a fixture, a cache or another process. So those that are left are
then made together, in a cold run of the whole suite, and a group that fails is halved.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from clew.errors import ClewError
from clew.mutation.changes import Change, Text
from clew.mutation.equivalence import is_idle
from clew.mutation.lab import Lab, UnchangeableError
from clew.mutation.processes import STARTING

_RESERVE = 0.2
"""The share of the budget that is kept for the runs of the whole suite."""


@dataclass
class Target:
    """A line, and how far the search of it has come."""

    text: Text
    changes: Sequence[Change]
    checking: Sequence[str]
    running: Sequence[str]
    is_imported: bool
    """Whether it runs outside any test too."""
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
        if any(not each.is_settled for each in targets):
            self._rehearse()
        while left := [each for each in targets if not (each.is_settled or each.is_unchangeable)]:
            left.sort(key=lambda each: each.is_imported)
            if not (escaped := [each for each in self._lab.map("line", self._hunt, left) if each.escapes]):
                return
            groups = [sorted(escaped, key=lambda each: each.change[:3])]
            while groups:
                groups = [half for halves in self._lab.map("whole suite", self._prove, groups) for half in halves]

    def _rehearse(self) -> None:
        tests = self._lab.tests()
        warm, cold = self._lab.map("unchanged run", lambda is_cold: self._lab.passing(tests, is_cold), (False, True))
        self._suite = dict.fromkeys(each for each in tests if each in warm and each in cold)
        self.flaky = sorted({*self._passed, *warm, *cold}.difference(self._suite))
        if not self._suite:
            raise ClewError("no test passes each time that it is run")

    def _tests(self, target: Target, killers: Sequence[str]) -> Iterator[str]:
        own = {*target.checking, *target.running}
        yield from (each for each in killers if each in own)
        for tests in (target.checking, target.running):
            yield from sorted((each for each in tests if each in self._suite), key=self._lab.seconds)

    def _hunt(self, target: Target) -> Target:
        while not (target.is_settled or target.escapes) and self._lab.seconds_left > self._reserve:
            change = target.change
            killers = self._killers[change.path, change.function]
            try:
                failed = self._lab.noticing(
                    change, list(dict.fromkeys(self._tests(target, killers))), target.is_imported
                )
            except UnchangeableError:
                target.is_unchangeable = True
                break
            killers[:] = dict.fromkeys([*(each for each in failed if each != STARTING), *killers])
            if failed or is_idle(change, target.text):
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
