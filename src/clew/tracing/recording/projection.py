"""Take many large slices to what their sites stand for, such as lines. The engine does the uniting."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from clew.tracing import engine
from clew.tracing.recording.graph import Site, unpacked

_Group = TypeVar("_Group", bound=Hashable)


class Projection(Generic[_Group]):
    """Takes a slice to a bit set for each group. `numbers_of` gives a site's part in those, and is asked once."""

    def __init__(self, numbers_of: Callable[[Site], Iterable[tuple[_Group, int]]]) -> None:
        self._numbers_of = numbers_of
        self._groups: dict[_Group, int] = {}
        self._rows, self._table = array("I"), array("I", [0])

    def _learn(self, sites: Sequence[Site]) -> None:
        rows, table, groups = self._rows, self._table, self._groups
        rows.extend([0] * (sites[-1] + 1 - len(rows)))
        for site in sites:
            row: list[int] = []
            for group, number in self._numbers_of(site):
                row += groups.setdefault(group, len(groups) + 1), number
            rows[site] = len(table)
            table.fromlist([*row, 0])

    def of(self, sites: Sequence[Site]) -> dict[_Group, int]:
        """The sites are `in_order`."""
        unknown, *found = engine.project(sites, self._rows, self._table, len(self._groups))
        if unknown:
            self._learn(unpacked(unknown))
            return self.of(sites)
        return {group: int.from_bytes(bits, "little") for group, bits in zip(self._groups, found, strict=True) if bits}
