"""Say, of each code object or callable, whether it is traced, followed by a model, or assumed to be harmless.

Code is *traced* if its file is among the `Sources` and is not marked. A call of anything else has the *model* that the
user's rows or the catalogue give it. One with neither is *assumed* to touch its arguments alone, and the slices that
rest on that say so.
"""

from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.tracing.instrumenter import Options
from clew.tracing.models import Models
from clew.tracing.models.kinds import kind_of
from clew.tracing.settings import Settings
from clew.tracing.sources import Sources

LARGEST_SOURCE = 2_000_000
"""In bytes. A file of this size takes about a quarter of a minute to instrument."""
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

    def __init__(
        self, sources: Sources, settings: Settings, options: Callable[[str], Options] = lambda filename: Options()
    ) -> None:
        self.sources = sources
        self.settings = settings
        self.models = Models(settings.models)
        self.modules = {"__main__"}
        """The names of the modules that are traced."""
        self._options = options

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

    def traces_generated(self, function: FunctionType) -> bool:
        """The constructor of a user's dataclass is traced, to keep its fields apart."""
        return function.__name__ == "__init__" and function.__globals__.get("__name__") in self.modules

    def kind_of(self, cls: type) -> int:
        return kind_of(cls, self.modules)
