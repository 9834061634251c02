"""Checked coverage for other programs to read: JSON, GitHub's annotations, XML and LCOV."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from clew import files
from clew.checked.diff import repository_root
from clew.checked.results import stored_path
from clew.errors import ClewError
from clew.report.checked.tables import diffs, runs, telling_branches
from clew.report.terminal import harmless

if TYPE_CHECKING:
    from clew.checked.analysis import Analysis
    from clew.checked.verdicts import Counts, JudgedFile

_BRANCHES = ("checked_branches", "unchecked_branches", "missing_branches")
_IN_MESSAGE = {ord(each): f"%{ord(each):02X}" for each in "%\r\n"}
_IN_PROPERTY = {ord(each): f"%{ord(each):02X}" for each in "%\r\n:,"}


def as_json(analysis: "Analysis") -> str:
    def totals(counts: "Counts") -> dict[str, float]:
        shares = {name: getattr(counts, name) for name in ("percent_covered", "percent_checked", "gap")}
        names = ("statements", *counts._fields[:3], *("branches", *_BRANCHES) * analysis.has_branches)
        return {name: getattr(counts, name) for name in names} | shares

    def verdicts(file: "JudgedFile") -> dict[str, object]:
        found: dict[str, object] = {"checked": file.checked, "unchecked": file.unchecked, "missing": file.missing}
        found |= {kind: lines for kind, lines in (("weak", file.weak), ("needed", file.needed)) if lines}
        found |= {name: getattr(file, name) for name in _BRANCHES * analysis.has_branches}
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
    if (share := analysis.percent_covered_with_tests) is not None:
        whole["percent_covered_with_tests"] = share
    return json.dumps(whole) + "\n"


def _findings(file: "JudgedFile") -> Iterator[tuple[int, int, str, str]]:
    """Yield the first and last line, the title and the message of each."""
    for verdict, of_lines in (
        ("unchecked", "This ran, and no passing test verifies anything that depends on it."),
        ("missing", "No test ran this."),
    ):
        for run in runs(file, getattr(file, verdict)):
            yield run[0], max(run[-1], file.own_lines(run[-1]).bit_length() - 1), verdict.title(), of_lines
        for start, end in telling_branches(file, verdict):
            way = f"the branch from here to line {end}" if end > 0 else "the branch from here out of the function"
            message = (
                f"No passing test verifies anything that depends on {way}."
                if verdict == "unchecked"
                else f"No test took {way}."
            )
            yield start, start, f"{verdict.title()} branch", message
    for line, diff in diffs(file).items():
        yield line, line, "Survivor", "\n".join(["The tests pass with this change:", *map(harmless, diff)])


def as_annotations(analysis: "Analysis") -> str:
    """Return commands for GitHub Actions, which wants paths from the repository's root."""
    root = home = analysis.project.home
    with suppress(ClewError):
        root = repository_root(home)
    commands = []
    for file in analysis.files:
        path = harmless(stored_path(os.path.join(home, file.path), root)).translate(_IN_PROPERTY)
        for first, last, title, message in sorted(_findings(file)):
            properties = f"file={path},line={first},endLine={last},title={title}"
            commands.append(f"::warning {properties}::{message.translate(_IN_MESSAGE)}\n")
    return "".join(commands)


def through_coverage(analysis: "Analysis", kind: str) -> bytes:
    """Return coverage.py's own XML or LCOV, in which a line is hit if it is checked. These have every line."""
    project, is_relative = analysis.project, analysis.project.option("run:relative_files")
    with project.coverage(is_relative) as coverage, tempfile.TemporaryDirectory() as directory:
        lines, copies = {}, os.path.join(os.path.realpath(directory), "copies", "")
        for file in analysis.whole_files:
            path = os.path.normpath(os.path.join(project.home, file.path))
            if harmless(path) != os.path.realpath(path):  # it would choke on the name, or report a link's target
                name = os.path.splitdrive(os.path.normpath(harmless(file.path)))[1].lstrip(os.sep)
                files.write(copy := copies + name, Path(path).read_bytes())
                path = copy
            elif is_relative:
                path = os.path.normpath(file.path)
            lines[path] = file.checked
        coverage.set_option("paths", {})
        coverage.get_data().add_lines(lines)
        report = coverage.xml_report if kind == "xml" else coverage.lcov_report
        report(list(lines), outfile=os.path.join(directory, kind))
        text = Path(directory, kind).read_bytes()
        for separator in (os.sep, "/", "."):
            text = text.replace(os.fsencode(copies.replace(os.sep, separator)), b"")
        return text
