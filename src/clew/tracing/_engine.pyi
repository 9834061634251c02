"""The engine. There is one for the process, and `Tracer` is the way to start and stop it."""

from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, TypeVar, overload

_T = TypeVar("_T")

OPERATIONS: dict[str, int]
KINDS: dict[str, int]
SPECIALS: dict[str, int]
EFFECTS: dict[str, int]
FLAGS: dict[str, int]

class Program(bytes):
    """A summary, ready to run."""

    first_site: int
    def __new__(
        cls, words: bytes, objects: tuple[object, ...], variables: tuple[str, ...], layout: tuple[int, ...], /
    ) -> Program: ...
    def take_ran(self, segments: tuple[int, ...], /) -> list[int]:
        """Return those of the segments that have run since the last call."""

class Model:
    """A library model, ready to apply."""

    def __init__(
        self,
        special: int,
        flags: int,
        itself: int,
        positional: tuple[int, ...],
        keyword: int,
        keywords: dict[str, int],
        steps: tuple[Any, ...],
        plan: Callable[..., tuple[Any, ...]] | None,
        assumption: str | None,
        /,
    ) -> None: ...

class Mark:
    """A node of the dependence graph, or none. It is good until the engine next starts."""

    node: int
    def __or__(self, other: Mark, /) -> Mark: ...
    def __bool__(self) -> bool: ...
    def sites(self) -> list[int]:
        """Return the backward slice. Raises `MemoryError` if the engine ever ran out of memory."""

def start(
    *,
    memory: int,
    keep_whole: bool,
    data_only: bool,
    forward: bool,
    hit: int,
    model_of: Callable[[Any], Model],
    kind_of: Callable[[type], int],
    stands_for: Callable[[Any], object],
    adopt: Callable[[FunctionType], None],
    spawned: object,
    returned: object,
    assumptions: list[tuple[int, int, str]],
    cut_off: str,
    abstract_type: type,
) -> None: ...
def stop() -> None: ...
@overload
def run_at_bottom(code: CodeType, namespace: dict[str, Any], /) -> Any: ...
@overload
def run_at_bottom(function: Callable[[Any], Any], argument: object, /) -> Any:
    """Run as if nothing were below on the stack."""

def unseen(function: Callable[..., _T], /, *arguments: Any) -> _T:
    """Call a function out of sight of trace functions, profilers, the collector and the recursion limit."""

def read(value: object, /) -> Mark:
    """Return what wrote everything that the value holds."""

def read_name(namespace: object, name: str, /) -> Mark:
    """Return what wrote one name of a dict."""

def reset(value: object, /) -> None:
    """Forget what has changed the value."""

def current() -> tuple[Mark, Mark]:
    """Return the step that this thread's innermost traced frame is running, and what has come back to that step."""

def expect(function: FunctionType, names: tuple[str, ...], marks: tuple[Mark, ...], /) -> None:
    """Say what the arguments depend on in the next call of a function from outside all traced code."""

def take_outcome() -> Mark:
    """Return what was last returned, yielded or raised to outside all traced code, on the thread that started."""

def take_checked() -> Mark:
    """Return what oracles have checked since the last call."""

def watched() -> tuple[Mark, int, int]:
    """Return the watched values, which execution of the line had them (or 0), and how often the line has run."""

def affected() -> list[int]:
    """Return the forward slice."""

def has_folded() -> bool: ...
def step(node: int, /) -> tuple[int, int, tuple[int, ...], tuple[Any, ...]]:
    """Return a node's site, its control and data dependences, and its value if one was noted. Not after a fold."""

def causes(roots: bytes, inside: bytes, /) -> tuple[list[int], list[tuple[int, int, bool, bytes]]]:
    """Walk back from some nodes, through joins and the sites `inside`. All `bytes` here are arrays of 32-bit words.

    Return how many executions of each of those sites it met, and where it stopped: a site, the site inside that
    depends on it, whether only by control, and its nodes, latest first. Not after a fold.
    """

def path(root: int, sites: bytes, follows_control: bool, /) -> bytes:
    """Return a shortest path from one of the sites to the root, if there is one. Not after a fold.

    It has three words for each node but the joins: the node, its site, and whether the next depends on it by control.
    """

def edges(root: int | None, /) -> list[tuple[int, list[int], list[int]]]:
    """Return each site behind a node, or in the whole graph, with the sites that it depends on by data and by control.

    Those are the nearest, seen through joins, of all its executions. Not after a fold.
    """
