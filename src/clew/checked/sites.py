"""The measured lines and branches of slices. A suite's slices are many and large, so the engine does the uniting."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from types import CodeType
from typing import Generic, TypeVar

from clew.checked.results import Arcs, Lines, Point, mask_of
from clew.tracing import engine, linking
from clew.tracing.instrumenter.observers.branches import Arc, arcs_by_site
from clew.tracing.recording.graph import Site, unpacked
from clew.tracing.recording.places import Code, Place

_Group = TypeVar("_Group", bound=Hashable)


class _Projection(Generic[_Group]):
    """Takes a slice to a bit set for each group. `numbers_of` gives a site's part in those, and is asked once."""

    def __init__(self, numbers_of: Callable[[Site], Iterable[tuple[_Group, int]]]) -> None:
        self._numbers_of = numbers_of
        self._groups: dict[_Group, int] = {}
        self._rows, self._table = array("I"), array("I", [0])

    def _learn(self, sites: Sequence[Site]) -> None:
        rows, table, groups = self._rows, self._table, self._groups
        rows.extend([0] * (sites[-1] + 1 - len(rows)))
        for site in sites:
            row = [(groups.setdefault(group, len(groups) + 1), number) for group, number in self._numbers_of(site)]
            rows[site] = len(table)
            table.extend((*sum(row, ()), 0))

    def of(self, sites: Sequence[Site]) -> dict[_Group, int]:
        unknown, *found = engine.project(sites, self._rows, self._table, len(self._groups))
        if unknown:
            self._learn(unpacked(unknown))
            return self.of(sites)
        return {group: int.from_bytes(bits, "little") for group, bits in zip(self._groups, found, strict=True) if bits}


class _Measured:
    """A code object of a measured file."""

    def __init__(self, name: str, code: Code) -> None:
        self.name, self._code = name, code
        self._positions = [*code.co_positions()]

    def starts(self, place: Place) -> list[Point]:
        positions = [self._positions[half >> 1] for half in place.halves]
        return [(line, column or 0) for line, _, column, _ in positions if line]

    @cached_property
    def _sides(self) -> dict[tuple[int, ...], list[Arc]]:
        return arcs_by_site(self._code) if isinstance(self._code, CodeType) else {}

    def arcs(self, place: Place) -> Sequence[Arc]:
        return self._sides.get(place.halves, ()) if place.halves and place.halves[0] % 2 else ()


class SiteLines:
    """`name_of` says how the results name a file, or gives nothing if it is not measured.

    `note` is told of each site when it is first checked, with its file and where its instructions start.
    """

    def __init__(
        self, name_of: Callable[[str], str], has_branches: bool, note: Callable[[Site, str, list[Point]], None]
    ) -> None:
        self._name_of, self._has_branches, self._note = name_of, has_branches, note
        self._codes: dict[int, _Measured | None] = {}
        self._arcs: dict[str, dict[Arc, int]] = {}
        """Each file's arcs are numbered as they are met."""
        self._lines, self._checked = _Projection(self.of_site), _Projection(self._first_checked)
        self._listed = lru_cache(1 << 12)(lambda name, bits: tuple(compress(self._arcs[name], mask_of(bits))))

    def _code_of(self, place: Place) -> _Measured | None:
        if (key := id(place.code)) not in self._codes:
            name = self._name_of(place.code.co_filename)
            self._codes[key] = _Measured(name, place.code) if name else None
        return self._codes[key]

    def of_site(self, site: Site) -> list[tuple[str, int]]:
        if not (place := linking.places.of(site)) or not (code := self._code_of(place)):
            return []
        return [(code.name, line) for line in sorted({line for line, _ in code.starts(place)})]

    def _first_checked(self, site: Site) -> set[tuple[tuple[str, bool], int]]:
        if not (place := linking.places.of(site)) or not (code := self._code_of(place)):
            self._note(site, "", [])
            return set()
        self._note(site, code.name, starts := code.starts(place))
        found = {((code.name, False), line) for line, _ in starts}
        for arc in code.arcs(place) if self._has_branches else ():
            numbers = self._arcs.setdefault(code.name, {})
            found.add(((code.name, True), numbers.setdefault(arc, len(numbers))))
        return found

    def of(self, sites: Sequence[Site]) -> Lines:
        return self._lines.of(sites)

    def checked(self, sites: Sequence[Site]) -> tuple[Lines, Arcs]:
        found = self._checked.of(sites).items()
        lines = {name: bits for (name, are_arcs), bits in found if not are_arcs}
        return lines, {name: self._listed(name, bits) for (name, are_arcs), bits in found if are_arcs}
