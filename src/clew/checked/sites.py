"""The measured lines and branches of slices."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from types import CodeType

from clew.checked.results import Arcs, Lines, Point, mask_of
from clew.tracing import linking
from clew.tracing.instrumenter.observers.branches import Arc, arcs_by_site
from clew.tracing.recording.graph import Site
from clew.tracing.recording.places import Code, Place
from clew.tracing.recording.projection import Projection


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
        self._lines, self._checked = Projection(self.of_site), Projection(self._first_checked)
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
