"""The statements of a file, and its text without some of them. What is left keeps its own formatting."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from clew.slicing.instructions import Extent

__all__ = ["Statement", "Statements", "own_nodes"]

Statement = ast.stmt | ast.ExceptHandler | ast.match_case
"""A compound statement stands for its header alone."""

_SUITES = ("body", "handlers", "cases", "orelse", "finalbody")
_ENCODING_DECLARATION = re.compile(r"\s*#.*?coding[:=]")


def own_nodes(statement: Statement) -> Iterator[ast.AST]:
    """Yield a statement and its nodes, but not the statements inside it."""
    yield statement
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, Statement):
            yield from ast.walk(child)


def _suites(node: ast.AST) -> Iterator[tuple[str, list[Statement]]]:
    return ((name, suite) for name in _SUITES if (suite := getattr(node, name, None)))


def _last_line(statement: Statement) -> int:
    return (statement.body[-1] if isinstance(statement, ast.match_case) else statement).end_lineno or 0


class Statements:
    def __init__(self, text: str) -> None:
        self._lines = ["", *text.split("\n")]
        self._tree = ast.parse(text)
        self.all: list[Statement] = []
        """In the order of the source."""
        self.parent: dict[Statement, Statement | None] = {}
        work: list[tuple[Statement, Statement | None]] = [(each, None) for each in reversed(self._tree.body)]
        while work:
            statement, self.parent[statement] = work.pop()
            self.all.append(statement)
            work += reversed([(each, statement) for _, suite in _suites(statement) for each in suite])
        self._on: dict[int, list[Statement]] = defaultdict(list)
        for statement in self.all:
            for line in self.own_lines(statement):
                self._on[line].append(statement)

    def _first_line(self, statement: Statement) -> int:
        """The tree has no position for a `case` or an `@`, which may be on a line before what follows it."""
        if isinstance(statement, ast.match_case):
            line, opening = statement.pattern.lineno, "case"
        elif decorators := getattr(statement, "decorator_list", None):
            line, opening = decorators[0].lineno, "@"
        else:
            return statement.lineno
        while not self._lines[line].lstrip().startswith(opening):
            line -= 1
        return line

    def _shares_line(self, statement: Statement) -> bool:
        """Whether something comes before it on its first line."""
        is_simple = isinstance(statement, ast.stmt) and not any(_suites(statement))
        return is_simple and bool(self._lines[statement.lineno].encode()[: statement.col_offset].strip())  # type: ignore[union-attr]

    def own_lines(self, statement: Statement) -> range:
        """Return a statement's lines, or those of its header."""
        inner = next((suite[0] for _, suite in _suites(statement)), None)
        last = self._first_line(inner) - (not self._shares_line(inner)) if inner else _last_line(statement)
        return range(self._first_line(statement), last + 1)

    def at(self, extent: Extent) -> Statement | None:
        """Return a statement that has this part of the source on one of its own lines."""
        return next(iter(self._on[extent.line]), None)

    def on_same_lines(self, statement: Statement) -> set[Statement]:
        """Lines stay or go whole, so these share a statement's fate."""
        return {each for line in self.own_lines(statement) for each in self._on[line]}

    def enclosing(self, statement: Statement, kinds: tuple[type, ...]) -> Statement | None:
        outer = self.parent[statement]
        while outer and not isinstance(outer, kinds):
            outer = self.parent[outer]
        return outer

    def loop_of(self, jump: Statement, loops: tuple[type, ...]) -> Statement | None:
        """A jump in the `else` of a loop belongs to the loop around that."""
        inner, outer = jump, self.parent[jump]
        while outer and not (isinstance(outer, loops) and inner in getattr(outer, "body", ())):
            inner, outer = outer, self.parent[outer]
        return outer

    def text_with(self, kept: Collection[Statement]) -> str:
        """Return the text with these statements alone, to be written as UTF-8. They must include their parents."""
        lines: dict[int, str] = dict(enumerate(self._lines[1:], 1))
        has_shebang = self._lines[1].startswith("#!")
        self._cut_suite(self._tree.body, kept, lines, has_shebang)
        for statement in kept:
            floor = self._first_line(statement)
            for name, suite in _suites(statement):
                is_optional = name == "orelse" or (name == "finalbody" and bool(getattr(statement, "handlers", ())))
                if any(each in kept for each in suite):
                    self._cut_suite(suite, kept, lines, floor)
                elif is_optional:
                    _remove(lines, floor + 1, _last_line(suite[-1]))
                else:
                    self._cut_suite(suite, kept, lines, floor)
                    first = self._lines[self._first_line(suite[0])]
                    lines[self._first_line(suite[0])] = first[: len(first) - len(first.lstrip())] + "pass"
                floor = _last_line(suite[-1])
        text = [lines[number] for number in sorted(lines)]
        while text and not text[0].strip():
            del text[0]
        for index in (0, 1):
            text[index : index + 1] = ["#" if _ENCODING_DECLARATION.match(each) else each for each in text[index:][:1]]
        return "\n".join(text).rstrip("\n") + "\n"

    def _cut_suite(
        self, suite: Sequence[Statement], kept: Collection[Statement], lines: dict[int, str], floor: int
    ) -> None:
        """A statement goes with the comments and blank lines above it, but two paragraphs stay apart."""
        gap, has_kept = None, False
        for statement in suite:
            first = start = self._first_line(statement)
            while start - 1 > floor and self._lines[start - 1].lstrip()[:1] in ("", "#"):
                start -= 1
            blank = next((line for line in range(start, first) if not self._lines[line].strip()), None)
            if statement not in kept:
                _remove(lines, start, _last_line(statement))
                gap = gap or blank
            else:
                if gap and has_kept and not blank:
                    lines[gap] = ""
                gap, has_kept = None, True
            floor = _last_line(statement)


def _remove(lines: dict[int, str], first: int, last: int) -> None:
    for number in range(first, last + 1):
        lines.pop(number, None)
