"""Narrow a string's causes to those of one part of it.

Follow the data back from the whole to the nearest strings. Those that hold the part are followed further. Those that
are other pieces of the whole are cut off, with whatever only carried them. All else stays, as it may have chosen or
shaped the part: a key, an index, a separator, a function.
"""

from typing import NamedTuple

from clew.tracing import Node, Recording
from clew.tracing.recording import Dependences
from clew.tracing.recording.tape import Tape
from clew.tracing.recording.values import Values

_MOST_NODES = 300_000


class _Finding(NamedTuple):
    """What lies behind a node, up to the nearest strings."""

    has_part: bool = False
    has_other: bool = False


_OTHER = _Finding(has_other=True)


class _Narrowing:
    def __init__(self, tape: Tape, values: Values, part: str) -> None:
        self._tape, self._values, self._part = tape, values, part
        self.added: list[Dependences] = []
        self.originals: dict[Node, Node] = {}
        self._narrowed: dict[Node, Node] = {}

    def _text(self, node: Node) -> str | None:
        (value,) = self._values.at(node) or (None,)
        return value if type(value) is str else None

    def _behind(self, root: Node) -> tuple[list[Node], dict[Node, str]]:
        """Return the nodes between a string and the nearest ones before it, earliest first, and those strings."""
        between, texts, work = {root}, {}, [root]
        while work and len(between) < _MOST_NODES:
            for cause in self._tape.at(work.pop()).data:
                if cause not in between and cause not in texts:
                    if (text := self._text(cause)) is not None:
                        texts[cause] = text
                    else:
                        between.add(cause)
                        work.append(cause)
        return ([], {}) if work else (sorted(between), texts)

    def narrowed(self, root: Node, whole: str | None, depth: int = 200) -> Node:
        """Return a node that stands for the part of a string. `whole` is None if that was too long to be noted."""
        if root not in self._narrowed:
            between, texts = self._behind(root) if depth else ([], {})
            found = sum(text.count(self._part) for text in texts.values())
            # Otherwise this is where the part was made, at least once.
            is_passed_on = found >= (whole.count(self._part) if whole else 1)
            self._narrowed[root] = self._copied(between, texts, whole, depth) if is_passed_on else root
        return self._narrowed[root]

    def _copied(self, between: list[Node], texts: dict[Node, str], whole: str | None, depth: int) -> Node:
        findings: dict[Node, _Finding] = {}
        copies: dict[Node, Node] = {}
        places: set[Node] = set()
        is_copy, rest = whole in texts.values(), whole and whole.replace(self._part, "\0")
        for node, text in texts.items():
            findings[node] = _Finding(self._part in text, not is_copy and bool(text.strip()) and text in (rest or text))
            if findings[node].has_part:
                copies[node] = self.narrowed(node, text, depth - 1)
        for node in between:  # to put a piece in a container is two nodes: one makes the place, and one fills it
            site, _, data = self._tape.at(node)
            findings[node] = _Finding(*(any(findings[each][field] for each in data) for field in (0, 1)))
            if site and findings[node] == _OTHER:
                near = (data[0], *self._tape.at(data[0]).data[-1:])
                places.update(each for each in near if self._tape.at(each).site == site)
        for node in between:
            site, control, data = self._tape.at(node)
            found = _Finding(*(any(findings[each][field] for each in data) for field in (0, 1)))
            findings[node] = _OTHER if node in places else found
            if findings[node].has_part:
                kept = [copies.get(each, each) for each in data if each in copies or not findings[each].has_other]
                copies[node] = self._tape.node_count + len(self.added)
                self.originals[copies[node]] = node
                self.added.append(Dependences(site, control, kept))
        return copies[between[-1]]


def narrowed(recording: Recording, root: Node, whole: str | None, part: str) -> tuple[Recording, Node]:
    """Return the recording with a node for one part of a string, and that node."""
    tape = recording.tape("a part of a string")
    narrowing = _Narrowing(tape, recording.values(shows_secrets=True), part)
    node = narrowing.narrowed(root, whole)
    return recording._replace(graph=tape.extended(narrowing.added, narrowing.originals)), node
