"""The project's settings for coverage.py. Each question is put to coverage.py, by its public interface."""

import glob
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from coverage import Coverage, CoverageData, CoverageException
from coverage.exceptions import ConfigError, NoDataError, NoSource, NotPython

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
    def option(self) -> Callable[[str], Any]:
        """Return a setting by its section and name, such as `run:branch`."""
        with _told():
            return self._configured().get_option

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
        paths = self._matching(paths, [] if has_source else self._list("run:include"), [])
        return self._matching(paths, self._list("report:include"), self._list("run:omit", "report:omit"))

    def _matching(self, paths: list[str], include: list[str], omit: list[str]) -> list[str]:
        """coverage.py matches patterns only in a report, so it is asked for one."""
        if not include and not omit:
            return paths
        whole = {path: os.path.join(self.home, path) for path in paths}
        with self.coverage() as coverage:

            def reported(some: list[str], ignore_errors: bool) -> Iterable[str]:
                try:
                    return _report(coverage, some, ignore_errors, include, omit)
                except NoDataError:
                    return ()
                except (NoSource, NotPython, SyntaxError, ValueError):  # it was selected, and cannot be read
                    return some

            kept = set(reported([*whole.values()], ignore_errors=True))
            return [path for path in paths if os.path.realpath(whole[path]) in kept or reported([whole[path]], False)]

    def exits(self, arcs: Mapping[str, Iterable[Branch]]) -> dict[str, Exits]:
        """Return the branches of some files, given the moves from line to line that a trace function would see."""
        real = {path: os.path.realpath(os.path.join(self.home, path)) for path in arcs if path.isprintable()}
        if not real:
            return {}
        with self.coverage() as coverage:
            coverage.set_option("paths", {})
            coverage.get_data().add_arcs({real[path]: list(arcs[path]) for path in real})
            found = _report(coverage, [*real.values()], False, [], [])
        return {
            path: Exits(
                file["summary"]["num_branches"],
                set(map(tuple, file["executed_branches"])),
                set(map(tuple, file["missing_branches"])),
            )
            for path, file in zip(real, map(found.__getitem__, real.values()), strict=True)
        }

    def excluded(self, path: str, pattern: str) -> set[int]:
        """Return the statements that a pattern would exclude, as `pragma: no cover` does."""
        with self.coverage() as coverage:
            coverage.clear_exclude()
            coverage.exclude(pattern)
            return set(coverage.analysis2(path)[2])


@contextmanager
def _told() -> Iterator[None]:
    try:
        yield
    except (CoverageException, ConfigError) as error:
        raise ClewError(f"coverage.py: {error}") from None


def _report(coverage: Coverage, paths: list[str], lenient: bool, include: list[str], omit: list[str]) -> dict[str, Any]:
    """Return what the JSON report has for each file, by its real path."""
    with tempfile.TemporaryDirectory() as directory:
        coverage.json_report(paths, report := os.path.join(directory, "report"), lenient, omit, include)
        return {os.path.realpath(path): file for path, file in json.loads(Path(report).read_bytes())["files"].items()}
