"""A slice's dependence graph as a diagram: a box for each line, and an arrow from each cause to its effect."""

from clew.report.diagram import Cluster, Diagram, Edge, Node
from clew.report.slice.sliced import Sliced, shown_path
from clew.slicing.dependences import Dependences

__all__ = ["diagram_of"]


def diagram_of(sliced: Sliced, graph: Dependences, home: str) -> Diagram:
    """Data is a solid arrow and control a dashed one. The lines that gave the value itself stand out."""
    paths = {path: shown_path(path, home) for path in {part.path for part in graph.within}}
    line_of = [(paths[path], extent.line) for path, extent in graph.expressions]
    data, control = (
        {(line_of[cause], line_of[effect]) for effect, causes in enumerate(kind) for cause in causes}
        for kind in (graph.data, graph.control)
    )
    # An operand may be on a later line than its operation.
    data |= {((paths[part.path], part.extent.line), line_of[number]) for part, number in graph.within.items()}
    edges = [Edge(*pair) for pair in sorted(data)]
    edges += [Edge(*pair, line="dashed", tone="muted") for pair in sorted(control - data)]
    roots = {line_of[root] for root in graph.roots}
    clusters = []
    for file in sliced.files:
        source = file.source_lines()
        labels = {(file.path, line): f"{line}  {source[line - 1].strip()}" for line in file.lines}
        nodes = [Node(key, label, tone="accent" if key in roots else "plain") for key, label in labels.items()]
        clusters += [Cluster(file.path, nodes)] * bool(nodes)
    return Diagram([], [edge for edge in edges if edge.source != edge.target], clusters)
