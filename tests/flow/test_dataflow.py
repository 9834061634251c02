import ast

import pytest

from clew.errors import ClewError
from clew.flow import analyze, build
from tests.flow import generated
from tests.flow.programs import sections

CHAINS = sections("chains.txt")


def facts(source, question):
    """Return the answer for each node of the first function, by its code."""
    analysis = analyze(tree := ast.parse(source))
    nodes = analysis.graphs[tree.body[0]].index.values()
    return {repr(node): " ".join(sorted(getattr(analysis, question)(node))) for node in nodes}


@pytest.mark.parametrize("title", CHAINS)
def test_chains(title):
    analysis = analyze(tree := ast.parse(CHAINS[title]))
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for number, line in enumerate(CHAINS[title].splitlines(), 1):
        for claim in filter(None, line.partition("#")[2].split(";")):
            name, expected = claim.strip().split(":")
            uses = [use for use in names if (use.id, use.lineno) == (name, number)]
            definitions = {definition for use in uses for definition in analysis.definitions(use)}
            unbound = ["?"] * any(use in analysis.possibly_unbound for use in uses)
            assert uses
            assert [*map(str, sorted({one.lineno for one in definitions})), *unbound] == expected.split(), line
            assert all(set(uses) & set(analysis.uses(definition)) for definition in definitions)


def test_names_read_written_and_deleted():
    source = """def f(p, *q):
        import a.b, c as d
        x: T = [i + p for i in q if (w := i)]
        x += g(lambda k=p: hidden)
        del x, d[p]
        try: pass
        except E as e: 0
    """
    columns = [facts(source, question).values() for question in ("reads", "writes", "deletes")]
    assert list(zip(*columns, strict=True)) == [
        ("", "p q", ""),
        ("", "a d", ""),
        ("p q", "w x", ""),
        ("g p x", "x", ""),
        ("d p", "", "x"),
        ("", "", ""),
        ("E", "e", "e"),
        ("", "", ""),
    ]


def test_liveness_in_a_loop():
    source = "def f(xs, unused):\n total = 0\n for x in xs:\n  total += x\n return total"
    assert list(facts(source, "live_in").values()) == ["", "xs", "total xs", "total x", "total"]
    assert list(facts(source, "live_out").values()) == ["xs", "total xs", "total x", "total", ""]


def test_a_value_is_live_while_a_handler_may_need_it():
    source = "def f():\n x = 0\n try: x = g()\n except E: pass\n return x"
    assert facts(source, "live_out")["x = 0"] == "x"
    assert facts(source.replace("g()", "1"), "live_out")["x = 0"] == ""


def test_a_captured_variable_is_live_once_the_closure_exists():
    live = facts("def f():\n x = 0\n g()\n x = 1\n h = lambda: x\n x = 2\n x = 3\n h()", "live_out")
    assert [live[f"x = {n}"] for n in (0, 2, 3)] == ["", "h", "h x"]


def test_globals_and_class_variables_outlive_their_body():
    assert list(facts("def f():\n global x\n x = 1\n x = 2", "live_out").values()) == ["", "", "", "x"]
    assert list(facts("class C:\n x = 1\n x = 2", "live_out").values()) == ["", "x"]


def test_an_assignment_is_live_exactly_when_it_has_a_use():
    outcomes = set()
    for seed in range(200):
        analysis = analyze(tree := ast.parse(generated.function(seed, variables=True)))
        graph = analysis.graphs[tree.body[0]]
        for syntax, node in graph.index.items():
            if (
                repr(node) == "a = f()"
                and not graph.stmt_next.keys() & _guarding(tree)
                and node not in graph.unreachable
            ):
                is_used = bool(analysis.uses(syntax.targets[0]))
                assert ("a" in analysis.live_out(node)) == is_used, seed
                outcomes.add(is_used)
    assert outcomes == {True, False}


def _guarding(tree):
    """The statements within which `live_out` also covers a path on which the assignment has not happened."""
    return {node for node in ast.walk(tree) if isinstance(node, ast.Try | ast.TryStar | ast.With)}


def test_reaching_definitions_at_a_node():
    analysis = analyze(tree := ast.parse("x = y = 1\nif a:\n x = 2\n del y\nz = 3"))
    reaching = analysis.reaching(analysis.graphs[tree].index[tree.body[-1]])
    assert {name: [site.lineno for site in sites] for name, sites in reaching.items()} == {"x": [1, 3], "y": [1]}


def test_dead_code_defines_nothing_and_is_not_reported():
    analysis = analyze(tree := ast.parse("x = 1\nif 0:\n x = nowhere\n def f(): return nowhere\nx"))
    assert [site.lineno for site in analysis.definitions(tree.body[-1].value)] == [1]
    assert analysis.possibly_unbound == ()


def test_a_function_alone_is_taken_to_have_its_globals():
    function = ast.parse("def f(a):\n if a: b = g\n return b").body[0]
    assert [use.id for use in analyze(function).possibly_unbound] == ["b"]


def test_a_node_from_other_graphs_is_refused():
    tree = ast.parse("x = 1")
    with pytest.raises(ValueError, match="not from this analysis"):
        analyze(tree).live_in(build(tree)[tree].entry)


def test_a_body_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("clew.flow._dataflow._MOST_BITS", 1000)
    with pytest.raises(ClewError, match="f is too large for dataflow: it has 40 assignments"):
        analyze(ast.parse("def f():\n" + " x = 1\n" * 40))
