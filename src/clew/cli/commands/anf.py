"""`clew anf`: print source in A-normal form."""

import argparse
import ast
import sys
import textwrap
import warnings
from typing import NamedTuple

from clew.anf import LeftInPlace, convert
from clew.cli.output import Output
from clew.cli.target import Target, read_target
from clew.errors import ClewError
from clew.files import Content
from clew.scopes import Kind, resolve

_EXAMPLES = """examples:
  clew anf shapes.py > converted.py
  clew anf shapes.py:Circle.area --no-cleanup
  clew anf shapes.py --explain
"""


class Request(NamedTuple):
    target: str
    explain: bool
    no_cleanup: bool
    output: str | None


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.description = "Print a file, function or class with every intermediate value named. The file is not run."
    parser.epilog = _EXAMPLES
    parser.add_argument("target", metavar="FILE[:QUALNAME]")
    parser.add_argument("--explain", action="store_true", help="end with comments on what was left in place, and why")
    parser.add_argument("--no-cleanup", action="store_true", help="leave out the code that deletes temporaries")
    parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    return Request(**vars(parser.parse_args(arguments)))


def run(request: Request) -> int:
    target = read_target(request.target)
    output = Output(request.output, Content.SOURCE, [target.path])
    _check(target)
    conversion = convert(target.tree, cleanup=not request.no_cleanup, only=_chosen(target))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1_000_000)  # `ast.unparse` recurses over whatever was left in place.
    try:
        lines = [ast.unparse(conversion.tree)]
        if request.explain:
            lines += list(map(_explain, conversion.left)) or ["# Nothing was left in place."]
    except ValueError as error:  # Before 3.12, `ast.unparse` cannot write every f-string.
        raise ClewError(f"{target.path}: cannot be written back as source: {error}") from None
    finally:
        sys.setrecursionlimit(limit)
    output.write("\n".join([*lines, ""]), is_document=True)
    return 0


def _check(target: Target) -> None:
    """Refuse what parses but is not Python, such as a `break` outside a loop."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(target.text, target.path, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ClewError.in_source(target.path, error) from None


def _chosen(target: Target) -> ast.stmt | None:
    if target.qualname is None:
        return None
    scopes = (scope for scope in resolve(target.tree).all if scope.kind in (Kind.FUNCTION, Kind.CLASS))
    return target.choose({scope.qualname: scope.node for scope in scopes if isinstance(scope.node, ast.stmt)})


def _explain(left: LeftInPlace) -> str:
    text = textwrap.shorten(ast.unparse(left.node), 80, placeholder=" ...")
    return (
        f"# line {left.node.lineno}, column {left.node.col_offset + 1}: `{text}` was left in place: {left.reason.value}"
    )
