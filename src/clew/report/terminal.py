"""A slice as text, plain or in colour."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

from clew.report.sliced import Sliced, SlicedFile

if TYPE_CHECKING:
    from rich.text import Text

MARKED = "bold underline"
_GAP = "..."
# One character each, so that columns stay where they were. A tab is left, and a form feed is only white space.
_CONTROLS = {
    **{code: 0x2400 + code for code in range(32) if code != 9},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),
    12: 32,
}


def harmless(text: str) -> str:
    """Show each character that a terminal would obey."""
    return text.translate(_CONTROLS)


def wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and (bool(os.environ.get("FORCE_COLOR")) or stream.isatty())


def highlighted(text: str) -> list["Text"]:
    """Return each line of some source, with its syntax coloured."""
    from pygments.lexers.python import PythonLexer
    from rich.syntax import Syntax
    from rich.text import Text

    theme = Syntax.get_theme("ansi_dark")
    lines = [Text()]
    for _, kind, token in PythonLexer().get_tokens_unprocessed(text):
        for index, part in enumerate(token.split("\n")):
            if index:
                lines.append(Text())
            lines[-1].append(harmless(part), theme.get_style_for_token(kind))
    return lines


def _rows(file: SlicedFile) -> Iterator[tuple[str, int | None]]:
    """Yield each margin with its line's number, or with None for a gap."""
    width = max(len(str(file.lines[-1])), len(_GAP))
    for previous, number in zip([None, *file.lines], file.lines, strict=False):
        if previous and number > previous + 1:
            yield f"{_GAP:>{width}}", None
        yield f"{number:>{width}}  ", number


def _ending(sliced: Sliced) -> list[str]:
    assumed = ["Assumed:", *(f"  {harmless(each)}" for each in sliced.assumptions), ""] if sliced.assumptions else []
    return [*assumed, sliced.summary()]


def write_plain(sliced: Sliced, stream: TextIO) -> None:
    for file in sliced.files:
        if file.lines:
            source = file.source_lines()
            rows = (margin + (harmless(source[number - 1]) if number else "") for margin, number in _rows(file))
            print(harmless(file.path), *rows, "", sep="\n", file=stream)
    print(*_ending(sliced), sep="\n", file=stream)


def write_coloured(sliced: Sliced, stream: TextIO) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream, force_terminal=True, soft_wrap=True, highlight=False)
    for file in sliced.files:
        if file.lines:
            source = highlighted(file.text)
            console.print(Text(harmless(file.path), "bold"))
            for margin, number in _rows(file):
                line = source[number - 1] if number else Text()
                for start, end in file.marks.get(number or 0, ()):
                    line.stylize(MARKED, start, end)
                line.expand_tabs()
                console.print(Text.assemble((margin, "dim"), line))
            console.print()
    console.print(Text("\n".join(_ending(sliced))))


def write_text(sliced: Sliced, stream: TextIO) -> None:
    (write_coloured if wants_colour(stream) else write_plain)(sliced, stream)
