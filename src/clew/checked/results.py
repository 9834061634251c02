"""What a run found, and its stored form: gzipped JSON with a format version."""

import gzip
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from clew import files
from clew.errors import ClewError
from clew.files import RESULTS_FORMAT, Content

DEFAULT_FILE = ".checked"
IMPORTING = ""
"""Stands for a test, and has what happens between tests."""
_VERSION = 1

Lines = dict[str, int]
"""For each file, a bit set of line numbers."""


def results_file() -> str:
    """Return where results are stored and looked for."""
    return os.environ.get("CLEW_CHECKED_FILE") or DEFAULT_FILE


def numbers(bits: int) -> Iterator[int]:
    return (number for number, bit in enumerate(reversed(f"{bits:b}")) if bit == "1")


def fingerprint(source: bytes) -> str:
    """A checkout with other line endings is the same file."""
    return hashlib.sha256(b"\n".join(source.splitlines())).hexdigest()[:32]


def stored_path(path: str, home: str) -> str:
    """Name a file so that a checkout in another place names it the same."""
    return os.path.relpath(path, home).replace(os.sep, "/") if path.startswith(os.path.join(home, "")) else path


def _unite(lines: Lines, more: Lines, rename: Callable[[str], str] = str) -> None:
    for path, bits in more.items():
        lines[rename(path)] = lines.get(rename(path), 0) | bits


@dataclass
class Record:
    """One test. Unless it passed, it checked nothing."""

    passed: bool = False
    ran: Lines = field(default_factory=dict)
    checked: Lines = field(default_factory=dict)


@dataclass
class Results:
    files: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each measured file."""
    tests: dict[str, Record] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    """Why the results are incomplete."""

    def add(self, name: str, record: Record, rename: Callable[[str], str] = str) -> None:
        own = self.tests.setdefault(name, Record())
        own.passed |= record.passed
        _unite(own.ran, record.ran, rename)
        _unite(own.checked, record.checked, rename)

    def merge(self, other: "Results", rename: Callable[[str], str] = str) -> None:
        for path, theirs in other.files.items():
            if self.files.setdefault(rename(path), theirs) != theirs:
                raise ClewError(f"the runs measured different versions of {rename(path)}, so they cannot be merged")
        for name, record in other.tests.items():
            self.add(name, record, rename)
        self.caveats += [each for each in other.caveats if each not in self.caveats]

    def forget(self, path: str) -> None:
        del self.files[path]
        for record in self.tests.values():
            record.ran.pop(path, None)
            record.checked.pop(path, None)

    def to_json(self) -> str:
        def encoded(lines: Lines) -> dict[str, str]:
            return {path: f"{bits:x}" for path, bits in lines.items()}

        tests = {name: [each.passed, encoded(each.ran), encoded(each.checked)] for name, each in self.tests.items()}
        whole = {
            "format": RESULTS_FORMAT,
            "version": _VERSION,
            "files": self.files,
            "tests": tests,
            "caveats": self.caveats,
        }
        return json.dumps(whole, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes, origin: str = "a worker") -> Self:
        def decoded(lines: Any) -> Lines:
            return {path: int(bits, 16) for path, bits in lines.items()}

        whole = json.loads(text)
        if whole["format"] != RESULTS_FORMAT:
            raise ValueError(whole["format"])
        if whole["version"] > _VERSION:
            raise ClewError(
                f"{origin} is in format {whole['version']}, newer than this clew reads ({_VERSION}); upgrade clew"
            )
        tests = {name: Record(passed, *map(decoded, lines)) for name, (passed, *lines) in whole["tests"].items()}
        return cls(dict(whole["files"]), tests, list(whole["caveats"]))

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
