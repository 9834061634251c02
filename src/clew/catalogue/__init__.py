"""All that clew knows about libraries, for dynamic slices, static slices and oracles. It is data, found by name.

    >>> row = Catalogue().find(["builtins.list.append"])
    >>> bool(row.positional[0] & CHANGING), bool(row.positional[1] & CHANGING)
    (True, False)

The `.txt` files are the tables, `tables` reads them, and `rows` has the notation of what a call does.
docs/library-models.md is the manual.
"""

from collections.abc import Iterator, Mapping, Sequence

from clew.catalogue.rows import Row, check_own_row, parse_row
from clew.catalogue.tables import entries, guessed, table
from clew.catalogue.vocabulary import CHANGING, EFFECTS

__all__ = [
    "CALL_TABLES",
    "CHANGING",
    "EFFECTS",
    "Catalogue",
    "Row",
    "check_own_row",
    "entries",
    "guessed",
    "parse_row",
    "table",
]

CALL_TABLES = ("language", "containers", "values", "system", "concurrency", "arrays")


def _wildcards(name: str) -> Iterator[str]:
    """Yield the wildcards that match a name: for that method of any class, then for all that each prefix holds."""
    prefix, _, last = name.rpartition(".")
    yield f"*.{last}"
    while prefix:
        yield f"{prefix}.*"
        prefix = prefix.rpartition(".")[0]


class Catalogue:
    """The rows of calls: the built-in ones, and further ones that replace any of the same name."""

    def __init__(self, further: Mapping[str, str] | None = None) -> None:
        self._texts = table(*CALL_TABLES) | dict(further or {})
        self._rows: dict[str, Row] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def find(self, names: Sequence[str]) -> Row | None:
        """Return the row of the first of a callable's names that has one, or else of the nearest wildcard."""
        candidates = (*names, *(wildcard for name in names for wildcard in _wildcards(name)))
        text = next((self._texts[each] for each in candidates if each in self._texts), None)
        if text is not None and text not in self._rows:
            self._rows[text] = parse_row(text)
        return None if text is None else self._rows[text]
