"""Views of source control-flow graphs: text, JSON and diagrams."""

import ast
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from clew.errors import ClewError
from clew.flow import Analysis, EdgeKind, Graph, Node
from clew.report import diagram

__all__ = ["FORMATS", "Listing", "describe", "render"]

FORMATS = ("text", "json", *diagram.FORMATS)

_THROWN = EdgeKind.RAISE | EdgeKind.EXCEPTION | EdgeKind.SWALLOWED
_WIDEST_CODE = 72
# Each node repeats most of the last one's facts, so a listing grows as the square of a body's assignments.
_MOST_FACTS = 250_000


@dataclass(frozen=True)
class _Row:
    """One node."""

    line: int
    code: str
    edges: dict[int, EdgeKind]
    is_exit: bool
    is_reachable: bool
    live: list[str] | None
    reaching: dict[str, list[int]] | None

    @property
    def facts(self) -> int:
        return len(self.live or ()) + sum(map(len, (self.reaching or {}).values()))

    @property
    def brief(self) -> str:
        return self.code if len(self.code) <= _WIDEST_CODE else self.code[: _WIDEST_CODE - 3] + "..."

    def notes(self) -> Iterator[str]:
        if self.live is not None:
            yield "live: " + (", ".join(self.live) or "-")
        if self.reaching is not None:
            definitions = (f"{name}@{','.join(map(str, lines))}" for name, lines in self.reaching.items())
            yield "reaching: " + (" ".join(definitions) or "-")


@dataclass(frozen=True)
class Listing:
    """One graph, ready to be shown."""

    name: str
    line: int
    rows: list[_Row]


def describe(name: str, graph: Graph, *, live: Analysis | None = None, reaching: Analysis | None = None) -> Listing:
    """List a graph's nodes, with the live variables and the reaching definitions from the analyses that are given.

    A graph with too many of those to list is a ClewError.
    """
    numbers = {node: number for number, node in enumerate(graph.index.values())}
    headers = dict(header for statement in graph.stmt_next for header in _headers(statement))
    first_line = getattr(graph.ast_node, "lineno", 1)

    def row(node: Node) -> _Row:
        syntax = node.ast_node
        located = getattr(syntax, "context_expr", None) or getattr(syntax, "pattern", syntax)
        definitions = reaching.reaching(node).items() if reaching else ()
        return _Row(
            line=getattr(located, "lineno", first_line),
            code=headers.get(syntax, "") + repr(node),
            edges={numbers[target]: kind for target, kind in node.edges.items()},
            is_exit=node in graph.exit,
            is_reachable=node not in graph.unreachable,
            live=sorted(live.live_in(node)) if live else None,
            reaching={name: _lines(sites) for name, sites in definitions} if reaching else None,
        )

    rows, facts = [], 0
    for node in numbers:
        rows.append(row(node))
        facts += rows[-1].facts
        if facts > _MOST_FACTS:
            raise ClewError(
                f"{name} is too large to list with --live or --reaching: its nodes have over {_MOST_FACTS:,} entries;"
                " name a smaller part as FILE:QUALNAME"
            )
    return Listing(name, first_line, rows)


def render(listings: Sequence[Listing], format: str) -> str:
    """Write graphs in one of `FORMATS`."""
    if format == "text":
        return "\n".join(map(_as_text, listings))
    if format == "json":
        return json.dumps({"version": 1, "graphs": list(map(_as_json, listings))}, indent=2) + "\n"
    return _as_diagram(listings).render(format)


def _lines(sites: Sequence[Any]) -> list[int]:
    return sorted({site.lineno for site in sites})


def _headers(statement: ast.stmt) -> Iterator[tuple[ast.AST, str]]:
    """Yield the nodes of a compound statement that read better after their keyword."""
    prefix = "async " if isinstance(statement, ast.AsyncFor | ast.AsyncWith) else ""
    match statement:
        case ast.If(test=test) | ast.While(test=test):
            yield test, f"{type(statement).__name__.lower()} "
        case ast.For() | ast.AsyncFor():
            yield statement.iter, f"{prefix}for {ast.unparse(statement.target)} in "
        case ast.With() | ast.AsyncWith():
            yield from ((item, f"{prefix}with ") for item in statement.items)
        case ast.Match():
            yield statement.subject, "match "
            yield from ((case.guard, "if ") for case in statement.cases if case.guard)


def _as_text(listing: Listing) -> str:
    rows = listing.rows
    digits, line_digits = len(str(len(rows) - 1)), len(str(max(row.line for row in rows)))
    width = max(len(row.brief) for row in rows)
    lines = [f"{listing.name} (line {listing.line})"]
    for number, row in enumerate(rows):
        targets = [str(target) if kind is EdgeKind.NEXT else f"{target} ({kind})" for target, kind in row.edges.items()]
        arrow = f"-> {', '.join(targets + ['exit'] * row.is_exit)}" if targets or row.is_exit else ""
        margin = f"  {number:>{digits}}  line {row.line:<{line_digits}}  "
        ending = "  ".join(filter(None, [arrow, "" if row.is_reachable else "[unreachable]"]))
        lines.append(f"{margin}{row.brief:<{width}}  {ending}".rstrip())
        lines += [" " * (len(margin) + 2) + note for note in row.notes()]
    return "\n".join(lines) + "\n"


def _as_json(listing: Listing) -> dict[str, object]:
    nodes = []
    for number, row in enumerate(listing.rows):
        edges = [{"to": target, "kinds": list(map(str, kind))} for target, kind in row.edges.items()]
        facts = {key: value for key, value in {"live": row.live, "reaching": row.reaching}.items() if value is not None}
        place = {"id": number, "line": row.line, "code": row.code}
        nodes.append({**place, "edges": edges, "exit": row.is_exit, "reachable": row.is_reachable, **facts})
    return {"name": listing.name, "line": listing.line, "nodes": nodes}


def _as_diagram(listings: Sequence[Listing]) -> diagram.Diagram:
    picture = diagram.Diagram()
    for graph, listing in enumerate(listings):
        cluster = diagram.Cluster(listing.name, [diagram.Node((graph, "entry"), "entry", "rounded", "accent")])
        picture.clusters.append(cluster)
        picture.edges.append(diagram.Edge((graph, "entry"), (graph, 0)))
        for number, row in enumerate(listing.rows):
            label = "\n".join([f"{row.line}: {row.brief}", *row.notes()])
            cluster.nodes.append(diagram.Node((graph, number), label, tone="plain" if row.is_reachable else "muted"))
            picture.edges += [_arrow((graph, number), (graph, target), kind) for target, kind in row.edges.items()]
            if row.is_exit:
                picture.edges.append(diagram.Edge((graph, number), (graph, "exit")))
        if any(row.is_exit for row in listing.rows):
            cluster.nodes.append(diagram.Node((graph, "exit"), "exit", "rounded", "accent"))
    return picture


def _arrow(source: tuple[int, int], target: tuple[int, int], kind: EdgeKind) -> diagram.Edge:
    if kind in _THROWN:
        return diagram.Edge(source, target, str(kind), "dashed", "bad")
    tone: diagram.Tone = "accent" if EdgeKind.BACK in kind else "good" if EdgeKind.TRUE in kind else "plain"
    return diagram.Edge(source, target, "" if kind is EdgeKind.NEXT else str(kind), tone=tone)
