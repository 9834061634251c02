"""The tree of causes behind a value, and the way from one line to it.

A cause is some executions of one line. The graph is walked from them for as long as it stays on that line, and where it
leaves are their own causes. Only those that are shown are looked into.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, groupby
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.instructions import Extent
from clew.slicing.sites import Operation, Sites
from clew.slicing.why.values import STORES, Value, value_at
from clew.tracing import Node, Recording
from clew.tracing.recording.graph import Exit, Hop

STEPS = 20
"""How many causes are shown."""
_MOST_VALUES = 3

_Line = tuple[str, int]
_NOWHERE: _Line = ("", 0)

_CALLS = (Action.CALL, Action.CALL_UNPACKED, Action.IMPORT)
_PLACES = ("LOCAL", "CELL", "GLOBAL", "NAME")
_COPYING = frozenset(Action[f"{verb}_{place}"] for verb in ("LOAD", "STORE") for place in _PLACES) | {
    *(Action.LOAD_NAME_OR_CELL, Action.LOAD_NAME_OR_GLOBAL, Action.MAKE_CELL, Action.COPY_FREE_VARIABLES),
    *(Action.RETURN, Action.COPY, Action.SWAP, Action.NOTHING, Action.PUSH_NULL),
}
# A default value, or a body on the same line, is more than a definition.
_DEFINITION = re.compile(r"\s*((import|from)\s[^;]*|(async\s+def|def|class)\s[^=]*[:(,]\s*(#.*)?)")


@dataclass
class Cause:
    """Some executions of a line, and what they depended on."""

    path: str
    line: int
    source: str
    extents: list[Extent]
    """The parts of the line that mattered."""
    values: list[Value]
    """What the last of those executions gave, where that was noted."""
    is_control: bool
    """Whether it only decided that its effect ran, rather than giving it data."""
    times: int
    assumptions: list[str] = field(default_factory=list)
    causes: list["Cause"] = field(default_factory=list)
    more: int = 0
    """How many other causes there was no room for."""


class Chain(NamedTuple):
    causes: list[Cause]
    """Those that gave the value itself, latest first."""
    more: int
    """How many more of those there was no room for."""
    lines: int
    """The size of the whole slice."""

    def breadth_first(self) -> list[Cause]:
        found = list(self.causes)
        for cause in found:
            found += cause.causes
        return found


@dataclass(eq=False)
class _Visit:
    """A cause in the making."""

    line: _Line
    effect: "_Visit | None" = None
    nodes: list[Sequence[Node]] = field(default_factory=list)
    heads: dict[int, int] = field(default_factory=dict)
    """The latest node at each site that its effect depended on."""
    is_control: bool = True
    executions: dict[int, int] = field(default_factory=dict)
    """How often it met each site of its line. This is empty until it has been looked into."""
    assumptions: list[str] = field(default_factory=list)
    causes: dict[_Line, "_Visit"] = field(default_factory=dict)
    distance: float = 0
    is_plain: bool = False
    """Whether it says too little to be shown, so that its causes take its place."""

    @property
    def latest(self) -> int:
        return max(self.heads.values())

    def effects(self) -> Iterator["_Visit"]:
        """Yield itself, its effect, the effect of that, and so on."""
        visit = self
        while visit.effect:
            yield visit
            visit = visit.effect


class _Slice:
    """The sites behind some nodes, by line."""

    def __init__(self, recording: Recording, roots: Sequence[Node], shows_secrets: bool) -> None:
        self.graph = recording.whole_graph("a why-chain")
        self.values = recording.values(roots, shows_secrets)
        self.sites = Sites(recording, shows_secrets)
        self.operations = {site: self.sites.operations(site) for site in sorted(self.graph.slice(roots))}
        self.line_of = {
            site: (its[-1].path, its[-1].line) if its else _NOWHERE for site, its in self.operations.items()
        }
        self.assumptions = {site: each.text for site, each in recording.assumptions.items()}
        self.on: dict[_Line, list[int]] = defaultdict(list)
        for site, line in self.line_of.items():
            if site not in self.assumptions:
                self.on[line].append(site)

    def lines(self, site: int) -> set[_Line]:
        return {(each.path, extent.line) for each in self.operations[site] for extent in each.extents}

    def is_call(self, site: int) -> bool:
        return any(each.action in _CALLS for each in self.operations[site][-1:])

    def size(self) -> int:
        return len({line for site in self.operations for line in self.lines(site)})

    def operations_of(self, sites: Iterable[int]) -> list[Operation]:
        return [each for site in sites for each in self.operations[site]]

    def cause(self, visit: _Visit) -> Cause:
        path, line = visit.line
        operations = self.operations_of(visit.executions)
        extents = {extent for each in operations for extent in each.extents if (each.path, extent.line) == visit.line}
        times = visit.executions.get(max(visit.heads, key=visit.heads.__getitem__), 1) if visit.heads else 1
        source = self.sites.source(path, line)
        return Cause(path, line, source, sorted(extents), self._values(visit), visit.is_control, times)

    def _values(self, visit: _Visit) -> list[Value]:
        """Those of what is stored or else of the outermost expressions, from left to right."""
        heads = [(self.operations[site][-1], node) for site, node in visit.heads.items()]
        heads = [head for head in heads if head[0].action in STORES] or heads
        heads.sort(key=lambda head: (head[0].extents[0].start, -head[0].extents[0].end, -head[1]))
        values, covered = [], -1
        for operation, node in heads:
            if operation.extents[0].end > covered and (value := value_at(node, self.graph, self.values, self.sites)):
                values.append(value)
                covered = operation.extents[0].end
        return values[:_MOST_VALUES]


class _Search:
    """Grows the tree, always at the cause that is nearest to the value."""

    def __init__(self, whole: _Slice, roots: Sequence[Node]) -> None:
        self.slice = whole
        self.top = _Visit(_NOWHERE)
        self._claimed: dict[int, _Visit] = {}
        self._waiting: list[tuple[float, int, _Visit]] = []
        self._order = count()
        self._queue(self._attach(whole.graph.walk(roots, ())[1], {0: self.top}))

    def grow(self, steps: int) -> None:
        """Look into causes until there are enough to show. Past that, only as far as to learn which are plain."""
        while self._waiting:
            *_, visit = heapq.heappop(self._waiting)
            assert visit.effect
            if visit.latest in self._claimed:
                del visit.effect.causes[visit.line]
            elif steps > 0 or self._may_be_plain(visit, visit.heads):
                self._look_into(visit)
                if not visit.is_plain and (steps := steps - 1) < 0:
                    visit.executions, visit.causes = {}, {}
                else:
                    self._queue(self._without_loops(visit))

    def _queue(self, causes: list[_Visit]) -> None:
        """Control and earlier causes count as farther, so that one cause with many does not crowd out the rest."""
        for rank, cause in enumerate(sorted(causes, key=lambda cause: (cause.is_control, -cause.latest))):
            assert cause.effect
            cause.distance = cause.effect.distance + (not cause.effect.is_plain) + cause.is_control / 2 + rank / 4
            if cause.line != _NOWHERE and self.slice.sites.source(*cause.line).lstrip().startswith(("def ", "@")):
                cause.distance += 3  # a function is seldom the surprise, even if it has defaults or decorators
            heapq.heappush(self._waiting, (cause.distance, next(self._order), cause))

    def _look_into(self, visit: _Visit) -> None:
        self._claimed.update(dict.fromkeys(visit.heads.values(), visit))
        inside = self.slice.on[visit.line]
        visit.executions, found = self.slice.graph.walk(chain.from_iterable(visit.nodes), inside)
        self._attach(found, dict.fromkeys(inside, visit))
        is_decided = any(map(self._decides_alone, visit.causes.values()))
        visit.is_plain = visit.line == _NOWHERE or (not is_decided and self._may_be_plain(visit, visit.executions))

    def _decides_alone(self, cause: _Visit) -> bool:
        """Whether this is a branch that decided a cause, and not also what that cause was for."""
        assert cause.effect and cause.effect.effect
        is_branch = cause.is_control and not all(map(self.slice.is_call, cause.heads))
        return is_branch and cause.line not in cause.effect.effect.causes

    def _may_be_plain(self, visit: _Visit, sites: Iterable[int]) -> bool:
        """Whether it only copies, defines or imports."""
        actions = {each.action for each in self.slice.operations_of(sites)}
        if not actions or visit.effect is self.top:
            return not actions
        return actions <= _COPYING or bool(_DEFINITION.fullmatch(self.slice.sites.source(*visit.line)))

    def _attach(self, found: list[Exit], owners: dict[int, _Visit]) -> list[_Visit]:
        """Give each cause to the visit that depends on it, and return those that are on a line new to that."""
        new: dict[_Visit, None] = {}
        for site, by, is_control, nodes in found:
            effect = owners[by]
            if site in self.slice.assumptions:
                effect.assumptions.append(self.slice.assumptions[site])
                continue
            operations, line = self.slice.operations[site], self.slice.line_of[site]
            is_control = is_control or (bool(operations) and operations[-1].action is Action.BRANCH)
            above = [each for each in effect.effects() if each.line == line]
            is_caller = self.slice.is_call(site) and any(site in each.executions.keys() - each.heads for each in above)
            if is_caller or (is_control and above):
                continue  # it has been shown on the way here
            if line not in effect.causes:
                new[effect.causes.setdefault(line, _Visit(line, effect))] = None
            if not (cause := effect.causes[line]).executions:
                cause.nodes.append(nodes)
                cause.heads[site] = max(cause.heads.get(site, 0), nodes[0])
                cause.is_control &= is_control and effect is not self.top
        return list(new)

    def _without_loops(self, visit: _Visit) -> list[_Visit]:
        """Return the causes to look into. One that leads round a loop gives way to what fed the earlier laps."""
        causes = []
        for cause in list(visit.causes.values()):
            earlier = self._earlier_laps(cause)
            causes += [cause] if earlier is None else earlier
        return causes

    def _earlier_laps(self, cause: _Visit) -> list[_Visit] | None:
        assert cause.effect
        lap = []
        for visit in cause.effect.effects():
            lap.append(visit)
            if visit.heads.keys() & cause.heads.keys():
                break
        else:
            return None
        owners = {site: visit for visit in reversed(lap) for site in self.slice.on[visit.line]}
        again, _ = self.slice.graph.walk(chain.from_iterable(cause.nodes), owners)
        if not all(again.keys() & visit.heads.keys() for visit in lap):
            return None  # a second call of one function is no loop
        executions, found = self.slice.graph.walk(
            chain.from_iterable(nodes for each in (*lap, cause) for nodes in each.nodes), owners
        )
        for visit in lap:
            visit.executions = {site: executions[site] for site in visit.executions}
        earlier = self._attach(found, owners)
        del cause.effect.causes[cause.line]
        return earlier

    def fill_in(self, effect: _Visit, shown: Cause) -> None:
        """Fill in the causes of one that is shown, from those of its visit."""
        for visit, is_control in sorted(self._past_plain(effect, shown), key=lambda each: -each[0].latest):
            if not visit.executions:
                shown.more += 1
                continue
            cause = self.slice.cause(visit)
            cause.is_control = is_control
            shown.causes.append(cause)
            self.fill_in(visit, cause)

    def _past_plain(self, effect: _Visit, shown: Cause) -> Iterator[tuple[_Visit, bool]]:
        work = [(effect, False)]
        while work:
            visit, is_control = work.pop()
            if visit is effect or visit.is_plain:
                shown.assumptions = sorted({*shown.assumptions, *visit.assumptions})
                work += [(cause, is_control or cause.is_control) for cause in visit.causes.values()]
            else:
                yield visit, is_control


def explain(recording: Recording, roots: Sequence[Node], steps: int = STEPS, shows_secrets: bool = False) -> Chain:
    """Return the nearest causes of some nodes. Raises `ClewError` if the run outgrew the memory for the whole graph."""
    search = _Search(_Slice(recording, roots, shows_secrets), roots)
    search.grow(steps)
    top = Cause("", 0, "", [], [], False, 1)
    search.fill_in(search.top, top)
    return Chain(top.causes, top.more, search.slice.size())


def route(
    recording: Recording, roots: Sequence[Node], path: Callable[[str], bool], line: int, shows_secrets: bool = False
) -> list[Cause]:
    """Return a shortest way from a root back to a line, by data alone if there is one, or nothing if there is none.

    `path` says whether a file is the line's. Each is a cause of the one before.
    """
    whole = _Slice(recording, roots, shows_secrets)
    wanted = {(each, line) for each, _ in whole.on if each and path(each)}
    targets = [site for site in whole.operations if whole.lines(site) & wanted]
    hops = (whole.graph.path(roots, targets, False) or whole.graph.path(roots, targets, True))[::-1]
    visits = _without_laps(_visits_along(hops, whole))
    for visit in visits:  # so that all that mattered on its line is marked, and not only what is on the way
        met, _ = whole.graph.walk(visit.heads.values(), whole.on[visit.line])
        visit.executions = dict.fromkeys(met, 1) | visit.executions
    if visits and visits[-1].line not in wanted:  # a later line of an expression that has several
        visits.append(_Visit(min(whole.lines(hops[-1].site) & wanted), is_control=False, executions={hops[-1].site: 1}))
    return list(map(whole.cause, visits))


def _visits_along(hops: Iterable[Hop], whole: _Slice) -> Iterator[_Visit]:
    placed = (hop for hop in hops if whole.line_of[hop.site] != _NOWHERE)
    for index, (line, stretch) in enumerate(groupby(placed, lambda hop: whole.line_of[hop.site])):
        node, site, is_control = next(stretch)
        sites = Counter(each for each, _ in groupby([site, *(hop.site for hop in stretch)]))
        yield _Visit(line, heads={site: node}, is_control=bool(is_control and index), executions=sites)


def _without_laps(visits: Iterable[_Visit]) -> list[_Visit]:
    """Between one line that is new and the next, cut out whatever comes round to where it began."""
    kept: list[_Visit] = []
    seen: set[_Line] = set()
    repeated: dict[_Line, int] = {}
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
