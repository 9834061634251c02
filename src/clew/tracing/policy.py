"""Say, of each code object or callable, whether it is traced, followed by a model, or assumed to be harmless.

The user's code is *traced* if its file is among the `Sources` and is not marked. A library's Python function is traced
too, with its lines hidden, unless the user's rows or the catalogue give it a *model*. A call that is neither traced nor
modelled is *assumed* to touch its arguments alone, and the slices that rest on that say so.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from io import FileIO
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.tracing.instrumenter import Options, instrument
from clew.tracing.models import Models
from clew.tracing.models.kinds import Kinds
from clew.tracing.models.names import attribute, is_a, is_traced, module_name
from clew.tracing.settings import Settings
from clew.tracing.sources import Sources

LARGEST_SOURCE = 2_000_000
"""In bytes. Instrumenting takes some twenty times as long as compiling, and holds the whole module in memory."""
_PRAGMA = b"# clew: untraced"
_BOM = b"\xef\xbb\xbf"


class Traced(NamedTuple):
    """How a code object is to be traced."""

    options: Options
    source: bytes | None
    """Of its whole file, if it has one."""


def marked_lines(source: bytes) -> tuple[int, ...] | None:
    """Return the lines that end in the pragma, or None if one is the pragma alone, which marks the whole file."""
    lines = [line.rstrip() for line in source.removeprefix(_BOM).splitlines()] if _PRAGMA in source else []
    return None if _PRAGMA in lines else tuple(at for at, line in enumerate(lines, 1) if line.endswith(_PRAGMA))


def refuse_if_too_large(name: str, source: bytes) -> None:
    if len(source) > LARGEST_SOURCE:
        raise ClewError(
            f"{name} is larger than {LARGEST_SOURCE // 10**6} MB, which is too large to trace;"
            " begin it with the line `# clew: untraced`, or list it under `untraced` in [tool.clew]"
        )


class Policy:
    """`options` says how to instrument each file."""

    instrument = staticmethod(instrument)

    def __init__(
        self, sources: Sources, settings: Settings, options: Callable[[str], Options] = lambda filename: Options()
    ) -> None:
        self.sources = sources
        self.settings = settings
        self.models = Models(settings.models)
        self.modules = {"__main__"}
        """The names of the modules that are traced."""
        self.kinds = Kinds(self._is_own, self.models.has_rows, self._traces_method)
        self._options = options
        self._is_library = cache(sources.is_library)

    def recipe(self) -> tuple[Any, ...]:
        """Return a class's module and name, and plain data from which its `from_recipe` makes this elsewhere."""
        return __name__, "Policy", self.settings.plain(), self.sources.directories, self.sources.added

    @classmethod
    def from_recipe(cls, settings: tuple[Any, ...], *places: Any) -> "Policy":
        return Policy(Sources(places[0], places[1], Settings(*settings).untraced), Settings(*settings))

    def of_module(self, code: CodeType, namespace: Any) -> Traced | None:
        """Decide on code that is given to `exec`. A template's may bear the name of a file that is not its source."""
        filename, known = code.co_filename, namespace if type(namespace) is dict else {}
        is_python = filename.endswith((".py", ">")) or ("__spec__" in known and known.get("__file__") == filename)
        if not is_python or filename not in self.sources:
            return None
        if type(name := known.get("__name__")) is str:
            self.modules.add(name)
        if filename.endswith(">"):
            return self.of_code(code, None)
        with suppress(OSError, ValueError), FileIO(filename) as file:
            return self.of_code(code, file.readall())
        return None

    def of_code(self, code: CodeType, source: bytes | None) -> Traced | None:
        """Decide on code that is among the sources."""
        marked = marked_lines(source or b"")
        if marked is None:
            return None
        refuse_if_too_large(code.co_filename, source or b"")
        return Traced(self._options(code.co_filename)._replace(untraced=marked), source)

    def traces_library(self, function: FunctionType) -> bool:
        """Decide on a function that was not instrumented with its module. It is a library's, or made from text."""
        return self._is_library(function.__code__.co_filename) and not self.models.has_row(function)

    def of_library(self, function: FunctionType) -> Options:
        """Say how to instrument a function that `traces_library`."""
        return Options(hidden=True)

    def _is_own(self, cls: type) -> bool:
        return module_name(cls) in self.modules

    def _traces_method(self, method: object) -> bool:
        function = attribute(method, "__func__") if is_a(method, staticmethod, classmethod) else method
        return type(function) is FunctionType and (is_traced(function) or self.traces_library(function))
