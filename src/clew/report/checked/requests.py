"""Which reports are wanted, and the gate. These are parsed before the tests run, so little is imported until then."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clew import files
from clew.errors import ClewError
from clew.report.checked.formats import as_annotations, as_json, through_coverage
from clew.report.checked.tables import as_markdown, as_table
from clew.report.terminal import harmless

if TYPE_CHECKING:
    from clew.checked.analysis import Analysis

DESTINATIONS = {
    "term": None,
    "term-missing": None,
    "json": "checked.json",
    "html": "htmlchecked",
    "xml": "checked.xml",
    "lcov": "checked.lcov",
    "markdown": "checked.md",
    "markdown-append": "checked.md",
    "github": None,
}
_SKIP_COVERED = "skip-covered"  # as pytest-cov spells it


class Request(NamedTuple):
    kind: str
    destination: str | None
    skips_checked: bool = False
    """Whether a table leaves out the files that are wholly checked."""


def parse_requests(texts: Sequence[str] | None) -> list[Request]:
    """Parse each `TYPE[:DEST]`. With none there is the table, and an empty one asks for nothing."""
    requests = []
    for kind, _, destination in (text.partition(":") for text in texts or ["term"] if text):
        if kind not in DESTINATIONS:
            raise ClewError(f"there is no report of type {kind!r}; choose from {', '.join(DESTINATIONS)}")
        skips = destination == _SKIP_COVERED and DESTINATIONS[kind] is None
        requests.append(Request(kind, None if skips else destination or DESTINATIONS[kind], skips))
    return list(dict.fromkeys(requests))


def check_destinations(requests: Iterable[Request], results_path: str) -> None:
    for kind, destination, _ in requests:
        if destination and os.path.realpath(destination) == os.path.realpath(results_path):
            raise ClewError(f"will not write over {destination}: it holds stored results")
        if destination:
            files.check(os.path.join(destination, "index.html") if kind == "html" else destination)


def parse_minimum(text: str | None, configured: float) -> float:
    if not re.fullmatch(r"\d+\.?\d*", text or "0") or float(text or 0) > 100:
        raise ClewError(f"the least checked coverage must be a number from 0 to 100, not {text!r}")
    return float(text) if text else configured


def shortfall(analysis: "Analysis", minimum: float) -> str | None:
    if minimum and analysis.results.omissions:
        return f"the required {minimum:g}% cannot be shown, as {analysis.results.omissions[0]}"
    found = analysis.counts.percent_checked
    shown = f"{int(found * 100) / 100:g}%"
    shown += f" on the lines changed since {analysis.since}" if analysis.since else ""
    return f"checked coverage of {shown} is less than the required {minimum:g}%" if found < minimum else None


def _text(analysis: "Analysis", request: Request) -> str:
    if request.kind.startswith("term"):
        return as_table(analysis, request.kind == "term-missing", request.skips_checked)
    return {"json": as_json, "github": as_annotations}.get(request.kind, as_markdown)(analysis)


def _contents(analysis: "Analysis", request: Request) -> bytes:
    if request.kind in ("xml", "lcov"):
        return through_coverage(analysis, request.kind)
    earlier = b""
    if request.kind == "markdown-append" and os.path.isfile(path := str(request.destination)):
        try:
            earlier = Path(path).read_bytes() + b"\n"
        except OSError as error:
            raise ClewError(f"cannot read {path}: {error.strerror}") from None
    return earlier + _text(analysis, request).encode(errors="replace")


def write_reports(analysis: "Analysis", requests: Iterable[Request]) -> Iterator[str]:
    """Write the reports that go to files, and yield what the terminal is to show."""
    for request in requests:
        kind, destination, _ = request
        if destination is None:
            yield _text(analysis, request).rstrip("\n")
            continue
        if kind == "html":
            from clew.report.checked.pages import write_pages

            destination = write_pages(analysis, destination)
        else:
            files.write(destination, _contents(analysis, request), inputs=analysis.results.files)
        yield f"Wrote the {kind} report to {harmless(destination)}"
