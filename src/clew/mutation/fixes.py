"""Find the changes that make a failing test pass, and see what else they mend or break.

That such a line is likely the fault is the idea of Moon, Kim, Kim and Yoo, "Ask the Mutants" (2014). To send one
execution of a branch the other way is from Zhang, Gupta and Gupta, "Locating Faults through Automated Predicate
Switching" (2006), and finds the place of a condition that is missing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import NamedTuple

from clew.mutation.changes import Change
from clew.mutation.lab import Lab, UnchangeableError
from clew.mutation.operators import Source
from clew.mutation.trials import CUT_OFF, Outcome

_CERTAIN = 20
"""The weight of a change that leaves no test failing. It outweighs all else."""
_MOST_SPOILT = 3
"""No more of the tests that a change breaks, or leaves failing, are looked for."""
_MOST_TRIALS, _TRIALS_AFTER_FIX = 1200, 300
_THOROUGH = 40
"""So many suspects get every repair. The rest get only the mutations."""
_MOST_FLIPS, _MOST_COLD_LINES, _MOST_COLD_CHANGES, _MOST_PATTERN_CHANGES = 4, 3, 6, 10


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
        if self.execution or self.broken:
            return 1 if self.broken >= _MOST_SPOILT else 3
        return 5 if self.unmended else _CERTAIN


@dataclass(eq=False)
class Candidate:
    """A suspect, and what has come of trying it."""

    source: Source
    line: int
    failing: Sequence[str]
    passing: Sequence[str]
    """The other tests that depend on it."""
    is_cold: bool
    """Whether it ran at import, and not in the test, so that only a cold trial can change it."""
    fix: Fix | None = None
    advances: bool = False
    """Whether some change gets the test past the line where it failed."""
    is_tried: bool = False

    def note(self, fix: Fix | None) -> None:
        """Keep the first of the weightiest."""
        if fix and (not self.fix or fix.weight > self.fix.weight):
            self.fix = fix

    @property
    def is_certain(self) -> bool:
        return self.weight == _CERTAIN

    @property
    def weight(self) -> float:
        return max(self.fix.weight if self.fix else 0, 1.5 * self.advances)


def _patterns(candidate: Candidate) -> list[Change]:
    return candidate.source.pattern_repairs(candidate.line)[:_MOST_PATTERN_CHANGES]


def _mutations(candidate: Candidate) -> list[Change]:
    return candidate.source.mutations(candidate.line)[: _MOST_COLD_CHANGES if candidate.is_cold else None]


def _everything(candidate: Candidate) -> list[Change]:
    others = [*candidate.source.mutations(candidate.line), *candidate.source.repairs(candidate.line)]
    return _patterns(candidate) + others[: _MOST_COLD_CHANGES if candidate.is_cold else None]


class Search:
    def __init__(self, lab: Lab, test: str) -> None:
        self._lab, self._test = lab, test
        self._failed_at = 0
        self._breakers: set[str] = set()
        lab.start()
        self._known = set(lab.tests)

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
        """Try the candidates in order, until some time after one has a change that leaves no test failing.

        Every pattern has its turn, as the lines of a table of them all rank alike.
        """
        lab = self._lab
        until, most, enough = lab.seconds_left - seconds, lab.trials + _MOST_TRIALS, inf

        def follow(changes_to: Callable[[Candidate], list[Change]], candidate: Candidate) -> None:
            nonlocal enough
            if lab.seconds_left > until and lab.trials < min(enough, inf if changes_to is _patterns else most):
                with suppress(UnchangeableError):
                    if not candidate.is_certain:
                        self._try(candidate, changes_to(candidate))
                    candidate.is_tried |= changes_to is not _patterns or bool(candidate.fix)
                if candidate.is_certain:
                    enough = min(enough, lab.trials + _TRIALS_AFTER_FIX)

        too_slow = set([each for each in candidates if each.is_cold][_MOST_COLD_LINES:])
        first = dict.fromkeys(each for each in candidates[:_THOROUGH] if each not in too_slow)
        rest = [each for each in candidates if each not in first]
        lab.map("suspect", partial(follow, _everything), list(first))
        lab.map("pattern of suspect", partial(follow, _patterns), rest)
        lab.map("further suspect", partial(follow, _mutations), [each for each in rest if each not in too_slow])

    def _try(self, candidate: Candidate, changes: Sequence[Change]) -> None:
        if not changes:
            return
        is_shared = not candidate.is_cold and self._runs_every_time(candidate)
        for change in changes:
            if self._outcome(candidate, change, is_shared).succeeded:
                candidate.note(self._weighed(candidate, change))
            if candidate.is_certain:
                return
        if not candidate.is_cold:
            candidate.note(next(self._flips(candidate, is_shared), None))

    def _runs_every_time(self, candidate: Candidate) -> bool:
        """Whether the changes to a line can share a runner. They cannot if the test, once it has run there, finds the
        line's work in a cache, or fails in another place.
        """
        if not (counter := candidate.source.counter(candidate.line)):
            return False
        runs = (self._lab.run([counter], [self._test], is_shared=True).get(self._test, CUT_OFF) for _ in range(2))
        first, second = runs
        return 0 < first.executions == second.executions and not second.passed and second.line == self._failed_at

    def _outcome(self, candidate: Candidate, change: Change, is_shared: bool) -> Outcome:
        outcomes = self._lab.attempt(change, [self._test], candidate.is_cold, is_shared=is_shared)
        outcome = outcomes.get(self._test, CUT_OFF)
        candidate.advances |= 0 < self._failed_at < outcome.line
        return outcome

    def _flips(self, candidate: Candidate, is_shared: bool) -> Iterator[Fix]:
        """A branch that runs once has been forced each way already."""
        for place, counter in enumerate(candidate.source.flips(candidate.line, 0)):
            count = self._outcome(candidate, counter, is_shared).executions
            from_both_ends = (each for step in range(min(count, _MOST_FLIPS)) for each in (count - step, step + 1))
            for execution in list(dict.fromkeys(from_both_ends))[: _MOST_FLIPS * (count > 1)]:
                flip = candidate.source.flips(candidate.line, execution)[place]
                if all(self._outcome(candidate, flip, each).succeeded for each in (is_shared, False)):
                    yield Fix(flip, execution, count)

    def _weighed(self, candidate: Candidate, change: Change) -> Fix | None:
        """The test runs again in a fresh runner, in case it passed by chance."""
        failing = [self._test, *filter(self._known.__contains__, candidate.failing)]
        outcomes = self._lab.attempt(change, failing, candidate.is_cold, most_failures=_MOST_SPOILT)
        mended = [each for each in failing if each in outcomes and outcomes[each].succeeded]
        if self._test not in mended:
            return None
        passing = sorted(
            filter(self._known.__contains__, candidate.passing), key=lambda each: each not in self._breakers
        )
        broken = self._lab.broken_by(change, passing, candidate.is_cold, _MOST_SPOILT) if passing else []
        self._breakers.update(broken)
        kept = len(self._lab.independent(passing, candidate.is_cold or not change.function))
        return Fix(change, 0, 0, mended[1:], len(failing) - len(mended), kept, len(broken))
