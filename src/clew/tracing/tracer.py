"""Start and stop the engine, and instrument what is imported meanwhile."""

import os
from abc import ABCMeta
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Self

from clew.tracing import _engine
from clew.tracing.cache import Cache
from clew.tracing.instrumenter import Options, Summary, instrument
from clew.tracing.models import Models
from clew.tracing.models.kinds import kind_of
from clew.tracing.models.plans import stands_for, state
from clew.tracing.programs import link, linked
from clew.tracing.settings import Settings
from clew.tracing.sources import Sources

_PRAGMA = b"# clew: untraced"
_CUT_OFF = "an object held too much to read whole, so changes deep inside it may be missing"


class Tracer:
    """Traces while it is entered. There can be only one at a time.

    `options` says how to instrument each file, by its real path. `keep_whole` puts off folding the graph for as long as
    the memory allows. `hit` picks an execution of the watched line.
    """

    def __init__(
        self,
        sources: Sources,
        settings: Settings,
        options: Callable[[str], Options] = lambda path: Options(),
        *,
        data_only: bool = False,
        keep_whole: bool = False,
        forward: bool = False,
        hit: int = 0,
    ) -> None:
        self.sources = sources
        self.modules = {"__main__"}
        """The names of the modules that are traced."""
        self.texts: dict[str, bytes] = {}
        """The source of each file as it was traced, by the name that its code has."""
        self.assumptions: list[tuple[int, int, str]] = []
        """The site of each assumption, the site where it was made, and what it is."""
        self._settings = settings
        self._options = options
        self._models = Models(settings.models)
        self._cache = Cache()
        self._mode = {"data_only": data_only, "keep_whole": keep_whole, "forward": forward}
        self._hit = hit

    def __enter__(self) -> Self:
        _engine.start(
            memory=self._settings.memory << 20,
            hit=self._hit,
            model_of=self._models.of,
            kind_of=lambda cls: kind_of(cls, self.modules),
            stands_for=stands_for,
            adopt=self._adopt,
            spawned=state("threads"),
            returned=state("results"),
            assumptions=self.assumptions,
            cut_off=_CUT_OFF,
            abstract_type=ABCMeta,
            **self._mode,
        )
        for each in linked():
            each.take_lines()
        plain = SourceFileLoader.get_code

        # Changing the loader, rather than adding a finder, also catches the modules that a program loads by path.
        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not _engine.unseen(self.sources.__contains__, loader.path):
                return plain(loader, name)
            self.modules.add(name)
            source = loader.get_data(loader.path)
            return self.prepare(loader.source_to_code(source, loader.path), source)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        return self

    def __exit__(self, *exception: object) -> None:
        del SourceFileLoader.get_code
        _engine.stop()

    def _adopt(self, function: FunctionType) -> None:
        """Trace the constructor of a user's dataclass, to keep its fields apart. It has no lines to show."""
        if function.__name__ == "__init__" and function.__globals__.get("__name__") in self.modules:
            code, fields, inner = instrument(function.__code__, Options())
            summary = Summary._make(fields)
            hidden = summary._replace(sites=[()] * len(summary.sites), lines={})
            if not inner:
                function.__code__ = link(function.__code__, (code, tuple(hidden), inner), self._models)

    def prepare(self, code: CodeType, source: bytes | None = None, compiler: str = "") -> CodeType:
        """Return code instrumented and ready to run.

        Given the source of a whole file, the work is cached. `compiler` tells apart other ways of compiling it.
        """
        return _engine.unseen(self._prepare, code, source, compiler)

    def _prepare(self, code: CodeType, source: bytes | None, compiler: str) -> CodeType:
        options = self._options(os.path.realpath(code.co_filename))
        if source is None:
            return link(code, instrument(code, options), self._models)
        self.texts[code.co_filename] = source
        if _PRAGMA in source:
            lines = source.splitlines()
            if _PRAGMA in map(bytes.rstrip, lines):
                return code
            options = options._replace(
                untraced=tuple(i for i, line in enumerate(lines, 1) if line.rstrip().endswith(_PRAGMA))
            )
        if options.line:
            return link(code, instrument(code, options), self._models)
        identity = (code.co_filename, options, compiler)
        return link(code, self._cache.get(identity, source, lambda: instrument(code, options)), self._models)
