"""The way from one line to a value."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from clew.slicing.why.causes import NOWHERE, Cause, Line, Slice, Visit
from clew.tracing import Node, Recording
from clew.tracing.recording.graph import Hop


def route(
    recording: Recording, roots: Sequence[Node], path: Callable[[str], bool], line: int, shows_secrets: bool = False
) -> list[Cause]:
    """Return a shortest way from a root back to a line, by data alone if there is one, or nothing if there is none.

    `path` says whether a file is the line's. Each is a cause of the one before.
    """
    whole = Slice(recording, roots, shows_secrets)
    wanted = {(each, line) for each, _ in whole.on if each and path(each)}
    targets = [site for site in whole.operations if whole.lines(site) & wanted]
    hops = (whole.graph.path(roots, targets, False) or whole.graph.path(roots, targets, True))[::-1]
    visits = _without_laps(_visits_along(hops, whole))
    for visit in visits:  # so that all that mattered on its line is marked, and not only what is on the way
        met, _ = whole.graph.walk(visit.heads.values(), whole.on[visit.line])
        visit.executions = dict.fromkeys(met, 1) | visit.executions
    if visits and visits[-1].line not in wanted:  # a later line of an expression that has several
        visits.append(Visit(min(whole.lines(hops[-1].site) & wanted), is_control=False, executions={hops[-1].site: 1}))
    return list(map(whole.cause, visits))


def _visits_along(hops: Iterable[Hop], whole: Slice) -> Iterator[Visit]:
    placed = (hop for hop in hops if whole.line_of[hop.site] != NOWHERE)
    for index, (line, stretch) in enumerate(groupby(placed, lambda hop: whole.line_of[hop.site])):
        node, site, is_control = next(stretch)
        sites = Counter(each for each, _ in groupby([site, *(hop.site for hop in stretch)]))
        yield Visit(line, heads={site: node}, is_control=bool(is_control and index), executions=sites)


def _without_laps(visits: Iterable[Visit]) -> list[Visit]:
    """Between one line that is new and the next, cut out whatever comes round to where it began."""
    kept: list[Visit] = []
    seen: set[Line] = set()
    repeated: dict[Line, int] = {}
    for visit in visits:
        if visit.line in repeated:
            first = kept[repeated[visit.line]]
            first.executions = Counter(first.executions) + Counter(visit.executions)
            while kept[-1] is not first:
                del repeated[kept.pop().line]
            continue
        if visit.line in seen:
            repeated[visit.line] = len(kept)
        else:
            repeated.clear()
        seen.add(visit.line)
        kept.append(visit)
    return kept
