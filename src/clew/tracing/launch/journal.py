"""What a traced process tells the one that started it.

A journal is a file that grows by entries, each with what is new since the last. A site goes by its code object and its
offsets, so the reader can give it a number of its own. Both ends are the same build of Python.
"""

import marshal
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from types import CodeType
from typing import Any, NamedTuple

from clew.tracing import engine, linking
from clew.tracing.recording import Assumption, Recording
from clew.tracing.recording.graph import Site

CHANNELS = ("status", "output", "files", "messages")
"""The ways out of a process: its exit status, its standard streams, files and sockets, and `multiprocessing`."""
_LENGTH = 4


class _Entry(NamedTuple):
    texts: dict[str, bytes]
    executed: dict[str, set[int]]
    codes: dict[int, Any]
    places: dict[Site, tuple[int, tuple[int, ...]]]
    assumptions: dict[Site, str]
    slices: dict[str, set[Site]]
    is_last: bool


class Writer:
    def __init__(self, path: str) -> None:
        self._path = path
        self._told: dict[str, set[Any]] = defaultdict(set)

    def _new(self, kind: str, items: Any) -> set[Any]:
        new = set(items) - self._told[kind]
        self._told[kind] |= new
        return new

    def write(self, recording: Recording, is_last: bool) -> None:
        """The recording's variables are the channels. What has no source, such as the text after `-c`, is left out."""
        texts = recording.texts
        slices = {name: self._new(name, recording.slice([node])) for name, node in recording.variables.items()}
        sites = self._new("sites", set().union(*slices.values()))
        found = {site: place for site in sites if (place := recording.places.of(site))}
        places = {site: place for site, place in found.items() if place.code.co_filename in texts}
        codes = {id(place.code): place.code for place in places.values()}
        executed = {name: new for name in recording.executed if (new := self._new(name, recording.executed[name]))}
        entry = _Entry(
            {name: texts[name] for name in self._new("texts", texts)},
            {name: lines for name, lines in executed.items() if name in texts},
            {key: codes[key] for key in self._new("codes", codes)},
            {site: (id(code), halves) for site, (code, halves) in places.items()},
            {site: recording.assumptions[site].text for site in sites & recording.assumptions.keys()},
            slices,
            is_last,
        )
        if executed or is_last or any(slices.values()):
            data = marshal.dumps(tuple(entry))
            with FileIO(self._path, "a") as file:
                file.write(len(data).to_bytes(_LENGTH) + data)


class _Progress:
    """How far one journal has been read."""

    def __init__(self) -> None:
        self.offset = 0
        self.codes: dict[int, CodeType] = {}
        self.sites: dict[Site, Site] = {}


class Reader:
    """Brings the journals of many processes into this one's terms."""

    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}
        self.assumptions: dict[Site, Assumption] = {}
        self._executed: dict[str, set[int]] = defaultdict(set)
        self._progress: dict[str, _Progress] = defaultdict(_Progress)
        self._codes: dict[tuple[str, CodeType], CodeType] = {}
        self._sites: dict[object, Site] = {}

    def _site(self, key: object) -> tuple[Site, bool]:
        """Return our number for what another process has named, and whether it is new."""
        is_new = key not in self._sites
        return self._sites.setdefault(key, engine.add_sites(1) if is_new else 0), is_new

    def _take_in(self, entry: _Entry, known: _Progress) -> None:
        self.texts |= entry.texts
        for name, lines in entry.executed.items():
            self._executed[name] |= lines
        for key, code in entry.codes.items():
            known.codes[key] = self._codes.setdefault((code.co_filename, code), code)
        for theirs, (key, halves) in entry.places.items():
            known.sites[theirs], is_new = self._site((id(known.codes[key]), halves))
            if is_new:
                linking.places.add(known.sites[theirs], known.codes[key], [halves])
        for theirs, text in entry.assumptions.items():
            known.sites[theirs], _ = self._site(text)
            self.assumptions[known.sites[theirs]] = Assumption(0, text)

    def read(self, path: str) -> Iterator[tuple[dict[str, set[Site]], dict[str, set[int]]]]:
        """Yield what each new entry adds to each channel, and to the lines that ran. The last may be half written."""
        known = self._progress[path]
        with FileIO(path) as file:
            file.seek(known.offset)
            data = memoryview(file.readall())
        while _LENGTH < (end := _LENGTH + int.from_bytes(data[:_LENGTH])) <= len(data):
            entry, data = _Entry._make(marshal.loads(data[_LENGTH:end])), data[end:]
            known.offset += end
            self._take_in(entry, known)
            if entry.is_last:
                with suppress(PermissionError):  # on Windows, the writer has yet to close it
                    os.remove(path)
                    del self._progress[path]
            ours = known.sites
            slices = {name: {ours[each] for each in sites & ours.keys()} for name, sites in entry.slices.items()}
            yield slices, entry.executed

    def take_executed(self) -> dict[str, set[int]]:
        executed, self._executed = self._executed, defaultdict(set)
        return executed
