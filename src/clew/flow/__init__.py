"""Control-flow graphs, dataflow and static slices of source, on the standard `ast`.

    >>> import ast
    >>> tree = ast.parse("if wet: coat = find()\\nwear(coat)")
    >>> build(tree)[tree].entry.edges
    {coat = find(): <EdgeKind.TRUE: 2>, wear(coat): <EdgeKind.FALSE: 4>}
    >>> [use.id for use in analyze(tree).possibly_unbound]
    ['wet', 'find', 'wear', 'coat']

A body is lowered to exact *steps*. The public graph merges them into one node for each piece of syntax, and dataflow
splits them into *atoms*. Every call is taken to return or raise, assertions are taken to be on, and nothing is known
of what `exec` or `import *` binds.
"""

from clew.flow._analysis import Analysis, analyze
from clew.flow._building import AstToCfg, GraphBuilder
from clew.flow._graph import EdgeKind, Graph, Node, build
from clew.flow._slicer import StaticSlice, static_slice
from clew.flow._visitor import GraphVisitor

__all__ = [
    "Analysis",
    "AstToCfg",
    "EdgeKind",
    "Graph",
    "GraphBuilder",
    "GraphVisitor",
    "Node",
    "StaticSlice",
    "analyze",
    "build",
    "static_slice",
]
