"""Why-chains: the causes of a value, nearest first.

    chain = explain(mark, tracer)       # the tracer ran with `keep_whole`, and with `Options(values=True)`
    chain.steps[0].causes               # what the value was directly made from, or decided by

A step is some executions of one line. The engine walks the graph from them for as long as it stays on that line, and
where it leaves are the step's causes. Only the steps that are shown are looked into.
"""

import heapq
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.instructions import Extent
from clew.slicing.noted import STORES, Value, value_at
from clew.slicing.result import sites_of
from clew.slicing.sites import Operation, Sites, require_whole_graph
from clew.tracing import Mark, Tracer, engine

__all__ = ["STEPS", "Chain", "Step", "Value", "explain", "route"]

STEPS = 20
_MOST_VALUES = 3

_Line = tuple[str, int]
_Causes = list[tuple[int, int, bool, bytes]]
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
class Step:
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
    causes: list["Step"] = field(default_factory=list)
    more: int = 0
    """How many other causes there was no room for."""


class Chain(NamedTuple):
    steps: list[Step]
    """The steps that gave the value itself, latest first."""
    more: int
    """How many more of those there was no room for."""
    lines: int
    """The size of the whole slice."""


@dataclass(eq=False)
class _Visit:
    """A step in the making."""

    line: _Line
    effect: "_Visit | None" = None
    nodes: list[bytes] = field(default_factory=list)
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


def _words(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


class _Slice:
    """The sites behind a mark, by line."""

    def __init__(self, mark: Mark, tracer: Tracer) -> None:
        sites = sites_of(mark)
        require_whole_graph("a why-chain")
        self.sites = Sites(tracer.texts)
        self.operations = {site: self.sites.operations(site) for site in sites}
        self.line_of = {
            site: (its[-1].path, its[-1].line) if its else _NOWHERE for site, its in self.operations.items()
        }
        self.assumptions = {site: text for site, _, text in tracer.assumptions}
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

    def walk(self, nodes: bytes, inside: Collection[int]) -> tuple[dict[int, int], _Causes]:
        """Return the executions of each site that a walk meets while it stays inside, and where it leaves."""
        counts, causes = engine.causes(nodes, _words(inside))
        return {site: times for site, times in zip(inside, counts, strict=True) if times}, causes

    def step(self, visit: _Visit) -> Step:
        path, line = visit.line
        operations = self.operations_of(visit.executions)
        extents = {extent for each in operations for extent in each.extents if (each.path, extent.line) == visit.line}
        times = visit.executions.get(max(visit.heads, key=visit.heads.__getitem__), 1) if visit.heads else 1
        source = self.sites.source(path, line)
        return Step(path, line, source, sorted(extents), self._values(visit), visit.is_control, times)

    def _values(self, visit: _Visit) -> list[Value]:
        """Those of what is stored or else of the outermost expressions, from left to right."""
        heads = [(self.operations[site][-1], node) for site, node in visit.heads.items()]
        heads = [head for head in heads if head[0].action in STORES] or heads
        heads.sort(key=lambda head: (head[0].extents[0].start, -head[0].extents[0].end, -head[1]))
        values, covered = [], -1
        for operation, node in heads:
            if operation.extents[0].end > covered and (value := value_at(node, self.sites)):
                values.append(value)
                covered = operation.extents[0].end
        return values[:_MOST_VALUES]


class _Search:
    """Grows the tree, always at the cause that is nearest to the value."""

    def __init__(self, mark: Mark, tracer: Tracer) -> None:
        self.slice = _Slice(mark, tracer)
        self.top = _Visit(_NOWHERE)
        self._claimed: dict[int, _Visit] = {}
        self._waiting: list[tuple[float, int, _Visit]] = []
        self._order = count()
        self._queue(self._attach(engine.causes(_words([mark.node]), b"")[1], {0: self.top}))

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
        """Control and earlier causes count as farther, so that one step with many does not crowd out the rest."""
        for rank, cause in enumerate(sorted(causes, key=lambda cause: (cause.is_control, -cause.latest))):
            assert cause.effect
            cause.distance = cause.effect.distance + (not cause.effect.is_plain) + cause.is_control / 2 + rank / 4
            if cause.line != _NOWHERE and self.slice.sites.source(*cause.line).lstrip().startswith(("def ", "@")):
                cause.distance += 3  # a function is seldom the surprise, even if it has defaults or decorators
            heapq.heappush(self._waiting, (cause.distance, next(self._order), cause))

    def _look_into(self, visit: _Visit) -> None:
        self._claimed.update(dict.fromkeys(visit.heads.values(), visit))
        inside = self.slice.on[visit.line]
        visit.executions, found = self.slice.walk(b"".join(visit.nodes), inside)
        self._attach(found, dict.fromkeys(inside, visit))
        is_decided = any(map(self._decides_alone, visit.causes.values()))
        visit.is_plain = visit.line == _NOWHERE or (not is_decided and self._may_be_plain(visit, visit.executions))

    def _decides_alone(self, cause: _Visit) -> bool:
        """Whether this is a branch that decided a step, and not also what that step was for."""
        assert cause.effect and cause.effect.effect
        is_branch = cause.is_control and not all(map(self.slice.is_call, cause.heads))
        return is_branch and cause.line not in cause.effect.effect.causes

    def _may_be_plain(self, visit: _Visit, sites: Iterable[int]) -> bool:
        """Whether it only copies, defines or imports."""
        actions = {each.action for each in self.slice.operations_of(sites)}
        if not actions or visit.effect is self.top:
            return not actions
        return actions <= _COPYING or bool(_DEFINITION.fullmatch(self.slice.sites.source(*visit.line)))

    def _attach(self, found: _Causes, owners: dict[int, _Visit]) -> list[_Visit]:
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
                cause.heads[site] = max(cause.heads.get(site, 0), array("I", nodes[:4])[0])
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
        again, _ = self.slice.walk(b"".join(cause.nodes), owners)
        if not all(again.keys() & visit.heads.keys() for visit in lap):
            return None  # a second call of one function is no loop
        executions, found = self.slice.walk(b"".join(nodes for each in (*lap, cause) for nodes in each.nodes), owners)
        for visit in lap:
            visit.executions = {site: executions[site] for site in visit.executions}
        earlier = self._attach(found, owners)
        del cause.effect.causes[cause.line]
        return earlier

    def shown(self, effect: _Visit, step: Step) -> None:
        """Fill in a step's causes from those of its visit."""
        for visit, is_control in sorted(self._past_plain(effect, step), key=lambda each: -each[0].latest):
            if not visit.executions:
                step.more += 1
                continue
            cause = self.slice.step(visit)
            cause.is_control = is_control
            step.causes.append(cause)
            self.shown(visit, cause)

    def _past_plain(self, effect: _Visit, step: Step) -> Iterator[tuple[_Visit, bool]]:
        work = [(effect, False)]
        while work:
            visit, is_control = work.pop()
            if visit is effect or visit.is_plain:
                step.assumptions = sorted({*step.assumptions, *visit.assumptions})
                work += [(cause, is_control or cause.is_control) for cause in visit.causes.values()]
            else:
                yield visit, is_control


def explain(mark: Mark, tracer: Tracer, steps: int = STEPS) -> Chain:
    """Return the nearest causes of a mark. Raises `ClewError` if the run outgrew the memory for the whole graph."""
    search = _Search(mark, tracer)
    search.grow(steps)
    top = Step("", 0, "", [], [], False, 1)
    search.shown(search.top, top)
    return Chain(top.causes, top.more, search.slice.size())


def route(mark: Mark, tracer: Tracer, path: Callable[[str], bool], line: int) -> list[Step]:
    """Return a shortest way from a mark back to a line, by data alone if there is one, or nothing if there is none.

    `path` says whether a file is the line's. Each step is a cause of the one before.
    """
    whole = _Slice(mark, tracer)
    wanted = {(each, line) for each, _ in whole.on if each and path(each)}
    targets = _words(site for site in whole.operations if whole.lines(site) & wanted)
    hops = array("I", engine.path(mark.node, targets, False) or engine.path(mark.node, targets, True))[::-1]
    visits = _without_laps(_visits_along(zip(hops[::3], hops[1::3], hops[2::3], strict=True), whole))
    for visit in visits:  # so that all that mattered on its line is marked, and not only what is on the way
        met, _ = whole.walk(_words(visit.heads.values()), whole.on[visit.line])
        visit.executions = dict.fromkeys(met, 1) | visit.executions
    if visits and visits[-1].line not in wanted:  # a later line of an expression that has several
        visits.append(_Visit(min(whole.lines(hops[-2]) & wanted), is_control=False, executions={hops[-2]: 1}))
    return list(map(whole.step, visits))


def _visits_along(hops: Iterable[tuple[int, int, int]], whole: _Slice) -> Iterator[_Visit]:
    placed = (hop for hop in hops if whole.line_of[hop[1]] != _NOWHERE)
    for index, (line, stretch) in enumerate(groupby(placed, lambda hop: whole.line_of[hop[1]])):
        is_control, site, node = next(stretch)
        sites = Counter(each for each, _ in groupby([site, *(hop[1] for hop in stretch)]))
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
