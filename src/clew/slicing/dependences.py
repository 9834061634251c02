"""The dependence graph of a slice, between expressions of the source. All executions of one are merged."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clew.slicing.instructions import Extent
from clew.slicing.sites import Sites
from clew.tracing import Graph, Node, Recording

__all__ = ["Dependences", "Expression", "dependences"]


class Expression(NamedTuple):
    path: str
    extent: Extent


class Dependences(NamedTuple):
    """Expressions are in the order of the source, and go by their index."""

    expressions: list[Expression]
    data: list[list[int]]
    """For each expression, those that gave it data."""
    control: list[list[int]]
    """Those that only decided that it ran."""
    roots: list[int]
    """Those that gave the value itself, latest first."""
    of_site: dict[int, int]
    """The expression of each site that has one."""
    within: dict[Expression, int]
    """The expression that each part of the source belongs to. A name or constant goes with what it is an operand of."""


def dependences(recording: Recording, graph: Graph, roots: Sequence[Node]) -> Dependences:
    """`graph` is an excerpt of what is behind the roots."""
    sites = Sites(recording)
    edges = graph.edges(roots)
    operations = {site: its for site in edges if (its := sites.operations(site))}
    heads = {site: Expression(its[-1].path, its[-1].extents[0]) for site, its in operations.items()}
    expressions = sorted(set(heads.values()))
    index = {expression: number for number, expression in enumerate(expressions)}
    number_of = {site: index[head] for site, head in heads.items()}

    def placed(causes: Iterable[tuple[int, bool]]) -> Iterator[tuple[int, bool]]:
        """See through the sites that have no place in the source."""
        work = list(causes)
        seen = set(work)
        for site, is_control in work:
            if site in number_of:
                yield number_of[site], is_control
            else:
                further = {(each, is_control or by_control) for each, by_control in causes_of(site)} - seen
                seen |= further
                work += further

    def causes_of(site: int) -> Iterator[tuple[int, bool]]:
        return ((each, bool(is_control)) for is_control, some in enumerate(edges[site]) for each in some)

    found: list[tuple[set[int], set[int]]] = [(set(), set()) for _ in expressions]
    for site, number in number_of.items():
        for cause, is_control in placed(causes_of(site)):
            if cause != number:
                found[number][is_control].add(cause)
    first = sorted(graph.walk(roots, ())[1], key=lambda each: -each.nodes[0])
    within = {
        Expression(each.path, extent): number_of[site]
        for site, its in operations.items()
        for each in its
        for extent in each.extents
    }
    return Dependences(
        expressions,
        [sorted(data) for data, _ in found],
        [sorted(control - data) for data, control in found],
        list(dict.fromkeys(number for number, _ in placed((site, False) for site, *_ in first))),
        number_of,
        within | index,
    )
