"""Checked coverage as pages: an index, and one for each file."""

import hashlib
import os
import re

from clew.checked.analysis import Analysis, JudgedFile
from clew.checked.results import IMPORTING, numbers, write_atomically
from clew.report.checked import figures
from clew.report.pages import highlighted_lines, render
from clew.report.terminal import harmless


def _page_name(file: JudgedFile) -> str:
    digest = hashlib.sha256(os.fsencode(file.path)).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9]', '_', file.path)[-80:]}_{digest}.html"


def _witnesses(file: JudgedFile) -> dict[str, object]:
    """Return, for the page's script, who ran and who checked each statement. Many statements share a list of tests."""
    lists: dict[tuple[int, ...], int] = {}
    statements = {
        statement: [lists.setdefault(tuple(tests(statement)), len(lists)) for tests in (file.run_by, file.checked_by)]
        for statement in (*file.checked, *file.unchecked)
    }
    shown = ["(import and collection)" if name == IMPORTING else harmless(name) for name in file.tests]
    return {"tests": shown, "lists": list(lists), "statements": statements}


def _source_page(analysis: Analysis, file: JudgedFile) -> str:
    states = {
        line: (statement, state)
        for state in ("checked", "unchecked", "missing")
        for statement in getattr(file, state)
        for line in numbers(file.spans[statement] & file.rules.own_lines.get(statement, 1 << statement))
    }
    return render(
        "checked_file.html",
        file=file,
        figures=figures(file.counts, analysis.precision),
        lines=highlighted_lines(file.text.removesuffix("\n")),
        states=states,
        witnesses=_witnesses(file),
    )


def write_pages(analysis: Analysis, directory: str) -> str:
    """Return the path of the index."""
    for file in analysis.files:
        write_atomically(os.path.join(directory, _page_name(file)), _source_page(analysis, file).encode())
    files = sorted(analysis.files, key=lambda file: (-file.counts.gap, -file.counts.unchecked, file.path))
    page = render(
        "checked_index.html",
        rows=[(file, _page_name(file), figures(file.counts, analysis.precision)) for file in files],
        total=analysis.counts,
        figures=figures(analysis.counts, analysis.precision),
        idle_tests=analysis.idle_tests(),
        caveats=analysis.results.caveats,
    )
    write_atomically(index := os.path.join(directory, "index.html"), page.encode())
    return index
