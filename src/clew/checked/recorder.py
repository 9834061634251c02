"""Cut a test run into one recording for each test, and those into lines."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import islice

from clew.checked import oracles
from clew.checked.policy import CheckingPolicy
from clew.checked.results import (
    ASSUMING,
    Counted,
    Lines,
    Point,
    Record,
    Results,
    Version,
    bits_of,
    fingerprint,
    fingerprint_of,
    stored_path,
)
from clew.checked.scope import Scope
from clew.checked.sites import SiteLines
from clew.tracing import Folding, Keeping, Mark, Node, Recording, Settings, Tracer
from clew.tracing.launch.children import UNFOLLOWED, Children
from clew.tracing.recording import Assumption
from clew.tracing.recording.graph import FoldedGraph, Site, in_order


def _is_worth_telling(assumption: str) -> bool:
    return not assumption.startswith(("_pytest.", "pytest ")) and not assumption.endswith(UNFOLLOWED)


def _slice_of(recording: Recording, node: Node) -> Sequence[Site]:
    """A folded graph has it ready, and to make a set of it would cost more than all else."""
    graph = recording.graph
    return graph.slices[node] if node and isinstance(graph, FoldedGraph) else in_order(recording.slice([node]))


class Recorder:
    """Traces from when it is made. `explains` keeps the graph and its values, for why-chains."""

    def __init__(self, scope: Scope, settings: Settings, home: str, *, explains: bool) -> None:
        self.scope = scope
        self.home = home
        self._policy = CheckingPolicy(scope, settings, explains)
        self._policy.before_example = self._begin_example
        self.tracer = Tracer(self._policy, Keeping() if explains else Folding())
        self._children = Children(self.tracer)
        self._oracles = settings.oracles
        self._name = cache(partial(self._find_name, self._policy.measured_as))
        self._counted_name = cache(partial(self._find_name, scope.counted_as))
        self._version = cache(self._find_version)
        self._texts: Mapping[str, bytes] = {}
        self._listed_texts = 0
        self._lines = SiteLines(self._name, scope.wanted.branches, self._note_checked)
        self.lines_at = self._lines.of_site
        self._promised: dict[str, tuple[set[int], int]] = {}
        """What each test has checked of other processes, and how much those had told by its end."""
        self._assumptions: Mapping[int, Assumption] = {}
        self._findings = Results()
        self._assumed = Mark()
        self._ran_examples = False

        self.too_early = scope.already_imported()
        """The measured files whose functions are traced, and whose import was not."""
        self._running = ExitStack()
        self._running.enter_context(self.tracer)
        self._running.enter_context(self._children.following())
        if self.too_early:
            self._running.enter_context(self.tracer.tracing_existing_functions())

    def stop(self) -> None:
        self._running.close()

    def _begin_example(self) -> None:
        self._finish_example()
        self._ran_examples = True

    def _finish_example(self) -> None:
        """Doctest compares all that an example prints or raises."""
        if self._ran_examples:
            self.count_as_checked(self.tracer.take_outcome() | oracles.printed())

    def count_as_checked(self, mark: Mark) -> None:
        self._assumed |= mark

    def take_checked(self) -> Mark:
        self._finish_example()
        checked, self._assumed, self._ran_examples = oracles.take_checked() | self._assumed, Mark(), False
        return checked

    def take(self, test: str, passed: bool) -> Record:
        """Return what has happened since the last call."""
        checked, glanced = (each if passed else Mark() for each in (self.take_checked(), oracles.take_glanced()))
        recording = self._children.join(self.tracer.recording(glanced, checked=checked, whole=False))
        self._texts = recording.texts
        sites = _slice_of(recording, recording.checked)
        if promises := self._children.promises_in(sites):
            self._promised[test] = promises, self._children.news
        record = self._record(recording, sites)
        record.passed, record.glanced = passed, self.lines_of(recording, recording.ending.node)
        unmeasured = (each for each in recording.executed if each in self._texts and not self._name(each))
        record.support = frozenset(map(self._version, unmeasured))
        for filename, flagged in recording.executed.items():
            ran = sorted(flagged)
            arcs, lines = ran[: (count := bisect_left(ran, 0))], bits_of(ran[count:])
            if name := self._name(filename):
                record.ran[name] = record.ran.get(name, 0) | lines
                if arcs:
                    record.taken[name] = (*record.taken.get(name, ()), *arcs)
            elif (name := self._counted_name(filename)) and filename in self._texts:
                self._findings.count(name, Counted(self._version(filename)[1], lines, frozenset(arcs)))
        return record

    def take_late(self) -> Iterator[tuple[str, Record]]:
        """Yield what tests turn out to have checked in processes that outlived them, such as a server."""
        recording = self._children.join(self.tracer.recording(whole=False, takes_lines=False), takes_lines=False)
        promised, self._promised = self._promised, {}
        for test, (promises, news) in promised.items():
            if not self._children.have_reported(promises):
                self._findings.caveats.append(f"{ASSUMING}a test runs {UNFOLLOWED}")
            if self._children.has_news(promises, news):
                yield test, self._record(recording, self._children.kept(promises))

    def end_test(self) -> None:
        oracles.end_test()
        self._children.end_test()

    def _record(self, recording: Recording, sites: Sequence[Site]) -> Record:
        """Return a record that has only what is checked."""
        record, self._assumptions = Record(), recording.assumptions
        record.checked, record.checked_arcs = self._lines.checked(sites)
        for filename, lines in (each for ran in self._children.commands_behind(sites) for each in ran.items()):
            if name := self._name(filename):
                record.exposed[name] = record.exposed.get(name, 0) | bits_of(each for each in lines if each > 0)
        return record

    def _note_checked(self, site: Site, name: str, starts: list[Point]) -> None:
        if name:
            self._findings.starts.setdefault(name, set()).update(starts)
        elif (assumption := self._assumptions.get(site)) and _is_worth_telling(assumption.text):
            self._findings.caveats.append(ASSUMING + assumption.text)

    def take_findings(self) -> Results:
        """Return what tests have checked, or rested on, for the first time since the last call."""
        findings, self._findings = self._findings, Results()
        return findings

    def _find_name(self, path_of: Callable[[str], str | None], filename: str) -> str:
        """Return how the results name a file, or nothing if `path_of` leaves it out."""
        path = path_of(filename)
        return stored_path(path, self.home) if path else ""

    def _find_version(self, filename: str) -> Version:
        return stored_path(os.path.realpath(filename), self.home), fingerprint(self._texts[filename])

    def lines_of(self, recording: Recording, node: Node) -> Lines:
        """Return the measured lines of a node's slice."""
        return self._lines.of(_slice_of(recording, node))

    def take_files(self) -> Results:
        """Return the files of the sources that are new since the last call, as they were imported."""
        texts = dict(islice(self._texts.items(), self._listed_texts, None))
        self._listed_texts += len(texts)
        found = Results({name: fingerprint(text) for path, text in texts.items() if (name := self._name(path))})
        for path in (*self.scope.take_files(), *self.too_early):
            if (name := self._name(path)) and name not in found.files:
                found.files[name] = fingerprint_of(path) or ""
            elif name := self._counted_name(path):
                found.count(name, Counted(fingerprint_of(path) or ""))
        return found

    def doubts(self) -> list[str]:
        """Say which of the user's oracles cannot have been recognised, and which files could not be traced."""
        return [*filter(None, map(oracles.doubt, self._oracles)), *map(str, self.tracer.refusals)]
