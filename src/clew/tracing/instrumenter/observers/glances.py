"""Find the assertions that ask only whether there is a value, or of what type. They would pass with almost any."""

import ast
import re
import sys
from contextlib import nullcontext, suppress
from functools import lru_cache
from io import FileIO

_LIKELY = re.compile(rb"assert\b.*(is not None|isinstance)")
_TRIVIAL = re.compile(rb"\s*assert\s+([\w.]+ is (not )?None|(not )?(isinstance|hasattr|callable)\()")
_SEARCHES = frozenset(("match", "fullmatch", "search"))
"""Whether these give None is all that they have to say."""


def _is_search(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _SEARCHES


def _is_glance(test: ast.expr, matches: set[str]) -> bool:
    match test:
        case ast.BoolOp(ast.And(), parts):
            return all(_is_glance(each, matches) for each in parts)
        case ast.Compare(value, [ast.IsNot()], [ast.Constant(None)]):
            return not _is_search(value) and ast.unparse(value) not in matches
        case ast.Call(ast.Name("isinstance")):
            return True
    return False


@lru_cache(1)
def _lines_in(source: bytes) -> frozenset[int]:
    warnings = sys.modules.get("warnings")  # in a traced command, the program's is not the one that clew imported
    with warnings.catch_warnings(action="ignore") if warnings else nullcontext():
        nodes = list(ast.walk(ast.parse(source))) if _LIKELY.search(source) else []
    matches = {
        ast.unparse(each.targets[0]) for each in nodes if isinstance(each, ast.Assign) and _is_search(each.value)
    }
    glances = (each for each in nodes if isinstance(each, ast.Assert) and _is_glance(each.test, matches))
    return frozenset(line for each in glances for line in range(each.lineno, (each.end_lineno or 0) + 1))


def glancing_lines(filename: str) -> frozenset[int]:
    """They are found in the source, as pytest leaves little of their shape in the bytecode."""
    with suppress(OSError, SyntaxError, ValueError), FileIO(filename) as file:
        return _lines_in(file.readall())
    return frozenset()


@lru_cache(64)
def trivial_lines(filename: str) -> frozenset[int]:
    """Return the like in a library, which most often has them for a type checker. It is too large to parse."""
    with suppress(OSError, ValueError), FileIO(filename) as file:
        return frozenset(number for number, line in enumerate(file.readall().splitlines(), 1) if _TRIVIAL.match(line))
    return frozenset()
