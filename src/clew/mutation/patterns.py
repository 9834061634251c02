"""The slips that are made in regular expressions, and their repairs. This works on a piece of a string's source."""

import re
from collections.abc import Iterator

_SIGN = re.compile(r"\\[wdsWDS]|[])][*+?{]|\(\?[:P]|a-z|0-9")
_TOKEN = re.compile(r"\\+.|\[\^?(?:\\.|[^]\\])*|\(\?|\{\d[\d,]*\}|[+*?]\??|[$^]")


def is_pattern(source: str) -> bool:
    return bool(_SIGN.search(source))


def _repairs(token: str, anything: str) -> tuple[list[str], list[str]]:
    """Return what a token may become to match more, and to match less."""
    match token.lstrip("\\")[:1], token[0] == "\\":
        case "w" | "d", True:
            return [token[:-1] + "S"], []
        case "[", False if token[1:2] != "^":
            return [f"[{anything}{token[1:]}"], []
        case "+", False:
            return ["*" + token[1:]], []
        case "{", False:
            return ["*"], []
        case "^" | "$", False:
            return [""], []
        case "*", False:
            return [], ["+" + token[1:]]
        case "?", False:
            return [], [""]
    return [], []


def edits(source: str, is_raw: bool) -> Iterator[tuple[int, int, str]]:
    """Yield the start and end of each in bytes, and its text. Those that let more match come first."""
    tokens = list(_TOKEN.finditer(source))
    for way in (0, 1):
        for token in tokens:
            start, end = (len(source[:each].encode()) for each in token.span())
            yield from ((start, end, each) for each in _repairs(token[0], r"\S" if is_raw else r"\\S")[way])
