"""Run trials within a budget, and tell what a change did from what a test does by itself."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, Self, TypeVar

from clew.errors import ClewError
from clew.mutation.changes import Change
from clew.mutation.processes import Command, Server
from clew.mutation.trials import CUT_OFF, STARTUP, Outcome, Suite, Trial

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_LEAST_SECONDS, _SLOWDOWN = 0.1, 4
"""A changed test may take this much CPU, and so many times as long as it took unchanged."""


class OutOfTimeError(Exception):
    """The budget is spent, or the user has interrupted."""


class UnchangeableError(Exception):
    """A loader of its own, or an import before the tests began, has kept a change from taking effect."""


def failed(outcomes: dict[str, Outcome]) -> list[str]:
    return [test for test, outcome in outcomes.items() if not outcome.passed]


def took_effect(outcomes: dict[str, Outcome]) -> bool:
    return any(each.is_changed for each in outcomes.values())


class Lab:
    """Each worker has two servers. The *warm* one has collected the tests, and the *cold* one has imported none of the
    project, so it is slow but can change anything. `command` starts either, and `name_of` names a test by its id.

    Trials are for the jobs of `map` to run.
    """

    def __init__(
        self, command: Callable[[bool], Command], name_of: Callable[[str], str], home: str, seconds: float, workers: int
    ) -> None:
        self.trials = 0
        self.is_interrupted = False
        self.hindrance = f"the budget of {seconds:g} s is spent; --confirm-budget gives more"
        """Why work is left, if any is."""
        self.progress: Callable[[str], None] = lambda text: None
        self.suite = Suite({}, False)
        """That of the warm servers, once `start` has started one."""
        self._command, self._name_of = command, name_of
        self._real = cache(lambda path: os.path.realpath(os.path.join(home, path)))
        self._deadline = time.monotonic() + seconds
        self._pool = ThreadPoolExecutor(workers)
        self._servers: dict[tuple[int, bool], Server] = {}
        self._ids: dict[str, str] = {}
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

    def map(self, task: str, work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
        results = []
        for future in [self._pool.submit(work, job) for job in jobs]:
            while not future.done():
                wait([future], 0.1)  # on Windows, Ctrl-C interrupts no wait
            results.append(future.result())
            self.progress(f"{task} {len(results)} of {len(jobs)}, {self.trials} trials, {self.seconds_left:.0f} s left")
        return results

    def _receive(self, server: Server) -> Any:
        while self.seconds_left > 0:
            if server.connection.poll(0.1):
                return server.connection.recv()
        raise OutOfTimeError

    def _server(self, is_cold: bool) -> Server:
        if (key := (threading.get_ident(), is_cold)) not in self._servers:
            try:
                server = self._servers[key] = Server(self._command(is_cold))
                suite = self._receive(server)
            except (EOFError, OSError):
                raise ClewError("pytest ended early when it was started again") from None
            if not (is_cold or self._ids):
                self.suite, self._ids = suite, {self._name_of(test): test for test in suite.files}
        return self._servers[key]

    def start(self) -> None:
        self.map("start", self._server, [False])

    @property
    def tests(self) -> list[str]:
        """The names of all that were collected at the `start`, in order."""
        return list(self._ids)

    def seconds(self, test: str) -> float:
        return self._seconds.get((test, False), 0)

    def _limit(self, test: str, is_cold: bool) -> float:
        return _LEAST_SECONDS + _SLOWDOWN * self._seconds.get((test, is_cold), self._seconds.get((test, False), 1))

    def run(
        self,
        changes: Sequence[Change],
        tests: Iterable[str],
        is_cold: bool = False,
        *,
        most_failures: int = 1,
        is_shared: bool = False,
        is_probing: bool = False,
        collects_all: bool = False,
    ) -> dict[str, Outcome]:
        """Return the outcome of each test, as far as the trial went. With no change, or only probes, the limit is
        the budget.
        """
        is_unchanged = is_probing or not changes
        names = {STARTUP: STARTUP} | {self._ids[each]: each for each in tests}
        unlimited = max(self.seconds_left, 1)
        limits = {test: unlimited if is_unchanged else self._limit(name, is_cold) for test, name in names.items()}
        files = {self.suite.files[each] for each in names if each != STARTUP} if is_cold and not collects_all else ()
        real = [each._replace(path=self._real(each.path)) for each in changes]
        server, outcomes = self._server(is_cold), {STARTUP: CUT_OFF}
        try:
            server.connection.send(Trial(real, limits, most_failures, files, is_shared))
            outcomes = {names[test]: outcome for test, outcome in self._receive(server).items()}
        except (EOFError, OSError):  # the changed code has killed its server
            self._servers.pop((threading.get_ident(), is_cold)).close()
        self.trials += 1
        if is_unchanged:
            for test, outcome in outcomes.items():
                self._seconds[test, is_cold] = max(outcome.seconds, self._seconds.get((test, is_cold), 0))
        return outcomes

    def baseline(self, tests: Sequence[str], is_cold: bool = False, **options: Any) -> dict[str, Outcome]:
        """Run tests with no change, and go on past any that fails or crashes."""
        outcomes: dict[str, Outcome] = {}
        while tests and outcomes.get(STARTUP) != CUT_OFF:
            outcomes |= self.run([], tests, is_cold, most_failures=len(tests) + 1, **options)
            tests = [each for each in tests if each not in outcomes]
        return outcomes

    def attempt(self, change: Change, tests: Sequence[str], is_cold: bool, **options: Any) -> dict[str, Outcome]:
        """Run tests with one change. It is made in a warm runner unless `is_cold`, or it cannot be made there."""
        if change.function and not is_cold and took_effect(outcomes := self.run([change], tests, **options)):
            return outcomes
        if (STARTUP, True) not in self._seconds:
            self.baseline(tests[:1], is_cold=True)
        options["is_shared"] = False
        if not took_effect(outcomes := self.run([change], tests, True, **options)):
            raise UnchangeableError
        return outcomes

    def independent(self, tests: Iterable[str], is_cold: bool) -> list[str]:
        """Leave out the tests that have been found to fail alone."""
        return [each for each in tests if self._passes_alone.get((each, is_cold), True)]

    def is_to_blame(self, test: str, outcome: Outcome, is_cold: bool) -> bool:
        """Whether a change made a test fail. The test may just need others to run first, or time to set up alone."""
        limit = self._limit(test, is_cold)
        if test != STARTUP and (test, is_cold) not in self._passes_alone:
            self._passes_alone[test, is_cold] = not failed(self.run([], [test], is_cold))
        was_hurried = outcome.is_cut_off and self._limit(test, is_cold) > 2 * limit
        return self._passes_alone.get((test, is_cold), True) and not was_hurried

    def broken_by(self, change: Change, tests: Sequence[str], is_cold: bool, most: int = 1) -> list[str]:
        """Return up to `most` of some passing tests that a change makes fail, or STARTUP if it lets none run."""
        is_cold |= not change.function
        while True:
            outcomes = self.attempt(change, self.independent(tests, is_cold), is_cold, most_failures=most)
            if not (broken := failed(outcomes)) or self.is_to_blame(broken[0], outcomes[broken[0]], is_cold):
                return broken
