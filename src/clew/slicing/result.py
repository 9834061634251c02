"""`DynamicSlice`: the answer."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import CodeType

from clew.errors import ClewError
from clew.slicing.instructions import Extent, Listing, Listings, SlicedInstruction
from clew.tracing import Mark, Tracer, engine, linked, place_of


def sites_of(mark: Mark | None) -> list[int]:
    """Return the backward slice of a mark or, given None, the forward slice."""
    try:
        return engine.affected() if mark is None else mark.sites()
    except MemoryError:
        raise ClewError("ran out of memory while tracing, so there is no slice") from None


def executed_lines() -> dict[str, set[int]]:
    """Return the lines that have run since the last call, by file."""
    executed: dict[str, set[int]] = defaultdict(set)
    for each in linked():
        if lines := each.take_lines():
            executed[each.original.co_filename] |= lines
    return executed


class DynamicSlice:
    """The executed instructions that a value depends on. The slicing functions make these."""

    lines: dict[str, list[int]]
    """The lines of the slice, in order, for each file that has any."""
    executed: dict[str, list[int]]
    """The lines that ran, for each traced file."""
    assumptions: list[str]
    """What the slice rests on that could not be followed, each as `path:line: text`."""

    def __init__(
        self,
        tracer: Tracer,
        sites: Iterable[int],
        executed: Mapping[str, set[int]],
        also: Iterable[tuple[CodeType, int]] = (),
    ) -> None:
        sites = set(sites)
        self._listings = Listings()
        self._offsets = self._listings.offsets(sites)
        for code, offset in also:
            self._offsets[self._listings.of(code)].add(offset)
        lines: dict[str, set[int]] = defaultdict(set)
        for listing, offsets in self._offsets.items():
            lines[listing.code.co_filename] |= {each.line for offset in offsets for each in listing.extents(offset)}
        self.lines = {path: sorted(lines[path]) for path in sorted(lines) if lines[path]}
        self.executed = {
            path: sorted(executed.get(path, set()) | lines[path]) for path in sorted({*executed, *self.lines})
        }
        self._assumptions = sorted({(*self._where(at), text) for site, at, text in tracer.assumptions if site in sites})
        self.assumptions = [f"{path}:{line}: {text}" if path else text for path, line, text in self._assumptions]

    def __repr__(self) -> str:
        files = ", ".join(f"{os.path.basename(path)}: {lines}" for path, lines in self.lines.items())
        return f"<DynamicSlice {files}>"

    def _where(self, site: int) -> tuple[str, int]:
        place = place_of(site)
        if not place or not place.offsets:
            return "", 0
        return place.code.co_filename, self._listings.of(place.code).instruction(place.offsets[-1]).location.lineno or 0

    @cached_property
    def sliced_instructions(self) -> list[SlicedInstruction]:
        """Each instruction of the slice once, in order of file, code object and offset."""

        def order(listing: Listing) -> tuple[str, int, str]:
            return listing.code.co_filename, listing.code.co_firstlineno, listing.code.co_qualname

        listings = sorted(self._offsets, key=order)
        return [listing.instruction(offset) for listing in listings for offset in sorted(self._offsets[listing])]

    def _extents(self, path: str) -> list[tuple[Extent, bool]]:
        """Return the parts of the slice's lines with whether each mattered. A later part lies within an earlier one."""
        lines, mattered = set(self.lines.get(path, ())), dict[Extent, bool]()
        for listing, offsets in self._offsets.items():
            if listing.code.co_filename == path:
                for offset in listing.marked_offsets():
                    for extent in listing.extents(offset):
                        if extent.line in lines:
                            mattered[extent] = mattered.get(extent, False) or offset in offsets
        return sorted(mattered.items(), key=lambda item: item[0].start - item[0].end)
