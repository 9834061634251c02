"""Find the executions of a line, and the values of the names on it, in a run that did not watch that line.

An execution begins as the line's first did, or with the next lap of a `for`, or where a site comes again. In a
recursion they interleave, and there a node goes with the others that have its control dependence.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import LOADS, STORES, Sites, is_named
from clew.tracing import Node, Recording
from clew.tracing.recording import Dependences, Site
from clew.tracing.recording.outlines import Row
from clew.tracing.recording.places import Code

Execution = list[Node]
_Shape = list[tuple[object, Action]]
"""The position and action of each of a site's instructions on the line."""
_VARIABLES = LOADS - {Action.LOAD_ATTRIBUTE, Action.LOAD_CELL, Action.LOAD_NAME_OR_CELL}
"""These have no node of their own, and are edges of the node that uses them."""


class Use(NamedTuple):
    """A node that read or set a name."""

    node: Node
    edges: Sequence[Node] | None
    """Those of its data that may have been the name's, or None if it is the name's value itself."""


class _Group(NamedTuple):
    nodes: Execution
    sites: set[Site]
    first_shape: _Shape | None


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
        self._tape, self._sites = recording.tape("a line that was not watched").with_control(True), Sites(recording)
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
        self._shapes: dict[Site, _Shape] = {}
        """What each site does, which is the same in the compiler's copies of a `while` test or a `finally` body.

        The sites of a comprehension, a lambda, a `yield` or an `await` may come again and again, and are not here.
        """
        for identity, outline in outlines.items():
            if has_outer and outline.co_qualname.endswith(">") and outline.co_qualname != "<module>":
                continue
            rows = {row.offset: row for row in outline.rows if row.position[0] == line}
            looping = _in_comprehension(outline.rows)
            for site, place in places.items():
                own = [rows[half] for half in place.halves if id(place.code) == identity and half in rows]
                if own and own[-1].offset not in looping and own[-1].action not in (Action.YIELD, Action.SEND):
                    self._shapes[site] = [(row.position, row.action) for row in own]

    def _continues(self, node: Node) -> Node:
        """Return the earlier node of the same step, or 0. An argument that a recursion passes on is not one."""
        site, control, data = self._tape.at(node)
        is_later_part = data and (not control or data == (node - 1,)) and self._tape.at(data[0]).site == site
        return data[0] if is_later_part else 0

    @cached_property
    def _first_shape(self) -> _Shape | None:
        nodes = next(self._tape.executions(self.sites, newest_first=False))
        return self._shapes.get(self._tape.at(nodes[0]).site)

    def _begins_another(self, site: Site, group: _Group) -> bool:
        """The group may be only the end of an execution, where a chunk began in the middle of one."""
        if not (shape := self._shapes.get(site)):
            return False
        is_lap = shape[-1][1] is Action.NEXT and group.first_shape != self._first_shape
        return is_lap or site in group.sites or shape in (group.first_shape, self._first_shape)

    def _grouped(self, nodes: Iterable[Node]) -> list[Execution]:
        groups: list[_Group] = []
        group_of: dict[Node, _Group] = {}
        under: dict[Node, _Group] = {}
        """The latest under each control dependence, and under 0 the latest of all."""
        for node in nodes:
            site, control, _ = self._tape.at(node)
            group = group_of.get(self._continues(node))
            if group is None:
                group = under.get(control) or group_of.get(control) or under.get(0)
                if not group or self._begins_another(site, group):
                    groups.append(group := _Group([], set(), self._shapes.get(site)))
            group.nodes.append(node)
            group.sites.add(site)
            group_of[node] = under[control] = under[0] = group
        return [group.nodes for group in groups]

    def earliest_first(self) -> Iterator[Execution]:
        rest: Execution = []
        for nodes in self._tape.executions(self.sites, newest_first=False):
            *done, rest = self._grouped([*rest, *nodes])
            yield from done
        yield from [rest] * bool(rest)

    def latest_first(self) -> Iterator[Execution]:
        """The two at the start of a chunk may be parts of one that began before it."""
        found: list[Execution] = []
        for nodes in self._tape.executions(self.sites):
            found = self._grouped([*nodes, *sorted(chain(*found[:2]))])
            yield from reversed(found[2:])
        yield from reversed(found[:2])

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
        """Of the nodes of one step, the first has its operands and the last its result."""
        nodes = {node: self._tape.at(node) for node in execution}
        earlier = {node: self._continues(node) for node, each in nodes.items() if each.site in sites}
        return [
            self._use(node, nodes[node], name, execution)
            for node in earlier
            if (node not in earlier.values() if self._is_result(nodes[node].site, name) else not earlier[node])
        ]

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
