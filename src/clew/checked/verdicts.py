"""The verdict on each statement and branch of a file."""

import ast
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import compress, count
from operator import or_
from typing import NamedTuple

from clew.checked.fields import Field, unchecked_fields
from clew.checked.needs import needed_lines
from clew.checked.project import Branch, Exits
from clew.checked.results import IMPORTING, Point, Record, bits_of, numbers
from clew.checked.rules import Rules
from clew.mutation.changes import Change


class Counts(NamedTuple):
    checked: int
    unchecked: int
    missing: int
    checked_branches: int = 0
    unchecked_branches: int = 0
    missing_branches: int = 0

    @property
    def statements(self) -> int:
        return sum(self[:3])

    @property
    def branches(self) -> int:
        return sum(self[3:])

    def percent(self, part: int) -> float:
        """As in coverage.py, a branch counts for as much as a statement."""
        return 100 * part / sum(self) if sum(self) else 100.0

    @property
    def percent_covered(self) -> float:
        return self.percent(sum(self) - self.missing - self.missing_branches)

    @property
    def percent_checked(self) -> float:
        return self.percent(self.checked + self.checked_branches)

    @property
    def gap(self) -> float:
        return self.percent(self.unchecked + self.unchecked_branches) if sum(self) else 0.0


@dataclass
class JudgedFile:
    path: str
    text: str
    spans: dict[int, int]
    """Each statement, with its lines as bits."""
    rules: Rules
    waived: set[int]
    """The statements under `pragma: no check`. Like declarations, they count as checked once they have run."""
    excluded: int
    """The lines under `pragma: no cover`."""
    starts: Collection[Point]
    """Of the instructions that are checked."""
    checked: list[int] = field(default_factory=list)
    unchecked: list[int] = field(default_factory=list)
    missing: list[int] = field(default_factory=list)
    weak: list[int] = field(default_factory=list)
    """Those unchecked statements that reach an `is not None` or an `isinstance`."""
    survivors: list[Change] | None = None
    """None unless changes have been tried."""
    tests: list[str] = field(default_factory=list)
    """The tests that ran or checked any of it."""
    checked_branches: list[Branch] = field(default_factory=list)
    unchecked_branches: list[Branch] = field(default_factory=list)
    missing_branches: list[Branch] = field(default_factory=list)
    waived_branches: int = 0
    """How many were not taken, under `pragma: no branch`. They count as checked."""

    @property
    def counts(self) -> Counts:
        counts = Counts(*(len(getattr(self, name)) for name in Counts._fields))
        return counts._replace(checked_branches=counts.checked_branches + self.waived_branches)

    @cached_property
    def needed(self) -> list[int]:
        """The unchecked statements that are not weak, and without which something would raise."""
        plain = set(self.unchecked).difference(self.weak)
        return sorted(plain and plain & self._needed_lines)

    @cached_property
    def _needed_lines(self) -> set[int]:
        ran = reduce(or_, self._ran, 0)
        executed = set(numbers(sum(span for span in self.spans.values() if span & ran)))
        return needed_lines(ast.parse(self.text), executed.__contains__)

    @cached_property
    def fields(self) -> list[Field]:
        """Those that checked statements build, and no test checks."""
        hushed = self.excluded | sum(self.spans.get(each, 0) for each in self.waived)
        found = unchecked_fields(ast.parse(self.text), self.starts) if self.starts else []
        return [each for each in found if not hushed >> each.start[0] & 1]

    def own_lines(self, statement: int) -> int:
        """Return a statement's lines, short of its body and of the comments that follow it."""
        return self.spans[statement] & self.rules.own_lines.get(statement, 1 << statement)

    def within(self, lines: int) -> "JudgedFile":
        """Return the verdicts of the statements that have any of these lines."""
        kept, part = {each for each in self.spans if self.own_lines(each) & lines}, copy(self)
        for name in ("checked", "unchecked", "missing", "weak"):
            setattr(part, name, [each for each in getattr(self, name) if each in kept])
        for name in Counts._fields[3:]:
            setattr(part, name, [each for each in getattr(self, name) if each[0] in kept])
        whole = sum(map(self.own_lines, kept))
        part.needed = [each for each in self.needed if each in kept]
        part.fields = [each for each in self.fields if whole >> each.start[0] & 1]
        part.survivors = self.survivors and [each for each in self.survivors if whole >> each.line & 1]
        part.waived_branches = 0
        return part

    def run_by(self, statement: int) -> list[int]:
        """Return the tests that ran a statement, as indices of `tests`."""
        return _meeting(self._ran, self.spans[statement])

    def checked_by(self, statement: int) -> list[int]:
        direct = _meeting(self._checked, self._evidence(statement))
        if statement not in self.rules.jumps:
            return direct
        around = set(_meeting(self._checked, self.rules.jumps[statement]))
        return sorted({*direct, *around.intersection(self.run_by(statement))})

    def _evidence(self, statement: int) -> int:
        return self.spans[statement] | self.rules.headers.get(statement, 0)

    def _is_waived(self, statement: int) -> bool:
        if statement in self.rules.one_liners and any(self.tests[each] != IMPORTING for each in self.run_by(statement)):
            return statement in self.waived
        return statement in self.waived or statement in self.rules.inert

    def judge(self, records: Mapping[str, Record]) -> None:
        self.tests = sorted(
            name for name, each in records.items() if self.path in each.ran or self.path in each.checked
        )
        self._ran = [records[name].ran.get(self.path, 0) for name in self.tests]
        self._checked = [records[name].checked.get(self.path, 0) for name in self.tests]
        ran = reduce(or_, self._ran, 0)
        if any(exposed := [records[name].exposed.get(self.path, 0) for name in self.tests]):
            needed = bits_of(self._needed_lines)
            self._checked = [own | (lines & needed) for own, lines in zip(self._checked, exposed, strict=True)]
        checked = reduce(or_, self._checked, 0)
        for statement, span in self.spans.items():
            is_checked = checked & self._evidence(statement) or (
                statement in self.rules.jumps and self.checked_by(statement)
            )
            if not (ran | checked) & span:
                self.missing.append(statement)
            else:
                (self.checked if is_checked or self._is_waived(statement) else self.unchecked).append(statement)
        glanced = reduce(or_, (each.glanced.get(self.path, 0) for each in records.values()), 0)
        self.weak = [each for each in self.unchecked if glanced & self._evidence(each)]

    def judge_branches(self, exits: Exits, unsliced: set[Branch]) -> None:
        """`unsliced` are in no checked slice. Like a header, a branch is also checked if it leads into what is."""
        checked, rules = set(self.checked), self.rules
        for start, end in sorted(exits.taken):
            is_inside = end > start and rules.headers.get(start, 0) >> end & 1
            is_led = is_inside and end in checked and not self._is_waived(end)
            is_excused = start in checked and (self._is_waived(start) or start in rules.async_loops)
            is_checked = (start, end) not in unsliced or is_led or is_excused
            (self.checked_branches if is_checked else self.unchecked_branches).append((start, end))
        self.missing_branches = sorted(exits.missing)
        self.waived_branches = exits.total - len(exits.taken) - len(exits.missing)


def _meeting(sets: Sequence[int], lines: int) -> list[int]:
    return list(compress(count(), map(lines.__and__, sets)))
