"""A slice as text, plain or in colour."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clew.report.slice.sliced import Sliced, SlicedFile
from clew.report.terminal import MARKED, harmless, highlighted, with_escapes

if TYPE_CHECKING:
    from rich.text import Text

_GAP = "..."


def _rows(file: SlicedFile) -> Iterator[tuple[str, int | None]]:
    """Yield each margin with its line's number, or with None for a gap."""
    width = max(len(str(file.lines[-1])), len(_GAP))
    for previous, number in zip([None, *file.lines], file.lines, strict=False):
        if previous and number > previous + 1:
            yield f"{_GAP:>{width}}", None
        yield f"{number:>{width}}  ", number


def _ending(sliced: Sliced) -> list[str]:
    assumed = ["Assumed:", *(f"  {harmless(each)}" for each in sliced.caveats()), ""] if sliced.assumptions else []
    return [*assumed, sliced.summary()]


def _plain(sliced: Sliced) -> Iterator[str]:
    for file in sliced.files:
        if file.lines:
            source = file.source_lines()
            yield harmless(file.path)
            yield from (margin + (harmless(source[number - 1]) if number else "") for margin, number in _rows(file))
            yield ""
    yield from _ending(sliced)


def _coloured(sliced: Sliced) -> Iterator["Text"]:
    from rich.text import Text

    for file in sliced.files:
        if file.lines:
            source = highlighted(file.text)
            yield Text(harmless(file.path), "bold")
            for margin, number in _rows(file):
                line = source[number - 1] if number else Text()
                for start, end in file.marks.get(number or 0, ()):
                    line.stylize(MARKED, start, end)
                line.expand_tabs()
                yield Text.assemble((margin, "dim"), line)
            yield Text()
    yield from map(Text, _ending(sliced))


def as_text(sliced: Sliced, has_colour: bool) -> str:
    return with_escapes(_coloured(sliced)) if has_colour else "".join(f"{line}\n" for line in _plain(sliced))
