"""Checked coverage as pages: an index, and one for each file."""

import hashlib
import os
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from clew import files
from clew.checked.analysis import Analysis
from clew.checked.results import IMPORTING, condensed, numbers
from clew.checked.verdicts import JudgedFile
from clew.report.checked.tables import diffs, figures, shown_files, telling_branches
from clew.report.pages import highlighted_lines, render
from clew.report.terminal import harmless
from clew.slicing.masking import masked

_PAGE_NAME = re.compile(r"\w+_[0-9a-f]{8}\.html")
_BRAND = b'<span class="brand">clew</span>'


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


def _branches(file: JudgedFile) -> dict[int, list[tuple[str, int]]]:
    """Return the verdict and the end of each branch that is not checked, by its statement."""
    found = defaultdict(list)
    for verdict in ("unchecked", "missing"):
        for start, end in telling_branches(file, verdict):
            found[start].append((verdict, end))
    return dict(found)


def _source_page(analysis: Analysis, file: JudgedFile) -> str:
    states = {
        line: (statement, state)
        for state in ("checked", "unchecked", "missing")
        for statement in getattr(file, state)
        for line in numbers(file.own_lines(statement))
    }
    return render(
        "checked_file.html",
        file=file,
        figures=figures(file.counts, analysis),
        lines=highlighted_lines(masked(file.text).removesuffix("\n")),
        states=states,
        diffs=diffs(file),
        branches=_branches(file),
        witnesses=_witnesses(file),
    )


def write_pages(analysis: Analysis, directory: str) -> str:
    """Return the path of the index."""
    shown = shown_files(analysis, "html")
    for file in shown:
        files.write(os.path.join(directory, _page_name(file)), _source_page(analysis, file).encode())
    worst_first = sorted(shown, key=lambda file: (file.counts.percent_checked, -sum(file.counts), file.path))
    page = render(
        "checked_index.html",
        rows=[(file, _page_name(file), figures(file.counts, analysis)) for file in worst_first],
        has_branches=analysis.has_branches,
        since=analysis.since,
        total=analysis.counts,
        figures=figures(analysis.counts, analysis),
        idle_tests=analysis.idle_tests(),
        caveats=condensed(analysis.results.caveats),
    )
    files.write(index := os.path.join(directory, "index.html"), page.encode())
    _remove_stale_pages(directory, set(map(_page_name, shown)))
    return index


def _remove_stale_pages(directory: str, current: set[str]) -> None:
    """A page of ours is known by its name and by its heading. Whatever else is in the directory is the user's."""
    for name in set(os.listdir(directory)) - current:
        path = Path(directory, name)
        with suppress(OSError):
            if _PAGE_NAME.fullmatch(name) and path.is_file() and _BRAND in path.read_bytes():
                path.unlink()
