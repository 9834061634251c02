"""A why-chain as text, plain or in colour.

    shop.py:9           print(f"due {total}")
    shop.py:7  data     └ total += price * count  → total = 42  (last of 3)
    shop.py:6  control    └ if count > 0:  → True

Colour underlines what mattered on a line. Plain text has carets for that, where it is not the whole line.
"""

import json
import keyword
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clew.report.brevity import brief, cut_to
from clew.report.slice.sliced import character_range, short_path, shown_path
from clew.report.terminal import MARKED, harmless, highlighted, with_escapes
from clew.slicing.why import Cause, Chain, Value
from clew.tracing.recording.values import Hidden

__all__ = ["Row", "as_coloured", "as_json", "as_plain", "chain_rows", "route_rows"]

_WIDEST_SOURCE = 120
_WIDEST_VALUE = 60


class Row(NamedTuple):
    """One line of output. Its text is safe for a terminal."""

    place: str = ""
    role: str = ""
    branch: str = ""
    """The lines of the tree that lead to it."""
    trunk: str = ""
    """Those that pass below it."""
    source: str = ""
    marks: Sequence[tuple[int, int]] = ()
    values: str = ""
    note: str = ""


def chain_rows(chain: Chain, home: str) -> list[Row]:
    """Lay a chain out as a tree. Paths are shown relative to `home`."""
    rows = [row for cause in chain.causes for row in _tree(cause, home, "", "")]
    return rows + [Row(note=_more(chain.more))] * bool(chain.more)


def route_rows(causes: Sequence[Cause], home: str) -> list[Row]:
    """Lay out causes of which each led to the one before."""
    return [_row(cause, home, "← " * bool(index), "  " * bool(index)) for index, cause in enumerate(causes)]


def _tree(cause: Cause, home: str, branch: str, trunk: str) -> Iterator[Row]:
    yield _row(cause, home, branch, trunk)
    notes = [f"assumed: {harmless(text)}" for text in cause.assumptions]
    below_it: list[Cause | str] = [*cause.causes, *notes]
    for index, each in enumerate(below_it, 1):
        twig, below = ("└ ", "  ") if index == len(below_it) else ("├ ", "│ ")
        if isinstance(each, Cause):
            yield from _tree(each, home, trunk + twig, trunk + below)
        else:
            yield Row(branch=trunk + twig, note=each)


def _more(count: int) -> str:
    return f"{count} more cause{'s' * (count != 1)}"


def _row(cause: Cause, home: str, branch: str, trunk: str) -> Row:
    ranges = [character_range(cause.source, extent) for extent in cause.extents]
    start, stop = len(cause.source) - len(cause.source.lstrip()), len(cause.source.rstrip())
    before = after = ""
    if stop - start > _WIDEST_SOURCE:
        first = min((begin for begin, _ in ranges), default=start)
        if first - start > _WIDEST_SOURCE // 2:
            start, before = first - _WIDEST_SOURCE // 4, "…"
        if stop - start > _WIDEST_SOURCE:
            stop, after = start + _WIDEST_SOURCE, "…"
    source = before + harmless(cause.source[start:stop]).replace("\t", " ") + after
    shift = start - len(before)
    marks = [(begin - shift, min(end, stop) - shift) for begin, end in ranges if start <= begin < min(end, stop)]
    values = ", ".join(filter(None, (_value(value, cause) for value in cause.values)))
    operands = ", ".join(filter(None, (_value(value, cause, is_named=True) for value in cause.operands)))
    values = f"{values}, as {operands}" if values and operands else values or operands
    notes = ["raised here"] * cause.has_raised
    notes += [f"a rare path, in {cause.rare_among:,} laps"] * bool(cause.rare_among)
    notes += [f"last of {cause.times:,}" + " or more" * cause.is_thinned] * (cause.times > 1)
    notes += [_more(cause.more)] * bool(cause.more)
    return Row(
        f"{harmless(short_path(cause.path, home))}:{cause.line}",
        "" if not branch else "control" if cause.is_control else "data",
        branch,
        trunk,
        source,
        marks,
        f"→ {values}" if values else "",
        f"({'; '.join(notes)})" if notes else "",
    )


def _value(value: Value, cause: Cause, is_named: bool = False) -> str:
    """Say a value briefly, or not at all if the line spells it out."""
    shown = repr(value.value)
    code = cause.source.replace('"', "'").strip()
    named = f"{value.expression} = {shown}" if value.expression else f"return {shown}"
    if shown == value.expression.replace('"', "'") or re.fullmatch(rf"{re.escape(named)}\s*(#.*)?", code):
        return ""
    is_whole = not value.expression or not (is_named or _says_something(cause.source.replace(value.expression, "", 1)))
    return harmless(
        brief(value.value) if is_whole else f"{cut_to(value.expression, _WIDEST_VALUE)} = {brief(value.value)}"
    )


def _as_data(cause: Cause, home: str) -> dict[str, object]:
    def listed(values: Sequence[Value]) -> list[dict[str, object]]:
        return [
            {"expression": text, "repr": repr(value), "hidden": isinstance(value, Hidden)} for text, value in values
        ]

    width = len(cause.source.encode(errors="replace"))
    return {
        "path": shown_path(cause.path, home),
        "line": cause.line,
        "source": cause.source,
        "columns": [[start, min(end, width)] for _, start, end in cause.extents],
        "role": "control" if cause.is_control else "data",
        "values": listed(cause.values),
        "operands": listed(cause.operands),
        "executions": cause.times,
        "thinned": cause.is_thinned,
        "rare": bool(cause.rare_among),
        "raised": cause.has_raised,
        "assumptions": cause.assumptions,
        "more": cause.more,
        "causes": [_as_data(each, home) for each in cause.causes],
    }


def as_json(causes: Sequence[Cause], more: int, remarks: Sequence[str], home: str) -> str:
    steps = [_as_data(cause, home) for cause in causes]
    return json.dumps({"version": 1, "causes": steps, "more": more, "remarks": list(remarks)}) + "\n"


def _says_something(code: str) -> bool:
    """Whether there is more here than punctuation, a comment and the keywords that make a statement."""
    return any(word == "not" or not keyword.iskeyword(word) for word in re.findall(r"\w+", code.partition("#")[0]))


def _margins(rows: Sequence[Row]) -> Iterator[tuple[str, str, Row]]:
    places, roles = max((len(row.place) for row in rows), default=0), max((len(row.role) for row in rows), default=0)
    return ((row.place.ljust(places + 2), row.role.ljust(roles + 2 * bool(roles)), row) for row in rows)


def as_plain(rows: Sequence[Row]) -> str:
    """Return the rows as lines of text, each with its newline."""
    from rich.cells import cell_len

    lines = []
    for place, role, row in _margins(rows):
        lines.append(place + role + row.branch + "  ".join(filter(None, (row.source, row.values, row.note))))
        marked = [(any(start <= at < end for start, end in row.marks), each) for at, each in enumerate(row.source)]
        if row.marks and _says_something("".join(" " if is_marked else each for is_marked, each in marked)):
            carets = "".join(" ^"[is_marked] * cell_len(each) for is_marked, each in marked)
            lines.append(" " * len(place + role) + row.trunk + carets.rstrip())
    return "".join(f"{line}\n" for line in lines)


def as_coloured(rows: Sequence[Row]) -> str:
    from rich.text import Text

    lines = []
    for place, role, row in _margins(rows):
        (source,) = highlighted(row.source)
        for start, end in row.marks:
            source.stylize(MARKED, start, end)
        parts = Text("  ").join(filter(None, (source, Text(row.values, "green"), Text(row.note, "dim"))))
        tone = "yellow" if row.role == "control" else "cyan"
        lines.append(Text.assemble((place, "dim"), (role, tone), (row.branch, "dim"), parts))
    return with_escapes(lines)
