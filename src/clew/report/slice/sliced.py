"""A slice with its source, ready for any view. Static and dynamic slices both come to this."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from importlib.util import decode_source
from typing import NamedTuple

from clew.slicing.instructions import Extent
from clew.slicing.masking import masked
from clew.slicing.result import DynamicSlice
from clew.tracing.sources import below

_WIDEST_PATH = 40
_PLACE = re.compile(r"^(.*?:|line )\d+: ")


class SlicedFile(NamedTuple):
    path: str
    """As it is shown: relative to the working directory, if it lies under that."""
    text: str
    lines: Sequence[int]
    executed: Sequence[int]
    marks: Mapping[int, Sequence[tuple[int, int]]]
    """For each line, the ranges of characters that mattered."""

    def source_lines(self) -> list[str]:
        """Split as the compiler does, which is not at form feeds."""
        return self.text.split("\n")


class Sliced(NamedTuple):
    files: Sequence[SlicedFile]
    assumptions: Sequence[str]
    is_static: bool = False

    def caveats(self) -> list[str]:
        """Return each assumption once, after the first place where it was made."""
        alike: dict[str, list[str]] = {}
        for assumption in sorted(self.assumptions, key=lambda each: not _PLACE.match(each)):
            alike.setdefault(_PLACE.sub("", assumption), []).append(assumption)
        others = [(first, sum(map(bool, map(_PLACE.match, rest)))) for first, *rest in alike.values()]
        return [first + f" (and at {count} more line{'s' * (count != 1)})" * bool(count) for first, count in others]

    def summary(self) -> str:
        count, total = (sum(len(getattr(file, part)) for file in self.files) for part in ("lines", "executed"))
        return f"{count} of {total} {'' if self.is_static else 'executed '}line{'s' * (total != 1)}"


def shown_path(path: str, home: str) -> str:
    """Return a path relative to `home`, if it lies under it. That has slashes on every system."""
    whole = os.path.join(home, path)
    parts = below(os.path.normpath(whole), home) or below(os.path.realpath(whole), os.path.realpath(home))
    return "/".join(parts[1:]) if parts else os.path.normpath(whole)


def short_path(path: str, home: str) -> str:
    """The path of an installed package can fill a screen."""
    parts = (shown := shown_path(path, home)).replace(os.sep, "/").split("/")
    is_long = len(shown) > _WIDEST_PATH and (os.path.isabs(shown) or "site-packages" in parts)
    return "/".join(["…", *parts[-2:]]) if is_long else shown


@lru_cache(maxsize=16)
def _indices(line: str) -> tuple[int, Sequence[int]]:
    """Return a line's indentation, and the index of the character that each of its bytes in UTF-8 belongs to."""
    each_byte = (index for index, each in enumerate(line) for _ in each.encode(errors="surrogatepass"))
    return len(line) - len(line.lstrip()), range(len(line) + 1) if line.isascii() else [*each_byte, len(line)]


def character_range(line: str, extent: Extent) -> tuple[int, int]:
    """Turn an extent's columns, which count UTF-8 bytes, into indices of its line."""
    indentation, indices = _indices(line)
    start, end = (indices[min(column, len(indices) - 1)] for column in (extent.start, extent.end))
    return max(start, indentation), end


def _marks(lines: Sequence[str], extents: Iterable[tuple[Extent, bool]]) -> dict[int, list[tuple[int, int]]]:
    """A character is marked if the smallest expression around it mattered."""
    painted: dict[int, bytearray] = {}
    for extent, mattered in extents:
        if extent.line <= len(lines):
            line = lines[extent.line - 1]
            start, end = character_range(line, extent)
            if extent.line not in painted:
                painted[extent.line] = bytearray(len(line) + 1)
            painted[extent.line][start:end] = bytes([mattered]) * (end - start)
    marks: dict[int, list[tuple[int, int]]] = {}
    for number, paint in painted.items():
        end = 0
        while (start := paint.find(1, end)) >= 0:
            end = paint.find(0, start)
            marks.setdefault(number, []).append((start, end))
    return marks


def _in_order(file: SlicedFile) -> str:
    """`In[9]` comes before `In[10]`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.path)


def from_dynamic(found: DynamicSlice, sources: Mapping[str, bytes], home: str, shows_secrets: bool = False) -> Sliced:
    """`sources` has each file as it was when it was traced."""
    files = []
    for path, executed in found.executed.items():
        text = decode_source(sources[path])
        text = text if shows_secrets or path not in found.lines else masked(text)
        marks = _marks(text.split("\n"), found._extents(path))
        files.append(SlicedFile(shown_path(path, home), text, found.lines.get(path, []), executed, marks))
    assumptions = [
        f"{shown_path(path, home)}:{line}: {text}" if path else text for path, line, text in found._assumptions
    ]
    return Sliced(sorted(files, key=_in_order), assumptions)


def as_json(sliced: Sliced) -> str:
    import json

    files = {file.path: {"lines": list(file.lines), "executed": list(file.executed)} for file in sliced.files}
    return json.dumps({"version": 1, "files": files, "assumptions": list(sliced.assumptions)}) + "\n"
