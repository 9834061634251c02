"""The project's settings for coverage.py. Each question is put to coverage.py.

It is asked by its public interface, except that `PythonFileReporter` is made by name. No public call gives a file's
`FileReporter`, and without that each question about the file would have it parsed again.
"""

import glob
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from coverage import Coverage, CoverageData, CoverageException, FileReporter
from coverage.exceptions import ConfigError, NoDataError, NoSource, NotPython
from coverage.python import PythonFileReporter

from clew.checked.results import stored_path
from clew.errors import ClewError

Branch = tuple[int, int]
"""From one statement to another. A negative end leaves the function that begins on that line."""
_SOURCES = ("run:source", "run:source_pkgs", "run:source_dirs")
_SETTINGS_FILES = (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml")


class Exits(NamedTuple):
    """The branches of one file."""

    total: int
    taken: set[Branch]
    missing: set[Branch]
    """Under `pragma: no branch`, a branch is in neither set."""


class Parsed:
    """One file, as coverage.py sees it."""

    def __init__(self, reporter: FileReporter) -> None:
        self._reporter = reporter

    def spans(self, last: int) -> tuple[dict[int, int], dict[int, int]]:
        """Return the statements, and the excluded ones. Each has the lines up to the next, or to the `last`."""
        with _told():
            statements, excluded = self._reporter.lines(), self._reporter.excluded_lines()
        starts = sorted(statements | excluded)
        spans = {start: (1 << end) - (1 << start) for start, end in pairwise([*starts, max([last, *starts]) + 1])}
        return {each: spans[each] for each in sorted(statements)}, {each: spans[each] for each in excluded}

    def exits(self, moves: Iterable[Branch]) -> Exits:
        """Return the branches, given the moves from line to line that a trace function would see."""
        reporter = self._reporter
        forks = {line: count for line, count in reporter.exit_counts().items() if count > 1}
        possible = {each for each in reporter.arcs() if each[0] in forks}
        taken = possible & reporter.translate_arcs(reporter.translate_arcs(moves))
        waived, excluded = reporter.no_branch_lines(), reporter.excluded_lines()
        missing = {(start, end) for start, end in possible - taken if start not in waived and end not in excluded}
        return Exits(sum(forks.values()), taken, missing)


class Project:
    """`home` is the working directory. `rcfile` takes the place of the files that coverage.py looks for there."""

    def __init__(self, home: str, rcfile: str | None = None) -> None:
        self.home = home
        self._rcfile = rcfile

    def _configured(self) -> Coverage:
        sys.path.append(self.home)  # for plugins
        try:
            coverage = Coverage(data_file=None, config_file=self._rcfile or True)
            coverage.get_exclude_list()  # has the plugins change the settings
        except UnicodeDecodeError as error:
            raise ClewError(f"coverage.py cannot read {self._undecodable()}, which is not UTF-8: {error}") from None
        except ImportError as error:
            raise ClewError(f"coverage.py cannot load a plugin that its settings name: {error}") from None
        finally:
            del sys.path[-1 - sys.path[::-1].index(self.home)]
        return coverage

    def _undecodable(self) -> str:
        for name in (self._rcfile or os.environ.get("COVERAGE_RCFILE", ""), *_SETTINGS_FILES):
            try:
                Path(name).read_text(encoding="utf-8")
            except UnicodeDecodeError:
                return name
            except OSError:
                continue
        return "its settings file"

    @cached_property
    def _settings(self) -> Coverage:
        with _told():
            return self._configured()

    def option(self, name: str) -> Any:
        """Return a setting by its section and name, such as `run:branch`."""
        return self._settings.get_option(name)

    def _list(self, *names: str) -> list[str]:
        return [each for name in names for each in self.option(name) or ()]

    @contextmanager
    def coverage(self, is_relative: bool = False) -> Iterator[Coverage]:
        """Yield coverage.py with no data. It takes absolute paths, unless `is_relative`."""
        with _told():
            coverage = self._configured()
            coverage.set_option("run:relative_files", is_relative)
            coverage.set_option("run:disable_warnings", ["couldnt-parse", "no-data-collected", "include-ignored"])
            coverage.set_option("report:contexts", None)
            yield coverage
            coverage.get_data().close(force=True)

    def sources(self) -> list[str]:
        patterns = self._list("run:source")
        return [each for pattern in patterns for each in sorted(glob.glob(pattern, recursive=True)) or [pattern]]

    def chooses_files(self) -> bool:
        return bool(self._list(*_SOURCES, "run:include", "run:omit", "report:include", "report:omit"))

    def mapping(self, paths: Iterable[str]) -> Callable[[str], str]:
        """Return what `[paths]` makes of each stored path. coverage.py tells only by combining, so each file goes
        through that with its index for its one line."""
        paths, mapped = [path for path in paths if path.isprintable()], {}
        if not paths or not self.option("paths"):
            return str
        with self.coverage() as coverage, tempfile.TemporaryDirectory() as directory:
            theirs = CoverageData(os.path.join(directory, "data"))
            is_absolute = re.compile(r"[/\\]|\w:").match
            whole = (path if is_absolute(path) else os.path.join(self.home, path) for path in paths)
            theirs.add_lines({path: [index] for index, path in enumerate(whole)})
            theirs.close()
            coverage.combine([theirs.data_filename()])
            data = coverage.get_data()
            for path in data.measured_files():
                mapped.update({paths[index]: stored_path(path, self.home) for index in data.lines(path) or ()})
        return lambda path: mapped.get(path, path)

    def selected(self, paths: list[str], has_source: bool) -> list[str]:
        """Apply `include` and `omit`. A source takes the place of the `include` of `[run]`."""
        has_source = has_source or bool(self._list(*_SOURCES))
        includes = [self._list("run:include")] * (not has_source) + [self._list("report:include")]
        omit = self._list("run:omit", "report:omit")
        if not any(includes) and not omit:
            return paths
        with self.coverage() as coverage:
            wanted = partial(_is_wanted, coverage, [*filter(None, includes)], omit)
            return [path for path in paths if wanted(os.path.join(self.home, path))]

    def parsed(self, path: str) -> Parsed:
        return Parsed(PythonFileReporter(os.path.join(self.home, path), self._settings))

    def excluded(self, path: str, pattern: str) -> set[int]:
        """Return the statements that a pattern would exclude, as `pragma: no cover` does."""
        with self.coverage() as coverage:
            coverage.clear_exclude()
            coverage.exclude(pattern)
            return set(coverage.analysis2(os.path.join(self.home, path))[2])


@contextmanager
def _told() -> Iterator[None]:
    try:
        yield
    except (CoverageException, ConfigError) as error:
        raise ClewError(f"coverage.py: {error}") from None


def _is_wanted(coverage: Coverage, includes: list[list[str]], omit: list[str], path: str) -> bool:
    """coverage.py matches patterns only in a report. Each is asked for so that a wanted file is not in it, nor read."""

    def is_reported(include: list[str], omit: list[str]) -> bool:
        try:
            coverage.report([path], False, False, io.StringIO(), omit, include, False, sort="name")
        except NoDataError:
            return False
        except (NoSource, NotPython, SyntaxError, ValueError):  # it was selected, and cannot be read
            pass
        return True

    return not any(is_reported([], each) for each in includes) and not (omit and is_reported(omit, []))
