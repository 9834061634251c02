"""Checking graphs against real runs: a probe before each node records which node ran last in the same frame."""

import ast
import contextlib
import sys

from clew.flow import EdgeKind, build


class Recording:
    """A program with probes, and the steps from node to node that its runs have taken."""

    def __init__(self, source, filename="<recorded>", **options):
        self.graphs = build(tree := ast.parse(source, filename), **options)
        probed = ast.parse(source, filename)
        twins = dict(zip(ast.walk(tree), ast.walk(probed), strict=True))
        self.nodes = [
            node
            for root, graph in self.graphs.items()
            if not isinstance(root, ast.Lambda)
            for node in graph.index.values()
        ]
        probes = _Probes({twins[node.ast_node]: number for number, node in enumerate(self.nodes)})
        self.code = compile(ast.fix_missing_locations(probes.visit(probed)), filename, "exec", dont_inherit=True)
        self._last = {}
        self._steps = set()

    def run(self, namespace):
        namespace["__step__"] = self._step
        with contextlib.suppress(SystemExit):
            exec(self.code, namespace)
        return namespace

    def _step(self, number):
        frame = id(sys._getframe(1))
        if number is not None and self._last[frame] not in (None, number):
            self._steps.add((self._last[frame], number))
        self._last[frame] = number

    @property
    def steps(self):
        """The edges taken. An iterator that raises has no probe, so the loop's own node is put back in."""
        steps = set()
        for source, target in ((self.nodes[source], self.nodes[target]) for source, target in self._steps):
            loops = [node for node, kind in source.edges.items() if EdgeKind.BACK in kind and _raises_to(node, target)]
            steps |= (
                {(source, target)} if target in source.next or not loops else {(source, loops[0]), (loops[0], target)}
            )
        return steps

    def missing(self):
        """Describe the steps that are not edges."""
        return sorted(
            f"{_place(source)} -> {_place(target)}" for source, target in self.steps if target not in source.next
        )


def _raises_to(node, target):
    is_loop = any(getattr(statement, "iter", None) is node.ast_node for statement in node.graph.stmt_next)
    return is_loop and node.edges.get(target, EdgeKind.NEXT) & (EdgeKind.EXCEPTION | EdgeKind.SWALLOWED)


def _place(node):
    return f"line {getattr(node.ast_node, 'lineno', '?')}: {node!r}"


class _Probes(ast.NodeTransformer):
    def __init__(self, numbers):
        self.numbers = numbers

    def probe(self, node):
        return ast.Call(ast.Name("__step__", ast.Load()), [ast.Constant(self.numbers.get(node))], [])

    def statement(self, node):
        return ast.Expr(self.probe(node))

    def before(self, node, expression):
        return ast.copy_location(ast.BoolOp(ast.Or(), [self.probe(node), expression]), expression)

    def visit(self, node):
        if isinstance(node, ast.expr):
            return self.before(node, node) if node in self.numbers else node
        # A docstring and the future imports have to stay first.
        preamble = []
        if has_graph := isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            while node.body and _comes_first(node.body[0], preamble):
                preamble.append(node.body.pop(0))
        loop = getattr(node, "iter", None)
        self.generic_visit(node)
        match node:
            case _ if has_graph:
                started = [None, *([node.args] if hasattr(node, "args") else []), *preamble]
                node.body[:0] = [*preamble, *map(self.statement, started)]
            case ast.For() | ast.AsyncFor():
                node.body.insert(0, self.statement(loop))
                node.orelse.insert(0, self.statement(loop))
            case ast.withitem():
                node.context_expr = self.before(node, node.context_expr)
            case ast.ExceptHandler(type=None):
                node.body.insert(0, self.statement(node))
            case ast.ExceptHandler():
                node.type = self.before(node, node.type)
            case ast.match_case():
                return [ast.match_case(ast.MatchAs(), self.probe(node), [ast.Pass()]), node]
        return [self.statement(node), node] if isinstance(node, ast.stmt) and node in self.numbers else node


def _comes_first(statement, preamble):
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    return not preamble and isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
