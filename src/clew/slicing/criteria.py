"""What to slice on. A criterion is a question for a recording, whose answer is some nodes.

What only a rare question needs is imported when that is asked.
"""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from clew.errors import ClewError
from clew.tracing import Node, Recording, Watchpoint
from clew.tracing.launch.interest import Interest
from clew.tracing.parts import Part

if TYPE_CHECKING:
    from clew.slicing.unwatched import Unwatched


class Focus(NamedTuple):
    """A recording, which may have gained nodes for the purpose, and the nodes that were asked about."""

    recording: Recording
    roots: Sequence[Node] = ()
    reasons: Sequence[tuple[str, int, str]] = ()
    """For a line that did not run: each line that stood in its way, and how."""
    is_raised: bool = False
    """Whether the uncaught exception is among them."""
    finals: Sequence[tuple[str, Node]] = ()
    """Each variable that was asked about, and the node that has its final value."""


def _missing(recording: Recording, message: str) -> ClewError:
    return ClewError(message + f"; the recording ended early, as {recording.cut}" * bool(recording.cut))


def _focus_on_part(recording: Recording, root: Node, whole: str | None, part: str | None) -> Focus:
    if part is not None:
        from clew.slicing.pieces import narrowed

        recording, root = narrowed(recording, root, whole, part)
    return Focus(recording, [root])


class Variable(NamedTuple):
    """The final value of a global of the main module, or of an attribute or item of one."""

    name: str
    part: str | None = None
    """A piece of it, if it is a string."""

    def focus(self, recording: Recording) -> Focus:
        wanted = Part.parse(self.name)
        if wanted.name not in recording.variables:
            early = f", which ended early with {recording.ending.error}" if recording.ending.error else ""
            raise _missing(recording, f"the variable {wanted.name!r} is not set at the end of the program{early}")
        if wanted.key not in recording.variables:
            hint = "; a recording has the nearest parts of each global, and those given to `clew record --var`"
            raise ClewError(
                f"{self.name} is not there at the end of the program, or cannot be reached without running its code"
                + hint * recording.is_stored
            )
        root = recording.variables[wanted.key]
        focus = _focus_on_part(recording, root, self._text(recording, root), self.part)
        return focus._replace(finals=[(self.name, root)] * (self.part is None))

    def _text(self, recording: Recording, root: Node) -> str | None:
        if self.part is None:
            return None
        from clew.tracing.recording.values import Hidden, Sketch

        (value,) = recording.values(shows_secrets=True).at(root) or (Sketch("…"),)
        if isinstance(value, Sketch) and value.text.endswith("…"):  # a long string, or one that was not noted
            return None
        if type(value) is not str:
            raise ClewError(
                f"--part needs a string, and {self.name} is {'hidden' if isinstance(value, Hidden) else 'not one'}"
            )
        if self.part not in value:
            raise ClewError(f"{self.name} does not hold {self.part!r}")
        return value

    def __str__(self) -> str:
        return f"{self.part!r} in " * bool(self.part) + self.name


class Line(NamedTuple):
    """One execution of a line, or one name on it."""

    file: str
    """As the user gave it, which may be just the end of a path."""
    watchpoint: Watchpoint

    @classmethod
    def at(
        cls, file: str, line: int, name: str | None = None, hit: int = 0, forward: bool = False, when: str | None = None
    ) -> "Line":
        path = os.path.realpath(file) if os.path.isfile(file) else os.sep + os.path.normpath(file)
        try:
            compile((when or "0").strip(), "--when", "eval")
        except (SyntaxError, ValueError) as error:
            raise ClewError(f"the condition {when!r} is not an expression: {getattr(error, 'msg', error)}") from None
        return cls(file, Watchpoint(path, line, name, hit, forward, when))

    def within(self, recording: Recording) -> "Line":
        """A recording may have been made in another directory than the file of this name is in now."""
        if any(map(self.watchpoint.is_in, recording.executed)) or not recording.is_stored:
            return self
        return self._replace(watchpoint=self.watchpoint._replace(path=os.sep + os.path.normpath(self.file)))

    def path_among(self, traced: Iterable[str]) -> str:
        """Return the one traced file that this names."""
        paths = {os.path.realpath(path): path for path in sorted(traced) if self.watchpoint.is_in(path)}
        if not paths:
            raise ClewError(f"no traced code ran from {self.file}; if it is installed elsewhere, add it with --source")
        if len(paths) > 1:
            raise ClewError(f"{self.file} could be any of {', '.join(paths)}")
        return paths.popitem()[1]

    def lines_that_ran(self, recording: Recording) -> set[int]:
        self.path_among(recording.executed)
        return {line for path, lines in recording.executed.items() if self.watchpoint.is_in(path) for line in lines}

    def focus(self, recording: Recording) -> Focus:
        line = self.within(recording)
        line.lines_that_ran(recording)
        if line.watchpoint not in recording.watched:
            return Focus(*line._unwatched(recording).roots())
        node, found, hits, error = recording.watched[line.watchpoint]
        if not found:
            raise line.refusal(recording, hits, error)
        return Focus(recording, [node])

    def affected(self, recording: Recording) -> set[int]:
        line = self.within(recording)
        if line.watchpoint in recording.watched:
            line.focus(recording)
            return recording.graph.affected()
        line.lines_that_ran(recording)
        return line._unwatched(recording).affected()

    def _unwatched(self, recording: Recording) -> "Unwatched":
        from clew.slicing.unwatched import Unwatched

        return Unwatched(recording, self.file, self.watchpoint, partial(self.refusal, recording))

    def refusal(self, recording: Recording, hits: int, error: str = "") -> ClewError:
        lines, (_, line, name, hit, _, when) = self.lines_that_ran(recording), self.watchpoint
        place, times = f"{self.file}:{line}", f"{hits:,} time{'s' * (hits != 1)}"
        if when and hits:
            return ClewError(f"{place} ran {times}, and never with {when}" + f"; that raised {error}" * bool(error))
        if name and line in lines and not (hit > hits > 0):
            return ClewError(f"{place} ran, but did not read or set {name!r}")
        if hits:
            return _missing(recording, f"{place} ran {times}, so there is no hit {hit}")
        nearest = min(lines - {line}, key=lambda other: (abs(other - line), other), default=None)
        return ClewError(f"{place} never ran" + (f"; the nearest line that did is {nearest}" if nearest else ""))

    def __str__(self) -> str:
        _, line, name, hit, _, when = self.watchpoint
        return (
            f"{self.file}:{line}" + f":{name}" * bool(name) + f", hit {hit}," * bool(hit) + f" when {when}" * bool(when)
        )


class Unrun(NamedTuple):
    """The decisions that kept a line from running."""

    line: Line

    def focus(self, recording: Recording) -> Focus:
        from clew.slicing.unreached import unreached

        line = self.line.within(recording)
        if line.watchpoint.line in line.lines_that_ran(recording):
            raise ClewError(f"{line} did run; --at {line} says why")
        found = unreached(recording, line.watchpoint.is_in, line.watchpoint.line)
        if found is None:
            raise ClewError(f"{line} has no code to run")
        return Focus(recording, *found)

    def __str__(self) -> str:
        return f"passing over {self.line}"


class Printed(NamedTuple):
    """The last write to standard output or standard error that holds some text."""

    text: str
    part: str | None = None

    def focus(self, recording: Recording) -> Focus:
        writes = [write for write in reversed(recording.writes) if self.text in write.text]
        noted = recording.values(shows_secrets=True).written(self.text) if recording.notes else iter(())
        node, whole = next(iter(writes), None) or next(noted, (0, None))
        if whole is None:
            is_scrubbed = bool(recording.notes and recording.notes.is_scrubbed)
            hidden = ", or printed it along with a secret, which only `record --show-secrets` keeps" * is_scrubbed
            raise _missing(recording, f"the program never printed {self.text!r}{hidden}")
        if self.part is not None and self.part not in whole:
            raise ClewError(f"what the program last printed with {self.text!r} does not hold {self.part!r}")
        return _focus_on_part(recording, node, whole, self.part)

    def __str__(self) -> str:
        return f"{self.part!r} in " * bool(self.part) + f"the printing of {self.text!r}"


class Outcome(NamedTuple):
    """The uncaught exception; otherwise everything printed; otherwise the call of `sys.exit`."""

    def focus(self, recording: Recording) -> Focus:
        ending = recording.ending
        if recording.cut and not (ending.node or recording.output):
            raise _missing(recording, "the program's outcome was not recorded")
        root = ending.node if ending.is_uncaught else recording.output or ending.node
        return Focus(recording, [root], is_raised=root == ending.node)

    def __str__(self) -> str:
        return "the outcome"


Criterion = Variable | Line | Unrun | Printed | Outcome


def interest_in(criteria: Sequence[Criterion]) -> Interest:
    """Return the least that a run must observe to answer these."""
    return Interest(
        variables=[each.name for each in criteria if isinstance(each, Variable)],
        printed=tuple(each.text for each in criteria if isinstance(each, Printed)),
        output=any(isinstance(each, Outcome) for each in criteria),
        watchpoints=list(dict.fromkeys(each.watchpoint for each in criteria if isinstance(each, Line))),
        values=any(getattr(each, "part", None) is not None for each in criteria),
    )


def focus_on(recording: Recording, criteria: Iterable[Criterion]) -> Focus:
    whole = Focus(recording)
    for criterion in criteria:
        recording, roots, reasons, is_raised, finals = criterion.focus(whole.recording)
        roots, reasons, finals = [*whole.roots, *roots], [*whole.reasons, *reasons], [*whole.finals, *finals]
        whole = Focus(recording, roots, reasons, whole.is_raised or is_raised, finals)
    return whole


def place(text: str) -> tuple[str, int, str | None]:
    """Parse FILE:LINE[:NAME]."""
    rest, _, last = text.rpartition(":")
    name = last if last.isidentifier() else None
    file, _, line = (rest if name else text).rpartition(":")
    if not file or not line.isdecimal() or not 0 < int(line[:12]) < 1 << 31:
        raise ClewError(f"expected FILE:LINE or FILE:LINE:NAME, not {text!r}")
    return file, int(line), name


def line_of(text: str) -> Line:
    """Parse FILE:LINE."""
    file, line, name = place(text)
    if name:
        raise ClewError(f"expected FILE:LINE, not {text!r}")
    return Line.at(file, line)


def criteria_of(
    variables: Sequence[str] = (),
    places: Sequence[str] = (),
    printed: Sequence[str] = (),
    unrun: Sequence[str] = (),
    *,
    part: str | None = None,
    hit: int = 0,
    when: str | None = None,
    forward: bool = False,
) -> list[Criterion]:
    """Make criteria of the options of the same names. With none it is the outcome."""
    for flag, is_given in (("--hit", hit), ("--when", when is not None)):
        if is_given and not places:
            raise ClewError(f"{flag} needs --at FILE:LINE")
    if when is not None and (hit or not when.strip()):
        raise ClewError("--when needs a condition, and cannot be used with --hit")
    if part is not None and not (part and (variables or printed)):
        raise ClewError("--part needs some text, and either --var or --printed")
    for each in variables:
        Part.parse(each)
    return [
        *(Variable(each, part) for each in variables),
        *(Printed(each, part) for each in printed),
        *(Line.at(*place(each), hit, forward, when) for each in places),
        *(Unrun(line_of(each)) for each in unrun),
    ] or [Outcome()]
