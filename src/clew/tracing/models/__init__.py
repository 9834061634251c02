"""Library models: what a call into untraced code reads and changes.

    [builtins.list]
    append: changes, ref; as append

`table.txt` has the rows, `rows` their notation, `plans` what rows cannot say, and `kinds` how to read each type.
"""

import os
from collections.abc import Iterator, Mapping
from types import MethodType
from typing import Any

from clew.tracing._engine import Model
from clew.tracing.models.names import is_traced, names_of
from clew.tracing.models.rows import CHANGING, Row, parse_row, read_table

__all__ = ["Models"]

_UNKNOWN = (
    "wrecks, itself=wrecks; feedback; assumes has no model, so it is taken to read and change its arguments alone"
)


def _patterns(name: str) -> Iterator[str]:
    """Yield the wildcards that match a name: for that method of any class, then for all that each prefix holds."""
    prefix, _, last = name.rpartition(".")
    yield f"*.{last}"
    while prefix:
        yield f"{prefix}.*"
        prefix = prefix.rpartition(".")[0]


class Models:
    """The built-in table, and the user's rows, which come first."""

    def __init__(self, own_rows: Mapping[str, str]) -> None:
        with open(os.path.join(os.path.dirname(__file__), "table.txt"), encoding="utf-8") as table:
            self._texts = dict(read_table(table.read())) | dict(own_rows)
        self._rows = {text: parse_row(text) for text in own_rows.values()}
        self._models: dict[tuple[str, str], Model] = {}  # the engine borrows these

    def _row(self, text: str) -> Row:
        if text not in self._rows:
            self._rows[text] = parse_row(text)
        return self._rows[text]

    def _find(self, callee: Any) -> tuple[str, str]:
        names = list(names_of(callee)) or ["an object"]
        if names[0] == "functools.partial.__call__":
            return self._find_partial(callee.func)
        candidates = (*names, *(pattern for name in names for pattern in _patterns(name)))
        return names[0], next((self._texts[each] for each in candidates if each in self._texts), _UNKNOWN)

    def _find_partial(self, function: Any) -> tuple[str, str]:
        """A partial shifts its function's arguments, so each gets the worst that the function does to any."""
        if is_traced(function):
            return "functools.partial", "ref"
        name, text = self._find(function.__func__ if type(function) is MethodType else function)
        row = self._row(text)
        options = "".join(f";{each}" for each in text.split(";")[1:] if not each.strip().startswith("as "))
        effect = "wrecks" if row.effects() & CHANGING else "all"
        return name, f"{effect}, itself={effect}; feedback{options}"

    def _model(self, name: str, text: str) -> Model:
        if (name, text) not in self._models:
            self._models[name, text] = self._row(text).model(name.removeprefix("builtins."))
        return self._models[name, text]

    def of(self, callee: Any) -> Model:
        """Return the model of a callable."""
        return self._model(*self._find(callee))

    def of_instruction(self, name: str) -> Model:
        """Return the model of something that the interpreter does itself."""
        return self._model(name, self._texts[f"instruction.{name}"])
