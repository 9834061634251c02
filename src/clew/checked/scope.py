"""Which files are measured, and which are the tests that measure them."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import PurePath

from clew.errors import ClewError
from clew.tracing import Sources, locate

_TEST_DIRECTORIES = ("test", "tests", "testing")


class Scope(Sources):
    """Traces the project and the sources. With no `sources`, whatever of the project is not a test is measured."""

    def __init__(
        self, sources: Sequence[str], directories: Iterable[str], untraced: Sequence[str], test_patterns: Iterable[str]
    ) -> None:
        self.unmatched = list(dict.fromkeys(sources))
        """The sources not found so far. A conftest, or collection itself, may yet put one on `sys.path`."""
        self._is_explicit = bool(sources)
        self._project = [os.path.realpath(each) for each in directories]
        self._roots: list[str] = [] if sources else self._project[:]
        self._listed = 0
        self._tests: list[str] = []
        self._ignored = untraced
        # A pattern that every module matches tells nothing.
        self._patterns = ["conftest.py", *(each for each in test_patterns if not fnmatch("module.py", each))]
        self._holds_tests = cache(self._search_for_tests)
        self._rebuild()
        self.resolve()

    def _rebuild(self) -> None:
        super().__init__(self._project, [*self._roots * self._is_explicit, *self._tests], self._ignored)

    def resolve(self, path: str | None = None) -> None:
        """Look again for the sources not yet found or, given a file about to be imported, those that might hold it."""
        for source in [each for each in self.unmatched if path is None or each.rpartition(".")[2] in path]:
            with suppress(ClewError):
                self._roots += locate(source)
                self.unmatched.remove(source)
                self._rebuild()

    def __contains__(self, path: str) -> bool:
        self.resolve(path)
        return super().__contains__(path)

    def add_tests(self, path: str) -> None:
        """Trace a test module and the helpers beside it, wherever they are."""
        if self._is_named_as_test(path) and path not in self:
            self._tests.append(os.path.dirname(os.path.realpath(path)))
            self._rebuild()

    def _is_named_as_test(self, path: str) -> bool:
        return any(PurePath(path).match(pattern) for pattern in self._patterns)

    def _search_for_tests(self, directory: str) -> bool:
        files = (os.path.join(folder, name) for folder, _, names in os.walk(directory) for name in names)
        return os.path.basename(directory) in _TEST_DIRECTORIES and any(map(self._is_named_as_test, files))

    def measures(self, path: str) -> bool:
        """Whether a file, given by its real path, is under test. Tests that live inside the package are not."""
        for root in self._roots:
            if path == root:
                return True
            if path.startswith(os.path.join(root, "")):
                between = (str(each) for each in PurePath(path).parents if len(str(each)) > len(root))
                return path in self and not self._is_named_as_test(path) and not any(map(self._holds_tests, between))
        return False

    def take_files(self) -> Iterator[str]:
        """Yield the files, imported or not, of the sources that have been found since the last call."""
        roots, self._listed = self._roots[self._listed :], len(self._roots)
        for root in roots * self._is_explicit:
            if os.path.isfile(root):
                yield root
            for folder, folders, names in os.walk(root):
                folders[:] = [each for each in folders if os.path.exists(os.path.join(folder, each, "__init__.py"))]
                modules = (name for name in names if name.endswith(".py") and not name.startswith("."))
                yield from filter(self.measures, (os.path.realpath(os.path.join(folder, name)) for name in modules))

    def already_imported(self) -> set[str]:
        """Return the measured files that it is too late to trace."""
        # Asking a module for an attribute would wake a lazy one.
        modules = (each for each in list(sys.modules.values()) if issubclass(type(each), type(sys)))
        paths = (object.__getattribute__(each, "__dict__").get("__file__") for each in modules)
        names = {os.path.basename(root) for root in self._roots}
        likely = (path for path in paths if type(path) is str and any(name in path for name in names))
        return {path for path in map(os.path.realpath, likely) if path.endswith(".py") and self.measures(path)}
