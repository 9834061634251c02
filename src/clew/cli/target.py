"""The `FILE[:QUALNAME]` argument of the commands that read a file without running it."""

import ast
import os
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from clew.errors import ClewError

_T = TypeVar("_T")


@dataclass(frozen=True)
class Target:
    """A parsed source file, and the name of the part that was asked for."""

    path: str
    qualname: str | None
    text: str
    tree: ast.Module

    def choose(self, parts: Mapping[str, _T]) -> _T:
        """Pick the part that was asked for by its qualified name, in which `<locals>` may be left out."""
        for name, part in parts.items():
            if self.qualname in (name, name.replace("<locals>.", "")):
                return part
        known = ", ".join(parts) or "none"
        raise ClewError(f"{self.path} has no function or class named {self.qualname!r}; it has: {known}")


def read_target(argument: str) -> Target:
    """Read and parse the file that `argument` names."""
    path, _, qualname = argument.rpartition(":")
    if ":" not in os.path.splitdrive(argument)[1] or os.path.exists(argument):
        path, qualname = argument, ""
    try:
        with tokenize.open(path) as file:
            text = file.read()
        return Target(path, qualname or None, text, ast.parse(text, path))
    except OSError as error:
        raise ClewError(f"cannot read {path}: {error.strerror}") from None
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ClewError.in_source(path, error) from None
