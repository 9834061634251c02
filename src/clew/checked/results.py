"""What a run found, and its stored form: gzipped JSON with a format version."""

import gzip
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Any, NamedTuple, Self

from clew import files
from clew.errors import ClewError
from clew.files import RESULTS_FORMAT, Content
from clew.mutation.changes import Change

DEFAULT_FILE = ".checked"
LOCK_SUFFIX = "-lock"
IMPORTING = ""
"""Stands for a test, and has what happens between tests."""
ASSUMING = "some verdicts rest on an assumption: "
_VERSION = 3
_ONE = ord("1")
_DIGITS = bytes.maketrans(b"01", b"\0\1")

Lines = dict[str, int]
"""For each file, a bit set of line numbers."""
Arcs = dict[str, tuple[int, ...]]
"""For each file, some moves from line to line, each as one number."""
Point = tuple[int, int]
"""A line, and a column in UTF-8 bytes."""
Version = tuple[str, str]
"""A file's path and its fingerprint."""


def results_file() -> str:
    """Return where results are stored and looked for."""
    return os.environ.get("CLEW_CHECKED_FILE") or DEFAULT_FILE


def bits_of(lines: Iterable[int]) -> int:
    digits = bytearray(b"0" * (1 + max(lines := [*lines], default=0)))
    for line in lines:
        digits[~line] = _ONE
    return int(digits, 2)


def mask_of(bits: int) -> bytes:
    """Return a byte for each bit, the lowest first."""
    return f"{bits:b}".encode()[::-1].translate(_DIGITS)


def numbers(bits: int) -> Iterator[int]:
    return compress(count(), mask_of(bits))


def fingerprint(source: bytes) -> str:
    """A checkout with other line endings is the same file."""
    return hashlib.sha256(b"\n".join(source.splitlines())).hexdigest()[:32]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def abridged(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def condensed(caveats: Iterable[str]) -> list[str]:
    """Tell once each assumption that is made of several things."""
    subjects: dict[str, list[str]] = {}
    for caveat in caveats:
        subject, has, rest = caveat.removeprefix(ASSUMING).partition(" has ")
        is_alike = caveat.startswith(ASSUMING) and has and " " not in subject
        subjects.setdefault(rest if is_alike else caveat, []).extend([subject] * bool(is_alike))
    return [
        f"{ASSUMING}{'each of ' * (len(names) > 1)}{', '.join(sorted(names))} has {text}" if names else text
        for text, names in subjects.items()
    ]


def fingerprint_of(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return fingerprint(file.read())
    return None


def stored_path(path: str, home: str) -> str:
    """Name a file so that a checkout in another place names it the same."""
    return os.path.relpath(path, home).replace(os.sep, "/") if path.startswith(os.path.join(home, "")) else path


def unite(lines: Lines, more: Lines, rename: Callable[[str], str] = str) -> None:
    for path, bits in zip(map(rename, more), more.values(), strict=True):
        lines[path] = lines[path] | bits if path in lines else bits


def _unite_arcs(arcs: Arcs, more: Arcs, rename: Callable[[str], str]) -> None:
    for path, some in zip(map(rename, more), more.values(), strict=True):
        arcs[path] = tuple({*arcs[path], *some}) if path in arcs else some


@dataclass
class Record:
    """One test. Unless it passed, it checked nothing."""

    passed: bool = False
    ran: Lines = field(default_factory=dict)
    checked: Lines = field(default_factory=dict)
    support: frozenset[Version] = frozenset()
    """The test code that it ran. Once any of that has changed, the record says nothing of the test."""
    glanced: Lines = field(default_factory=dict)
    """The lines behind the values of which it asked only whether they were None, or of what type."""
    taken: Arcs = field(default_factory=dict)
    """Where its branches led, if those were measured."""
    checked_arcs: Arcs = field(default_factory=dict)
    exposed: Lines = field(default_factory=dict)
    """What ran in the processes whose output or status it checked. An exception there would have failed it."""


class Counted(NamedTuple):
    """What has run of a file of test code that is among the sources. It is not judged, but coverage.py counts it."""

    fingerprint: str
    ran: int = 0
    taken: frozenset[int] = frozenset()


class Progress(NamedTuple):
    """Of the changes to one line: how many have been ruled out, and whether the line's tests miss the next."""

    killed: int
    escapes: bool


@dataclass
class Results:
    files: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each measured file."""
    tests: dict[str, Record] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    """Why the results are incomplete."""
    omissions: list[str] = field(default_factory=list)
    """Those caveats that leave code out of the total. No gate passes with one."""
    survivors: dict[str, list[Change]] = field(default_factory=dict)
    """The changes that no test notices, by the `suite` that they were tried against."""
    tried: dict[str, Progress] = field(default_factory=dict)
    """By a digest of each line. That of a `suite` stands for the lines that its tests were not seen to reach."""
    starts: dict[str, set[Point]] = field(default_factory=dict)
    """Where each instruction that some test has checked starts, by file."""
    lacks_branches: bool = False
    """Whether any of the runs did not measure them."""
    has_source: bool = False
    """Whether any of the runs was told what to measure."""
    counted: dict[str, Counted] = field(default_factory=dict)

    def suite(self) -> str:
        """Identify the tests and the code, wherever they are."""
        support = {version for record in self.tests.values() for _, version in record.support}
        return digest([sorted(self.tests), sorted(support), sorted(self.files.values())])

    def paths(self) -> set[str]:
        return {*self.files, *self.counted, *(path for record in self.tests.values() for path, _ in record.support)}

    def add(self, name: str, record: Record, rename: Callable[[str], str] = str) -> None:
        own = self.tests.setdefault(name, Record())
        own.passed |= record.passed
        unite(own.ran, record.ran, rename)
        unite(own.checked, record.checked, rename)
        unite(own.glanced, record.glanced, rename)
        unite(own.exposed, record.exposed, rename)
        _unite_arcs(own.taken, record.taken, rename)
        _unite_arcs(own.checked_arcs, record.checked_arcs, rename)
        own.support |= {(rename(path), version) for path, version in record.support}

    def count(self, path: str, new: Counted) -> None:
        if (old := self.counted.get(path)) and old.fingerprint == new.fingerprint:
            new = Counted(new.fingerprint, old.ran | new.ran, old.taken | new.taken)
        self.counted[path] = new

    def omit(self, reason: str) -> None:
        self.merge(Results(caveats=[reason], omissions=[reason]))

    def merge(self, other: "Results", rename: Callable[[str], str] = str) -> None:
        for path, theirs in other.files.items():
            if self.files.setdefault(rename(path), theirs) != theirs:
                raise ClewError(f"the runs measured different versions of {rename(path)}, so they cannot be merged")
        for name, record in other.tests.items():
            self.add(name, record, rename)
        for suite, changes in other.survivors.items():  # on another machine, the same tests may notice more
            renamed = [each._replace(path=rename(each.path)) for each in changes]
            self.survivors[suite] = sorted(set(renamed).intersection(self.survivors.get(suite, renamed)))
        for path, counted in other.counted.items():
            self.count(rename(path), counted)
        self.tried |= other.tried
        self.lacks_branches |= other.lacks_branches
        self.has_source |= other.has_source
        for path, points in other.starts.items():
            self.starts.setdefault(rename(path), set()).update(points)
        self.caveats = list(dict.fromkeys(self.caveats + other.caveats))
        self.omissions += [each for each in other.omissions if each not in self.omissions]

    def _forget_file(self, path: str) -> None:
        del self.files[path]
        self.starts.pop(path, None)
        for record in self.tests.values():
            for lines in (
                record.ran,
                record.checked,
                record.glanced,
                record.taken,
                record.checked_arcs,
                record.exposed,
            ):
                lines.pop(path, None)

    def _changed_support(self, home: str) -> set[Version]:
        """A file outside the project may just not be on this machine."""
        versions = {version for record in self.tests.values() for version in record.support}
        found = ((path, then, fingerprint_of(os.path.join(home, path))) for path, then in versions)
        return {(path, then) for path, then, now in found if now != then and (now or not os.path.isabs(path))}

    def forget_transient(self, home: str) -> None:
        """Leave out the files that the tests made for themselves, and did not leave as they ran them."""
        for path in [each for each in self.files if not os.path.lexists(os.path.join(home, each))]:
            self._forget_file(path)
            self.caveats.append(f"{path} was deleted during the run, so it is left out")
        changed = self._changed_support(home)
        for record in self.tests.values():
            record.support -= changed

    def forget_stale(self, home: str, changed_files: Collection[str] = ()) -> list[str]:
        """Drop each test that ran test code which has since changed, or one of these files. Return all that changed."""
        changed = self._changed_support(home)
        for name, record in list(self.tests.items()):
            if record.support & changed or any(path in record.ran for path in changed_files):
                del self.tests[name]
                for path in record.checked:
                    self.starts.pop(path, None)
                if name == IMPORTING:  # the other modules would run as they did
                    self.tests[name] = Record(record.passed, record.ran, {}, record.support - changed, {}, record.taken)
        for path in changed_files:
            self._forget_file(path)
        return sorted({*changed_files, *(path for path, _ in changed)})

    def to_json(self) -> str:
        def encoded(lines: Lines) -> dict[str, str]:
            return {path: f"{bits:x}" for path, bits in lines.items()}

        versions = sorted({version for record in self.tests.values() for version in record.support})
        index = {version: place for place, version in enumerate(versions)}
        whole = {
            "format": RESULTS_FORMAT,
            "version": _VERSION,
            "files": self.files,
            "support": versions,
            "tests": {
                name: [
                    each.passed,
                    encoded(each.ran),
                    encoded(each.checked),
                    sorted(map(index.__getitem__, each.support)),
                    encoded(each.glanced),
                    each.taken,
                    each.checked_arcs,
                    encoded(each.exposed),
                ]
                for name, each in self.tests.items()
            },
            "caveats": self.caveats,
            "omissions": self.omissions,
            "survivors": {suite: [each[:4] for each in changes] for suite, changes in self.survivors.items()},
            "tried": self.tried,
            "starts": {path: sorted(points) for path, points in self.starts.items()},
            "lacks_branches": self.lacks_branches,
            "has_source": self.has_source,
            "counted": {path: [version, f"{ran:x}", [*taken]] for path, (version, ran, taken) in self.counted.items()},
        }
        return json.dumps(whole, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes, origin: str = "a worker") -> Self:
        def decoded(lines: Any) -> Lines:
            return {path: int(bits, 16) for path, bits in lines.items()}

        def arcs(stored: Any) -> Arcs:
            return {path: tuple(map(int, some)) for path, some in stored.items()}

        whole = json.loads(text)
        if whole["format"] != RESULTS_FORMAT:
            raise ValueError(whole["format"])
        if whole["version"] > _VERSION:
            raise ClewError(
                f"{origin} is in format {whole['version']}, newer than this clew reads ({_VERSION}); upgrade clew"
            )
        if whole["version"] == 1:
            whole |= {
                "support": [],
                "omissions": [],
                "survivors": {},
                "tried": {},
                "starts": {},
                "tests": {name: [*each, [], {}] for name, each in whole["tests"].items()},
            }
        if whole["version"] <= 2:
            tests: Any = {name: [*each, {}, {}, {}] for name, each in whole["tests"].items()}
            whole |= {"tests": tests, "lacks_branches": True, "has_source": False}
        versions = [(str(path), str(version)) for path, version in whole["support"]]
        records = {
            name: Record(
                passed,
                decoded(ran),
                decoded(checked),
                frozenset(map(versions.__getitem__, used)),
                decoded(weak),
                arcs(taken),
                arcs(checked_arcs),
                decoded(exposed),
            )
            for name, (passed, ran, checked, used, weak, taken, checked_arcs, exposed) in whole["tests"].items()
        }
        survivors = {
            suite: [Change(str(path), tuple(start), tuple(end), str(text)) for path, start, end, text in changes]
            for suite, changes in whole["survivors"].items()
        }
        tried = {key: Progress(*each) for key, each in whole["tried"].items()}
        starts = {path: {(int(line), int(column)) for line, column in each} for path, each in whole["starts"].items()}
        caveats, omissions = list(whole["caveats"]), list(whole["omissions"])
        flags = bool(whole["lacks_branches"]), bool(whole["has_source"])
        counted = {
            path: Counted(str(version), int(ran, 16), frozenset(map(int, taken)))
            for path, (version, ran, taken) in whole.get("counted", {}).items()
        }
        return cls(dict(whole["files"]), records, caveats, omissions, survivors, tried, starts, *flags, counted)

    def save(self, path: str) -> None:
        files.write(path, gzip.compress(self.to_json().encode(), compresslevel=1, mtime=0), Content.RESULTS, self.files)

    @classmethod
    def load(cls, path: str) -> Self:
        try:
            with gzip.open(path) as file:
                return cls.from_json(file.read(), path)
        except FileNotFoundError:
            raise ClewError(f"there are no results at {path}; run pytest --checked first") from None
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, AttributeError):
            raise ClewError(f"{path} is damaged, or does not hold checked coverage; run the tests again") from None
        except OSError as error:
            raise ClewError(f"cannot read {path}: {error.strerror}") from None
