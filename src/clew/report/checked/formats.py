"""Checked coverage as a table, JSON, Markdown, XML and LCOV. `pages` has the pages.

Requests are parsed before the tests run, so third-party packages are imported only to write a report.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from clew import files
from clew.errors import ClewError
from clew.report.terminal import harmless

if TYPE_CHECKING:
    from clew.checked.analysis import Analysis, Counts, JudgedFile

DESTINATIONS = {
    "term": None,
    "term-missing": None,
    "json": "checked.json",
    "html": "htmlchecked",
    "xml": "checked.xml",
    "lcov": "checked.lcov",
    "markdown": "checked.md",
}
_HEADINGS = ("Name", "Stmts", "Miss", "Unchecked", "Covered", "Checked", "Gap")
_LINE_HEADINGS = ("Unchecked lines", "Missing lines")


class Request(NamedTuple):
    kind: str
    destination: str | None


def parse_requests(texts: Sequence[str] | None) -> list[Request]:
    """Parse each `TYPE[:DEST]`. With none there is the table, and an empty one asks for nothing."""
    requests = []
    for kind, _, destination in (text.partition(":") for text in texts or ["term"] if text):
        if kind not in DESTINATIONS:
            raise ClewError(f"there is no report of type {kind!r}; choose from {', '.join(DESTINATIONS)}")
        requests.append(Request(kind, destination or DESTINATIONS[kind]))
    return list(dict.fromkeys(requests))


def parse_minimum(text: str | None) -> float:
    if not re.fullmatch(r"\d+\.?\d*", text or "0") or float(text or 0) > 100:
        raise ClewError(f"the least checked coverage must be a number from 0 to 100, not {text!r}")
    return float(text or 0)


def percentage(value: float, precision: int) -> str:
    """Only all is 100%, and only none is 0%."""
    least = 10.0**-precision
    return f"{value if value in (0, 100) else min(max(value, least), 100 - least):.{precision}f}%"


def shortfall(analysis: "Analysis", minimum: float) -> str | None:
    found = analysis.counts.percent_checked
    shown = f"{int(found * 100) / 100:g}%"
    return f"checked coverage of {shown} is less than the required {minimum:g}%" if found < minimum else None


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


def _rows(analysis: "Analysis", with_lines: bool) -> Iterator[Sequence[str]]:
    yield (*_HEADINGS, *_LINE_HEADINGS * with_lines)
    for file in analysis.files:
        lines = (_ranges(file, file.unchecked), _ranges(file, file.missing)) if with_lines else ()
        yield (harmless(file.path), *figures(file.counts, analysis.precision), *lines)
    yield ("TOTAL", *figures(analysis.counts, analysis.precision), *("", "") * with_lines)


def as_table(analysis: "Analysis", with_lines: bool) -> str:
    rows = list(_rows(analysis, with_lines))
    widths = [max(len(row[column]) for row in rows) for column in range(len(_HEADINGS))]
    lines: list[str] = []
    for name, *cells in rows:
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=False))
        unchecked, missing = cells[len(_HEADINGS) - 1 :] or ("", "")
        listed = "; ".join(filter(None, (unchecked, missing and f"missing {missing}"))) if lines else unchecked
        lines.append("  ".join([name.ljust(widths[0]), *numbers, listed]).rstrip())
    rule = "-" * len(lines[0])
    return "\n".join([lines[0], rule, *lines[1:-1], rule, lines[-1], ""])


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

    verdicts = {
        file.path: {"checked": file.checked, "unchecked": file.unchecked, "missing": file.missing}
        for file in analysis.files
    }
    whole = {
        "version": 1,
        "files": verdicts,
        "totals": totals(analysis.counts),
        "tests_checking_nothing": analysis.idle_tests(),
        "caveats": analysis.results.caveats,
    }
    return json.dumps(whole) + "\n"


def _through_coverage(analysis: "Analysis", kind: str) -> bytes:
    """Return coverage.py's own XML or LCOV, in which a line is hit if it is checked."""
    from clew.checked.analysis import project_coverage

    lines = {os.path.join(analysis.home, file.path): file.checked for file in analysis.files}
    with project_coverage() as coverage, tempfile.TemporaryDirectory() as directory:
        coverage.set_option("paths", {})
        coverage.get_data().add_lines(lines)
        report = coverage.xml_report if kind == "xml" else coverage.lcov_report
        report(list(lines), outfile=os.path.join(directory, kind))
        with open(os.path.join(directory, kind), "rb") as file:
            return file.read()


def _contents(analysis: "Analysis", kind: str) -> bytes:
    if kind in ("xml", "lcov"):
        return _through_coverage(analysis, kind)
    writer = {"json": as_json, "markdown": as_markdown}.get(kind)
    return (writer(analysis) if writer else as_table(analysis, kind == "term-missing")).encode(errors="replace")


def write_reports(analysis: "Analysis", requests: Iterable[Request]) -> Iterator[str]:
    """Write the reports that go to files, and yield what the terminal is to show."""
    for kind, destination in requests:
        if destination is None:
            yield as_table(analysis, kind == "term-missing").rstrip("\n")
            continue
        if kind == "html":
            from clew.report.checked.pages import write_pages

            destination = write_pages(analysis, destination)
        else:
            files.write(destination, _contents(analysis, kind), inputs=analysis.results.files)
        yield f"Wrote the {kind} report to {harmless(destination)}"
