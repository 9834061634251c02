"""Trace a test run, and cut it into one record for each test."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import compress, islice
from types import CodeType
from typing import Any

from clew.checked import oracles
from clew.checked.results import Lines, Record, fingerprint, stored_path
from clew.checked.scope import Scope
from clew.slicing.result import sites_of
from clew.tracing import Mark, Options, Settings, Tracer, engine, linked, place_of

_EXAMPLE = "<doctest "


class Recorder:
    """`explains` keeps the graph and its values, for why-chains."""

    def __init__(self, scope: Scope, settings: Settings, home: str, *, explains: bool) -> None:
        self.scope = scope
        self.tracer = Tracer(scope, oracles.with_oracles(settings), self._options, keep_whole=explains)
        self._home = home
        self._oracles = settings.oracles
        self._common = Options(untaken=True, values=explains)
        self._names: dict[str, str | None] = {}
        self._linked_count = sum(1 for _ in linked())
        self._text_count = 0
        self._programs: list[engine.Program] = []
        self._segments: list[tuple[int, ...]] = []
        self._segment_lines: list[tuple[str, dict[int, int]]] = []
        self._site_lines = [("", 0)]
        self._indices: dict[tuple[str, int], int] = {}
        self._lines_at = cache(self._find_lines)
        self._positions: dict[int, list[int | None]] = {}
        self._assumed = Mark()
        self._ran_examples = False
        oracles.listeners["examples"] = self.watch_doctest

    def _options(self, path: str) -> Options:
        is_test = _EXAMPLE in path or not self.scope.measures(path)
        return self._common._replace(assertions=is_test, oracles=tuple(self._oracles_in(path)))

    def _oracles_in(self, path: str) -> Iterator[str]:
        """Yield the qualified names that the user's oracles may have in a file: its module's, or its package's."""
        modules = path.removesuffix(".py").split(os.sep)
        for parts in (name.split(".") for name in self._oracles):
            for count in range(1, len(parts)):
                if any(modules[start : start + count] == parts[:count] for start in range(len(modules))):
                    yield ".".join(parts[count:])

    def watch_doctest(self) -> None:
        """Have doctest's examples traced, if it has been imported."""
        if doctest := sys.modules.get("doctest"):
            vars(doctest)["compile"] = self._compile_example

    def _compile_example(self, *arguments: Any) -> CodeType:
        self._finish_example()
        self._ran_examples = True
        return self.tracer.prepare(compile(*arguments))

    def _finish_example(self) -> None:
        """Doctest compares all that an example prints or raises."""
        if self._ran_examples:
            self.count_as_checked(engine.take_outcome() | oracles.printed())

    def count_as_checked(self, mark: Mark) -> None:
        self._assumed |= mark

    def take_checked(self) -> Mark:
        self._finish_example()
        checked, self._assumed, self._ran_examples = oracles.take_checked() | self._assumed, Mark(), False
        return checked

    def take(self, passed: bool) -> Record:
        """Return what has happened since the last call."""
        checked = self.take_checked()
        return Record(passed, self._take_ran(), self.lines_of(checked) if passed else {})

    def _name(self, filename: str) -> str | None:
        """Return how the results name a file, if it is measured."""
        if filename not in self._names:
            path = os.path.realpath(os.path.join(self._home, filename))
            is_measured = filename in self.tracer.texts and self.scope.measures(path)
            self._names[filename] = stored_path(path, self._home) if is_measured else None
        return self._names[filename]

    def _take_ran(self) -> Lines:
        for each in islice(linked(), self._linked_count, None):
            self._linked_count += 1
            if name := self._name(each.original.co_filename):
                bits = {segment: sum(1 << line for line in lines) for segment, lines in each.summary.lines.items()}
                self._programs.append(each.program)
                self._segments.append(tuple(bits))
                self._segment_lines.append((name, bits))
        ran: Lines = {}
        taken = list(map(engine.Program.take_ran, self._programs, self._segments))
        for (name, bits), segments in zip(compress(self._segment_lines, taken), filter(None, taken), strict=True):
            lines = ran.get(name, 0)
            for segment in segments:
                lines |= bits[segment]
            ran[name] = lines
        return ran

    def _find_lines(self, site: int) -> int:
        """Return the index of a site's lines in `_site_lines`. Many sites share one, and numbers are quick to hash."""
        place = place_of(site)
        if not place or not (name := self._name(place.code.co_filename)):
            return 0
        if id(place.code) not in self._positions:
            self._positions[id(place.code)] = [position[0] for position in place.code.co_positions()]
        positions = self._positions[id(place.code)]
        found = name, sum(1 << line for line in {positions[offset // 2] for offset in place.offsets} if line)
        if found not in self._indices:
            self._indices[found] = len(self._site_lines)
            self._site_lines.append(found)
        return self._indices[found]

    def lines_of(self, mark: Mark) -> Lines:
        """Return the measured lines of a mark's slice."""
        lines: Lines = defaultdict(int)
        indices = set(map(self._lines_at, sites_of(mark) if mark else ())) - {0}
        for name, bits in map(self._site_lines.__getitem__, indices):
            lines[name] |= bits
        return dict(lines)

    def take_files(self) -> dict[str, str]:
        """Return the fingerprints of the measured files that are new since the last call, as they were imported."""
        texts = dict(islice(self.tracer.texts.items(), self._text_count, None))
        self._text_count += len(texts)
        found = {name: fingerprint(text) for filename, text in texts.items() if (name := self._name(filename))}
        for path in self.scope.take_files():
            if (name := stored_path(path, self._home)) not in found and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    found[name] = fingerprint(file.read())
        return found

    def doubts(self) -> list[str]:
        """Say which of the user's oracles cannot have been recognised."""
        return list(filter(None, map(oracles.doubt, self._oracles)))

    def stop(self) -> None:
        if doctest := sys.modules.get("doctest"):
            vars(doctest).pop("compile", None)
        self.tracer.__exit__()
