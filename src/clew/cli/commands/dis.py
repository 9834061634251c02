"""`clew dis`: show the bytecode of a file by block, without running it."""

import argparse
from types import CodeType
from typing import NamedTuple

from clew.cli.output import Output
from clew.cli.target import read_target
from clew.errors import ClewError
from clew.report.diagram import FORMATS

_EXAMPLES = """\
examples:
  clew dis shop.py                                     the module and all the code in it
  clew dis shop.py:Cart.total                          one method
  clew dis shop.py:checkout --format svg -o graph.svg  a picture
"""


class Request(NamedTuple):
    target: str
    format: str
    output: str | None


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.description = (
        "Show bytecode by block, with handlers and stack depths beside the source. The file is not run."
    )
    parser.epilog = _EXAMPLES
    parser.add_argument("target", metavar="FILE[:QUALNAME]", help="a file, and a function, a class or <module> in it")
    parser.add_argument(
        "--format", choices=("text", *FORMATS), default="text", help="default: text; svg needs Graphviz"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    return Request(**vars(parser.parse_args(arguments)))


def run(request: Request) -> int:
    # On a version of Python whose bytecode is unknown this import is a ClewError, which only `run` may raise.
    from clew.report.code.listing import render

    target = read_target(request.target)
    output = Output(request.output, inputs=[target.path])
    try:
        module = compile(target.text, target.path, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ClewError.in_source(target.path, error) from None

    codes, by_name = [], dict[str, list[CodeType]]()
    unvisited = [module]
    while unvisited:
        codes.append(code := unvisited.pop())
        by_name.setdefault(code.co_qualname, []).append(code)
        unvisited += [constant for constant in reversed(code.co_consts) if isinstance(constant, CodeType)]
    text = render(target.choose(by_name) if target.qualname else codes, target.text, request.format)
    output.write(text, is_document=request.format != "text")
    return 0
