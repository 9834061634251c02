"""What the HTML pages share: their templates, which extend `templates/base.html`, and highlighted source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

from clew.report.terminal import harmless

__all__ = ["Marked", "highlighted_lines", "render"]

# The first that matches is a token's class in base.css. Most tokens have none, which keeps a page small.
_CLASSES = (
    (Keyword.Constant, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (String, "s"),
    (Number, "n"),
    (Comment, "c"),
    (Name.Function, "d"),
    (Name.Class, "d"),
    (Name.Decorator, "d"),
)

_TEMPLATES = Environment(
    loader=PackageLoader("clew.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["harmless"] = harmless
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


class Marked(NamedTuple):
    """Characters of a line to put in a `<mark>`. The key becomes its `data-key`."""

    start: int
    end: int
    key: int = 0


def render(template: str, /, **values: object) -> str:
    """Fill in a template. The page is ASCII, so it is right in whatever encoding it is written."""
    return _TEMPLATES.get_template(template).render(values).encode("ascii", "xmlcharrefreplace").decode()


def highlighted_lines(text: str, marks: Mapping[int, Sequence[Marked]] | None = None) -> list[Markup]:
    """Return HTML for each of `text.split("\\n")`. `marks` are by line number, and do not overlap."""
    classes = [_class_of(kind) for _, kind, token in PythonLexer().get_tokens_unprocessed(text) for _ in token]
    lines, start = [], 0
    for number, line in enumerate(text.split("\n"), 1):
        characters = list(zip(harmless(line), classes[start : start + len(line)], strict=True))
        lines.append(Markup("".join(_with_marks(characters, (marks or {}).get(number, ())))))
        start += len(line) + 1
    return lines


@cache
def _class_of(kind: _TokenType) -> str:
    return next((name for family, name in _CLASSES if kind[: len(family)] == family), "")


def _with_marks(characters: Sequence[tuple[str, str]], marks: Iterable[Marked]) -> Iterator[str]:
    done = 0
    for start, end, key in sorted(marks):
        yield from _spans(characters[done:start])
        yield f'<mark data-key="{key:d}">{"".join(_spans(characters[start:end]))}</mark>'
        done = end
    yield from _spans(characters[done:])


def _spans(characters: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, run in groupby(characters, itemgetter(1)):
        text = escape("".join(map(itemgetter(0), run)))
        yield f'<span class="{name}">{text}</span>' if name else text
