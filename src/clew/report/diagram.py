"""Pictures of graphs: one small model, written as DOT, Mermaid or SVG. Labels are plain text in all three."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import graphviz

from clew.errors import ClewError

__all__ = ["FORMATS", "Cluster", "Diagram", "Edge", "Node"]

FORMATS = ("dot", "mermaid", "svg")

Shape = Literal["box", "rounded"]
Tone = Literal["plain", "muted", "accent", "good", "bad"]
Line = Literal["solid", "dashed", "bold"]

_INK = {"plain": "#24292f", "muted": "#8c959f", "accent": "#0969da", "good": "#1a7f37", "bad": "#cf222e"}
_FILL = {"plain": "#ffffff", "muted": "#f6f8fa", "accent": "#ddf4ff", "good": "#dafbe1", "bad": "#ffebe9"}
_MERMAID_ARROWS = {"solid": "-->", "dashed": "-.->", "bold": "==>"}
_FONT = {"fontname": "Courier", "fontsize": "11"}
_WIDEST_LINE = 200


@dataclass(frozen=True)
class Node:
    """A box of left-aligned lines. Its key is what edges call it, and is never shown."""

    key: Hashable
    label: str
    shape: Shape = "box"
    tone: Tone = "plain"


@dataclass(frozen=True)
class Edge:
    """An arrow between the nodes with these keys."""

    source: Hashable
    target: Hashable
    label: str = ""
    line: Line = "solid"
    tone: Tone = "plain"


@dataclass
class Cluster:
    """A titled frame round some nodes."""

    label: str
    nodes: list[Node] = field(default_factory=list)


@dataclass
class Diagram:
    """A directed graph, drawn from the top down. `nodes` are those outside every cluster."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    clusters: list[Cluster] = field(default_factory=list)

    def render(self, format: str) -> str:
        """Write the diagram in one of `FORMATS`."""
        return {"dot": self.as_dot, "mermaid": self.as_mermaid, "svg": self.as_svg}[format]()

    def as_dot(self) -> str:
        """Write the diagram in Graphviz's language."""
        names = self._names()
        graph = graphviz.Digraph(graph_attr=_FONT, node_attr={**_FONT, "shape": "box"}, edge_attr=_FONT)
        for node in self.nodes:
            graph.node(names[node.key], **_dot_node(node))
        for number, cluster in enumerate(self.clusters):
            with graph.subgraph(name=f"cluster_{number}") as frame:
                frame.attr(label=_dot_text(cluster.label), labeljust="l", color=_INK["muted"])
                for node in cluster.nodes:
                    frame.node(names[node.key], **_dot_node(node))
        for edge in self.edges:
            label, ink = _dot_text(edge.label) if edge.label else None, _INK[edge.tone]
            graph.edge(names[edge.source], names[edge.target], label, style=edge.line, color=ink, fontcolor=ink)
        return str(graph.source)

    def as_svg(self) -> str:
        """Lay the diagram out with Graphviz's `dot` program."""
        try:
            return str(graphviz.pipe_string("dot", "svg", self.as_dot(), encoding="utf-8", quiet=True))
        except graphviz.ExecutableNotFound:
            raise ClewError("SVG needs Graphviz's `dot` program on the PATH; install it, or use --format dot") from None
        except graphviz.CalledProcessError as error:
            raise ClewError(f"Graphviz could not draw the graph: {' '.join(str(error.stderr).split())}") from None

    def as_mermaid(self) -> str:
        """Write the diagram as a Mermaid flowchart."""
        names = self._names()
        lines = [_mermaid_node(names[node.key], node) for node in self.nodes]
        for number, cluster in enumerate(self.clusters):
            lines.append(f"subgraph cluster_{number} [{_mermaid_text(cluster.label)}]")
            lines += [f"    {_mermaid_node(names[node.key], node)}" for node in cluster.nodes]
            lines.append("end")
        for edge in self.edges:
            label = f"|{_mermaid_text(edge.label)}|" if edge.label else ""
            lines.append(f"{names[edge.source]} {_MERMAID_ARROWS[edge.line]}{label} {names[edge.target]}")
        for tone, ink in _INK.items():
            if any(node.tone == tone for node in self._all_nodes()):
                look = f"fill:{_FILL[tone]},stroke:{ink},color:{_INK['plain']},font-family:monospace,text-align:left"
                lines.append(f"classDef {tone} {look}")
            if numbers := [str(number) for number, edge in enumerate(self.edges) if edge.tone == tone != "plain"]:
                lines.append(f"linkStyle {','.join(numbers)} stroke:{ink},stroke-width:2px")
        return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)

    def _all_nodes(self) -> Iterator[Node]:
        yield from self.nodes
        for cluster in self.clusters:
            yield from cluster.nodes

    def _names(self) -> dict[Hashable, str]:
        return {node.key: f"n{number}" for number, node in enumerate(self._all_nodes())}


def _visible_lines(text: str) -> Iterator[str]:
    """Split a label into lines that any renderer accepts: control characters spelled out, very long lines folded."""
    for line in text.expandtabs(4).split("\n"):
        shown = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)
        for start in range(0, len(shown) or 1, _WIDEST_LINE):
            yield shown[start : start + _WIDEST_LINE]


def _dot_text(text: str) -> str:
    # Graphviz reads backslash escapes and HTML entities even in a quoted label.
    lines = (graphviz.escape(line.replace("&", "&amp;")) for line in _visible_lines(text))
    return str(graphviz.nohtml("".join(f"{line}\\l" for line in lines)))


def _dot_node(node: Node) -> dict[str, str]:
    style = "filled,rounded" if node.shape == "rounded" else "filled"
    return {"label": _dot_text(node.label), "style": style, "color": _INK[node.tone], "fillcolor": _FILL[node.tone]}


def _mermaid_text(text: str) -> str:
    # Mermaid reads HTML, Markdown, maths and icon names in labels, so all but harmless characters go by number.
    def by_number(match: re.Match[str]) -> str:
        return "#160;" if match[0] == " " else f"#{ord(match[0])};"

    # Its lexer finds `direction LR` anywhere in a line, even between quotes.
    lines = (re.sub(r"[^\w ,=()/?']|_|(?<![^ ]) |(?<=direction) ", by_number, line) for line in _visible_lines(text))
    return '"' + ("<br>".join(lines) or " ") + '"'


def _mermaid_node(name: str, node: Node) -> str:
    opening, closing = ("([", "])") if node.shape == "rounded" else ("[", "]")
    return f"{name}{opening}{_mermaid_text(node.label)}{closing}:::{node.tone}"
