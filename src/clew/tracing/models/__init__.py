"""Library models: what a call into untraced code reads and changes.

    [builtins.list]
    append: changes, ref; as append

The `.txt` files have the rows, `rows` their notation, `plans` what rows cannot say, `kinds` how to read each type, and
`names` what a callable is called. docs/library-models.md is the manual.
"""

import builtins
import os
import sys
from collections.abc import Iterator, Mapping

from clew.tracing._engine import Model
from clew.tracing.models.names import names_of, parameters_of
from clew.tracing.models.rows import Row, parse_row, read_table

__all__ = ["Models"]

_TABLES = ("language.txt", "containers.txt", "values.txt", "system.txt", "concurrency.txt", "arrays.txt")
_UNKNOWN = (
    "wrecks, itself=wrecks; feedback; assumes has no model, so it is taken to read and change its arguments alone"
)


def _bind_builtins() -> None:
    """Make the built-in names globals of our modules, so that a program that patches one does not reach them."""
    plain = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    for name, module in list(sys.modules.items()):
        if name.startswith(__name__):
            vars(module).update(plain | vars(module))


_bind_builtins()


def built_in_tables() -> Iterator[str]:
    for name in _TABLES:
        with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as table:
            yield table.read()


def _wildcards(name: str) -> Iterator[str]:
    """Yield the wildcards that match a name: for that method of any class, then for all that each prefix holds."""
    prefix, _, last = name.rpartition(".")
    yield f"*.{last}"
    while prefix:
        yield f"{prefix}.*"
        prefix = prefix.rpartition(".")[0]


class Models:
    """The built-in rows and the user's, which replace any of the same name."""

    def __init__(self, own_rows: Mapping[str, str]) -> None:
        self._texts = {name: text for table in built_in_tables() for name, text in read_table(table)} | dict(own_rows)
        self._rows = {text: parse_row(text) for text in own_rows.values()}
        self._models: dict[tuple[object, ...], Model] = {}  # the engine borrows these

    def _parsed(self, text: str) -> Row:
        if text not in self._rows:
            self._rows[text] = parse_row(text)
        return self._rows[text]

    def _text(self, names: list[str]) -> str | None:
        candidates = (*names, *(wildcard for name in names for wildcard in _wildcards(name)))
        return next((self._texts[each] for each in candidates if each in self._texts), None)

    def row(self, callee: object) -> Row:
        """Return what a callable does."""
        names = list(names_of(callee))
        if names[0].endswith(".__init__") and not any(name in self._texts for name in names):
            text = self._text([name.removesuffix(".__init__") for name in names])
            row = self._parsed(text).as_initializer() if text else self._parsed(_UNKNOWN)
        else:
            row = self._parsed(self._text(names) or _UNKNOWN)
        return row.for_parameters(parameters_of(callee))

    def of(self, callee: object) -> Model:
        """Return the model of a callable."""
        identity = (*names_of(callee), parameters_of(callee))
        if identity not in self._models:
            self._models.setdefault(identity, self.row(callee).model(next(names_of(callee)).removeprefix("builtins.")))
        return self._models[identity]

    def of_instruction(self, name: str) -> Model:
        """Return the model of something that the interpreter does itself."""
        if (name,) not in self._models:
            self._models.setdefault((name,), self._parsed(self._texts[f"instruction.{name}"]).model(name))
        return self._models[name,]
