"""Why a line did not run: walk back from it through the code that did not run either, to the code that did."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import LOADS, Sites
from clew.tracing import Node, Recording
from clew.tracing.recording import Site
from clew.tracing.recording.outlines import Outline, Row

_DECIDING = (Action.BRANCH, Action.NEXT)
_MENTIONS = LOADS | {Action.LOAD_METHOD}
_MOST_FUNCTIONS = 8


class Unreached(NamedTuple):
    nodes: list[Node]
    """The last execution of each thing that stood in the way."""
    reasons: list[tuple[str, int, str]]
    """A file, a line, and what it did."""


class _Code(NamedTuple):
    outline: Outline
    sites: dict[int, list[Site]]
    """Those that hold each offset."""

    @property
    def name(self) -> str:
        *outer, name = self.outline.co_qualname.split(".")
        return outer[-1] if name == "__init__" and outer else name


def _codes(recording: Recording) -> list[_Code]:
    sites, codes = Sites(recording), dict[int, _Code]()
    for site, (code, halves) in recording.places.in_files(recording.executed.__contains__):
        if id(code) not in codes:
            codes[id(code)] = _Code(sites.outline(code), defaultdict(list))
        for half in halves:
            codes[id(code)].sites[half].append(site)
    return list(codes.values())


def _has_run(row: Row, code: _Code, recording: Recording) -> bool:
    """The first line of a function runs when that is defined."""
    is_head = row.action in (Action.RESUME, Action.MAKE_CELL, Action.COPY_FREE_VARIABLES, Action.MAKE_GENERATOR)
    is_head |= row.position[0] == code.outline.co_firstlineno and not code.name.startswith("<")
    return not is_head and row.position[0] in recording.executed[code.outline.co_filename]


def _last_to_run(code: _Code, targets: list[Row], recording: Recording) -> Iterator[tuple[Row, str]]:
    """Yield the instructions on lines that ran from which the targets could have come next."""
    before: dict[int, list[tuple[Row, bool]]] = defaultdict(list)
    for row in code.outline.rows:
        for offset in row.successors:
            before[offset].append((row, False))
        if row.handler is not None and row.offset in code.sites:
            before[row.handler].append((row, True))
    work, seen = [row.offset for row in targets], {row.offset for row in targets}
    for offset in work:
        for row, by_raising in before[offset]:
            if row.offset in seen:
                continue
            seen.add(row.offset)
            if not _has_run(row, code, recording) or row.offset not in code.sites:
                work.append(row.offset)
            else:
                yield (
                    row,
                    "raised nothing"
                    if by_raising
                    else "went the other way"
                    if row.action in _DECIDING
                    else "never got to its end",
                )


def unreached(recording: Recording, is_file: Callable[[str], bool], line: int) -> Unreached | None:
    """Return None if the line has no code."""
    tape, codes = recording.tape("a line that did not run"), _codes(recording)
    work = [
        (code, rows)
        for code in codes
        if is_file(code.outline.co_filename) and (rows := [row for row in code.outline.rows if row.position[0] == line])
    ]
    if not work:
        return None
    reasons: dict[tuple[str, int], str] = {}
    sites: dict[tuple[str, int], set[Site]] = defaultdict(set)
    for code, targets in work:
        path = code.outline.co_filename
        for row, how in (found := list(_last_to_run(code, targets, recording))):
            reasons.setdefault((path, row.position[0] or 0), how)
            on_line = (each.offset for each in code.outline.rows if each.position[0] == row.position[0])
            offsets = [row.offset] if row.action in _DECIDING else on_line
            sites[path, row.position[0] or 0].update(site for offset in offsets for site in code.sites.get(offset, ()))
            if row.action in _DECIDING:  # in `a and b`, the last test may not have been made
                deciding = (
                    each
                    for each in code.outline.rows
                    if each.position[0] == row.position[0] and each.action in _DECIDING
                )
                sites[path, row.position[0] or 0].update(
                    site for each in deciding for site in code.sites.get(each.offset, ())
                )
        if not found and (path, code.outline.co_firstlineno) not in reasons:
            reasons[path, code.outline.co_firstlineno] = f"defines {code.name}, which was never called"
            for other in codes if len(work) < _MOST_FUNCTIONS else ():
                calls = [row for row in other.outline.rows if row.action in _MENTIONS and row.operand == code.name]
                if calls := [row for row in calls if not _has_run(row, other, recording)]:
                    work.append((other, calls))
    nodes = [latest[-1] for some in sites.values() if (latest := next(tape.executions(some), None))]
    return Unreached(nodes, [(*place, how) for place, how in reasons.items()])
