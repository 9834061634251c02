"""Judge each statement. What counts as one, and which files to leave out, is for coverage.py and its settings."""

import ast
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import reduce
from importlib.util import decode_source
from itertools import compress, count, pairwise
from operator import or_
from typing import NamedTuple

from coverage import Coverage
from coverage.exceptions import NotPython

from clew.checked.diff import Diff
from clew.checked.fields import Field, unchecked_fields
from clew.checked.needs import needed_lines
from clew.checked.project import Branch, Exits, Project
from clew.checked.results import IMPORTING, Arcs, Point, Record, Results, bits_of, fingerprint, fingerprint_of
from clew.checked.rules import Rules
from clew.errors import ClewError
from clew.mutation.changes import Change
from clew.tracing.instrumenter.observers.branches import ends_of

_NO_CHECK = r"#\s*(?:pragma|PRAGMA)[:\s]?\s*(?:no|NO)\s*(?:check|CHECK)"


class Counts(NamedTuple):
    checked: int
    unchecked: int
    missing: int
    checked_branches: int = 0
    unchecked_branches: int = 0
    missing_branches: int = 0

    @property
    def statements(self) -> int:
        return sum(self[:3])

    @property
    def branches(self) -> int:
        return sum(self[3:])

    def percent(self, part: int) -> float:
        """As in coverage.py, a branch counts for as much as a statement."""
        return 100 * part / sum(self) if sum(self) else 100.0

    @property
    def percent_covered(self) -> float:
        return self.percent(sum(self) - self.missing - self.missing_branches)

    @property
    def percent_checked(self) -> float:
        return self.percent(self.checked + self.checked_branches)

    @property
    def gap(self) -> float:
        return self.percent(self.unchecked + self.unchecked_branches) if sum(self) else 0.0


@dataclass
class JudgedFile:
    path: str
    text: str
    spans: dict[int, int]
    """Each statement, with its lines as bits."""
    rules: Rules
    waived: set[int]
    """The statements under `pragma: no check`. Like declarations, they count as checked once they have run."""
    checked: list[int] = field(default_factory=list)
    unchecked: list[int] = field(default_factory=list)
    missing: list[int] = field(default_factory=list)
    weak: list[int] = field(default_factory=list)
    """Those unchecked statements that reach an `is not None` or an `isinstance`."""
    needed: list[int] = field(default_factory=list)
    """Those other unchecked statements without which something would raise."""
    fields: list[Field] = field(default_factory=list)
    """Those that checked statements build, and no test checks."""
    survivors: list[Change] | None = None
    """None unless changes have been tried."""
    tests: list[str] = field(default_factory=list)
    """The tests that ran or checked any of it."""
    checked_branches: list[Branch] = field(default_factory=list)
    unchecked_branches: list[Branch] = field(default_factory=list)
    missing_branches: list[Branch] = field(default_factory=list)
    waived_branches: int = 0
    """How many were not taken, under `pragma: no branch`. They count as checked."""

    @property
    def counts(self) -> Counts:
        counts = Counts(*(len(getattr(self, name)) for name in Counts._fields))
        return counts._replace(checked_branches=counts.checked_branches + self.waived_branches)

    def own_lines(self, statement: int) -> int:
        """Return a statement's lines, short of its body and of the comments that follow it."""
        return self.spans[statement] & self.rules.own_lines.get(statement, 1 << statement)

    def within(self, lines: int) -> "JudgedFile":
        """Return the verdicts of the statements that have any of these lines."""
        kept, part = {each for each in self.spans if self.own_lines(each) & lines}, copy(self)
        for name in ("checked", "unchecked", "missing", "weak", "needed"):
            setattr(part, name, [each for each in getattr(self, name) if each in kept])
        for name in Counts._fields[3:]:
            setattr(part, name, [each for each in getattr(self, name) if each[0] in kept])
        whole = sum(map(self.own_lines, kept))
        part.fields = [each for each in self.fields if whole >> each.start[0] & 1]
        part.survivors = self.survivors and [each for each in self.survivors if whole >> each.line & 1]
        part.waived_branches = 0
        return part

    def run_by(self, statement: int) -> list[int]:
        """Return the tests that ran a statement, as indices of `tests`."""
        return _meeting(self._ran, self.spans[statement])

    def checked_by(self, statement: int) -> list[int]:
        direct = _meeting(self._checked, self._evidence(statement))
        if statement not in self.rules.jumps:
            return direct
        around = set(_meeting(self._checked, self.rules.jumps[statement]))
        return sorted({*direct, *around.intersection(self.run_by(statement))})

    def _evidence(self, statement: int) -> int:
        return self.spans[statement] | self.rules.headers.get(statement, 0)

    def _is_waived(self, statement: int) -> bool:
        if statement in self.rules.one_liners and any(self.tests[each] != IMPORTING for each in self.run_by(statement)):
            return statement in self.waived
        return statement in self.waived or statement in self.rules.inert

    def judge(self, records: Mapping[str, Record]) -> None:
        self.tests = sorted(
            name for name, each in records.items() if self.path in each.ran or self.path in each.checked
        )
        self._ran = [records[name].ran.get(self.path, 0) for name in self.tests]
        self._checked = [records[name].checked.get(self.path, 0) for name in self.tests]
        ran = reduce(or_, self._ran, 0)
        if any(exposed := [records[name].exposed.get(self.path, 0) for name in self.tests]):
            needed = bits_of(self._needed(ran))
            self._checked = [own | (lines & needed) for own, lines in zip(self._checked, exposed, strict=True)]
        checked = reduce(or_, self._checked, 0)
        for statement, span in self.spans.items():
            is_checked = checked & self._evidence(statement) or (
                statement in self.rules.jumps and self.checked_by(statement)
            )
            if not (ran | checked) & span:
                self.missing.append(statement)
            else:
                (self.checked if is_checked or self._is_waived(statement) else self.unchecked).append(statement)
        glanced = reduce(or_, (each.glanced.get(self.path, 0) for each in records.values()), 0)
        self.weak = [each for each in self.unchecked if glanced & self._evidence(each)]
        if plain := set(self.unchecked).difference(self.weak):
            self.needed = sorted(plain & self._needed(ran))

    def _needed(self, ran: int) -> set[int]:
        executed = reduce(or_, (span for span in self.spans.values() if span & ran), 0)
        return needed_lines(ast.parse(self.text), lambda line: bool(executed >> line & 1))

    def judge_branches(self, exits: Exits, unsliced: set[Branch]) -> None:
        """`unsliced` are in no checked slice. Like a header, a branch is also checked if it leads into what is."""
        checked, rules = set(self.checked), self.rules
        for start, end in sorted(exits.taken):
            is_inside = end > start and rules.headers.get(start, 0) >> end & 1
            is_led = is_inside and end in checked and not self._is_waived(end)
            is_excused = start in checked and (self._is_waived(start) or start in rules.async_loops)
            is_checked = (start, end) not in unsliced or is_led or is_excused
            (self.checked_branches if is_checked else self.unchecked_branches).append((start, end))
        self.missing_branches = sorted(exits.missing)
        self.waived_branches = exits.total - len(exits.taken) - len(exits.missing)


def _meeting(sets: Sequence[int], lines: int) -> list[int]:
    return list(compress(count(), map(lines.__and__, sets)))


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
        return Counts(*map(sum, zip(Counts(0, 0, 0), *(file.counts for file in self.files), strict=True)))

    @property
    def percent_covered_with_tests(self) -> float | None:
        if not self.of_tests or self.since:
            return None
        return Counts(*map(sum, zip(self.counts, self.of_tests, strict=True))).percent_covered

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


def _spans(coverage: Coverage, path: str, last: int) -> tuple[dict[int, int], dict[int, int]]:
    """Return the statements, and the excluded ones. Each has the lines up to the next, or to the `last`."""
    _, statements, excluded, _, _ = coverage.analysis2(path)
    starts = sorted({*statements, *excluded})
    spans = {start: (1 << end) - (1 << start) for start, end in pairwise([*starts, max([last, *starts]) + 1])}
    return {each: spans[each] for each in statements}, {each: spans[each] for each in excluded}


def _parse(project: Project, coverage: Coverage, path: str, source: bytes, checked: Collection[Point]) -> JudgedFile:
    text, whole = decode_source(source), os.path.join(project.home, path)
    tree = ast.parse(text)
    spans, excluded = _spans(coverage, whole, text.count("\n") + 1)
    waived = project.excluded(whole, _NO_CHECK) if re.search(_NO_CHECK, text) else set()
    hushed = sum(spans.get(each, 0) for each in waived) | sum(excluded.values())
    fields = [each for each in unchecked_fields(tree, checked) if not hushed >> each.start[0] & 1]
    return JudgedFile(path, text, spans, Rules(tree), waived, fields=fields)


def _judge_branches(files: list[JudgedFile], records: Collection[Record], project: Project) -> None:
    def gathered(arcs: Iterable[Arcs]) -> dict[str, set[Branch]]:
        found: dict[str, set[int]] = {file.path: set() for file in files}
        for path, some in (each for of_test in arcs for each in of_test.items()):
            found.get(path, set()).update(some)
        return {path: set(map(ends_of, some)) for path, some in found.items()}

    taken, checked = gathered(each.taken for each in records), gathered(each.checked_arcs for each in records)
    exits = project.exits(taken)
    sliced = exits | project.exits({path: some for path, some in checked.items() if some != taken[path]})
    for file in (each for each in files if each.path in exits):
        file.judge_branches(exits[file.path], sliced[file.path].missing)


def _count_tests(results: Results, project: Project) -> Counts | None:
    """A file that has changed since, or is no Python, is left out."""
    ran = missing = 0
    arcs: dict[str, Iterable[Branch]] = {}
    with project.coverage() as coverage:
        for path in project.selected(sorted(results.counted), results.has_source):
            whole, counted = os.path.join(project.home, path), results.counted[path]
            with suppress(NotPython, SyntaxError, ValueError):
                if fingerprint_of(whole) == counted.fingerprint:
                    spans, _ = _spans(coverage, whole, counted.ran.bit_length())
                    ran += (count := sum(bool(span & counted.ran) for span in spans.values()))
                    missing += len(spans) - count
                    arcs[path] = map(ends_of, counted.taken)
    exits = () if results.lacks_branches else project.exits(arcs).values()
    untaken = sum(len(each.missing) for each in exits)
    return Counts(0, ran, missing, 0, sum(each.total for each in exits) - untaken, untaken) if arcs else None


def analyse(stored: Results, project: Project) -> Analysis:
    results, files, home = Results(), [], project.home
    results.merge(stored, project.mapping(stored.paths()))
    for path in results.forget_stale(home):
        results.caveats.append(f"{path} has changed since it ran, so the tests that used it are not counted")
    survivors = results.survivors.get(results.suite())
    if survivors is None and any(results.survivors.values()):
        results.caveats.append("the survivors are not shown, as they were not tried against all of these tests")
    with project.coverage() as coverage:
        for path in project.selected(sorted(results.files), results.has_source):
            try:
                source = _read(path, home, results.files[path])
                file = _parse(project, coverage, path, source, results.starts.get(path, ()))
            except (SyntaxError, ValueError) as error:  # nothing can have imported it
                tell = results.caveats.append if project.option("report:ignore_errors") else results.omit
                tell(f"{ClewError.in_source(path, error)}; it is left out")
                continue
            file.judge(results.tests)
            file.survivors = survivors and sorted(each for each in survivors if each.path == path)
            files.append(file)
    if not files:
        raise ClewError("there is nothing to report: coverage.py's `omit` and `include` leave no measured file")
    if not results.lacks_branches:
        _judge_branches(files, results.tests.values(), project)
    elif any(each.taken for each in results.tests.values()):
        results.caveats.append("branches are not counted, as some of the runs did not measure them")
    return Analysis(
        results, files, project, whole_files=files, of_tests=_count_tests(results, project) if results.counted else None
    )
