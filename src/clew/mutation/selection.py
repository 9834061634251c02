"""Choose the tests that have to pass with a change, for the whole suite to be sure to.

A test that does not run the changed line does what it did before, unless an earlier test has left it something
different. So it can be skipped, if no test that ran the line has left any residue, with the change or without. Those
that leave some of their own are run all the same, as the tests of the line may read it.
"""

from collections.abc import Collection, Mapping
from itertools import pairwise, takewhile
from typing import NamedTuple

from clew.mutation.trials import Outcome, Residue


class Selection(NamedTuple):
    tests: list[str]
    watched: set[str]
    """Those after which to look for residue."""
    own: Collection[str]
    """Those that may run the line."""

    def holds(self, outcomes: Mapping[str, Outcome]) -> bool:
        """Whether the run of these tests stands for one of the whole suite."""
        return not any(outcomes[each].residue for each in self.watched if each in self.own)


def select(residues: Mapping[str, Residue], own: Collection[str]) -> Selection:
    """`residues` are those of the whole suite, in order and unchanged."""
    suite = list(residues)
    tidy = list(takewhile(lambda each: not (each in own and residues[each]), suite))
    chosen, rest = [each for each in tidy if each in own or residues[each]], suite[len(tidy) :]
    while chosen and chosen[-1] not in own and not rest:
        chosen.pop()
    following = dict(pairwise(suite))
    watched = {each for each in chosen if each in following and not (each in own and following[each] in own)}
    return Selection(chosen + rest, watched if len(chosen) < len(tidy) else set(), own)
