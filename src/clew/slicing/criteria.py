"""What to slice on. A criterion is a question for a recording, whose answer is a node."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clew.errors import ClewError
from clew.tracing import Interest, Node, Recording, Watchpoint


class Variable(NamedTuple):
    """The final value of a global of the main module."""

    name: str

    def node(self, recording: Recording) -> Node:
        if self.name not in recording.variables:
            early = f", which ended early with {recording.ending.error}" if recording.ending.error else ""
            raise ClewError(f"the variable {self.name!r} is not set at the end of the program{early}")
        return recording.variables[self.name]

    def __str__(self) -> str:
        return self.name


class Line(NamedTuple):
    """One execution of a line, or one name on it."""

    file: str
    """As the user gave it, which may be just the end of a path."""
    watchpoint: Watchpoint

    @classmethod
    def at(cls, file: str, line: int, name: str | None = None, hit: int = 0, forward: bool = False) -> "Line":
        path = os.path.realpath(file) if os.path.isfile(file) else os.sep + os.path.normpath(file)
        return cls(file, Watchpoint(path, line, name, hit, forward))

    def path_among(self, traced: Iterable[str]) -> str:
        """Return the one traced file that this names."""
        paths = {os.path.realpath(path): path for path in sorted(traced) if self.watchpoint.is_in(path)}
        if not paths:
            raise ClewError(f"no traced code ran from {self.file}; if it is installed elsewhere, add it with --source")
        if len(paths) > 1:
            raise ClewError(f"{self.file} could be any of {', '.join(paths)}")
        return paths.popitem()[1]

    def node(self, recording: Recording) -> Node:
        executed, (_, line, name, hit, _) = recording.executed, self.watchpoint
        self.path_among(executed)
        lines = {each for path in executed if self.watchpoint.is_in(path) for each in executed[path]}
        place = f"{self.file}:{line}"
        if self.watchpoint not in recording.watched:
            raise ClewError(f"{place} was not watched in this run")
        node, found, hits = recording.watched[self.watchpoint]
        if found:
            return node
        if name and line in lines and not (hit > hits > 0):
            raise ClewError(f"{place} ran, but did not read or set {name!r}")
        if hits:
            raise ClewError(f"{place} ran {hits} time{'s' * (hits != 1)}, so there is no hit {hit}")
        nearest = min(lines - {line}, key=lambda other: (abs(other - line), other), default=None)
        raise ClewError(f"{place} never ran" + (f"; the nearest line that did is {nearest}" if nearest else ""))

    def __str__(self) -> str:
        _, line, name, hit, _ = self.watchpoint
        return f"{self.file}:{line}" + f":{name}" * bool(name) + f", hit {hit}," * bool(hit)


class Printed(NamedTuple):
    """The last write to standard output that holds some text."""

    text: str

    def node(self, recording: Recording) -> Node:
        for write in reversed(recording.writes):
            if self.text in write.text:
                return write.node
        raise ClewError(f"the program never printed {self.text!r}")

    def __str__(self) -> str:
        return f"the printing of {self.text!r}"


class Outcome(NamedTuple):
    """The uncaught exception; otherwise everything printed; otherwise the call of `sys.exit`."""

    def node(self, recording: Recording) -> Node:
        ending = recording.ending
        return ending.node if ending.is_uncaught else recording.output or ending.node

    def __str__(self) -> str:
        return "the outcome"


Criterion = Variable | Line | Printed | Outcome


def interest_in(criteria: Sequence[Criterion]) -> Interest:
    """Return the least that a run must observe to answer these."""
    return Interest(
        variables=[each.name for each in criteria if isinstance(each, Variable)],
        printed=tuple(each.text for each in criteria if isinstance(each, Printed)),
        output=any(isinstance(each, Outcome) for each in criteria),
        watchpoints=list(dict.fromkeys(each.watchpoint for each in criteria if isinstance(each, Line))),
    )


def roots_of(recording: Recording, criteria: Iterable[Criterion]) -> list[Node]:
    return [each.node(recording) for each in criteria]
