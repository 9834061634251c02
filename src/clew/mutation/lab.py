"""Run trials within a budget, and tell what a change did from what a test does by itself."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from clew.errors import ClewError
from clew.mutation.changes import Change
from clew.mutation.processes import STARTING, Command, Ending, Server, Trial

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_LEAST_SECONDS, _SLOWDOWN = 0.1, 4
"""A changed test may take this much CPU, and so many times as long as it took unchanged."""
_AFRESH = 3


class OutOfTimeError(Exception):
    """The budget is spent, or the user has interrupted."""


class UnchangeableError(Exception):
    """A loader of its own, or an import before the tests began, has kept a change from taking effect."""


class Lab:
    """Each worker has two servers. The *warm* one has collected the tests, and the *cold* one has imported none of the
    project, so it is slow but can change anything. `command` starts either, and `name_of` names a test by its id.
    """

    def __init__(
        self, command: Callable[[bool], Command], name_of: Callable[[str], str], home: str, seconds: float, workers: int
    ) -> None:
        self.trials = 0
        self.is_interrupted = False
        self.hindrance = f"the budget of {seconds:g} s is spent; --confirm-budget gives more"
        """Why work is left, if any is."""
        self.progress: Callable[[str], None] = lambda text: None
        self._command, self._name_of, self._home = command, name_of, home
        self._deadline = time.monotonic() + seconds
        self._pool = ThreadPoolExecutor(workers)
        self._servers: dict[tuple[int, bool], Server] = {}
        self._tests: dict[str, tuple[str, str]] = {}
        """The id and the file of each, by name."""
        self._seconds: dict[tuple[str, bool], float] = {}
        self._passes_alone: dict[tuple[str, bool], bool] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: object) -> bool:
        """To run out of time, be interrupted or lose a server ends the block and leaves what has been found."""
        self.is_interrupted = kind is KeyboardInterrupt
        if kind in (KeyboardInterrupt, ClewError):
            self.hindrance = str(error) or "the run was interrupted"
        self._deadline = 0
        self._pool.shutdown(cancel_futures=True)
        for server in self._servers.values():
            server.close()
        return kind in (KeyboardInterrupt, ClewError, OutOfTimeError)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def map(self, task: str, work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> Iterator[_Result]:
        for done, result in enumerate(self._pool.map(work, jobs), 1):
            self.progress(f"{task} {done} of {len(jobs)}, {self.trials} trials, {self.seconds_left:.0f} s left")
            yield result

    def _receive(self, server: Server) -> Any:
        while self.seconds_left > 0:
            if server.connection.poll(0.1):
                return server.connection.recv()
        raise OutOfTimeError

    def _server(self, is_cold: bool) -> Server:
        if (key := (threading.get_ident(), is_cold)) not in self._servers:
            server = self._servers[key] = Server(self._command(is_cold))
            try:
                self._tests |= {self._name_of(test): (test, file) for test, file in self._receive(server)}
            except (EOFError, OSError):
                raise ClewError("pytest ended early when it was started again") from None
        return self._servers[key]

    def tests(self) -> list[str]:
        """Return the names of all the tests, in order."""
        self._pool.submit(self._server, False).result()
        return list(self._tests)

    def _limit(self, test: str, is_cold: bool) -> float:
        return _LEAST_SECONDS + _SLOWDOWN * self._seconds.get((test, is_cold), self._seconds.get((test, False), 1))

    def run(
        self,
        changes: Sequence[Change],
        tests: Iterable[str],
        is_cold: bool = False,
        most_failures: int = 1,
        is_shared: bool = False,
    ) -> dict[str, Ending]:
        """Return how each test ended, as far as the trial went. This is for a job of `map` to call."""
        names = {STARTING: STARTING} | {self._tests[each][0]: each for each in tests}
        unlimited = max(self.seconds_left, 1)
        limits = {test: self._limit(name, is_cold) if changes else unlimited for test, name in names.items()}
        files = {self._tests[each][1] for each in names.values() if each and is_cold}
        real = [each._replace(path=os.path.realpath(os.path.join(self._home, each.path))) for each in changes]
        server, endings = self._server(is_cold), {STARTING: Ending(False, is_cut_off=True)}
        try:
            server.connection.send(Trial(real, limits, most_failures, files, is_shared))
            endings = {names[test]: ending for test, ending in self._receive(server).items()}
        except (EOFError, OSError):  # the changed code has killed its server
            self._servers.pop((threading.get_ident(), is_cold)).close()
        self.trials += 1
        for test, ending in endings.items() if not changes else ():
            self._seconds[test, is_cold] = max(ending.seconds, self._seconds.get((test, is_cold), 0))
        return endings

    def passing(self, tests: Sequence[str], is_cold: bool = False) -> set[str]:
        """Run tests with no change, and return those that pass."""
        passed: set[str] = set()
        while tests:
            endings = self.run([], tests, is_cold, len(tests) + 1)
            passed |= {test for test, ending in endings.items() if ending.passed and test != STARTING}
            tests = [each for each in tests if each not in endings] if endings[STARTING].passed else []
        return passed

    def attempt(
        self, change: Change, tests: Sequence[str], is_cold: bool = False, most_failures: int = 1
    ) -> dict[str, Ending]:
        """Run tests with one change, in the warm server if it can be made there."""
        if change.function and not is_cold:
            endings = self.run([change], tests, False, most_failures)
            if any(each.is_changed for each in endings.values()):
                return endings
        if (STARTING, True) not in self._seconds:
            self.passing(tests[:1], is_cold=True)
        endings = self.run([change], tests, True, most_failures)
        if not any(each.is_changed for each in endings.values()):
            raise UnchangeableError
        return endings

    def _is_fair(self, test: str, ending: Ending, is_cold: bool) -> bool:
        """Whether a test's failure was the change's doing. It may need others to run first, or time to set up alone."""
        limit = self._limit(test, is_cold)
        if test != STARTING and (test, is_cold) not in self._passes_alone:
            self._passes_alone[test, is_cold] = bool(self.passing([test], is_cold))
        was_hurried = ending.is_cut_off and self._limit(test, is_cold) > 2 * limit
        return self._passes_alone.get((test, is_cold), True) and not was_hurried

    def noticing(self, change: Change, tests: Sequence[str], is_cold: bool = False, most: int = 1) -> list[str]:
        """Return up to `most` of some passing tests that a change makes fail, or STARTING if it lets none run."""
        is_cold |= not change.function
        while True:
            endings = self.attempt(change, self.independent(tests, is_cold), is_cold, most)
            failed = [test for test, ending in endings.items() if not ending.passed]
            if not failed or self._is_fair(failed[0], endings[failed[0]], is_cold):
                return failed

    def killing(self, change: Change, tests: Sequence[str], is_cold: bool) -> list[str]:
        """Do as `noticing`, in a shared runner where that gives a sure answer.

        What earlier trials have cached there may hide a change, so the likeliest tests get to see it afresh.
        """
        if change.function and not is_cold:
            *_, (last, ending) = self.run([change], self.independent(tests, False), is_shared=True).items()
            if ending.is_sure or (ending.is_cut_off and self._is_fair(last, ending, False)):
                return [last]
            tests = tests[:_AFRESH] if ending.passed and ending.is_changed else tests
        return self.noticing(change, tests, is_cold)

    def independent(self, tests: Iterable[str], is_cold: bool) -> list[str]:
        """Leave out the tests that have been found to fail alone."""
        return [each for each in tests if self._passes_alone.get((each, is_cold), True)]

    def seconds(self, test: str) -> float:
        return self._seconds.get((test, False), 0)
