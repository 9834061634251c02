"""The table for analyses that never run the program, and so know a library's object only by its imported name."""

import builtins
from functools import cache

from clew.catalogue.tables import table


class StaticTable:
    """The entries of static.txt, whose first lines say what each means."""

    def __init__(self) -> None:
        exceptions = [name for name, value in vars(builtins).items() if is_exception(value)]
        self.texts = {f"builtins.{name}": "as exception" for name in exceptions} | table("static")
        self.prefixes = {name[:end] for name in self.texts for end, letter in enumerate(name) if letter == "."}
        """The modules and classes that lead to an entry."""

    def find(self, dotted: str) -> str | None:
        """Return the entry for a name, or for all names beside it."""
        return self.texts.get(dotted) or self.texts.get(dotted.rpartition(".")[0] + ".*")


def is_exception(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


static_table = cache(StaticTable)
