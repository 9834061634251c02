"""Judge each statement. What counts as one, and which files to leave out, is for coverage.py and its settings."""

import ast
import json
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from importlib.util import decode_source
from itertools import compress, count, pairwise
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple

from coverage import Coverage, CoverageData, CoverageException
from coverage.exceptions import ConfigError, NoDataError, NoSource, NotPython

from clew.checked.fields import Field, unchecked_fields
from clew.checked.needs import needed_lines
from clew.checked.results import IMPORTING, Point, Record, Results, fingerprint, stored_path
from clew.checked.rules import Rules
from clew.errors import ClewError
from clew.mutation.changes import Change

_SETTINGS_FILES = (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml")
_NO_CHECK = r"#\s*(?:pragma|PRAGMA)[:\s]?\s*(?:no|NO)\s*(?:check|CHECK)"


@contextmanager
def project_coverage() -> Iterator[Coverage]:
    """Yield coverage.py with the project's settings and no data. It is given absolute paths, whatever those say."""
    try:
        coverage = Coverage(data_file=None)
    except UnicodeDecodeError as error:
        raise ClewError(f"coverage.py cannot read {_undecodable_settings()}, which is not UTF-8: {error}") from None
    except (CoverageException, ConfigError) as error:
        raise ClewError(f"coverage.py: {error}") from None
    try:
        coverage.set_option("run:relative_files", False)
        coverage.set_option("run:disable_warnings", ["couldnt-parse", "no-data-collected", "include-ignored"])
        coverage.set_option("report:contexts", None)
        yield coverage
        coverage.get_data().close(force=True)
    except (CoverageException, ConfigError) as error:
        raise ClewError(f"coverage.py: {error}") from None


def _undecodable_settings() -> str:
    for name in (os.environ.get("COVERAGE_RCFILE", ""), *_SETTINGS_FILES):
        try:
            Path(name).read_text(encoding="utf-8")
        except UnicodeDecodeError:
            return name
        except OSError:
            continue
    return "its settings file"


def _option(coverage: Coverage, *names: str) -> list[Any]:
    return [each for name in names for each in coverage.get_option(name) or ()]  # type: ignore[union-attr]


def configured_sources() -> list[str]:
    with project_coverage() as coverage:
        return _option(coverage, "run:source", "run:source_pkgs", "run:source_dirs")


def path_mapping(paths: Iterable[str], home: str) -> Callable[[str], str]:
    """Return what `[paths]` makes of each stored path. coverage.py tells only by combining, so each file goes through
    that with its index for its one line."""
    paths, mapped = [path for path in paths if path.isprintable()], {}
    with project_coverage() as coverage, tempfile.TemporaryDirectory() as directory:
        if paths and coverage.get_option("paths"):
            theirs = CoverageData(os.path.join(directory, "data"))
            is_absolute = re.compile(r"[/\\]|\w:").match
            whole = (path if is_absolute(path) else os.path.join(home, path) for path in paths)
            theirs.add_lines({path: [index] for index, path in enumerate(whole)})
            theirs.close()
            coverage.combine([theirs.data_filename()])
            data = coverage.get_data()
            for path in data.measured_files():
                mapped.update({paths[index]: stored_path(path, home) for index in data.lines(path) or ()})
    return lambda path: mapped.get(path, path)


class Counts(NamedTuple):
    checked: int
    unchecked: int
    missing: int

    @property
    def statements(self) -> int:
        return sum(self)

    def percent(self, part: int) -> float:
        return 100 * part / self.statements if self.statements else 100.0

    @property
    def percent_covered(self) -> float:
        return self.percent(self.checked + self.unchecked)

    @property
    def percent_checked(self) -> float:
        return self.percent(self.checked)

    @property
    def gap(self) -> float:
        return self.percent(self.unchecked) if self.statements else 0.0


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

    @property
    def counts(self) -> Counts:
        return Counts(len(self.checked), len(self.unchecked), len(self.missing))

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
        ran, checked = reduce(or_, self._ran, 0), reduce(or_, self._checked, 0)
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
            executed = reduce(or_, (span for span in self.spans.values() if span & ran), 0)
            self.needed = sorted(plain & needed_lines(ast.parse(self.text), lambda line: bool(executed >> line & 1)))


def _meeting(sets: Sequence[int], lines: int) -> list[int]:
    return list(compress(count(), map(lines.__and__, sets)))


class Analysis(NamedTuple):
    results: Results
    files: list[JudgedFile]
    home: str
    precision: int

    @property
    def counts(self) -> Counts:
        return Counts(*map(sum, zip((0, 0, 0), *(file.counts for file in self.files), strict=True)))

    def idle_tests(self) -> list[str]:
        """Return the passing tests that check nothing in the measured files."""
        worthwhile = {
            file.path: sum(file.spans[each] for each in file.spans.keys() - (file.rules.inert - file.rules.one_liners))
            for file in self.files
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


def _selected(paths: list[str], home: str) -> list[str]:
    """Apply `include` and `omit`. coverage.py does that only in a report, so it is asked for one."""
    with project_coverage() as coverage, tempfile.TemporaryDirectory() as directory:
        omit = _option(coverage, "run:omit", "report:omit")
        include = _option(coverage, "report:include") or _option(coverage, "run:include")
        if not omit and not include:
            return paths
        report, whole = os.path.join(directory, "report"), {path: os.path.join(home, path) for path in paths}

        def reported(some: Iterable[str], ignore_errors: bool) -> set[str]:
            try:
                coverage.json_report(list(some), report, ignore_errors, omit=omit, include=include or None)
            except NoDataError:
                return set()
            except (NoSource, NotPython, SyntaxError, ValueError):  # it was selected, and cannot be read
                return set(map(os.path.realpath, some))
            with open(report, encoding="utf-8") as file:
                return set(map(os.path.realpath, json.load(file)["files"]))

        kept = reported(whole.values(), ignore_errors=True)
        return [path for path in paths if os.path.realpath(whole[path]) in kept or reported([whole[path]], False)]


def _unchecked_by_choice(path: str) -> set[int]:
    """Return the statements under `pragma: no check`, which reaches as far as `pragma: no cover` would."""
    with project_coverage() as coverage:
        coverage.set_option("report:exclude_lines", [_NO_CHECK])
        return set(coverage.analysis2(path)[2])


def _parse(coverage: Coverage, path: str, source: bytes, home: str, checked: Collection[Point]) -> JudgedFile:
    text, whole = decode_source(source), os.path.join(home, path)
    tree = ast.parse(text)
    _, statements, excluded, _, _ = coverage.analysis2(whole)
    starts = [*sorted({*statements, *excluded}), text.count("\n") + 2]
    spans = {start: (1 << end) - (1 << start) for start, end in pairwise(starts)}
    waived = _unchecked_by_choice(whole) if re.search(_NO_CHECK, text) else set()
    hushed = sum(spans.get(each, 0) for each in {*waived, *excluded})
    fields = [each for each in unchecked_fields(tree, checked) if not hushed >> each.start[0] & 1]
    return JudgedFile(path, text, {each: spans[each] for each in statements}, Rules(tree), waived, fields=fields)


def analyse(stored: Results, home: str) -> Analysis:
    """`home` is the working directory, where the project's settings are."""
    results, files = Results(), []
    results.merge(stored, path_mapping(stored.paths(), home))
    for path in results.forget_stale(home):
        results.caveats.append(f"{path} has changed since it ran, so the tests that used it are not counted")
    survivors = results.survivors.get(results.suite())
    if survivors is None and any(results.survivors.values()):
        results.caveats.append("the survivors are not shown, as they were not tried against all of these tests")
    with project_coverage() as coverage:
        for path in _selected(sorted(results.files), home):
            try:
                source = _read(path, home, results.files[path])
                file = _parse(coverage, path, source, home, results.starts.get(path, ()))
            except (SyntaxError, ValueError) as error:  # nothing can have imported it
                results.omit(f"{ClewError.in_source(path, error)}; it is left out")
                continue
            file.judge(results.tests)
            file.survivors = survivors and sorted(each for each in survivors if each.path == path)
            files.append(file)
        if not files:
            raise ClewError("there is nothing to report: coverage.py's `omit` and `include` leave no measured file")
        return Analysis(results, files, home, int(str(coverage.get_option("report:precision"))))
