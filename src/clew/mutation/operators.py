"""The changes to try in a file.

A *mutation* is a mistake that a suite should notice; these are the usual operators of mutation testing. A *repair* may
undo a mistake, so there are many more: whatever one token could have been instead. Each is an edit of the text, so that
it can be shown, and written to the file, just as it was tried.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from clew.mutation import patterns
from clew.mutation.changes import Change, Function, Position, Text
from clew.mutation.loading import FLIP
from clew.slicing.masking import masked

_Edit = tuple[Position, Position, str]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SKIPPABLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Raise, ast.Delete, ast.Break, ast.Continue)
_INERT_FIELDS = ("annotation", "returns", "type_params", "pattern")
"""What is in these does not run, or is not an expression."""
_OPAQUE = ("JoinedStr", "TemplateStr", "TypeAlias")
"""Before Python 3.12, the parts of an f-string have no true positions."""
_DECLARATIONS = ("cast", "TypeVar", "ParamSpec", "NewType", "getLogger")
"""Their first argument changes nothing."""
_CODECS = ("utf-8", "utf8", "ascii", "latin-1", "latin1")


def _table(text: str) -> dict[str, list[str]]:
    """Each entry is a word, and then what it may become."""
    entries = ([word.replace("_", " ") for word in entry.split()] for entry in text.split(","))
    return {word: others for word, *others in entries}


_MUTATIONS = _table("""
    < <= >=, <= < >, > >= <=, >= > <, == !=, != ==, is is_not, is_not is, in not_in, not_in in, and or, or and,
    + -, - +, * /, / *, // /, % /, ** *, @ *, << >>, >> <<, & |, | &, ^ &,
    += -= =, -= += =, *= /= =, /= *= =, //= /= =, %= /= =, |= &= =, &= |= =, ^= &= =, <<= >>= =, >>= <<= =,
    break continue, continue break, min max, max min, any all, all any, deepcopy copy, lower upper, upper lower,
    lstrip rstrip, rstrip lstrip, find rfind, rfind find, rindex index, ljust rjust, rjust ljust, rsplit split,
    split rsplit, partition rpartition, rpartition partition, removeprefix removesuffix, removesuffix removeprefix
""")
_REPAIRS = _table("""
    < > == !=, <= >= == !=, > < == !=, >= <= == !=, == <= >= is in, != < > is_not, is ==, is_not !=, in ==, not_in !=,
    + * //, - * //, * + - // **, / // - +, // * %, % // *, & ^, | ^, ^ |, += *=, *= +=, /= //=, //= %=,
    strip lstrip rstrip, lstrip strip, rstrip strip, startswith endswith, endswith startswith, append extend,
    extend append, match search fullmatch, search match, int float round, float int, keys values, values keys,
    floor ceil, ceil floor, sorted list
""")
_CONVERSIONS = ("abs({})", "str({})", "{}.strip()", "{}.lower()")
_SHORT_TEXT = 4
_OPERATOR = re.compile(r"(?:[\s()\\]|#.*)*(is +not|not +in|[a-z]+|[^\s\w()\\#]+)")


def _start(node: Any) -> Position:
    return node.lineno, node.col_offset


def _end(node: Any) -> Position:
    return node.end_lineno, node.end_col_offset


def _put(node: ast.AST, *texts: object) -> Iterator[_Edit]:
    return ((_start(node), _end(node), str(text)) for text in texts)


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _is_none(node: ast.AST | None) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def _is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and type(node.value) is str)


def _is_inert(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None) | ast.Assert():
            return True
        case ast.Assign([ast.Name(name)]):
            return name.startswith("__") and name.endswith("__")
    return False


def _is_value(node: ast.AST) -> bool:
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return isinstance(node, ast.expr) and is_read and not isinstance(node, ast.Starred | ast.Slice)


def _variables(definition: ast.AST) -> set[str]:
    nodes = list(ast.walk(definition))
    parameters = {each.arg for each in nodes if isinstance(each, ast.arg)} - {"self", "cls"}
    return parameters | {each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def _conditions(node: ast.AST) -> list[ast.expr]:
    tests = [node.test] if isinstance(node, ast.If | ast.While | ast.IfExp) else getattr(node, "ifs", [])
    return [each for each in tests if not isinstance(each, ast.Constant) and _name(each) != "TYPE_CHECKING"]


class _Place(NamedTuple):
    node: ast.AST
    header: str
    """That of the innermost class around it, which decides how its private names are spelled."""
    definition: ast.FunctionDef | ast.AsyncFunctionDef | None
    function: Function | None


def _inside(place: _Place) -> Iterator[_Place]:
    """Yield the parts of a node that are worth changing."""
    node = place.node
    for field, value in ast.iter_fields(node) if type(node).__name__ not in _OPAQUE else ():
        inner, parts = place, value if isinstance(value, list) else [value]
        if field == "body" and isinstance(node, ast.ClassDef):
            inner = place._replace(header=f"class {node.name}:")
        elif field == "body" and isinstance(node, _FUNCTIONS) and not place.function:
            first = min(_start(each)[0] for each in (node, *node.decorator_list))
            function = Function(place.header if node.col_offset else "", first, _end(node)[0])
            inner = place._replace(definition=node, function=function)
        elif field == "args" and isinstance(node, ast.Call) and _name(node.func) in _DECLARATIONS:
            parts = parts[1:]
        if field not in _INERT_FIELDS:
            yield from (
                inner._replace(node=each) for each in parts if isinstance(each, ast.AST) and not _is_inert(each)
            )


def _own_lines(node: ast.AST) -> range:
    """Return those where a change that is made to a node may start."""
    parts = _conditions(node) if isinstance(node, ast.If | ast.While | ast.comprehension) else [node]
    if not parts or not hasattr(parts[0], "lineno") or isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        return range(0)
    return range(_start(parts[0])[0], _end(parts[-1])[0] + 1)


class Source:
    """A file, and the changes that start on each of its lines."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.shown = path, Text(text), Text(masked(text))
        self._tree = ast.parse(text)
        self._places: dict[int, list[_Place]] = defaultdict(list)
        """The nodes that have a part on each line, outermost first."""
        work = [_Place(self._tree, "if 1:", None, None)]
        for place in work:
            work += _inside(place)
            for line in _own_lines(place.node):
                self._places[line].append(place)

    def _text(self, node: ast.AST) -> str:
        return self.text.between(_start(node), _end(node))

    def _atom(self, node: ast.AST) -> str:
        is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant)
        return self._text(node) if is_atom and _start(node)[0] == _end(node)[0] else f"({self._text(node)})"

    def _changes(self, line: int, edits: Iterable[tuple[_Place, _Edit]]) -> list[Change]:
        """One that would repeat a secret is left out."""
        found = []
        for place, (start, end, replacement) in edits:
            if start[0] == line and replacement != (old := self.text.between(start, end)):
                is_secret = old != self.shown.between(start, end) and any(each in replacement for each in "'\"")
                found += [Change(self.path, start, end, replacement, place.function)] * (not is_secret)
        return list(dict.fromkeys(found))

    def mutations(self, line: int) -> list[Change]:
        """The most telling come first."""
        operators = (self._skips, self._forced, self._swapped_words, self._constants, self._lost_values)
        return self._changes(
            line, ((at, each) for op in operators for at in self._places[line] for each in op(at.node))
        )

    def repairs(self, line: int) -> list[Change]:
        """Those that are not mutations."""
        places = self._places[line]
        edits = [(at, each) for at in places for each in (*self._words(at.node, _REPAIRS), *self._reshaped(at.node))]
        edits += ((at, each) for at in places for each in (*self._renamed(at), *self._converted(at)))
        return self._changes(line, edits)

    def pattern_repairs(self, line: int) -> list[Change]:
        """Return the changes to the line's regular expressions. The first lets one match anything."""
        strings = (at for at in self._places[line] if _is_string(at.node) and patterns.is_pattern(self._text(at.node)))
        return self._changes(line, ((at, each) for at in strings for each in self._pattern_edits(at.node, line)))

    def _pattern_edits(self, node: ast.AST, line: int) -> Iterator[_Edit]:
        yield from _put(node, '".*"')
        start, end = max(_start(node), (line, 0)), min(_end(node), (line + 1, -1))
        for first, last, text in patterns.edits(
            self.text.between(start, end), bool(re.match("f?r", self._text(node), re.I))
        ):
            yield (line, start[1] + first), (line, start[1] + last), text

    def flips(self, line: int, execution: int) -> list[Change]:
        """Return, for each condition, the change that sends one execution the other way."""
        tests = ((at, each) for at in self._places[line] for each in _conditions(at.node))
        edits = ((at, edit) for at, each in tests for edit in _put(each, f"{FLIP}(({self._text(each)}), {execution})"))
        return self._changes(line, edits)

    def counter(self, line: int) -> Change | None:
        """Return a change that only counts the executions of a line, if it is in a function."""
        for place in self._places[line]:
            if place.function and _is_value(node := place.node) and _start(node)[0] == line:
                counted = f"({FLIP}(0, 0) or ({self._text(node)}))"
                return Change(self.path, _start(node), _end(node), counted, place.function)
        return None

    def condition_around(self, change: Change) -> Change | None:
        """Return the condition of the `if` or `while` that a change in a function is part of, as a change to itself."""
        for node in (each.node for each in self._places[change.line] if change.function):
            if isinstance(node, ast.If | ast.While) and _start(node.test) <= change.start <= change.end <= _end(
                node.test
            ):
                return change._replace(start=_start(node.test), end=_end(node.test), replacement=self._text(node.test))
        return None

    def _skips(self, node: ast.AST) -> Iterator[_Edit]:
        if isinstance(node, (*_SKIPPABLE, ast.Return)):
            yield from _put(node, "pass")

    def _forced(self, node: ast.AST) -> Iterator[_Edit]:
        for test in _conditions(node):
            yield from _put(test, False, *[True] * (not isinstance(node, ast.While)))
        if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
            sign = re.match(r"(not|.) *", self._text(node))
            yield _start(node), (node.lineno, node.col_offset + len(sign[0] if sign else "")), ""

    def _swapped_words(self, node: ast.AST) -> Iterator[_Edit]:
        return self._words(node, _MUTATIONS)

    def _words(self, node: ast.AST, table: dict[str, list[str]]) -> Iterator[_Edit]:
        operands: list[ast.expr] = []
        match node:
            case ast.Compare(left, _, rest):
                operands = [left, *rest]
            case ast.BoolOp(_, values):
                operands = values
            case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
                operands = [left, right]
            case ast.Break() | ast.Continue():
                yield from _put(node, *table.get(self._text(node), ()))
            case ast.Call(function):
                (line, column), name = _end(function), _name(function)
                if name.endswith("split") and len(node.args) + len(node.keywords) < 2:  # either end gives the same
                    return
                yield from (((line, column - len(name)), (line, column), each) for each in table.get(name, ()))
        for left, right in pairwise(operands):
            if found := _OPERATOR.match(self.text.between(_end(left), _start(right))):
                *above, before = found[0].encode().split(b"\n")
                line, column = _end(left)[0] + len(above), len(before) + (0 if above else _end(left)[1])
                yield from (((line, column - len(found[1])), (line, column), each) for each in table.get(found[1], ()))

    def _constants(self, node: ast.AST) -> Iterator[_Edit]:
        match node:
            case ast.Constant(bool(truth)):
                yield from _put(node, not truth)
            case ast.Constant(int(number) | float(number)) if abs(number) < 2**53:
                yield from _put(node, number + 1)
            case ast.Constant(str() | bytes()) | ast.JoinedStr():
                if opening := re.match(r"""[a-zA-Z]*('''|\"\"\"|'|")""", self._text(node)):
                    inside = node.lineno, node.col_offset + opening.end()
                    yield inside, inside, "XX"
                if (
                    isinstance(node, ast.Constant)
                    and isinstance(text := node.value, str)
                    and text.lower() not in _CODECS
                ):
                    yield from _put(node, *(repr(each) for each in (text.upper(), text.lower()) if each != text))

    def _lost_values(self, node: ast.AST) -> Iterator[_Edit]:
        match node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.Lambda(body=value):
                yield from _put(value, '""' if _is_none(value) else None)
            case ast.Call(function, positional, keywords) if _name(function) not in _DECLARATIONS:
                arguments: list[Any] = sorted([*positional, *keywords], key=_start)
                for each in (*positional, *(each.value for each in keywords if each.arg)):
                    if not isinstance(each, ast.Starred | ast.GeneratorExp) and not _is_none(each):
                        yield from _put(each, None)
                for each, following in pairwise(arguments):
                    if not re.search("[()]", self.text.between(_end(each), _start(following))):
                        yield _start(each), _start(following), ""
                is_default = _name(function) in ("get", "pop") and len(arguments) == 2 and _is_none(arguments[1])
                if arguments and not is_default and not isinstance(arguments[-1], ast.GeneratorExp):
                    shares_line = len(arguments) > 1 and _end(arguments[-2])[0] == arguments[-1].lineno
                    start = _end(arguments[-2]) if shares_line else _start(arguments[-1])
                    yield start, (_end(node)[0], _end(node)[1] - 1), ""

    def _reshaped(self, node: ast.AST) -> Iterator[_Edit]:
        for test in _conditions(node):
            yield from _put(test, f"not ({self._text(test)})")
        match node:
            case ast.BoolOp(operator, operands):
                yield from (edit for each in operands for edit in _put(each, isinstance(operator, ast.And)))
            case ast.Constant(int(number)) if abs(number) < 2**53 and not isinstance(number, bool):
                yield from _put(node, number - 1, 0, 1)
            case ast.Constant(str(text)):
                shorter = (text[:at] + text[at + 1 :] for at in range(len(text) * (len(text) <= _SHORT_TEXT)))
                yield from _put(node, *(repr(each) for each in ("", " ", "\n", *shorter) if each != text))
            case ast.ExceptHandler(ast.expr() as caught):
                yield from _put(caught, "Exception")
            case ast.BinOp(left, arithmetic, right):
                one, other = self._atom(left), self._atom(right)
                yield from _put(node, one, other, ast.unparse(ast.BinOp(ast.Name(other), arithmetic, ast.Name(one))))
            case ast.Call(function, arguments):
                kept = [*arguments[:1], *([function.value] if isinstance(function, ast.Attribute) else [])]
                yield from _put(node, *(self._atom(each) for each in kept if not isinstance(each, ast.Starred)))
                for first, second in pairwise(arguments):
                    if not re.search("[()]", self.text.between(_end(first), _start(second))):
                        yield _start(first), _end(second), f"{self._text(second)}, {self._text(first)}"
            case ast.Slice(lower, upper):
                for each in (each for each in (lower, upper) if each and not isinstance(each, ast.Constant)):
                    yield from _put(each, f"{self._text(each)} + 1", f"{self._text(each)} - 1")
            case ast.Return(ast.expr() as value) | ast.Assign(value=value):
                yield from _put(value, None, True, False, 0, '""', [])

    def _converted(self, place: _Place) -> Iterator[_Edit]:
        """Missing code often puts a value in order, or in its usual form, before it is used."""
        match place.node, place.definition:
            case ast.For(iter=items) | ast.comprehension(iter=items) | ast.Call(ast.Name("enumerate"), [items]), _:
                yield from _put(items, *(f"{each}({self._atom(items)})" for each in ("sorted", "list")))
            case ast.Assign() | ast.Return() | ast.Expr() as node, ast.AST() as definition:
                names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name) and _is_value(each))
                for name in list(filter(_variables(definition).__contains__, dict.fromkeys(names)))[:2]:
                    forms = (each.format(name) for each in _CONVERSIONS)
                    yield from ((_start(node), _start(node), f"{name} = {each}; ") for each in forms)

    @cached_property
    def _attributes(self) -> dict[str, list[str]]:
        """Those that the file uses of each variable."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for each in ast.walk(self._tree):
            if isinstance(each, ast.Attribute):
                found[_name(each.value)][each.attr] = None
        return {name: list(attributes) for name, attributes in found.items()}

    def _renamed(self, place: _Place) -> Iterator[_Edit]:
        """A variable may be mistaken for one that is used near it, and an attribute for one that is spelled like it."""
        match place.node, place.definition:
            case ast.Name(name, ast.Load()) as node, ast.AST() as definition:
                nodes, bound = ast.walk(definition), _variables(definition)
                uses = sorted(
                    (abs(each.lineno - node.lineno), each.id if isinstance(each, ast.Name) else each.arg)
                    for each in nodes
                    if isinstance(each, ast.Name | ast.arg) and name in bound
                )
                yield from _put(node, *list(dict.fromkeys(each for _, each in uses if each in bound - {name}))[:6])
            case ast.Attribute(owner, name) as attribute, _:
                (line, column), others = _end(attribute), self._attributes[_name(owner)]
                for other in get_close_matches(name, others, 4, 0.3):
                    yield (line, column - len(name.encode())), (line, column), other
