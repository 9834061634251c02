"""The tree of causes behind a value.

A cause is some executions of one line. The graph is walked from them for as long as it stays on that line, and where it
leaves are their own causes. Only those that are shown are looked into.
"""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import CALLS, COPYING
from clew.slicing.why.causes import NOWHERE, Cause, Slice, Visit
from clew.slicing.why.leads import raising, rare_laps
from clew.tracing import Node, Recording
from clew.tracing.recording.graph import Exit

STEPS = 20
"""How many causes are shown."""
_RARE_LAPS = 2

# A default value, or a body on the same line, is more than a definition.
_DEFINITION = re.compile(r"\s*((import|from)\s[^;]*|(async\s+def|def|class)\s[^=]*[:(,]\s*(#.*)?)")
_FIELD_COPY = re.compile(r"\s*\w+\._?(\w+)\s*=\s*\1\s*(#.*)?")
_CALLING = (
    COPYING
    | CALLS
    | {
        *(Action.LOAD_METHOD, Action.LOAD_SUPER_METHOD, Action.KEYWORD_NAMES, Action.PREPARE_CALL),
        *(Action.BUILD_DICT, Action.UPDATE, Action.BUILD_LIST, Action.EXTEND, Action.LIST_TO_TUPLE),
    }
)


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


class _Search:
    """Grows the tree, always at the cause that is nearest to the value."""

    def __init__(self, whole: Slice, roots: Sequence[Node]) -> None:
        self.slice = whole
        self.top = Visit(NOWHERE)
        self._claimed: dict[int, Visit] = {}
        self._waiting: list[tuple[float, int, Visit]] = []
        self._order = count()
        self._rare = list(islice(rare_laps(whole.graph, whole.sites, roots), _RARE_LAPS))
        self._ways = {node for each in self._rare for node in each.way}
        self._laps = {node for each in self._rare for node in each.lap if each.lap != each.way}
        self._queue(self._attach(whole.graph.walk(roots, ())[1], {0: self.top}))

    def grow(self, steps: int) -> None:
        """Look into causes until there are enough to show. Past that, only as far as to learn which are plain."""
        while self._waiting:
            *_, visit = heapq.heappop(self._waiting)
            assert visit.effect
            if visit.latest in self._claimed:
                del visit.effect.causes[visit.key]
            elif steps > 0 or self._may_be_plain(visit, visit.heads):
                self._look_into(visit)
                if not visit.is_plain and (steps := steps - 1) < 0:
                    visit.executions, visit.causes = {}, {}
                else:
                    self._queue(self._without_loops(visit))

    def _queue(self, causes: list[Visit]) -> None:
        """Control and earlier causes count as farther, so that one cause with many does not crowd out the rest."""
        for rank, cause in enumerate(sorted(causes, key=lambda cause: (cause.is_control, -cause.latest))):
            assert cause.effect
            cause.distance = cause.effect.distance + (not cause.effect.is_plain) + cause.is_control / 2 + rank / 4
            if cause.line != NOWHERE and self.slice.sites.source(*cause.line).lstrip().startswith(("def ", "@")):
                cause.distance += 3  # a function is seldom the surprise, even if it has defaults or decorators
            if not self._ways.isdisjoint(chain.from_iterable(cause.nodes)):
                cause.distance = cause.effect.distance
            heapq.heappush(self._waiting, (cause.distance, next(self._order), cause))

    def _look_into(self, visit: Visit) -> None:
        self._claimed.update(dict.fromkeys(visit.heads.values(), visit))
        inside = self.slice.on[visit.line]
        visit.executions, found = self.slice.graph.walk(chain.from_iterable(visit.nodes), inside)
        self._attach(found, dict.fromkeys(inside, visit))
        is_decided = any(map(self._decides_alone, visit.causes.values()))
        is_plain = self._may_be_plain(visit, visit.executions) and not self._calls_a_library(visit)
        visit.is_plain = visit.line == NOWHERE or (is_plain and not is_decided and not visit.assumptions)

    def _decides_alone(self, cause: Visit) -> bool:
        """Whether this is a branch that decided a cause, and not also what that cause was for."""
        assert cause.effect and cause.effect.effect
        is_branch = cause.is_control and not all(map(self.slice.is_call, cause.heads))
        return is_branch and all(each.line != cause.line for each in cause.effect.effect.causes.values())

    def _may_be_plain(self, visit: Visit, sites: Iterable[int]) -> bool:
        """Whether it only copies, defines, imports, wires functions together, or returns what a call did."""
        actions = {each.action for each in self.slice.operations_of(sites)}
        if not actions or visit.effect is self.top:
            return not actions
        source = self.slice.sites.source(*visit.line)
        if actions <= COPYING or _DEFINITION.fullmatch(source) or _FIELD_COPY.fullmatch(source):
            return True
        return self._is_passing_on(actions) or (
            not source.lstrip().startswith(("def ", "async ")) and self._is_wiring(visit)
        )

    def _is_passing_on(self, actions: set[Action]) -> bool:
        return Action.RETURN in actions and actions <= _CALLING and not actions.isdisjoint(CALLS)

    def _calls_a_library(self, visit: Visit) -> bool:
        """`return f(x)` says something if the value was made in there, where no step can show it."""
        actions = {each.action for each in self.slice.operations_of(visit.executions)}
        came_back = (self.slice.operations_of(each.heads) for each in visit.causes.values())
        return self._is_passing_on(actions) and not any(
            each.action is Action.RETURN for some in came_back for each in some
        )

    def _is_wiring(self, visit: Visit) -> bool:
        """Whether all that it gave are functions, classes and modules, or it handed one to a method to keep."""
        holdings, graph = self.slice.holdings, self.slice.graph
        is_decorator = self.slice.sites.source(*visit.line).lstrip().startswith("@")
        for site, node in visit.heads.items():
            if not holdings.is_code(node) and not (is_decorator and self.slice.is_call(site)):
                is_statement = self.slice.is_call(site) and self.slice.operations[site][-1].is_discarded
                arguments = [
                    each
                    for each in graph.at(node).data[1:]
                    if each > 0 and self.slice.line_of.get(graph.at(each).site) == visit.line
                ]
                if not (is_statement and any(map(holdings.is_code, arguments))):
                    return False
        return True

    def _attach(self, found: list[Exit], owners: dict[int, Visit]) -> list[Visit]:
        """Give each cause to the visit that depends on it, and return those that are on a line new to that."""
        new: dict[Visit, None] = {}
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
            rare = [node for node in nodes if node in self._laps] if self._laps else []
            for is_rare, some in (
                (True, rare),
                (False, [node for node in nodes if node not in rare] if rare else nodes),
            ):
                if some and (line, is_rare) not in effect.causes:
                    new[effect.causes.setdefault((line, is_rare), Visit(line, effect, is_rare_lap=is_rare))] = None
                if some and not (cause := effect.causes[line, is_rare]).executions:
                    cause.nodes.append(some)
                    cause.heads[site] = max(cause.heads.get(site, 0), some[0])
                    cause.is_control &= is_control and effect is not self.top
        return list(new)

    def _without_loops(self, visit: Visit) -> list[Visit]:
        """Return the causes to look into. One that leads round a loop gives way to what fed the earlier laps."""
        causes = []
        for cause in list(visit.causes.values()):
            earlier = None if cause.is_rare_lap else self._earlier_laps(cause)
            causes += [cause] if earlier is None else earlier
        return causes

    def _earlier_laps(self, cause: Visit) -> list[Visit] | None:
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
        del cause.effect.causes[cause.key]
        return earlier

    def fill_in(self, effect: Visit, shown: Cause) -> None:
        """Fill in the causes of one that is shown, from those of its visit."""
        for visit, is_control in sorted(
            self._past_plain(effect, shown), key=lambda each: (not each[0].is_rare_lap, -each[0].latest)
        ):
            if not visit.executions:
                shown.more += 1
                continue
            cause = self.slice.cause(visit)
            cause.is_control = is_control
            cause.rare_among = next((each.times for each in self._rare if each.site in visit.executions), 0)
            shown.causes.append(cause)
            self.fill_in(visit, cause)

    def _past_plain(self, effect: Visit, shown: Cause) -> Iterator[tuple[Visit, bool]]:
        work = [(effect, False)]
        while work:
            visit, is_control = work.pop()
            if visit is effect or visit.is_plain:
                shown.assumptions = sorted({*shown.assumptions, *visit.assumptions})
                work += [(cause, is_control or cause.is_control) for cause in visit.causes.values()]
            else:
                yield visit, is_control


def explain(recording: Recording, roots: Sequence[Node], steps: int = STEPS, shows_secrets: bool = False) -> Chain:
    """Return the nearest causes of some nodes. That of an exception begins with the line that raised it."""
    whole, raised = Slice(recording, roots, shows_secrets), 0
    if recording.ending.node in roots and recording.ending.node:
        raised = raising(whole.graph, whole.sites, whole.holdings, recording.ending.node)
        roots = [raised if root == recording.ending.node else root for root in roots]
    search = _Search(whole, roots)
    search.grow(steps)
    top = Cause("", 0, "", [], [], False, 1)
    search.fill_in(search.top, top)
    for cause in top.causes if recording.ending.is_uncaught else ():
        cause.has_raised = (cause.path, cause.line) == whole.line_of.get(whole.graph.at(raised).site)
    return Chain(top.causes, top.more, whole.size())
