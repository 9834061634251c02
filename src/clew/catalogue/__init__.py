"""All that clew knows about libraries, for dynamic slices, static slices and oracles. It is data, found by name.

    >>> row = Catalogue().find(["builtins.list.append"])
    >>> bool(row.positional[0] & CHANGING), bool(row.positional[1] & CHANGING)
    (True, False)

The `.txt` files are the tables, `tables` reads them, and `rows` has the notation of what a call does.
docs/library-models.md is the manual.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice

from clew.catalogue.rows import Row, check_own_row, parse_row
from clew.catalogue.tables import entries, guessed, table
from clew.catalogue.vocabulary import CHANGING, EFFECTS

__all__ = [
    "CALL_TABLES",
    "CHANGING",
    "EFFECTS",
    "UNKNOWN",
    "Catalogue",
    "Row",
    "check_own_row",
    "entries",
    "guessed",
    "parse_row",
    "table",
]

CALL_TABLES = ("language", "containers", "values", "system", "windows", "concurrency", "arrays", "traced")
UNKNOWN = "unknown"
"""In place of a row: the callable is not to be traced, and nothing is known of it."""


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
        traced = table("traced")
        self._further = further or {}
        self._texts = table(*CALL_TABLES[:-1]) | traced | dict(self._further)
        self._traced = traced.keys() - self._further.keys()
        self._rows: dict[str, Row] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    @cached_property
    def _modelled_classes(self) -> set[str]:
        names = self._texts.keys() - self._traced
        return names | {name.rpartition(".")[0] for name in names}

    def is_further(self, names: Sequence[str]) -> bool:
        return self._key(names) in self._further

    def models(self, names: Sequence[str], owner: str = "") -> bool:
        """Whether a Python function or class is followed by rows rather than traced. A class is never some of each."""
        key = self._key(names, of_any_class=False)
        return key not in self._traced if key else owner in self._modelled_classes

    def _key(self, names: Sequence[str], of_any_class: bool = True) -> str | None:
        wildcards = (each for name in names for each in islice(_wildcards(name), not of_any_class, None))
        return next(filter(self._texts.__contains__, chain(names, wildcards)), None)

    def find(self, names: Sequence[str]) -> Row | None:
        """Return the row of the first of a callable's names that has one, or else of the nearest wildcard."""
        text = self._texts.get(self._key(names) or "")
        if text is None or text == UNKNOWN:
            return None
        return self._rows.get(text) or self._rows.setdefault(text, parse_row(text))
