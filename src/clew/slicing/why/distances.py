"""How far each line of a slice is from its criterion, in steps from one line to another along the dependences."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from clew.slicing.why.suspects import Line
from clew.tracing import Graph, Node

_LinesAt = Callable[[int], Collection[Line]]


def _steps(starts: Iterable[int], causes: Mapping[int, Sequence[int]], lines_at: _LinesAt) -> dict[Line, int]:
    """Breadth first. A site with no lines, as of a test or a library, costs no step."""
    work, seen, found = deque((site, 0) for site in starts), set(), dict[Line, int]()
    while work:
        site, distance = work.popleft()
        if site not in seen:
            seen.add(site)
            lines = lines_at(site)
            found |= {line: distance for line in lines if line not in found}
            for cause in causes.get(site, ()):
                if lines and lines != lines_at(cause):
                    work.append((cause, distance + 1))
                else:
                    work.appendleft((cause, distance))
    return found


def distances(graph: Graph, root: Node, lines_at: _LinesAt) -> tuple[dict[Line, int], set[Line]]:
    """Return those, and the lines that data alone leads from."""
    edges, starts = graph.edges([root]), [each.site for each in graph.walk([root], ())[1]]
    by_data = _steps(starts, {site: data for site, (data, _) in edges.items()}, lines_at)
    return _steps(starts, {site: data + control for site, (data, control) in edges.items()}, lines_at), set(by_data)
