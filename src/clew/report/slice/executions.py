"""The executions behind a value, with their values, as `templates/slice.js` reads them."""

from typing import Any

from clew.bytecode.versions import Action
from clew.report.brevity import brief
from clew.report.terminal import harmless
from clew.slicing.criteria import Focus
from clew.slicing.dependences import Dependences
from clew.slicing.sites import CALLS, STORES, Sites
from clew.slicing.values import Holdings, Value
from clew.slicing.why.leads import raising, rare_laps
from clew.tracing import Graph, Node

__all__ = ["excerpt", "executions"]

_BUDGET = 25_000
_MOST_FILLERS = 100
_MOST_RARE_LAPS = 5
_JOIN, _ADOPTED = -1, -2


def excerpt(focus: Focus) -> Graph:
    return focus.recording.tape("a page").behind(focus.roots, _BUDGET)


def _kind(action: Action) -> str:
    return (
        "store"
        if action in STORES
        else "call"
        if action in CALLS
        else {Action.IMPORT: "import", Action.BRANCH: "test"}.get(action, "")
    )


class _Steps:
    """Each is its site, its value, what gave it data, what decided that it ran, and what filled it. Step 0 is none."""

    def __init__(self, focus: Focus, site_numbers: dict[int, int], sites: Sites, shows_secrets: bool) -> None:
        self._graph, self._tape = excerpt(focus), focus.recording.tape("a page")
        self.holdings = Holdings(self._tape, focus.recording.values(shows_secrets), sites)
        self._site_numbers = site_numbers
        self.numbers = {node: number for number, node in enumerate((0, *self._graph.names))}
        self.texts = {"": 0}
        self._nodes = list(self.numbers)
        self.all: list[object] = [self._step(node) for node in self._nodes]

    def _number(self, node: Node) -> int:
        if node not in self.numbers:
            self.numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self.numbers[node]

    def _step(self, node: Node) -> tuple[object, ...]:
        site, control, data = self._graph.at(node)
        edges = [*map(self._number, data)], self._number(control)
        if site not in self._site_numbers:
            return _ADOPTED if node < 0 else _JOIN, 0, *edges
        text = self.texts.setdefault(harmless(self._text(node)), len(self.texts))
        fillers = self._fillers(node)
        return self._site_numbers[site], text, *edges, *[fillers] * bool(fillers)

    def _text(self, node: Node) -> str:
        def named(values: list[Value]) -> str:
            return ", ".join(f"{text} = " * bool(text) + brief(value) for text, value in values if text != repr(value))

        if not (shown := self.holdings.shown(node)):
            return named(self.holdings.arguments(node))
        operands = named(self.holdings.operands(node))
        return brief(shown.value) + f", as {operands}" * bool(operands)

    def _fillers(self, node: Node) -> list[int]:
        """A reference does not depend on what its object holds, but that is where a reader wants to go next."""
        found, work = [], [*filter(None, [self.holdings.contents(node)])]
        for each in work:
            site, _, data = self._tape.at(each)
            if site:
                found += [self.numbers[each]] if each in self.numbers else []
            elif len(work) < _MOST_FILLERS:
                work += data
        return found


def executions(focus: Focus, dependences: Dependences, shows_secrets: bool) -> dict[str, Any]:
    graph, sites = excerpt(focus), Sites(focus.recording, shows_secrets)
    steps = _Steps(focus, {site: number for number, site in enumerate(dependences.of_site)}, sites, shows_secrets)
    roots = [
        raising(graph, sites, steps.holdings, root) if focus.is_raised and root == focus.recording.ending.node else root
        for root in focus.roots
    ]
    rare = zip(range(_MOST_RARE_LAPS), rare_laps(graph, sites, focus.roots), strict=False)
    return {
        "sites": [(number, _kind(sites.operations(site)[-1].action)) for site, number in dependences.of_site.items()],
        "steps": steps.all,
        "texts": list(steps.texts),
        "roots": [steps.numbers[root] for root in roots],
        "rare": [steps.numbers[lap.way[-1]] for _, lap in rare],
        "isThinned": graph.is_thinned,
    }
