"""What all output to a terminal needs: text that it can show and will not obey, and colour."""

import os
import re
import sys
from collections.abc import Iterable
from io import StringIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

MARKED = "bold underline"
# One character each, so that columns stay where they were. A tab is left, and a form feed is only white space.
_CONTROLS = {
    **{code: 0x2400 + code for code in range(32) if code != 9},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),
    **dict.fromkeys(range(0xD800, 0xE000), 0xFFFD),  # the bytes of a file name that are not text
    12: 32,
}
# The lines and arrows of a chain. Each run of them follows two spaces or a change of colour.
_DRAWING = r"(?:  |\x1b\[[\d;]*m)(?:[└├│←→] +)+"
_IN_ASCII = str.maketrans({"└": "`", "├": "+", "│": "|", "←": "<", "→": "->"})
_VIRTUAL_TERMINAL_PROCESSING = 4


def harmless(text: str) -> str:
    """Show each character that a terminal would obey."""
    return text.translate(_CONTROLS)


def legible(text: str, encoding: str = "") -> str:
    """Fit text to an encoding, or else to standard output's. A pipe on Windows has a code page, which lacks much.

    Left to itself, pytest would escape the whole text, with its line breaks.
    """
    encoding = encoding or getattr(sys.__stdout__, "encoding", "utf-8")
    if "?" in "└├│←→".encode(encoding, "replace").decode(encoding):
        text = re.sub(_DRAWING, lambda found: found[0].translate(_IN_ASCII), text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def is_terminal(descriptor: int) -> bool:
    """Whether it obeys escape sequences. Windows calls NUL a terminal too, and a console that would only print them."""
    if sys.platform == "win32" and os.isatty(descriptor):
        from ctypes import WinDLL, byref, c_ulong, c_void_p
        from msvcrt import get_osfhandle

        WinDLL("kernel32").GetConsoleMode(c_void_p(get_osfhandle(descriptor)), byref(mode := c_ulong()))
        return bool(mode.value & _VIRTUAL_TERMINAL_PROCESSING)
    return os.isatty(descriptor)


def wants_colour(is_terminal: bool) -> bool:
    return not os.environ.get("NO_COLOR") and (bool(os.environ.get("FORCE_COLOR")) or is_terminal)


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


def with_escapes(lines: Iterable["Text"]) -> str:
    """Return styled lines as a terminal is to be given them."""
    from rich.console import Console

    text = StringIO()
    console = Console(file=text, force_terminal=True, legacy_windows=False, soft_wrap=True, highlight=False)
    for line in lines:
        console.print(line)
    return text.getvalue()
