"""Checked coverage as a table, for a terminal or in Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from clew.errors import ClewError
from clew.mutation.changes import Text
from clew.report.terminal import harmless

if TYPE_CHECKING:
    from clew.checked.analysis import Analysis
    from clew.checked.project import Branch
    from clew.checked.verdicts import Counts, JudgedFile

_LINE_HEADINGS = ("Unchecked lines", "Missing lines")
# What coverage.py's `sort` may be.
_ORDERS: dict[str, Callable[["JudgedFile"], Any]] = {
    "name": lambda file: [int(each) if at % 2 else each for at, each in enumerate(re.split(r"(\d+)", file.path))],
    "stmts": lambda file: file.counts.statements,
    "miss": lambda file: file.counts.missing,
    "branch": lambda file: file.counts.branches,
    "brpart": lambda file: sum(start not in file.missing for start, _ in file.missing_branches),
    "cover": lambda file: file.counts.percent_covered,
}


def percentage(value: float, precision: int) -> str:
    """Only all is 100%, and only none is 0%."""
    least = 10.0**-precision
    return f"{value if value in (0, 100) else min(max(value, least), 100 - least):.{precision}f}%"


def _headings(analysis: "Analysis") -> list[str]:
    branches = ["Branch", "BrMiss", "BrUnchecked"] * analysis.has_branches
    return ["Name", "Stmts", "Miss", "Unchecked", *branches, "Covered", "Checked", "Gap"]


def figures(counts: "Counts", analysis: "Analysis") -> list[str]:
    """Return the cells of a row that follow its name."""
    branches = (counts.branches, counts.missing_branches, counts.unchecked_branches) * analysis.has_branches
    shares = (counts.percent_covered, counts.percent_checked, counts.gap)
    return [
        *map(str, (counts.statements, counts.missing, counts.unchecked, *branches)),
        *(percentage(each, analysis.precision) for each in shares),
    ]


def runs(file: "JudgedFile", statements: Iterable[int]) -> Iterator[list[int]]:
    """Join statements that have no other between them."""
    return (list(run) for chosen, run in groupby(file.spans, set(statements).__contains__) if chosen)


def telling_branches(file: "JudgedFile", verdict: str) -> list["Branch"]:
    """Return the unchecked or the missing branches, less those that a statement's verdict already shows."""
    alike = set(getattr(file, verdict))
    return [each for each in getattr(file, f"{verdict}_branches") if alike.isdisjoint(each)]


def _ranges(file: "JudgedFile", statements: Iterable[int], branches: Iterable["Branch"] = ()) -> str:
    texts = [(run[0], f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0])) for run in runs(file, statements)]
    texts += [(start, f"{start}->{end if end > 0 else 'exit'}") for start, end in branches]
    return ", ".join(text for _, text in sorted(texts))


def _unchecked(file: "JudgedFile") -> str:
    kinds = (
        f"{kind} {_ranges(file, lines)}" for kind, lines in (("weak", file.weak), ("needed", file.needed)) if lines
    )
    fields = ", ".join(dict.fromkeys(str(each.start[0]) for each in file.fields))
    return "; ".join(
        filter(
            None,
            [
                _ranges(file, file.unchecked, telling_branches(file, "unchecked")),
                *kinds,
                fields and f"fields on {fields}",
            ],
        )
    )


def shown_files(analysis: "Analysis", section: str = "report", skips_checked: bool = False) -> list["JudgedFile"]:
    """Apply `skip_covered` and `skip_empty`, which a section of coverage.py's settings may leave to `[report]`."""

    def is_set(name: str) -> bool:
        own = analysis.project.option(f"{section}:{name}")
        return bool(analysis.project.option(f"report:{name}") if own is None else own)

    skips_checked, skips_empty = skips_checked or is_set("skip_covered"), is_set("skip_empty")
    files = (each for each in analysis.files if each.counts.statements or not skips_empty)
    return [each for each in files if each.counts.percent_checked < 100 or not skips_checked]


def _in_order(files: list["JudgedFile"], setting: str) -> list["JudgedFile"]:
    if not (key := _ORDERS.get(setting.lower().lstrip("+-"))):
        raise ClewError(f"coverage.py's `sort` must be one of {', '.join(_ORDERS)}, not {setting!r}")
    return sorted(files, key=lambda file: (key(file), file.path), reverse=setting.startswith("-"))


def _rows(analysis: "Analysis", with_lines: bool, skips_checked: bool = False) -> Iterator[Sequence[str]]:
    yield (*_headings(analysis), *_LINE_HEADINGS * with_lines)
    files = shown_files(analysis, skips_checked=skips_checked)
    for file in _in_order(files, analysis.project.option("report:sort") or "name"):
        lines = (_unchecked(file), _ranges(file, file.missing, telling_branches(file, "missing"))) if with_lines else ()
        yield (harmless(file.path), *figures(file.counts, analysis), *lines)
    yield ("TOTAL", *figures(analysis.counts, analysis), *("", "") * with_lines)


def _title(analysis: "Analysis") -> list[str]:
    if not analysis.since:
        return []
    since = harmless(analysis.since)
    return [f"Changed since {since}:" if analysis.files else f"No measured statement has changed since {since}."]


def as_table(analysis: "Analysis", with_lines: bool, skips_checked: bool = False) -> str:
    with_lines = with_lines or bool(analysis.since) or analysis.project.option("report:show_missing")
    rows, count = list(_rows(analysis, with_lines, skips_checked)), len(_headings(analysis))
    widths = [max(len(row[column]) for row in rows) for column in range(count)]
    lines: list[str] = []
    for name, *cells in rows:
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=False))
        unchecked, missing = cells[count - 1 :] or ("", "")
        listed = "; ".join(filter(None, (unchecked, missing and f"missing {missing}"))) if lines else unchecked
        lines.append("  ".join([name.ljust(widths[0]), *numbers, listed]).rstrip())
    rule = "-" * len(lines[0])
    table = [lines[0], rule, *lines[1:-1], rule, lines[-1]] if analysis.files else []
    if (share := analysis.percent_covered_with_tests) is not None:
        table.append(
            f"With the test files, which coverage.py counts, {percentage(share, analysis.precision)} is covered."
        )
    if skipped := len(analysis.files) + 2 - len(rows):
        table.append(
            f"{skipped} file{'s' * (skipped > 1)} with nothing to check {'are' if skipped > 1 else 'is'} not shown."
        )
    return "\n".join([*_title(analysis), *table, *_survivors(analysis), ""])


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


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!#@:])", r"\\\1", text)


def as_markdown(analysis: "Analysis") -> str:
    head, *body = [[_escaped(row[0]), *row[1:]] for row in _rows(analysis, with_lines=True)]
    body[-1] = [cell and f"**{cell}**" for cell in body[-1]]
    alignment = [":--", *["--:"] * (len(_headings(analysis)) - 1), *[":--"] * len(_LINE_HEADINGS)]
    rows = (f"| {' | '.join(row)} |\n" for row in (head, alignment, *body) if analysis.files)
    return "".join([*(f"{_escaped(each)}\n\n" for each in _title(analysis)), *rows])
