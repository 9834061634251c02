import ast
import doctest
import subprocess
from xml.etree import ElementTree

import pytest

import clew.flow
from clew.flow import GraphVisitor, build
from tests.flow.programs import sections

EDGES = sections("edges.txt")


def graph_of(source, **options):
    tree = ast.parse(source)
    return build(tree, **options)[tree.body[0]]


def line_of(node):
    syntax = node.ast_node
    return getattr(getattr(syntax, "context_expr", None) or getattr(syntax, "pattern", syntax), "lineno", 1)


def shown(nodes):
    return [repr(node) for node in nodes]


def test_the_package_example():
    assert doctest.testmod(clew.flow) == (0, 4)


@pytest.mark.parametrize("title", EDGES)
def test_exact_edges(title):
    lines = enumerate(EDGES[title].splitlines(), 1)
    expected = {number: line.partition("#")[2].split() for number, line in lines if "#" in line}
    graph = graph_of(EDGES[title], implicit_exceptions=not title.endswith("explicitly"))
    actual = {}
    for node in graph.index.values():
        edges = [f"{line_of(target)}:{kind}".replace(", ", "+") for target, kind in node.edges.items()]
        actual[line_of(node)] = [edge.removesuffix(":next") for edge in edges] + ["exit"] * (node in graph.exit)
        assert node.prev == {other for other in graph.index.values() if node in other.next}
    assert actual == expected
    assert shown(graph.unreachable) == ["dead()"] * EDGES[title].count("dead()")


def test_every_body_has_a_graph():
    tree = ast.parse("class C:\n async def f(self, g=lambda: lambda: 0):\n  for x[lambda: 1] in y: pass")
    kinds = ["Module", "ClassDef", "AsyncFunctionDef", "Lambda", "Lambda", "Lambda"]
    assert [type(root).__name__ for root in build(tree)] == kinds
    assert [graph.ast_node for graph in build(tree.body[0].body[0]).values()] == list(build(tree))[2:]


def test_the_index_is_in_source_order():
    source = "def f(a):\n try:\n  with b as c, d: e\n except E as g: h\n else: i\n finally:\n  for j in k: return"
    graph = graph_of(source)
    assert shown(graph.index.values()) == ["(a)", "b as c", "d", "e", "except E as g", "h", "i", "k", "return"]
    assert all(node.ast_node is syntax for syntax, node in graph.index.items())
    assert graph.entry.ast_node is graph.ast_node.args


def test_an_empty_module_has_one_node():
    (graph,) = build(ast.parse("")).values()
    assert set(graph.index.values()) == graph.exit == {graph.entry}


def test_error_holds_the_raise_statements():
    graph = graph_of("def f():\n try: raise A\n except: raise B")
    assert shown(graph.error) == ["raise A", "raise B"]
    assert shown(graph.exit) == ["raise B"]


def test_edges_across_the_borders_of_statements():
    graph = graph_of("def f():\n a\n while b:\n  if c: break\n  elif d: continue\n  e\n g")
    borders = {
        ast.unparse(statement.test): (shown(graph.stmt_prev[statement]), shown(graph.stmt_next[statement]))
        for statement in graph.stmt_next
    }
    assert borders == {"b": (["a"], ["g"]), "c": (["b"], ["b", "e", "g"]), "d": (["c"], ["b", "e"])}


def test_dominators_and_control_dependence():
    graph = graph_of("def f():\n if a: raise E\n while b:\n  c\n d\n return\n if dead: x")
    assert str(dict(graph.dominators)) == "{(): None, a: (), raise E: a, b: a, c: b, d: b, return: d}"
    assert str(dict(graph.post_dominators)) == "{(): a, a: None, raise E: None, b: d, c: b, d: return, return: None}"
    branches = {repr(node): shown(branches) for node, branches in graph.control_dependence.items() if branches}
    assert branches == {"raise E": ["a"], "b": ["a", "b"], "c": ["b"], "d": ["a"], "return": ["a"]}


def test_a_graph_cannot_be_changed():
    graph = graph_of("def f(): pass")
    for owner, name in [(graph, "entry"), (graph, "stmt_next"), (graph.entry, "next"), (graph.entry, "ast_node")]:
        with pytest.raises(AttributeError):
            setattr(owner, name, None)
    with pytest.raises(TypeError):
        graph.index[None] = None


@pytest.mark.parametrize(
    "source",
    [
        "pass\nbreak",
        "while a:\n def f(): continue",
        "for a in b: pass\nelse: break",
        "def f():\n class C: return",
        "def f():\n while a:\n  try: pass\n  except* E: break",
        "def f():\n try: pass\n except* E:\n  while a: return",
    ],
)
def test_a_misplaced_jump_is_refused_as_python_refuses_it(source):
    with pytest.raises(SyntaxError) as expected:
        compile(source, "", "exec")
    with pytest.raises(SyntaxError) as actual:
        build(ast.parse(source))
    assert (actual.value.msg, actual.value.lineno) == (expected.value.msg, expected.value.lineno)


def test_only_a_body_has_a_graph():
    with pytest.raises(TypeError, match="not str"):
        build("x = 1")


@pytest.mark.graphviz
def test_as_dot_keeps_the_text():
    code = r"""print('"\\N', a & lt)"""
    dot = graph_of(f"def f():\n if a: {code}").as_dot()
    svg = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True).stdout
    assert [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")] == ["()", "a", code, "true"]


def test_long_and_deep_code_needs_no_recursion():
    branches = "".join(f" elif x == {n}: y = {n}\n" for n in range(1000))
    tree = ast.parse(f"def f(x):\n if x: y = {' + '.join(['x'] * 1000)}\n{branches} return y")
    analysis = clew.flow.analyze(tree)
    graph = analysis.graphs[tree.body[0]]
    assert {len(nodes) for nodes in graph.stmt_next.values()} == {1}
    assert len(analysis.definitions(tree.body[0].body[-1].value)) == 1001
    assert graph.as_dot().count("->") == 3 * 1001 + 1


def test_finally_within_finally_does_not_multiply_without_bound():
    levels = "".join(f"{' ' * n}try:\n{' ' * n} if a: return\n{' ' * n}finally:\n" for n in range(1, 40))
    graph = graph_of(f"def f():\n{levels}{' ' * 40}last()")
    assert shown(graph.exit) == ["last()"]


class Ancestors(GraphVisitor):
    """Finds the nodes from which the walk can come to each."""

    def __init__(self, graph, behind):
        self.behind = behind
        super().__init__(graph)

    def init_state(self, node):
        return set()

    def visit_node(self, node):
        self.in_[node] = set().union(*(self.out[other] for other in getattr(node, self.behind)))
        old, self.out[node] = self.out[node], self.in_[node] | {repr(node)}
        return old != self.out[node]


def test_a_visitor_runs_to_a_fixed_point_either_way():
    graph = graph_of("def f():\n while a:\n  if b:\n   while 1: pass\n return\n dead")
    forward, reverse = Ancestors(graph, "prev"), Ancestors(graph, "next")
    forward.visit_forward()
    reverse.visit_reverse()
    loop, endless = {"a", "b"}, {"1", "pass"}
    before = [set(), *[{"()", *loop}] * 2, *[{"()", *loop, *endless}] * 2, {"()", *loop}, set()]
    assert list(forward.in_.values()) == before
    assert list(reverse.in_.values()) == [*[{"return", *loop, *endless}] * 3, endless, endless, set(), set()]
    assert shown(filter(forward.can_ignore, graph.index.values())) == ["pass"]
    forward.reset()
    assert not any(forward.out.values())


def test_a_visitor_that_reports_no_change_still_sees_every_reachable_node_once():
    class Listing(Ancestors):
        def visit_node(self, node):
            self.behind.append(repr(node))
            return False

    graph = graph_of("def f():\n a\n while 1: b\n dead")
    forward, reverse = Listing(graph, []), Listing(graph, [])
    forward.visit_forward()
    reverse.visit_reverse()
    assert forward.behind == ["()", "a", "1", "b"]
    assert sorted(reverse.behind) == sorted(forward.behind)
