"""Checked coverage as a table, JSON, Markdown, XML and LCOV. `pages` has the pages."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from clew import files
from clew.mutation.changes import Text
from clew.report.terminal import harmless

if TYPE_CHECKING:
    from clew.checked.verdicts import Analysis, Counts, JudgedFile

_HEADINGS = ("Name", "Stmts", "Miss", "Unchecked", "Covered", "Checked", "Gap")
_LINE_HEADINGS = ("Unchecked lines", "Missing lines")


def percentage(value: float, precision: int) -> str:
    """Only all is 100%, and only none is 0%."""
    least = 10.0**-precision
    return f"{value if value in (0, 100) else min(max(value, least), 100 - least):.{precision}f}%"


def figures(counts: "Counts", precision: int) -> list[str]:
    """Return the cells of a row that follow its name."""
    shares = (counts.percent_covered, counts.percent_checked, counts.gap)
    return [
        *map(str, (counts.statements, counts.missing, counts.unchecked)),
        *(percentage(x, precision) for x in shares),
    ]


def _ranges(file: "JudgedFile", lines: Iterable[int]) -> str:
    """Join lines that have no other statement between them."""
    runs = (list(run) for chosen, run in groupby(file.spans, set(lines).__contains__) if chosen)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _unchecked(file: "JudgedFile") -> str:
    kinds = (
        f"{kind} {_ranges(file, lines)}" for kind, lines in (("weak", file.weak), ("needed", file.needed)) if lines
    )
    fields = ", ".join(dict.fromkeys(str(each.start[0]) for each in file.fields))
    return "; ".join(filter(None, [_ranges(file, file.unchecked), *kinds, fields and f"fields on {fields}"]))


def _rows(analysis: "Analysis", with_lines: bool, skips_checked: bool = False) -> Iterator[Sequence[str]]:
    yield (*_HEADINGS, *_LINE_HEADINGS * with_lines)
    for file in (each for each in analysis.files if each.unchecked or each.missing or not skips_checked):
        lines = (_unchecked(file), _ranges(file, file.missing)) if with_lines else ()
        yield (harmless(file.path), *figures(file.counts, analysis.precision), *lines)
    yield ("TOTAL", *figures(analysis.counts, analysis.precision), *("", "") * with_lines)


def as_table(analysis: "Analysis", with_lines: bool, skips_checked: bool = False) -> str:
    rows = list(_rows(analysis, with_lines, skips_checked))
    widths = [max(len(row[column]) for row in rows) for column in range(len(_HEADINGS))]
    lines: list[str] = []
    for name, *cells in rows:
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=False))
        unchecked, missing = cells[len(_HEADINGS) - 1 :] or ("", "")
        listed = "; ".join(filter(None, (unchecked, missing and f"missing {missing}"))) if lines else unchecked
        lines.append("  ".join([name.ljust(widths[0]), *numbers, listed]).rstrip())
    rule = "-" * len(lines[0])
    return "\n".join([lines[0], rule, *lines[1:-1], rule, lines[-1], *_survivors(analysis), ""])


def diffs(file: "JudgedFile") -> dict[int, list[str]]:
    """Return each survivor as lines that begin with `-` or `+`, by the line where it starts."""
    from clew.slicing.masking import masked

    text = Text(masked(file.text) if file.survivors else "")
    return {each.line: text.diff(each) for each in file.survivors or ()}


def _survivors(analysis: "Analysis") -> Iterator[str]:
    if count := sum(len(file.survivors or ()) for file in analysis.files):
        yield f"\nThe tests pass with {'this change' if count == 1 else f'each of these {count} changes'}:"
    for file in analysis.files:
        for line, diff in diffs(file).items():
            yield from map(harmless, (f"{file.path}:{line}", *(f"  {each}" for each in diff)))


def as_markdown(analysis: "Analysis") -> str:
    head, *body = [
        [re.sub(r"([\\`*_\[\]<>|&~$!#@:])", r"\\\1", row[0]), *row[1:]] for row in _rows(analysis, with_lines=True)
    ]
    body[-1] = [cell and f"**{cell}**" for cell in body[-1]]
    alignment = [":--", *["--:"] * (len(_HEADINGS) - 1), *[":--"] * len(_LINE_HEADINGS)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, alignment, *body))


def as_json(analysis: "Analysis") -> str:
    def totals(counts: "Counts") -> dict[str, float]:
        shares = {name: getattr(counts, name) for name in ("percent_covered", "percent_checked", "gap")}
        return {"statements": counts.statements, **counts._asdict(), **shares}

    def verdicts(file: "JudgedFile") -> dict[str, object]:
        found: dict[str, object] = {"checked": file.checked, "unchecked": file.unchecked, "missing": file.missing}
        found |= {kind: lines for kind, lines in (("weak", file.weak), ("needed", file.needed)) if lines}
        if file.fields:
            found["fields"] = [{"line": each.start[0], "start": each.start, "end": each.end} for each in file.fields]
        if file.survivors is not None:
            keys = ("line", "start", "end", "replacement")
            found["survivors"] = [{key: getattr(each, key) for key in keys} for each in file.survivors]
        return found

    whole = {
        "version": 1,
        "files": {file.path: verdicts(file) for file in analysis.files},
        "totals": totals(analysis.counts),
        "tests_checking_nothing": analysis.idle_tests(),
        "caveats": analysis.results.caveats,
    }
    return json.dumps(whole) + "\n"


def through_coverage(analysis: "Analysis", kind: str) -> bytes:
    """Return coverage.py's own XML or LCOV, in which a line is hit if it is checked."""
    from clew.checked.verdicts import project_coverage

    with project_coverage() as coverage, tempfile.TemporaryDirectory() as directory:
        lines, copies = {}, os.path.join(os.path.realpath(directory), "copies", "")
        for file in analysis.files:
            path = os.path.join(analysis.home, file.path)
            if harmless(path) != os.path.realpath(path):  # it would choke on the name, or report a link's target
                files.write(copy := copies + harmless(file.path).lstrip("/"), Path(path).read_bytes())
                path = copy
            lines[path] = file.checked
        coverage.set_option("paths", {})
        coverage.get_data().add_lines(lines)
        report = coverage.xml_report if kind == "xml" else coverage.lcov_report
        report(list(lines), outfile=os.path.join(directory, kind))
        text = Path(directory, kind).read_bytes()
        return text.replace(os.fsencode(copies), b"").replace(os.fsencode(copies.replace(os.sep, ".")), b"")
