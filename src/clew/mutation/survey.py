"""Run the suite unchanged, to learn which tests can be relied on."""

from collections.abc import Collection, Mapping

from clew.errors import ClewError
from clew.mutation import system
from clew.mutation.infection import Infection
from clew.mutation.lab import Lab
from clew.mutation.trials import STARTUP, Outcome


def _passed(outcomes: Mapping[str, Outcome]) -> list[str]:
    return [test for test, outcome in outcomes.items() if outcome.passed and test != STARTUP]


def has_untraced(outcomes: Mapping[str, Outcome], traced: Collection[str]) -> bool:
    """Whether a test may run lines of which tracing knows nothing. `traced` are those that passed under it."""
    unseen = (test for test in _passed(outcomes) if not (test in traced or outcomes[test].is_skipped))
    return any(unseen) or any(each.has_spawned or each.is_cut_off for each in outcomes.values())


class Survey:
    """`warm` is a first run. The next is cold."""

    def __init__(self, lab: Lab, warm: Mapping[str, Outcome], traced: Collection[str], infection: Infection) -> None:
        tests = lab.tests
        cold = lab.run(infection.probes, tests, True, most_failures=len(tests), is_probing=True, collects_all=True)
        if _passed(cold) == _passed(warm):
            infection.learn(cold)
        else:  # the probes may be to blame
            cold = lab.baseline(tests, True, collects_all=True)
        needs_cold = not {*_passed(cold)} <= {*_passed(warm)}  # as when a test needs a thread that an import started
        other = {*_passed(lab.baseline(tests, True, collects_all=True) if needs_cold else warm)}
        self.suite = dict.fromkeys(filter(other.__contains__, _passed(cold)))
        """The tests that passed each time, in order."""
        if not self.suite:
            raise ClewError("no test passes each time that it is run")
        self.flaky = sorted({*traced, *_passed(cold), *other} - self.suite.keys())
        self.collected = cold[STARTUP].collected
        self.forks_exactly = system.HAS_FORK and lab.suite.is_traced_from_start and not needs_cold
        """Whether a warm runner is as good as a fresh process, for a change to a line that ran only in tests."""
