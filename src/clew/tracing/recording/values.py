"""The values that a run captured, and which of them must not be shown.

A string is hidden if data flowed to it from a secret. Flow misses what came *before* the secret got its name, and what
passed through a library unseen, so a string is also hidden if it overlaps a secret's text or spells out a credential.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from types import MappingProxyType
from typing import NamedTuple

from clew.catalogue.secrets import ENVIRONMENT, is_secret
from clew.tracing.recording.graph import Graph, Node

SHORTEST_SECRET = 4
"""Shorter text turns up by chance, so it is followed by flow alone."""
_SHORTEST_PART = 8
_ENTRY = re.compile(r"""([A-Za-z_][\w.-]*)['"]?\s*[:=]\s*['"]?[^\s'"]""")
_URL_WITH_PASSWORD = re.compile(r"://[^/\s:@]*:[^/\s@]+@")


class Hidden(NamedTuple):
    """Stands in for a string."""

    origin: str


class Captured(NamedTuple):
    """Numbers, bools, None and short strings, in order of node."""

    nodes: Sequence[Node] = ()
    values: Sequence[object] = ()
    secrets: Sequence[tuple[Node, str | None, str]] = ()
    """Each with its text and its name. The node is 0 for one that was only found in a library's data."""
    environment: Mapping[str, str] = MappingProxyType({})
    """The name of each environment variable whose text can be told from other text, by that text."""

    def place(self, node: Node) -> int | None:
        place = bisect_left(self.nodes, node)
        return place if place < len(self.nodes) and self.nodes[place] == node else None


def _origin(name: str) -> str:
    return "the environment" if name in ENVIRONMENT else name


class Values:
    """The values behind some nodes, as they may be shown."""

    def __init__(self, graph: Graph, captured: Captured, roots: Iterable[Node], shows_secrets: bool = False) -> None:
        self._graph, self._captured, self._roots = graph, captured, list(roots)
        self._shows_secrets = shows_secrets

    def at(self, node: Node) -> tuple[object] | None:
        place = self._captured.place(node)
        if place is None:
            return None
        value = self._captured.values[place]
        origin = self._origin_of(node, value) if type(value) is str and value and not self._shows_secrets else None
        return (Hidden(origin) if origin else value,)

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The origin of each secret text. The environment's come first, as their names say the most."""
        variables = {text: f"the environment variable {name}" for text, name in self._captured.environment.items()}
        named = {text: _origin(name) for _, text, name in reversed(self._captured.secrets) if text}
        return {**variables, **named, **variables}

    @cached_property
    def _long_texts(self) -> dict[object, str]:
        return {text: origin for text, origin in self._texts.items() if len(text) >= SHORTEST_SECRET}

    @cached_property
    def _sources(self) -> dict[Node, str]:
        (nodes, values, secrets, _), texts = self._captured, self._long_texts
        equal = compress(zip(nodes, values, strict=True), map(texts.__contains__, values)) if texts else ()
        return {node: _origin(name) for node, _, name in secrets if node} | {node: texts[text] for node, text in equal}

    @cached_property
    def _origins(self) -> Sequence[Node]:
        return self._graph.origins(self._roots, self._sources)

    def _overlapping(self, text: str) -> Iterator[str]:
        folded = text.casefold()
        for secret, origin in self._texts.items():
            other = secret.casefold()
            is_part = len(text) >= _SHORTEST_PART and folded in other
            if text == secret or is_part or (len(secret) >= SHORTEST_SECRET and other in folded):
                yield origin

    def _origin_of(self, node: Node, text: str) -> str | None:
        by_flow = self._sources.get(self._origins[node // 2]) if self._sources else None
        by_text = next(self._overlapping(text), None)
        spelled = next((_origin(entry[1]) for entry in _ENTRY.finditer(text) if is_secret(entry[1])), None)
        in_url = "a password in a URL" if _URL_WITH_PASSWORD.search(text) else None
        is_more_exact = by_flow and by_text and by_text.startswith(by_flow)
        return by_text if is_more_exact else by_flow or by_text or spelled or in_url
