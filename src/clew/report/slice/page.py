"""The page for a slice. `templates/slice.js` is what it does when an expression is selected."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from clew.report.pages import Marked, highlighted_lines, render
from clew.report.slice.executions import excerpt, executions
from clew.report.slice.sliced import Sliced, SlicedFile, character_range, short_path, shown_path
from clew.report.terminal import harmless
from clew.slicing.criteria import Focus
from clew.slicing.dependences import Dependences, dependences
from clew.slicing.instructions import Extent

__all__ = ["as_html"]

_CONTEXT = 2
_SHORTEST_FOLD = 4
_CHUNK = 100  # see templates/chunks.js
_NO_EXPRESSION = -1


class _Run(NamedTuple):
    """Lines in a row, each with its number, whether it is in the slice, and its HTML."""

    is_folded: bool
    lines: list[tuple[int, bool, Markup]]
    left_out: int = 0


def as_html(
    sliced: Sliced, focus: Focus | None, title: str, whole_files: bool = False, shows_secrets: bool = False
) -> str:
    """Return one self-contained page. Without a focus it has the slice alone.

    A page is made to be passed on, so it has no line outside the slice unless `whole_files` are wanted.
    """
    files = [file for file in sliced.files if file.lines]
    graph = dependences(focus.recording, excerpt(focus), focus.roots) if focus else Dependences([], [], [], [], {}, {})
    home = focus.recording.origin.home if focus else ""
    paths = {path: shown_path(path, home) for path in {part.path for part in graph.within}}
    parts: dict[str, list[tuple[Extent, int]]] = defaultdict(list)
    for part, number in graph.within.items():
        parts[paths[part.path]].append((part.extent, number))
    sources = {file.path: (index, file.source_lines()) for index, file in enumerate(files)}
    expressions = []
    for path, extent in graph.expressions:
        index, source = sources[paths[path]]
        expressions.append((index, extent.line, *character_range(source[extent.line - 1], extent)))
    short_paths = [harmless(short_path(file.path, home)) for file in files]
    steps = focus and expressions and executions(focus, graph, shows_secrets)
    return render(
        "slice.html",
        title=title,
        notice="" if focus else "Only a backward slice of a run has dependences to follow.",
        paths=short_paths,
        sliced=sliced,
        files=[(file, list(_runs(file, _marks(file, parts[file.path]), whole_files))) for file in files],
        chunk=_CHUNK,
        graph=steps and {**steps, "expressions": expressions, "paths": short_paths},
    )


def _marks(file: SlicedFile, parts: Sequence[tuple[Extent, int]]) -> dict[int, list[Marked]]:
    """Divide what mattered among the expressions: a character goes to the smallest one around it."""
    source = file.source_lines()
    owners = {line: [_NO_EXPRESSION] * len(source[line - 1]) for line in file.marks}
    for extent, number in sorted(parts, key=lambda part: part[0].start - part[0].end):
        if extent.line in owners:
            start, end = character_range(source[extent.line - 1], extent)
            owners[extent.line][start:end] = [number] * (end - start)
    marks: dict[int, list[Marked]] = defaultdict(list)
    for line, ranges in file.marks.items():
        for start, end in ranges:
            for number, characters in groupby(owners[line][start:end]):
                marks[line].append(Marked(start, start := start + len(list(characters)), number))
    return marks


def _runs(file: SlicedFile, marks: Mapping[int, Sequence[Marked]], whole_files: bool) -> Iterator[_Run]:
    inside = set(file.lines)
    near = {line + step for line in inside for step in range(-_CONTEXT, _CONTEXT + 1) if whole_files or not step}
    html = highlighted_lines(file.text.removesuffix("\n"), marks)
    shown: list[tuple[int, bool, Markup]] = []
    for is_near, numbers in groupby(range(1, len(html) + 1), near.__contains__):
        lines = [(number, number in inside, html[number - 1]) for number in numbers]
        if is_near or (whole_files and len(lines) < _SHORTEST_FOLD):
            shown += lines
        else:
            yield from (_Run(False, shown), _Run(True, lines) if whole_files else _Run(True, [], len(lines)))
            shown = []
    yield _Run(False, shown)
