"""Find the changes that make a failing test pass, and see what else they mend or break.

That such a line is likely the fault is the idea of Moon, Kim, Kim and Yoo, "Ask the Mutants" (2014). To send one
execution of a branch the other way is from Zhang, Gupta and Gupta, "Locating Faults through Automated Predicate
Switching" (2006), and finds the place of a condition that is missing.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from clew.mutation.changes import Change
from clew.mutation.lab import Lab, UnchangeableError
from clew.mutation.operators import Source
from clew.mutation.processes import Ending

_CERTAIN = 20
"""The weight of a change that leaves no test failing. It outweighs all else."""
_MOST_SPOILT = 3
"""No more of the tests that a change breaks, or leaves failing, are looked for."""
_MOST_TRIALS, _TRIALS_AFTER_CURE = 1000, 100
_THOROUGH = 40
"""So many suspects get every repair. The rest get only the slips."""
_MOST_FLIPS, _MOST_IMPORTED, _MOST_COLD_CHANGES = 4, 3, 6


class Cure(NamedTuple):
    change: Change
    execution: int = 0
    executions: int = 0
    """For a flip, which execution of the branch it was, and of how many."""
    mended: Sequence[str] = ()
    unmended: int = 0
    """The other failing tests that depend on the line: which pass with it, and how many do not."""
    kept: int = 0
    broken: int = 0
    """How many passing tests that depend on it were to be run, and how many of those fail."""

    @property
    def weight(self) -> float:
        """What it adds to the score of its line."""
        if self.execution:
            return 1.5
        return 3 - self.broken if self.broken else 5 if self.unmended else _CERTAIN


@dataclass
class Lead:
    """A suspect, and what has come of trying it."""

    source: Source
    line: int
    failing: Sequence[str]
    passing: Sequence[str]
    """The other tests that depend on it."""
    is_imported: bool
    """Whether it ran before the test, and not in it."""
    cure: Cure | None = None
    advances: bool = False
    """Whether some change gets the test past the line where it failed."""
    is_tried: bool = False

    @property
    def weight(self) -> float:
        return max(self.cure.weight if self.cure else 0, 1.5 * self.advances)


class Search:
    def __init__(self, lab: Lab, test: str) -> None:
        self._lab, self._test = lab, test
        self._failed_at = 0
        self._breakers: set[str] = set()
        self._known = set(lab.tests())

    def obstacle(self) -> str | None:
        """Say why the test's passing would prove nothing."""
        if self._test not in self._known:
            return "pytest does not collect it again under that name"
        runs = list(self._lab.map("unchanged run", lambda _: self._lab.run([], [self._test]).get(self._test), range(2)))
        if passes := sum(bool(each and each.passed) for each in runs):
            times = "both times" if passes == len(runs) else "one time in two"
            return f"it is flaky{', or fails only after other tests' * (passes == len(runs))}: alone, it passed {times}"
        self._failed_at = runs[0].line if runs[0] else 0
        return None

    def run(self, leads: Sequence[Lead], seconds: float) -> None:
        """Try the leads in order, until soon after one has a change that leaves no test failing."""
        lab = self._lab
        until, most = lab.seconds_left - seconds, lab.trials + _MOST_TRIALS
        too_slow = set([at for at, each in enumerate(leads) if each.is_imported][_MOST_IMPORTED:])

        def follow(rank: int) -> None:
            nonlocal most
            if lab.seconds_left > until and lab.trials < most and rank not in too_slow:
                with suppress(UnchangeableError):
                    self._follow(leads[rank], is_thorough=rank < _THOROUGH)
                if leads[rank].weight == _CERTAIN:
                    most = min(most, lab.trials + _TRIALS_AFTER_CURE)

        for _ in lab.map("suspect", follow, range(len(leads))):
            pass

    def _follow(self, lead: Lead, is_thorough: bool) -> None:
        changes = lead.source.slips(lead.line) + (lead.source.repairs(lead.line) if is_thorough else [])
        for change in changes[: _MOST_COLD_CHANGES if lead.is_imported else None]:
            if lead.weight < _CERTAIN and self._ending(lead, change).passed and (cure := self._weighed(lead, change)):
                lead.cure = max(lead.cure or cure, cure, key=lambda each: each.weight)
        if not (lead.cure and lead.cure.weight) and not lead.is_imported:
            lead.cure = next(self._flips(lead), None)
        lead.is_tried = True

    def _ending(self, lead: Lead, change: Change) -> Ending:
        ending = self._lab.attempt(change, [self._test], lead.is_imported).get(self._test, Ending(False))
        lead.advances |= 0 < self._failed_at < ending.line
        return ending

    def _flips(self, lead: Lead) -> Iterator[Cure]:
        """A branch that runs once has been forced each way already."""
        for place, counting in enumerate(lead.source.flips(lead.line, 0)):
            count = self._ending(lead, counting).executions
            from_both_ends = (each for step in range(min(count, _MOST_FLIPS)) for each in (count - step, step + 1))
            for execution in list(dict.fromkeys(from_both_ends))[: _MOST_FLIPS * (count > 1)]:
                flip = lead.source.flips(lead.line, execution)[place]
                if self._ending(lead, flip).passed:
                    yield Cure(flip, execution, count)

    def _weighed(self, lead: Lead, change: Change) -> Cure | None:
        """The test runs again, in case it passed by chance."""
        failing = [self._test, *filter(self._known.__contains__, lead.failing)]
        endings = self._lab.attempt(change, failing, lead.is_imported, _MOST_SPOILT)
        mended = [each for each in failing if each in endings and endings[each].passed]
        if self._test not in mended:
            return None
        passing = sorted(filter(self._known.__contains__, lead.passing), key=lambda each: each not in self._breakers)
        broken = self._lab.noticing(change, passing, lead.is_imported, _MOST_SPOILT) if passing else []
        self._breakers.update(broken)
        kept = len(self._lab.independent(passing, lead.is_imported or not change.function))
        return Cure(change, 0, 0, mended[1:], len(failing) - len(mended), kept, len(broken))
