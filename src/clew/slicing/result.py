"""`DynamicSlice`: the answer."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from clew.slicing.criteria import Criterion, Focus, Line, focus_on
from clew.slicing.instructions import Extent, Listing, Listings, SlicedInstruction
from clew.tracing import Recording
from clew.tracing.recording.places import Code


class DynamicSlice:
    """The executed instructions that a value depends on. The slicing functions make these."""

    lines: dict[str, list[int]]
    """The lines of the slice, in order, for each file that has any."""
    executed: dict[str, list[int]]
    """The lines that ran, for each traced file."""
    assumptions: list[str]
    """What the slice rests on that could not be followed, each as `path:line: text`."""

    def __init__(self, recording: Recording, sites: Iterable[int], also: Iterable[tuple[Code, int]] = ()) -> None:
        sites, executed = set(sites), recording.executed
        self._places = recording.places
        self._listings = Listings()
        self._offsets: dict[Listing, set[int]] = defaultdict(set)
        for place in filter(None, map(self._places.of, sites)):
            self._offsets[self._listings.of(place.code)].update(place.offsets)
        for code, offset in also:
            self._offsets[self._listings.of(code)].add(offset)
        lines: dict[str, set[int]] = defaultdict(set)
        for listing, offsets in self._offsets.items():
            lines[listing.code.co_filename] |= {each.line for offset in offsets for each in listing.extents(offset)}
        self.lines = {path: sorted(lines[path]) for path in sorted(lines) if lines[path]}
        self.executed = {
            path: sorted({*executed.get(path, ()), *lines[path]}) for path in sorted({*executed, *self.lines})
        }
        assumed = (each for site, each in recording.assumptions.items() if site in sites)
        self._assumptions = sorted({(*self._where(at), text) for at, text in assumed})
        self.assumptions = [f"{path}:{line}: {text}" if path else text for path, line, text in self._assumptions]

    def __repr__(self) -> str:
        files = ", ".join(f"{os.path.basename(path)}: {lines}" for path, lines in self.lines.items())
        return f"<DynamicSlice {files}>"

    def _where(self, site: int) -> tuple[str, int]:
        place = self._places.of(site)
        if not place or not place.offsets:
            return "", 0
        return place.code.co_filename, self._listings.of(place.code).line(place.offsets[-1])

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


def slice_behind(focus: Focus) -> DynamicSlice:
    recording = focus.recording
    return DynamicSlice(recording, recording.slice(focus.roots), recording.ending.raised_at if focus.is_raised else ())


def slice_of(recording: Recording, criteria: Sequence[Criterion], forward: bool = False) -> DynamicSlice:
    """Return the union of the criteria's slices. A forward slice starts from lines."""
    if forward:
        lines = (each for each in criteria if isinstance(each, Line))
        return DynamicSlice(recording, {site for line in lines for site in line.affected(recording)})
    return slice_behind(focus_on(recording, criteria))
