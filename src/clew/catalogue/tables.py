"""The catalogue's files: lines of `NAME...: TEXT` under headings of `[PREFIX...]`.

A list of prefixes or names may run over several lines, and a line that begins with `#` is a comment.
"""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Entry(NamedTuple):
    prefixes: list[str]
    names: list[str]
    text: str


def entries(name: str) -> Iterator[Entry]:
    """Yield the entries of one table, as they are written."""
    with open(os.path.join(os.path.dirname(__file__), f"{name}.txt"), encoding="utf-8") as file:
        lines = [line for line in file.read().splitlines() if not line.startswith("#")]
    prefixes: list[str] = []
    words: list[str] = []
    for line in lines:
        left, colon, text = line.partition(":")
        words += left.strip("[]").split()
        if colon:
            yield Entry(prefixes, words, text.strip())
            words = []
        elif line.endswith("]"):
            prefixes, words = words, []


@cache
def _guesses() -> dict[str, str]:
    return {name: entry.text for entry in entries("guesses") for name in entry.names}


def guessed(prefix: str) -> dict[str, str]:
    """Return the bare names whose guess begins so, each with that guess."""
    return {name: guess for name, guess in _guesses().items() if guess.startswith(prefix)}


def table(*names: str) -> dict[str, str]:
    """Return the text of each full name in some tables. A later entry replaces an earlier one."""
    return {
        f"{prefix}.{name}": entry.text
        for each in names
        for entry in entries(each)
        for prefix in entry.prefixes
        for name in entry.names
    }
