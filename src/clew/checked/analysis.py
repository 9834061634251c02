"""Turn results into verdicts on files. Which files, statements and branches there are is for coverage.py to say."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.util import decode_source
from typing import NamedTuple

from clew.checked.diff import Diff
from clew.checked.project import Branch, Project
from clew.checked.results import IMPORTING, Arcs, Results, fingerprint, fingerprint_of
from clew.checked.rules import Rules
from clew.checked.verdicts import Counts, JudgedFile
from clew.collector import collector_paused
from clew.errors import ClewError
from clew.tracing.instrumenter.observers.branches import ends_of

_NO_CHECK = r"#\s*(?:pragma|PRAGMA)[:\s]?\s*(?:no|NO)\s*(?:check|CHECK)"


def _sum(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))


class Analysis(NamedTuple):
    results: Results
    files: list[JudgedFile]
    project: Project
    since: str = ""
    """Given a commit, `files` have only what has changed since."""
    whole_files: Sequence[JudgedFile] = ()
    of_tests: Counts | None = None
    """Of the test code among the sources, if there is any. Whatever ran of it counts as unchecked."""

    @property
    def counts(self) -> Counts:
        return _sum(file.counts for file in self.files)

    @property
    def percent_covered_with_tests(self) -> float | None:
        if not self.of_tests or self.since:
            return None
        return _sum([self.counts, self.of_tests]).percent_covered

    @property
    def precision(self) -> int:
        return int(self.project.option("report:precision"))

    @property
    def has_branches(self) -> bool:
        return not self.results.lacks_branches

    def within(self, diff: Diff | None) -> "Analysis":
        if not diff:
            return self
        changed = diff.lines(file.path for file in self.files)
        parts = (file.within(changed[file.path]) for file in self.files if file.path in changed)
        return self._replace(files=[each for each in parts if each.counts.statements], since=diff.ref)

    def idle_tests(self) -> list[str]:
        """Return the passing tests that check nothing in the measured files."""
        worthwhile = {
            file.path: sum(file.spans[each] for each in file.spans.keys() - (file.rules.inert - file.rules.one_liners))
            for file in self.whole_files
        }
        passing = ((name, each) for name, each in self.results.tests.items() if each.passed and name != IMPORTING)
        return sorted(
            name
            for name, each in passing
            if not any(bits & worthwhile.get(path, 0) for path, bits in (*each.checked.items(), *each.glanced.items()))
        )


def _read(path: str, home: str, expected: str) -> bytes:
    try:
        with open(os.path.join(home, path), "rb") as file:
            source = file.read()
    except OSError as error:
        advice = "report from where the tests ran, or map it with coverage.py's [paths]"
        raise ClewError(f"cannot read {path}, which was measured: {error.strerror}; {advice}") from None
    if fingerprint(source) != expected:
        raise ClewError(f"{path} has changed since it was measured; run the tests again")
    return source


def _branches(arcs: Iterable[Arcs]) -> dict[str, set[Branch]]:
    found: dict[str, set[int]] = defaultdict(set)
    for path, some in (each for of_test in arcs for each in of_test.items()):
        found[path].update(some)
    return defaultdict(set, {path: set(map(ends_of, some)) for path, some in found.items()})


def _judged(path: str, results: Results, project: Project, taken: set[Branch], sliced: set[Branch]) -> JudgedFile:
    text = decode_source(_read(path, project.home, results.files[path]))
    rules, parsed = Rules(ast.parse(text)), project.parsed(path)
    spans, excluded = parsed.spans(text.count("\n") + 1)
    waived = project.excluded(path, _NO_CHECK) if re.search(_NO_CHECK, text) else set()
    file = JudgedFile(path, text, spans, rules, waived, sum(excluded.values()), results.starts.get(path, set()))
    file.judge(results.tests)
    if not results.lacks_branches:
        file.judge_branches(parsed.exits(taken), parsed.exits(sliced).missing)
    return file


def _count_tests(results: Results, project: Project) -> Counts | None:
    """A file that has changed since, or is no Python, is left out."""
    found = []
    for path in project.selected(sorted(results.counted), results.has_source):
        version, lines, taken = results.counted[path]
        with suppress(ClewError, SyntaxError, ValueError), collector_paused():
            if fingerprint_of(os.path.join(project.home, path)) == version:
                spans, _ = (parsed := project.parsed(path)).spans(lines.bit_length())
                ran = sum(bool(span & lines) for span in spans.values())
                total, _, untaken = (0, (), ()) if results.lacks_branches else parsed.exits(map(ends_of, taken))
                found.append(Counts(0, ran, len(spans) - ran, 0, total - len(untaken), len(untaken)))
    return _sum(found) if found else None


def analyse(stored: Results, project: Project) -> Analysis:
    results, files = Results(), []
    results.merge(stored, project.mapping(stored.paths()))
    for path in results.forget_stale(project.home):
        results.caveats.append(f"{path} has changed since it ran, so the tests that used it are not counted")
    survivors = results.survivors.get(results.suite())
    if survivors is None and any(results.survivors.values()):
        results.caveats.append("the survivors are not shown, as they were not tried against all of these tests")
    taken = _branches(each.taken for each in results.tests.values())
    sliced = _branches(each.checked_arcs for each in results.tests.values())
    if taken and results.lacks_branches:
        results.caveats.append("branches are not counted, as some of the runs did not measure them")
    for path in project.selected(sorted(results.files), results.has_source):
        try:
            with collector_paused():
                files.append(file := _judged(path, results, project, taken[path], sliced[path]))
        except (SyntaxError, ValueError) as error:  # nothing can have imported it
            tell = results.caveats.append if project.option("report:ignore_errors") else results.omit
            tell(f"{ClewError.in_source(path, error)}; it is left out")
        else:
            file.survivors = survivors and sorted(each for each in survivors if each.path == path)
    if not files:
        raise ClewError("there is nothing to report: coverage.py's `omit` and `include` leave no measured file")
    return Analysis(results, files, project, whole_files=files, of_tests=_count_tests(results, project))
