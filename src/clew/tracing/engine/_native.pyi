"""The engine. There is one for the process, and `Tracer` is the way to start and stop it.

All `bytes` here are arrays of 32-bit words. Whatever reads the graph raises `MemoryError` if memory ever ran out.
"""

from collections.abc import Callable, Sequence
from types import CodeType, FunctionType
from typing import Any, Literal, TypeVar, overload

_T = TypeVar("_T")

IS_DEBUG_BUILD: bool

class Routine(bytes):
    """A summary, ready to run."""

    first_site: int
    def __new__(
        cls, words: bytes, objects: tuple[object, ...], variables: tuple[str, ...], layout: bytes, original: CodeType, /
    ) -> Routine: ...
    def take_ran(self, lines: bytes, ran: set[int], /) -> None:
        """Add to `ran` those of a summary's lines whose flags have been set since the last call."""

class Model:
    """A row of the catalogue, ready to apply."""

    def __init__(
        self,
        special: int,
        flags: int,
        itself: int,
        positional: tuple[int, ...],
        keyword: int,
        keywords: dict[str, int],
        accesses: tuple[Any, ...],
        plan: Callable[..., tuple[Any, ...]] | None,
        assumption: str | None,
        brief: str | None,
        home: object,
        /,
    ) -> None: ...

class Mark:
    """A node of the graph that is being written, or none. It is good until the engine stops."""

    node: int
    def __or__(self, other: Mark, /) -> Mark: ...
    def __bool__(self) -> bool: ...

def start(
    memory: int,
    keeps: bool,
    folds: bool,
    data_only: bool,
    forward: bool,
    watchpoints: tuple[tuple[int, bool], ...],
    /,
    *,
    prepare: Callable[[CodeType, Any], CodeType],
    adopt: Callable[[FunctionType], None],
    model_of: Callable[[Any], Model],
    kind_of: Callable[[type], int],
    stands_for: Callable[[Any], object],
    secrets_in: Callable[[Any], None],
    secret_named: Callable[[str, str], None],
    sketch: Callable[[Any], object],
    spill: Callable[[], bool],
    holds: Callable[[int, Any], bool],
    spawned: object,
    returned: object,
    assumptions: list[tuple[int, int, str]],
    cut_off: str,
) -> None:
    """`prepare` is given what `exec` is, `adopt` a function at its first call, and `secrets_in` a new container.

    `secret_named` is given a name and the text that went by it. `spill` is to take the tape, and says whether it may go
    on. Each watchpoint is the hit that is wanted, and whether to ask if its condition `holds`.
    The engine adds to `assumptions` the site of each, the site where it was made, and its text.
    """

def stop() -> None: ...
def is_running() -> bool: ...
def original_of(code: CodeType, /) -> CodeType:
    """Return the code that this was made from, or itself if it is not instrumented."""

@overload
def run_at_bottom(code: CodeType, namespace: dict[str, Any], /) -> Any: ...
@overload
def run_at_bottom(function: Callable[[Any], Any], argument: object, /) -> Any:
    """Run as if nothing were below on the stack."""

def park_other_threads() -> None:
    """Stop every other thread for good, at its next call or return."""

def unseen(function: Callable[..., _T], /, *arguments: Any) -> _T:
    """Call a function out of sight of trace functions, profilers, the collector and the recursion limit."""

def inherited(cls: type, name: str, /) -> Any:
    """Return what a class or one of its bases has under a name, or None."""

def attribute(value: object, name: str, /) -> Any:
    """Return what is stored in an object under a name, or None. Properties and `__getattr__` are passed over."""

def read(value: object, /) -> Mark:
    """Return what wrote everything that the value holds."""

def read_name(namespace: object, name: str, /) -> Mark:
    """Return what wrote one name of a dict."""

def write_name(value: object, name: str, mark: Mark, /) -> None:
    """Take the mark for what wrote one attribute."""

def read_part(value: object, key: object, is_attribute: bool, /) -> Mark:
    """Return what wrote one item or attribute."""

def noted(mark: Mark, value: object, /) -> Mark:
    """Return a node that depends on the mark, and has this value."""

def note_written(mark: Mark, text: str, is_bytes: bool, /) -> None:
    """Note a write to a standard stream beside the tape."""

def reset(value: object, mark: Mark, /) -> None:
    """Take the mark for all that has changed the value."""

def current() -> tuple[Mark, Mark]:
    """Return the step that this thread's innermost traced frame is running, and what has come back to that step."""

def origin() -> int:
    """Return the site that this thread's innermost traced frame outside libraries is running, or 0."""

def add_sites(count: int, /) -> int:
    """Return the first of some new sites, which no code of this process has."""

def insist(signal: int, patience: int, /) -> None:
    """See that a signal's Python handler runs, whatever call blocks. After `patience` seconds, if any, die without."""

def mark_at(site: int, /) -> Mark:
    """Return a new node that depends on nothing."""

def feed(mark: Mark, /) -> None:
    """Have the running step, and the code that it is about to run, depend on a mark."""

def expect(function: FunctionType, names: tuple[str, ...], marks: tuple[Mark, ...], /) -> None:
    """Say what the arguments depend on in the next call of a function from outside all traced code."""

def take_outcome() -> Mark:
    """Return what was last returned, yielded or raised to outside all traced code, on the thread that started."""

def take_checked() -> Mark:
    """Return what oracles have checked since the last call."""

def take_entered() -> list[Routine]:
    """Return the routines that may have run since the last call."""

def watched(watchpoint: int, /) -> tuple[Mark, int, int]:
    """Return the watched values, which execution of the line had them (or 0), and how often the line has run."""

def take_tape(chunks: list[Any], batches: list[Any], /) -> tuple[bytes, int, int] | None:
    """Add the full chunks and the notes to the lists. Return the unfinished chunk, and the counts of nodes and sites.

    Return None if the tape has ended.
    """

def folded_slice(mark: Mark, /) -> bytes: ...
def folded_affected() -> bytes: ...
def project(sites: Sequence[int], rows: Sequence[int], table: Sequence[int], groups: int, /) -> list[bytes]:
    """Return the sites that have no row, and then a bit set for each group, lowest byte first. All are given as words.

    `rows` has each site's place in the table, or 0. There, pairs of a group from 1 up and a number are ended by a 0.
    """

def query(
    name: Literal["causes", "path", "edges"],
    arena: bytes,
    site_count: int,
    roots: bytes,
    others: bytes,
    flag: bool,
    /,
) -> bytes:
    """`recording.graph.Graph` has a method for each."""

def sweep(
    load: Callable[[int], bytes],
    node_count: int,
    site_count: int,
    roots: bytes,
    takes_all: bool,
    follows_control: bool,
    budget: int,
    /,
) -> tuple[bytes, bytes, bytes, bytes, bytes]:
    """Return the fields of a `recording.graph.Graph`.

    This and the next two raise `ValueError` for what is damaged.
    """

def scan(
    name: str, words: bytes, first: int, count: int, site_count: int, given: bytes, follows_control: bool, /
) -> Any:
    """Return a chunk's "starts", "imports" or "executions" of some sites, or "spread" pairs of a node and a label."""

def read_notes(notes: bytes, kinds: int, /) -> bytes: ...
