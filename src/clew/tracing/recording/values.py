"""The values that a run noted, and which of them must not be shown.

A string is hidden if data flowed to it from a secret. Flow misses what came *before* the secret got its name, and what
passed through a library unseen, so a string is also hidden if it overlaps a secret's text or spells out a credential.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from clew.catalogue.secrets import ENVIRONMENT, is_secret
from clew.tracing.recording.graph import Node
from clew.tracing.recording.notes import LONGEST_TEXT, VALUES, Kind, Note, Notes, Text, encoded
from clew.tracing.recording.tape import Flow, Tape

SHORTEST_SECRET = 4
"""Shorter text turns up by chance, so it is followed by flow alone."""
_SHORTEST_PART = 8
_WIDEST_STRING = 40
_MOST_LABELS = 255
_FEW_CHUNKS = 2
_SHORT_HISTORY = 500
_ENTRY = r"""([A-Za-z_][\w.-]{0,80})['"]?\s*[:=]\s*['"]?[^\s'"]"""
_ENTRY_REVERSED = r"""[:=]\s*['"]?([\w.-]+)"""
_URL_WITH_PASSWORD = r"://[^/\s:@]*:[^/\s@]+@"
_HOLDING_TEXT = (Kind.TEXT, Kind.CONTENTS, Kind.WRITTEN, Kind.WRITTEN_BYTES)


class Hidden(NamedTuple):
    """Stands in for a string, or for an object that holds one."""

    origin: str

    def __repr__(self) -> str:
        return f"<hidden: from {self.origin}>"


class Sketch(NamedTuple):
    """Stands in for a value that is neither a number, a bool, None nor a short string."""

    text: str
    is_immutable: bool = False

    def __repr__(self) -> str:
        return self.text


CODE = Sketch("<code>", True)
"""Stands in for a function, a class or a module."""
RAISED = Sketch("<raised>", True)
"""The value of the node by which an exception leaves a function."""


def origin_of(name: str) -> str:
    return "the environment" if name in ENVIRONMENT else name


class _Spellings:
    """Tells a secret by its text."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._secrets = secrets
        self._folded = {text.casefold(): origin for text, origin in secrets.items() if len(text) >= SHORTEST_SECRET}
        self._all = "\0".join(self._folded)
        self._endings = {self._all[at : at + _SHORTEST_PART] for at in range(len(self._all))}
        self._any = re.compile("|".join(re.escape(text[:LONGEST_TEXT]) for text in self._folded) or "(?!)")

    def overlapping(self, text: str) -> str | None:
        folded = text.casefold()
        # A string that was cut short may end in the beginning of a secret.
        part = folded[-_SHORTEST_PART:] if len(text) == LONGEST_TEXT + 1 else folded
        if text in self._secrets:
            return self._secrets[text]
        if found := self._any.search(folded):
            part = found[0]
        elif len(part) < _SHORTEST_PART or part not in self._all:
            return None
        return next((origin for secret, origin in self._folded.items() if part in secret), None)

    def surely_plain(self, texts: set[str]) -> set[str]:
        """Return most of the texts that neither overlap a secret nor spell one out. This is quick for many at once."""
        joined = "\n".join(texts)
        folded = joined.casefold()
        names = {name[::-1] for name in set(re.findall(_ENTRY_REVERSED, joined[::-1]))}
        if (
            any(secret[:LONGEST_TEXT] in folded for secret in self._folded)
            or "://" in joined
            or any(map(self.spelled, (f"{name}=0" for name in names)))
        ):
            return set()
        return {text for text in texts - self._secrets.keys() if text.casefold()[-_SHORTEST_PART:] not in self._endings}

    @staticmethod
    def spelled(text: str) -> str | None:
        if ":" not in text and "=" not in text:
            return None
        named = next((origin_of(entry[1]) for entry in re.finditer(_ENTRY, text) if is_secret(entry[1])), None)
        return named or ("a password in a URL" if re.search(_URL_WITH_PASSWORD, text) else None)


class _Opened(NamedTuple):
    nodes: Sequence[Node]
    words: Sequence[int]
    texts: Sequence[Text]
    contents: Mapping[Node, Node]


class Values:
    """The values of a run's nodes, as they may be shown."""

    def __init__(self, tape: Tape, notes: Notes | None, shows_secrets: bool = False) -> None:
        self._tape = tape
        self._notes = notes = notes or Notes()
        self._hides = not (shows_secrets or notes.is_scrubbed)
        self._opened: dict[int, _Opened] = {}
        self._spellings = _Spellings(notes.secrets if self._hides else {})
        self._overlapping = lru_cache(1 << 16)(self._spellings.overlapping)

    def _open(self, number: int) -> _Opened:
        if number not in self._opened:
            if len(self._opened) > 32:
                del self._opened[next(iter(self._opened))]
            words = self._notes.words(number, VALUES)
            contents = {note.node: note.high for note in self._notes.read(number, Kind.CONTENTS)}
            self._opened[number] = _Opened(words[::4], words, self._notes.texts(number), contents)
        return self._opened[number]

    def at(self, node: Node) -> tuple[object] | None:
        node = self._tape.originals.get(node, node)
        if (number := self._notes.batch_of(node)) < 0:
            return None
        nodes, words, texts, contents = self._open(number)
        if (place := bisect_left(nodes, node)) == len(nodes) or nodes[place] != node:
            return None
        note = Note(*words[4 * place : 4 * place + 4])
        if note.kind < Kind.LIST:
            return (note.number(),)
        if note.kind == Kind.CODE:
            return (RAISED if note.low else CODE,)
        if note.kind < Kind.CODE:
            return (Sketch(f"<{Kind(note.kind).name.lower()} of {note.low:,}>"),)
        text = self._text(texts, note)
        if note.kind == Kind.OBJECT:
            return (Sketch(f"<{text if type(text) is str else 'object'}>"),)
        return None if text is None else (_shown(self._screened(text, node, contents.get(node, 0))),)

    def contents(self, node: Node) -> Node | None:
        """Return what had written all that a node's object held, if that was noted."""
        number = self._notes.batch_of(node)
        return self._within(self._open(number).contents.get(node)) if number >= 0 else None

    def written(self, text: str) -> Iterator[tuple[Node, str]]:
        """Yield the writes that hold a text, the latest first, and those of bytes after all others."""
        for kind in (Kind.WRITTEN, Kind.WRITTEN_BYTES):
            for number in reversed(range(len(self._notes.batches))):
                texts = self._notes.texts(number) if self._notes.batches[number].kinds >> kind & 1 else ()
                found = {index for index, each in enumerate(texts) if type(each) is str and text in each}
                notes = [note for note in self._notes.read(number, kind) if note.low in found] if found else []
                yield from ((self._within(note.node) or 0, texts[note.low]) for note in reversed(notes))

    def scrubbed(self, number: int) -> list[Text]:
        """Return a batch's texts without their secrets. One that several nodes share is hidden if any of them is."""
        texts = self._notes.texts(number)
        flows = {}
        for node, kind, index, contents in self._notes.read(number, *_HOLDING_TEXT) if self._sources else ():
            if origin := self._flowing(contents if kind == Kind.CONTENTS else node):
                flows[index] = origin
        plain = self._spellings.surely_plain({text for text in texts if type(text) is str})
        return [
            text
            if type(text) is str and text in plain and index not in flows
            else self._without_secrets(text, flows.get(index))
            for index, text in enumerate(texts)
        ]

    def _within(self, node: Node | None) -> Node | None:
        if node and node >= self._tape.node_count:
            raise self._notes.store.damaged("a value is of no step of the run")
        return node

    def _text(self, texts: Sequence[Text], note: Note) -> Text:
        if note.low >= len(texts):
            raise self._notes.store.damaged("a value has no text")
        return texts[note.low]

    @cached_property
    def _sources(self) -> dict[Node, str]:
        """The nodes that went by a secret's name, or had a secret's text."""
        notes, found = self._notes, dict[Node, str]()
        long = {text for text in notes.secrets if len(text) >= SHORTEST_SECRET}
        in_json = list(map(encoded, long))
        for number, batch in enumerate(notes.batches if self._hides else ()):
            if batch.kinds >> Kind.SECRET & 1 or any(map(notes.spelled(number).__contains__, in_json)):
                texts = notes.texts(number)
                found |= {note.node: origin_of(self._text(texts, note)) for note in notes.read(number, Kind.SECRET)}
                equal = {at: notes.secrets[text] for at, text in enumerate(texts) if type(text) is str and text in long}
                if equal:
                    found |= {note.node: equal[note.low] for note in notes.read(number, Kind.TEXT) if note.low in equal}
        return found

    @cached_property
    def _flow(self) -> tuple[Flow, list[str | None]]:
        origins: list[str | None] = [None, *list(dict.fromkeys(self._sources.values()))[: _MOST_LABELS - 1], "a secret"]
        labels = {origin: label for label, origin in enumerate(origins)}
        seeds = {node: labels.get(origin, _MOST_LABELS) for node, origin in self._sources.items()}
        return Flow(self._tape, seeds), origins

    def _flowing(self, node: Node) -> str | None:
        """Past the end of a recording that was cut short, nothing is known to be safe."""
        flow, origins = self._flow
        return origins[flow.label(node)] if node < self._tape.node_count else "a secret"

    def _flowing_to_one(self, node: Node) -> str | None:
        """Most values have a short history, which is quicker to walk than the whole of a long run is to pass over."""
        work, seen = [node], {node}
        for each in work if 0 < node < self._tape.node_count and len(self._tape.chunks) > _FEW_CHUNKS else ():
            if each in self._sources or len(work) > _SHORT_HISTORY:
                return self._sources.get(each) or self._flowing(node)
            work += (causes := set(self._tape.at(each).data) - seen - {0})
            seen |= causes
            if each == work[-1]:
                return None
        return self._flowing(node) if node else None

    def _screened(self, text: Text, node: Node, contents: Node) -> Text:
        has_strings = len(text) > 2 if type(text) is list else bool(text)
        if not (self._hides and has_strings):
            return text
        return self._without_secrets(
            text, (self._flowing_to_one(node) or self._flowing_to_one(contents)) if self._sources else None
        )

    def _without_secrets(self, text: Text, by_flow: str | None) -> Text:
        if not self._hides or not text:
            return text
        if type(text) is list:
            if by_flow and len(text) > 2:
                return {"hidden": by_flow}
            return [self._without_secrets(part, None) if at and at % 2 == 0 else part for at, part in enumerate(text)]
        if type(text) is dict:
            return {"hidden": origin_of(text.get("secret") or text["hidden"])}
        by_text = self._overlapping(text)
        is_more_exact = by_flow and by_text and by_text.startswith(by_flow)
        origin = by_text if is_more_exact else by_flow or by_text or self._spellings.spelled(text)
        return {"hidden": origin} if origin else text


def _shown(text: Text) -> object:
    if type(text) is dict:
        return Hidden(text["hidden"])
    if type(text) is str:
        return text if len(text) <= LONGEST_TEXT else Sketch(f"{text[:LONGEST_TEXT]!r}…", True)
    return Sketch("".join(_quoted(part) if at % 2 else part for at, part in enumerate(text[1:])), text[0])


def _quoted(part: Text) -> str:
    if type(part) is dict and "hidden" in part:
        return "<hidden>"
    text = part if type(part) is str else part["text"]
    return repr(text[:_WIDEST_STRING]) + "…" * (len(text) > _WIDEST_STRING)
