"""How each kind of code is instrumented for checked coverage: what is measured, test code, and libraries."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from types import FunctionType
from typing import Any

from clew.checked import oracles
from clew.checked.failing import failing_names
from clew.checked.scope import EXAMPLE, Scope, TestNames, Wanted
from clew.tracing import Options, Policy, Settings, linking
from clew.tracing.instrumenter import checking


class CheckingPolicy(Policy):
    """`values` captures them, for why-chains."""

    instrument = staticmethod(checking.instrument)

    def __init__(self, scope: Scope, settings: Settings, values: bool = False) -> None:
        super().__init__(scope, oracles.with_oracles(settings), self._options_of)
        self.before_example: Callable[[], None] = lambda: None
        self.measured_as = cache(scope.measured_as)
        self._scope, self._own_settings = scope, settings
        self._common = Options(untaken=True, values=values)
        oracles.is_measured = cache(self._is_measured)

    def recipe(self) -> tuple[Any, ...]:
        """Another process may have another working directory and path, so it is told where the sources were found."""
        scope = self._scope
        scope.resolve()
        wanted = scope.wanted._replace(sources=[*scope.roots, *scope.unmatched], packages=())
        places = scope.directories, scope.added, scope.tests.patterns
        return __name__, "CheckingPolicy", self._own_settings.plain(), tuple(wanted), *places

    @classmethod
    def from_recipe(cls, settings: tuple[Any, ...], *places: Any) -> Policy:
        wanted, directories, added, patterns = places
        scope = Scope(Wanted(*wanted), directories, Settings(*settings).untraced, TestNames(patterns))
        scope.add(added)
        return cls(scope, Settings(*settings))

    def of_library(self, function: FunctionType) -> Options:
        return Options(hidden=True, failing=failing_names(function))

    def _is_measured(self, site: int) -> bool:
        place = linking.places.of(site)
        return not place or bool(self.measured_as(place.code.co_filename))

    def _options_of(self, filename: str) -> Options:
        if filename.startswith(EXAMPLE):  # it is about to run
            self.before_example()
        is_measured, named = bool(self.measured_as(filename)), tuple(self._oracles_in(os.path.realpath(filename)))
        branches = self._scope.wanted.branches and (is_measured or bool(self._scope.counted_as(filename)))
        return self._common._replace(assertions=not is_measured, oracles=named, branches=branches)

    def _oracles_in(self, path: str) -> Iterator[str]:
        """Yield the qualified names that the user's oracles may have in a file: its module's, or its package's."""
        modules = path.removesuffix(".py").split(os.sep)
        for parts in (name.split(".") for name in self.settings.oracles):
            for count in range(1, len(parts)):
                if any(modules[start : start + count] == parts[:count] for start in range(len(modules))):
                    yield ".".join(parts[count:])
