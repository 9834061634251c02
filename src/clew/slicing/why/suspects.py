"""Rank the lines behind a failing test.

The chief sign is Ochiai's coefficient, as in Abreu, Zoeteweij and van Gemund, "On the Accuracy of Spectrum-based Fault
Localization" (2007): once over the lines that tests ran, and once over their slices. The other signs need no passing
test. A line's score is a weighted sum, and `benchmarks.bugs` chose the signs and their weights.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

Line = tuple[str, int]
_TOKEN = re.compile(r"\w+|[<>=+*-]+")
_CONDITION = re.compile(r"(if|elif|while|and|or)\b")


class Counts(NamedTuple):
    failing: int
    passing: int

    @property
    def log_ochiai(self) -> float:
        """Up to a constant. A line that no failing test has counts as if half of one had it."""
        failing = self.failing or 0.5
        return log(failing) - log(failing + self.passing) / 2


class Suspect(NamedTuple):
    line: Line
    witness: Line
    """That of which the tests are counted. It is another for a constant, or a later line of a string."""
    source: str
    function: str
    """The qualified name of the function or class that it is in."""
    reached: Counts
    """The tests that ran it, or have it in their slice."""
    sliced: Counts
    distance: int | None
    """From the failure, if it is in this failure's slice."""
    gives_data: bool
    has_run: bool
    """In this test, rather than before it."""
    is_guard: bool
    """Whether it is the condition around a line of the traceback."""
    score: float = 0


def _words(text: str) -> set[str]:
    return {each.lower().rstrip("s") for each in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])", text)}


def _likeness(test: str, suspects: Sequence[Suspect]) -> list[float]:
    """A test is named for what it tests. A word of its name counts for more, the fewer lines have it."""
    named = _words(test.partition("[")[0].partition("::")[2]) - {"test"}
    shared = [named & _words(f"{each.function} {each.source}") for each in suspects]
    counts = Counter(word for words in shared for word in words)
    return [sum(log(len(shared) / counts[word]) for word in words) / log(len(shared) + 1) for words in shared]


def _score(suspect: Suspect, likeness: float, is_aside: bool) -> float:
    source = suspect.source
    return (
        3 * suspect.reached.log_ochiai
        + 0.3 * suspect.sliced.log_ochiai
        + 2.3 * likeness
        + (-1.2 if suspect.distance is None else 0.6 * suspect.gives_data - 0.15 * log(1 + suspect.distance))
        - 1.2 * is_aside
        + suspect.has_run
        + 2 * suspect.is_guard
        + log(1 + len(_TOKEN.findall(source)))  # each is a chance to go wrong
        + 0.6 * bool(_CONDITION.match(source))
        - source.startswith(("def ", "class ", "@"))
    )


def ranked(test: str, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Return them with their scores, the likeliest first.

    A function that ran with no line in the slice has often only described the failure, as a `__repr__` does.
    """
    sliced = {(each.line[0], each.function) for each in suspects if each.distance is not None}
    return in_order(
        each._replace(score=_score(each, likeness, each.has_run and (each.line[0], each.function) not in sliced))
        for each, likeness in zip(suspects, _likeness(test, suspects), strict=True)
    )


def in_order(suspects: Iterable[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda each: (-each.score, each.line))
