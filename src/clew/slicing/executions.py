"""Find the executions of a line, and the values of the names on it, in a run that did not watch that line.

The nodes of one execution come in the order of the line's instructions, so another begins where that order starts
again. In a recursion they interleave, and there a node goes with the operand that it took from the same line.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import LOADS, STORES, Sites, is_named
from clew.tracing import Node, Recording
from clew.tracing.recording import Dependences, Site
from clew.tracing.recording.outlines import Row
from clew.tracing.recording.places import Code

Execution = list[Node]
_VARIABLES = LOADS - {Action.LOAD_ATTRIBUTE, Action.LOAD_CELL, Action.LOAD_NAME_OR_CELL}
"""These have no node of their own, and are edges of the node that uses them."""


class Use(NamedTuple):
    """A node that read or set a name."""

    node: Node
    edges: Sequence[Node] | None
    """Those of its data that may have been the name's, or None if it is the name's value itself."""


def _in_comprehension(rows: Sequence[Row]) -> set[int]:
    """Return the offsets of the loops that lie wholly on their first line, whose laps are one execution of it."""
    inside: set[int] = set()
    for loop in (row for row in rows if row.action is Action.NEXT):
        body = [row for row in rows if loop.offset <= row.offset < max(loop.successors)]
        if all(row.position[0] in (None, loop.position[0]) for row in body):
            inside.update(row.offset for row in body)
    return inside


class Executions:
    def __init__(self, recording: Recording, is_file: Callable[[str], bool], line: int) -> None:
        self._tape, self._sites = recording.tape("a line that was not watched"), Sites(recording)
        places = {
            site: place
            for site, place in recording.places.in_files(is_file)
            if any(each.line == line for each in self._sites.operations(site))
        }
        self.sites, self._places = set(places), places
        outlines = {id(place.code): self._sites.outline(place.code) for place in places.values()}
        has_outer = any(
            not each.co_qualname.endswith(">") or each.co_qualname == "<module>" for each in outlines.values()
        )
        self._ranks: dict[Site, int] = {}
        """Where each site comes in an execution. Those of a comprehension or a lambda have no place of their own."""
        for identity, outline in outlines.items():
            if has_outer and outline.co_qualname.endswith(">") and outline.co_qualname != "<module>":
                continue
            rows = {row.offset: row for row in outline.rows if row.position[0] == line}
            looping = _in_comprehension(outline.rows)
            # The compiler copies the test of a `while` and the body of a `finally`.
            first = {(row.position, row.action, repr(row.operand)): row.offset for row in reversed(rows.values())}
            for site, place in places.items():
                own = [rows[half] for half in place.halves if id(place.code) == identity and half in rows]
                if own and own[-1].offset not in looping:
                    self._ranks[site] = max(first[row.position, row.action, repr(row.operand)] for row in own)

    def _grouped(self, nodes: Iterable[Node]) -> list[Execution]:
        groups: list[Execution] = []
        known: dict[Node, tuple[Site, Execution]] = {}
        current: Execution = []
        reached = -1
        for node in nodes:
            site, _, data = self._tape.at(node)
            rank = self._ranks.get(site)
            operands = [
                known[each][1]
                for each in data
                if each in known and rank is not None and self._precedes(known[each][0], site, each == data[0])
            ]
            if operands and (operands[0] is not current or known.get(data[0], (0,))[0] == site):
                current = max(operands, key=lambda group: group[0])
            elif not groups or (rank is not None and rank <= reached and not self._shares_rank(current, site, known)):
                groups.append(current := [])
            current.append(node)
            known[node], reached = (site, current), reached if rank is None else rank
        return groups

    def _precedes(self, cause: Site, site: Site, is_first: bool) -> bool:
        """A site that continues its own execution does so by its first edge."""
        return (
            is_first
            if cause == site
            else self._ranks.get(cause, 1 << 62) < self._ranks[site] and not self._stores(cause)
        )

    def _stores(self, site: Site) -> bool:
        return self._sites.operations(site)[-1].action in STORES

    def _shares_rank(self, current: Execution, site: Site, known: dict[Node, tuple[Site, Execution]]) -> bool:
        """Two sites may end in one instruction."""
        last = known[current[-1]][0]
        return last != site and self._ranks.get(last) == self._ranks[site]

    def earliest_first(self) -> Iterator[Execution]:
        rest: Execution = []
        for nodes in self._tape.executions(self.sites, newest_first=False):
            *done, rest = self._grouped([*rest, *nodes])
            yield from done
        yield from [rest] * bool(rest)

    def latest_first(self) -> Iterator[Execution]:
        rest: Execution = []
        for nodes in self._tape.executions(self.sites):
            rest, *done = self._grouped([*nodes, *rest])
            yield from reversed(done)
        yield from [rest] * bool(rest)

    def sites_naming(self, name: str) -> set[Site]:
        """Return those that read a name or, if none does, those that set it."""
        for actions in (LOADS, STORES):
            found = {
                site for site in self.sites if any(each.names(name, actions) for each in self._sites.operations(site))
            }
            if found:
                return found
        return set()

    def loads_of(self, name: str, site: Site) -> tuple[Code, list[tuple[int, ...]]]:
        """Return the part of a site that loads a name, as `Places.add` takes it."""
        code, halves = self._places[site]
        rows = (row for row in self._sites.outline(code).rows if row.offset in halves and row.action in LOADS)
        return code, [tuple(row.offset for row in rows if is_named(row.operand, name))]

    def uses(self, execution: Execution, name: str, sites: set[Site]) -> list[Use]:
        nodes = [(node, self._tape.at(node)) for node in execution]
        continued = {each.data[0] for _, each in nodes if each.data and self._tape.at(each.data[0]).site == each.site}
        return [
            self._use(node, each, name, execution)
            for node, each in nodes
            if each.site in sites and self._is_use(node, each, name, continued)
        ]

    def _is_use(self, node: Node, dependences: Dependences, name: str, continued: set[Node]) -> bool:
        """Of the nodes of one step, the first has its operands and the last its result."""
        if self._is_result(dependences.site, name):
            return node not in continued
        return not (dependences.data and dependences.data[0] in continued)

    def _is_result(self, site: Site, name: str) -> bool:
        return self._sites.operations(site)[-1].names(name, LOADS | STORES) and not any(
            each.names(name, _VARIABLES) for each in self._sites.operations(site)[:-1]
        )

    def _use(self, node: Node, dependences: Dependences, name: str, execution: Execution) -> Use:
        if self._is_result(dependences.site, name):
            return Use(node, None)
        loaded = [
            *dict.fromkeys(each.name for each in self._sites.operations(dependences.site) if each.action in _VARIABLES)
        ]
        stored = {edge: self._stored_name(edge) for edge in dependences.data}
        if name in stored.values():
            return Use(node, [edge for edge in stored if stored[edge] == name])
        # What is left are arguments, which come in the order of their loads.
        edges = [edge for edge in stored if stored[edge] not in loaded and edge not in execution]
        names = [each for each in loaded if each not in stored.values()]
        return Use(node, [edges[names.index(name)]] if len(edges) == len(names) and name in names else edges)

    def _stored_name(self, node: Node) -> str | None:
        operations = self._sites.operations(self._tape.at(node).site)
        return operations[-1].name if operations and operations[-1].action in STORES else None
