"""Where in a slice a fault is likeliest to be: at the line that raised, and in the lap that took a rare path."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import Sites
from clew.slicing.values import Holdings
from clew.tracing import Graph, Node
from clew.tracing.recording import Site

_RARITY = 8
"""A path is rare if its branch was decided this many times as often."""
_FARTHEST = 2000


def _action(sites: Sites, site: Site) -> Action | None:
    return next((each.action for each in reversed(sites.operations(site))), None)


def raising(graph: Graph, sites: Sites, holdings: Holdings, root: Node) -> Node:
    """Follow an exception down through the calls and clean-ups that it passed, to the last node that has a line."""
    found, work = root, [root]
    while work:
        step, seen, deeper = 0, set(work), []
        for node in work:  # within one function, or in lines that are not shown
            site, _, data = graph.at(node)
            if node != work[0] and node > 0 and not site and holdings.has_raised(node):
                deeper.append(node)
                continue
            if (further := _passed_on_from(graph, sites, node)) is None:
                step = step or node
                further = data if site == graph.at(step).site else ()
            work += [each for each in further if each not in seen and len(work) < _FARTHEST]
            seen.update(further)
        found, work = step or found, sorted(deeper)[-1:]
    return found


def _passed_on_from(graph: Graph, sites: Sites, node: Node) -> Sequence[Node] | None:
    """Return where a node had the exception from, or None if it may have raised it itself."""
    (site, control, data), operations = graph.at(node), sites.operations(graph.at(node).site)
    if not operations or operations[-1].action is Action.RERAISE:
        return data
    # A bare `raise` has only been decided on, by its handler and by the branches in that.
    is_again = operations[-1].action is Action.RAISE and sites.text(operations[-1]) == "raise"
    return [control] if is_again or _action(sites, site) is Action.BRANCH else None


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
