"""`Recording`, and what it is made of."""

import os
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from clew.errors import ClewError
from clew.tracing.recording.graph import FoldedGraph, Graph, Node, Site
from clew.tracing.recording.places import Code, Places

if TYPE_CHECKING:
    from clew.tracing.recording.notes import Notes
    from clew.tracing.recording.tape import Tape
    from clew.tracing.recording.values import Values

_BYTES_PER_NODE = 64
_NONE: Mapping[Any, Any] = MappingProxyType({})


class Assumption(NamedTuple):
    """Something that could not be followed. It has a site of its own, so it is in just the slices that rest on it."""

    made_at: Site
    text: str


class Watchpoint(NamedTuple):
    """A line, or one name on it. `path` is a real path, or the end of one from a separator on."""

    path: str
    line: int
    name: str | None = None
    hit: int = 0
    """Which execution of the line, or 0 for the last, or for all if it is `forward`."""
    forward: bool = False
    """Whether its values are the seeds of a forward slice."""
    when: str | None = None
    """A condition that the execution must meet."""

    def is_in(self, filename: str) -> bool:
        ways = map(os.path.normcase, (os.path.realpath(filename), filename))
        return any(each.endswith(os.path.normcase(self.path)) for each in ways)


class Watched(NamedTuple):
    node: Node
    found: bool
    hits: int
    error: str = ""
    """What its condition raised, if anything."""


class Write(NamedTuple):
    """What one step wrote to standard output or standard error."""

    node: Node
    text: str


class Ending(NamedTuple):
    """How the run ended."""

    node: Node = 0
    """What was returned or raised."""
    error: str | None = None
    """The name of the exception or the signal."""
    status: int = 0
    raised_at: Sequence[tuple[Code, int]] = ()
    """The traced instructions that an uncaught exception passed through."""
    is_uncaught: bool = False
    """Whether the error is an exception other than `SystemExit`."""


class Origin(NamedTuple):
    """What was run."""

    home: str = ""
    """The working directory."""
    command: str = ""
    main_file: str = ""


class Recording(NamedTuple):
    graph: "Tape | FoldedGraph"
    places: Places
    texts: Mapping[str, bytes] = _NONE
    """The source of each file as it was traced, by the name that its code has."""
    executed: Mapping[str, AbstractSet[int]] = _NONE
    assumptions: Mapping[Site, Assumption] = _NONE
    notes: "Notes | None" = None

    # What a criterion can ask for.
    ending: Ending = Ending()
    variables: Mapping[str, Node] = _NONE
    """The main module's globals at the end, and parts of them, by `Part.key`."""
    watched: Mapping[Watchpoint, Watched] = _NONE
    writes: Sequence[Write] = ()
    output: Node = 0
    """All that was printed."""
    checked: Node = 0
    """All that oracles read."""

    origin: Origin = Origin()
    cut: str = ""
    """Why the tape ended before the run did, if it did."""
    is_stored: bool = False
    """Whether it was read from a file."""

    def without_control(self) -> "Recording":
        """Return the run with its data dependences alone."""
        return self._replace(graph=self.graph.without_control())

    def slice(self, roots: Iterable[Node]) -> set[Site]:
        return self.graph.slice(roots)

    def tape(self, purpose: str) -> "Tape":
        """Refuse if the graph has been folded, which keeps slices and loses all else."""
        if not isinstance(self.graph, FoldedGraph):
            return self.graph
        raise ClewError(f"{purpose} needs every step of the run, but {_unkept(self.cut)}")

    def whole_graph(self, purpose: str, roots: Iterable[Node] | None = None, memory: int = 256) -> Graph:
        """Return all that is behind some nodes, or every node. Refuse if that takes more than `memory` megabytes."""
        graph = self.tape(purpose).behind(roots, max((memory << 20) // _BYTES_PER_NODE, 1))
        if graph.is_thinned:
            raise ClewError(
                f"the run outgrew the memory for {purpose}; allow more megabytes with --memory or with `memory` in"
                " [tool.clew], or use a smaller input. `clew why` and the other formats have no such limit"
            )
        return graph

    def values(self, shows_secrets: bool = False) -> "Values":
        """To find what is secret takes a pass over the run, so the tape remembers its values."""
        from clew.tracing.recording.values import Values

        tape = self.tape("a value")
        if shows_secrets not in tape.values:
            tape.values[shows_secrets] = Values(tape, self.notes, shows_secrets)
        return tape.values[shows_secrets]  # type: ignore[no-any-return]


def _unkept(cut: str) -> str:
    return f"the recording ended early, as {cut}" if cut else "the run was folded"
