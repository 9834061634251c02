"""Which files are measured, and which are the tests that measure them."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch, translate
from functools import cache
from typing import NamedTuple

from clew.errors import ClewError
from clew.tracing import Sources, find_module, locate
from clew.tracing.sources import below

EXAMPLE = "<doctest "
"""How the file name of a doctest example begins."""
_TEST_DIRECTORIES = ("test", "tests", "testing")
_MODULE = re.compile(r"[^.#~!$@%^&*()+=,]+\.py")
"""As for coverage.py, a file with any other name is an editor's, unless it runs."""


class TestNames:
    """Tells tests by their paths. `patterns` are pytest's `python_files`."""

    __test__ = False

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = list(patterns)
        telling = ["conftest.py", *(each for each in self.patterns if not fnmatch("module.py", each))]
        spelled = map(os.path.normcase, telling)
        self._patterns = [(each.count(os.sep) + 1, re.compile(translate(each)).match) for each in spelled]
        self.is_directory_of_tests = cache(self._search)

    def is_test(self, path: str) -> bool:
        parts = os.path.normcase(path).split(os.sep)
        return any(matches(os.sep.join(parts[-count:])) for count, matches in self._patterns)

    def _search(self, directory: str) -> bool:
        paths = (os.path.join(folder, name) for folder, _, names in os.walk(directory) for name in names)
        return os.path.basename(directory) in _TEST_DIRECTORIES and any(map(self.is_test, paths))

    def selects_tests(self, word: str) -> bool:
        """Whether a word of the command line is one of pytest's own arguments, rather than code to measure."""
        path = os.path.abspath(word.partition("::")[0])
        if not os.path.isdir(path):
            return "::" in word or self.is_test(path)
        parts = below(path, os.getcwd()) or [os.path.basename(path)]
        folders = (os.path.normpath(path + f"{os.sep}.." * up) for up in range(len(parts)))
        modules = [os.path.join(path, name) for name in os.listdir(path) if name.endswith(".py")]
        is_mostly_tests = 2 * sum(map(self.is_test, modules)) > len(modules)
        return path != os.getcwd() and (is_mostly_tests or any(map(self.is_directory_of_tests, folders)))


class Wanted(NamedTuple):
    """What is to be measured, in coverage.py's terms."""

    sources: Sequence[str] = ()
    """Each is a path if there is one, and otherwise a package or module."""
    packages: Sequence[str] = ()
    namespaces: bool = False
    """Whether a directory with no `__init__.py` is searched for files that never ran."""
    branches: bool = False
    counts_tests: bool = False
    """Whether to note what runs of the test code among the sources, which coverage.py counts."""


def _locate_package(name: str) -> list[str]:
    """A directory with no Python in it may be found first, while the package is not yet on the path."""
    spec = find_module(name) if all(map(str.isidentifier, name.split("."))) else None
    paths = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
    if not any(path.endswith(".py") or any(_modules(path, True)) for path in paths):
        raise ClewError(f"there is no package {name!r}")
    return [*map(os.path.realpath, paths)]


class Scope(Sources):
    """Traces the project and the sources. With no sources, whatever of the project is not a test is measured."""

    def __init__(self, wanted: Wanted, directories: Sequence[str], untraced: Sequence[str], tests: TestNames) -> None:
        super().__init__(directories, (), untraced)
        self.wanted, sources = wanted, [*wanted.sources, *wanted.packages]
        self.unmatched = list(dict.fromkeys(sources))
        """The sources not found so far. A conftest, or collection itself, may yet put one on `sys.path`."""
        self._is_explicit = bool(sources)
        self.roots = [] if sources else [os.path.realpath(each) for each in directories]
        self._listed = 0
        self.tests = tests
        self.resolve()

    def resolve(self, path: str | None = None) -> None:
        """Look again for the sources not yet found or, given a file about to be imported, those that might hold it."""
        for source in [each for each in self.unmatched if path is None or each.rpartition(".")[2] in path]:
            with suppress(ClewError):
                self.roots += (paths := (_locate_package if source in self.wanted.packages else locate)(source))
                self.add(paths)
                self.unmatched.remove(source)

    def __contains__(self, path: str) -> bool:
        """A test module is traced wherever it is, with the helpers beside it."""
        self.resolve(path)
        if self.tests.is_test(path) and not super().__contains__(path):
            self.add([os.path.dirname(os.path.realpath(path))])
        return path.startswith(EXAMPLE) or super().__contains__(path)

    def _find(self, filename: str) -> tuple[str, bool]:
        """Return a file's path among the sources, if it has one, and whether it is test code."""
        for path in [] if filename.endswith(">") else self.spellings(filename):
            for root in self.roots:
                if path == root:
                    return path, False
                if parts := below(path, root):
                    between = (os.path.join(root, *parts[1:count]) for count in range(2, len(parts)))
                    is_test = self.tests.is_test(path) or any(map(self.tests.is_directory_of_tests, between))
                    return path, is_test
        return "", False

    def measured_as(self, filename: str) -> str | None:
        """Return a file's path among the sources, if it is under test. Tests that live inside the package are not."""
        path, is_test = self._find(filename)
        return path if path and not is_test and (path in self.roots or path in self) else None

    def counted_as(self, filename: str) -> str | None:
        """Return the path of test code that is among the sources, if that is wanted."""
        path, is_test = self._find(filename) if self.wanted.counts_tests else ("", False)
        return path if is_test and super().__contains__(path) else None

    def take_files(self) -> Iterator[str]:
        """Yield the files, imported or not, of the sources that have been found since the last call."""
        roots, self._listed = self.roots[self._listed :], len(self.roots)
        for root in roots * self._is_explicit:
            yield from [root] if os.path.isfile(root) else _modules(root, self.wanted.namespaces)

    def already_imported(self) -> set[str]:
        """Return the measured files that have been imported."""
        # Asking a module for an attribute would wake a lazy one.
        modules = (
            each for name, each in list(sys.modules.items()) if issubclass(type(each), type(sys)) and name != "__main__"
        )
        paths = (object.__getattribute__(each, "__dict__").get("__file__") for each in modules)
        names = {os.path.basename(root) for root in self.roots}
        likely = (path for path in paths if type(path) is str and any(name in path for name in names))
        return {found for path in likely if path.endswith(".py") and (found := self.measured_as(path))}


def _modules(root: str, namespaces: bool) -> Iterator[str]:
    """Yield the modules of a directory and of the packages below it, through links too."""
    seen = {root}
    for folder, folders, names in os.walk(root, followlinks=True):
        packages = (each for each in folders if namespaces or os.path.exists(os.path.join(folder, each, "__init__.py")))
        real = {os.path.realpath(os.path.join(folder, each)): each for each in packages}
        folders[:] = [each for path, each in real.items() if path not in seen]
        seen.update(real)
        paths = (os.path.join(folder, name) for name in names if _MODULE.fullmatch(name))
        yield from filter(os.path.exists, paths)
