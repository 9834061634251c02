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
from clew.mutation.trials import Outcome

_CERTAIN = 20
"""The weight of a change that leaves no test failing. It outweighs all else."""
_MOST_SPOILT = 3
"""No more of the tests that a change breaks, or leaves failing, are looked for."""
_MOST_TRIALS, _TRIALS_AFTER_FIX = 1000, 100
_THOROUGH = 40
"""So many suspects get every repair. The rest get only the mutations."""
_MOST_FLIPS, _MOST_IMPORTED, _MOST_COLD_CHANGES = 4, 3, 6


class Fix(NamedTuple):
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
class Candidate:
    """A suspect, and what has come of trying it."""

    source: Source
    line: int
    failing: Sequence[str]
    passing: Sequence[str]
    """The other tests that depend on it."""
    is_imported: bool
    """Whether it ran before the test, and not in it."""
    fix: Fix | None = None
    advances: bool = False
    """Whether some change gets the test past the line where it failed."""
    is_tried: bool = False

    @property
    def weight(self) -> float:
        return max(self.fix.weight if self.fix else 0, 1.5 * self.advances)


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
        runs = self._lab.map("unchanged run", lambda _: self._lab.run([], [self._test]).get(self._test), range(2))
        if passes := sum(bool(each and each.passed) for each in runs):
            times = "both times" if passes == len(runs) else "one time in two"
            return f"it is flaky{', or fails only after other tests' * (passes == len(runs))}: alone, it passed {times}"
        self._failed_at = runs[0].line if runs[0] else 0
        return None

    def run(self, candidates: Sequence[Candidate], seconds: float) -> None:
        """Try the candidates in order, until soon after one has a change that leaves no test failing."""
        lab = self._lab
        until, most = lab.seconds_left - seconds, lab.trials + _MOST_TRIALS
        too_slow = set([at for at, each in enumerate(candidates) if each.is_imported][_MOST_IMPORTED:])

        def follow(rank: int) -> None:
            nonlocal most
            if lab.seconds_left > until and lab.trials < most and rank not in too_slow:
                with suppress(UnchangeableError):
                    self._follow(candidates[rank], is_thorough=rank < _THOROUGH)
                if candidates[rank].weight == _CERTAIN:
                    most = min(most, lab.trials + _TRIALS_AFTER_FIX)

        lab.map("suspect", follow, range(len(candidates)))

    def _follow(self, candidate: Candidate, is_thorough: bool) -> None:
        changes = candidate.source.mutations(candidate.line) + (
            candidate.source.repairs(candidate.line) if is_thorough else []
        )
        for change in changes[: _MOST_COLD_CHANGES if candidate.is_imported else None]:
            if (
                candidate.weight < _CERTAIN
                and self._outcome(candidate, change).passed
                and (fix := self._weighed(candidate, change))
            ):
                candidate.fix = max(candidate.fix or fix, fix, key=lambda each: each.weight)
        if not (candidate.fix and candidate.fix.weight) and not candidate.is_imported:
            candidate.fix = next(self._flips(candidate), None)
        candidate.is_tried = True

    def _outcome(self, candidate: Candidate, change: Change) -> Outcome:
        outcome = self._lab.attempt(change, [self._test], candidate.is_imported).get(self._test, Outcome(False))
        candidate.advances |= 0 < self._failed_at < outcome.line
        return outcome

    def _flips(self, candidate: Candidate) -> Iterator[Fix]:
        """A branch that runs once has been forced each way already."""
        for place, counting in enumerate(candidate.source.flips(candidate.line, 0)):
            count = self._outcome(candidate, counting).executions
            from_both_ends = (each for step in range(min(count, _MOST_FLIPS)) for each in (count - step, step + 1))
            for execution in list(dict.fromkeys(from_both_ends))[: _MOST_FLIPS * (count > 1)]:
                flip = candidate.source.flips(candidate.line, execution)[place]
                if self._outcome(candidate, flip).passed:
                    yield Fix(flip, execution, count)

    def _weighed(self, candidate: Candidate, change: Change) -> Fix | None:
        """The test runs again, in case it passed by chance."""
        failing = [self._test, *filter(self._known.__contains__, candidate.failing)]
        outcomes = self._lab.attempt(change, failing, candidate.is_imported, most_failures=_MOST_SPOILT)
        mended = [each for each in failing if each in outcomes and outcomes[each].passed]
        if self._test not in mended:
            return None
        passing = sorted(
            filter(self._known.__contains__, candidate.passing), key=lambda each: each not in self._breakers
        )
        broken = self._lab.broken_by(change, passing, candidate.is_imported, _MOST_SPOILT) if passing else []
        self._breakers.update(broken)
        kept = len(self._lab.independent(passing, candidate.is_imported or not change.function))
        return Fix(change, 0, 0, mended[1:], len(failing) - len(mended), kept, len(broken))
