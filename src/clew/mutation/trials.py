"""What clew and the processes that run its trials tell each other."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from clew.mutation.changes import Change

STARTUP = ""
"""Stands for a test, and is all that a trial does before its first."""


class Suite(NamedTuple):
    """What a server has collected."""

    files: Mapping[str, str]
    """That of each test, by its id."""
    is_traced_from_start: bool
    """Whether tracing has seen all that ran before the first test."""


class Trial(NamedTuple):
    changes: Sequence[Change]
    limits: Mapping[str, float]
    """The tests to run, in order and from STARTUP, with the seconds of CPU that each may take."""
    most_failures: int
    files: Collection[str] = ()
    """The only ones that a cold runner need collect. With none, it collects all."""
    is_shared: bool = False
    """Whether one runner may serve it and others like it. That is much quicker, but they may affect each other."""


class Outcome(NamedTuple):
    """Of one test."""

    passed: bool
    seconds: float = 0
    is_changed: bool = True
    """Whether the changes had taken effect."""
    collected: tuple[int, int] = (0, 0)
    """How many tests the runner had collected, and how many files it could not."""
    line: int = 0
    """Where it failed, in its own function."""
    executions: int = 0
    """Of the line that was to be counted, or the branch that was to be flipped."""
    differing: Collection[int] = ()
    """The forms of conditions that would have gone the other way."""
    is_skipped: bool = False
    """Such a test has `passed`, as it does not fail the suite."""
    has_spawned: bool = False
    """Whether its runner may have started a process. Only the last test of a trial with no change tells."""
    is_cut_off: bool = False
    """Whether it hung or crashed, so that no later test ran."""

    @property
    def succeeded(self) -> bool:
        return self.passed and not self.is_skipped


CUT_OFF = Outcome(False, is_cut_off=True)
