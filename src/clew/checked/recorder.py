"""Cut a test run into one recording for each test, and those into lines."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from functools import cache, lru_cache, partial
from itertools import chain, islice
from types import CodeType

from clew.checked import oracles
from clew.checked.policy import CheckingPolicy
from clew.checked.results import (
    ASSUMING,
    Counted,
    Lines,
    Record,
    Results,
    Version,
    bits_of,
    fingerprint,
    fingerprint_of,
    numbers,
    stored_path,
)
from clew.checked.scope import Scope
from clew.checked.sites import RUNS_KEPT, SiteLines, runs_of
from clew.tracing import Folding, Keeping, Mark, Node, Recording, Settings, Tracer, linking
from clew.tracing.instrumenter.observers.branches import Arc, arcs_by_site
from clew.tracing.launch.children import UNFOLLOWED, Children
from clew.tracing.recording import Assumption
from clew.tracing.recording.graph import FoldedGraph, unpacked
from clew.tracing.recording.places import Place

_OF_PYTEST = ("_pytest.", "pytest ")


def _slice_of(recording: Recording, node: Node) -> Collection[int]:
    """A folded graph has it ready, and to make a set of it would cost more than all else."""
    graph = recording.graph
    return graph.slices[node] if node and isinstance(graph, FoldedGraph) else recording.slice([node])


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
        self._lines = SiteLines(self._name)
        self._site_arcs: dict[int, tuple[str, list[Arc]]] = {}
        self._code_arcs: dict[int, dict[tuple[int, ...], list[Arc]]] = {}
        self._promised: dict[str, tuple[set[int], int]] = {}
        """What each test has checked of other processes, and how much those had told by its end."""
        self._checked_sites: set[int] = set()
        self._assumptions: Mapping[int, Assumption] = {}
        self._noted = lru_cache(RUNS_KEPT)(self._note_run)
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
            arcs = [each for each in flagged if each < 0] if self.scope.wanted.branches else []
            if name := self._name(filename):
                record.ran[name] = record.ran.get(name, 0) | bits_of(flagged - set(arcs))
                if arcs:
                    record.taken[name] = (*record.taken.get(name, ()), *arcs)
            elif (name := self._counted_name(filename)) and filename in self._texts:
                lines = bits_of(flagged - set(arcs))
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

    def _record(self, recording: Recording, sites: Collection[int]) -> Record:
        """Return a record that has only what is checked."""
        runs, self._assumptions = [*runs_of(sites)], recording.assumptions
        arcs: dict[str, set[Arc]] = defaultdict(set)
        for name, some in chain.from_iterable(map(self._noted, runs)):
            arcs[name] |= some
        checked_arcs = {name: tuple(some) for name, some in arcs.items()}
        record = Record(checked=self._lines.of_runs(runs), checked_arcs=checked_arcs)
        for filename, lines in (each for ran in self._children.commands_behind(sites) for each in ran.items()):
            if name := self._name(filename):
                record.exposed[name] = record.exposed.get(name, 0) | bits_of(each for each in lines if each > 0)
        return record

    def _note_run(self, run: bytes) -> list[tuple[str, set[Arc]]]:
        """Note what is checked for the first time, and return the branches of some checked sites."""
        sites = set(unpacked(run))
        for site in sites - self._checked_sites:
            self._note_checked(site)
        arcs: dict[str, set[Arc]] = defaultdict(set)
        for name, some in map(self._site_arcs.__getitem__, self._site_arcs.keys() & sites):
            arcs[name].update(some)
        return [*arcs.items()]

    def _note_checked(self, site: int) -> None:
        self._checked_sites.add(site)
        if assumption := self._assumptions.get(site):
            if not assumption.text.startswith(_OF_PYTEST) and not assumption.text.endswith(UNFOLLOWED):
                self._findings.caveats.append(ASSUMING + assumption.text)
        elif (place := linking.places.of(site)) and (name := self._name(place.code.co_filename)):
            self._findings.starts.setdefault(name, set()).update(self._lines.starts_of(place))
            if self.scope.wanted.branches and (arcs := self._arcs_of(place)):
                self._site_arcs[site] = name, arcs

    def _arcs_of(self, place: Place) -> list[Arc]:
        if not isinstance(place.code, CodeType) or not all(half % 2 for half in place.halves):
            return []
        if id(place.code) not in self._code_arcs:
            self._code_arcs[id(place.code)] = arcs_by_site(place.code)
        return self._code_arcs[id(place.code)].get(place.halves, [])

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
        return self._lines.of_runs(runs_of(_slice_of(recording, node)))

    def lines_at(self, site: int) -> list[tuple[str, int]]:
        name, bits = self._lines.of_site(site) or ("", 0)
        return [(name, line) for line in numbers(bits)]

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
