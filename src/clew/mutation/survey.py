"""Run the suite unchanged, to learn which tests can be relied on, and which of them a change has to pass."""

from collections.abc import Collection, Iterable, Mapping

from clew.errors import ClewError
from clew.mutation import system
from clew.mutation.infection import Infection
from clew.mutation.lab import Lab, failed
from clew.mutation.selection import Selection, select
from clew.mutation.trials import STARTUP, Outcome, Residue


def _passed(outcomes: Mapping[str, Outcome]) -> list[str]:
    return [test for test, outcome in outcomes.items() if outcome.passed and test != STARTUP]


def untraced(outcomes: Mapping[str, Outcome], traced: Collection[str]) -> set[str]:
    """Return the tests that may run lines of which tracing knows nothing. `traced` are those that passed under it."""
    return {
        test
        for test in _passed(outcomes)
        if outcomes[test].residue is Residue.UNTRACED or not (test in traced or outcomes[test].is_skipped)
    }


class Survey:
    """`warm` is a first run, in which every test was watched. The next is cold, and the last goes backward."""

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
        # Tests whose order matters share something, perhaps where no residue can be seen.
        self._can_select = self.forks_exactly and not failed(lab.run([], reversed(self.suite)))
        self._residues = {test: warm[test].residue for test in self.suite if self._can_select}
        self._untraced = untraced(warm, traced)

    def selection(self, reaching: Iterable[str] | None) -> Selection:
        """Return what stands for the suite, with a change that these tests run. None is for one that any may."""
        if reaching is None or not self._can_select:
            return Selection(list(self.suite), set(), self.suite)
        return select(self._residues, {*reaching, *self._untraced})
