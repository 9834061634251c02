"""Where in a slice a fault is likeliest to be: at the line that raised, and in the lap that took a rare path."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import Sites
from clew.tracing import Graph, Node
from clew.tracing.recording import Site

_RARITY = 8
"""A path is rare if its branch was decided this many times as often."""
_HANDING_ON = (Action.RETURN, Action.YIELD)


def _action(sites: Sites, site: Site) -> Action | None:
    return next((each.action for each in reversed(sites.operations(site))), None)


def raising(graph: Graph, sites: Sites, node: Node) -> Node:
    """Follow an exception down through the calls and the clean-ups that it passed, to the node that raised it."""
    found = node
    while True:
        site, _, data = graph.at(node)
        action = _action(sites, site)
        is_passed_on = action in (None, Action.RERAISE) or (
            action is Action.RAISE and sites.text(sites.operations(site)[-1]) == "raise"
        )
        if action in _HANDING_ON:
            return found
        if not is_passed_on:
            found = node
        # What came back to a step is the second edge of a node that continues it.
        is_continued = len(data) == 2 and site in {
            graph.at(each).site for each in (data[0], *graph.at(data[0]).data[:1])
        }
        if not (data and (is_passed_on or is_continued)):
            return found
        node = max(data) if is_passed_on else data[1]
        if not is_passed_on and not _has_failed(graph, sites, node):
            return found


def _has_failed(graph: Graph, sites: Sites, incoming: Node) -> bool:
    """Whether the last thing to come back to a step was an exception. A step also reads again what it has changed."""
    work = [incoming]
    for node in work:
        site, _, data = graph.at(node)
        if site:
            return _action(sites, site) not in _HANDING_ON
        work += data[:1] if node == incoming else sorted(data)[-1:]
    return False


class RareLap(NamedTuple):
    way: Sequence[Node]
    """From a root back to the rare path."""
    lap: Sequence[Node]
    """The end of that way, from where it has left the sites that it goes round."""
    site: Site
    times: int
    """How often the branch was decided."""


def _branch_over(graph: Graph, sites: Sites, node: Node) -> Site:
    site, control, _ = graph.at(node)
    while control and not graph.at(control).site:
        control = next(iter(graph.at(control).data), 0)
    branch = graph.at(control).site
    is_beside = (
        _action(sites, branch) is Action.BRANCH and sites.operations(branch)[-1].path == sites.operations(site)[-1].path
    )
    return branch if is_beside else 0


def rare_laps(graph: Graph, sites: Sites, roots: Sequence[Node]) -> Iterator[RareLap]:
    """Yield a way to each rare path, the rarest first."""
    candidates: dict[Site, list[Site]] = {}
    for site, (_, control) in graph.edges(roots).items():
        for branch in control if sites.operations(site) else ():
            if _action(sites, branch) is Action.BRANCH and graph.ran[site] * _RARITY <= graph.ran[branch]:
                candidates.setdefault(branch, []).append(site)
    for branch in sorted(
        candidates, key=lambda each: min(graph.ran[site] for site in candidates[each]) / graph.ran[each]
    ):
        hops = graph.path(roots, candidates[branch], False) or graph.path(roots, candidates[branch], True)
        if hops and _branch_over(graph, sites, hops[0].node) == branch:
            # A step is up to three nodes in a row.
            visits = Counter(
                hop.site
                for hop, before in zip(hops, [None, *hops], strict=False)
                if not before or before.site != hop.site
            )
            end = next((at for at, hop in enumerate(hops) if visits[hop.site] > 1), len(hops))
            way = [hop.node for hop in hops]
            yield RareLap(way[::-1], way[:end][::-1], hops[0].site, graph.ran[branch])
