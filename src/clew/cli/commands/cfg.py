"""`clew cfg`: show the control-flow graphs of a file, without running it."""

import argparse
from typing import NamedTuple

from clew.cli.output import Output
from clew.cli.target import read_target
from clew.errors import ClewError
from clew.flow import Graph, analyze, build
from clew.report.code.flow import FORMATS, describe, render
from clew.scopes import resolve

_EXAMPLES = """\
examples:
  clew cfg shop.py                                     every function, class and lambda, and the module
  clew cfg shop.py:Cart.total --live                   one method, with its live variables
  clew cfg shop.py:checkout --format svg -o graph.svg  a picture
"""


class Request(NamedTuple):
    target: str
    format: str
    output: str | None
    live: bool
    reaching: bool
    explicit_only: bool


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Request:
    parser.description = "Show the control-flow graphs of a Python file. The file is not run."
    parser.epilog = _EXAMPLES
    parser.add_argument("target", metavar="FILE[:QUALNAME]", help="a file, and a function, a class or <module> in it")
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text; svg needs Graphviz")
    parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    parser.add_argument("--live", action="store_true", help="show the variables that are live as each node starts")
    parser.add_argument("--reaching", action="store_true", help="show the definitions that reach each node, by line")
    parser.add_argument("--explicit-only", action="store_true", help="let only `raise` statements raise")
    return Request(**vars(parser.parse_args(arguments)))


def run(request: Request) -> int:
    target = read_target(request.target)
    output = Output(request.output, inputs=[target.path])
    implicit = not request.explicit_only
    try:
        analysis = analyze(target.tree, implicit_exceptions=implicit) if request.live or request.reaching else None
        graphs = list((analysis.graphs if analysis else build(target.tree, implicit_exceptions=implicit)).values())
    except SyntaxError as error:
        raise ClewError.in_source(target.path, error) from None

    # Lambdas share a name, and so do the getter and the setter of a property.
    scopes = resolve(target.tree)
    by_name: dict[str, list[Graph]] = {}
    for graph in graphs:
        by_name.setdefault(scopes[graph.ast_node].qualname, []).append(graph)
    live, reaching = (analysis if wanted else None for wanted in (request.live, request.reaching))
    listings = [
        describe(scopes[graph.ast_node].qualname, graph, live=live, reaching=reaching)
        for graph in (target.choose(by_name) if target.qualname else graphs)
    ]

    output.write(render(listings, request.format), is_document=request.format != "text")
    return 0
