import ast

import pytest

from clew.flow import AstToCfg, GraphBuilder, build
from tests.flow.programs import sections


def edges(graph):
    return {repr(node): " ".join(map(repr, node.next)) for node in graph.index.values()}


def test_a_loop_with_a_choice_and_jumps_through_a_finally_section():
    builder = GraphBuilder("main")
    builder.add_ordinary_node("start")
    builder.begin_statement("loop")
    builder.enter_section("loop")
    builder.enter_loop_section("loop", "more")
    builder.add_ordinary_node("test")
    builder.enter_cond_section("if")
    builder.new_cond_branch("if")
    builder.add_exit_node("stop", "loop", ["cleanup"])
    builder.new_cond_branch("if")
    builder.add_continue_node("skip", "loop", ["cleanup"])
    builder.exit_cond_section("if")
    builder.enter_finally_section("cleanup")
    builder.add_ordinary_node("close")
    builder.exit_finally_section("cleanup")
    builder.add_ordinary_node("dead")
    builder.exit_loop_section("loop")
    builder.exit_section("loop")
    builder.end_statement("loop")
    builder.add_ordinary_node("end")
    graph = builder.build()
    assert edges(graph) == {
        "start": "more",
        "more": "test end",
        "test": "stop skip",
        "stop": "close",
        "skip": "close",
        "close": "more end",
        "dead": "more",
        "end": "",
    }
    node = graph.index
    assert (graph.entry, graph.exit, graph.unreachable) == (node["start"], {node["end"]}, {node["dead"]})
    assert (graph.stmt_prev["loop"], graph.stmt_next["loop"]) == ({node["start"]}, {node["end"]})
    assert graph.dominators[node["close"]] is node["test"]
    assert 'label="close"' in graph.as_dot()


def test_a_raise_a_loop_of_one_node_and_an_empty_statement():
    builder = GraphBuilder()
    builder.enter_section("all")
    builder.begin_statement("outer")
    builder.begin_statement("empty")
    builder.end_statement("empty")
    builder.connect_raise_node(builder.add_exit_node(1, "all"), ["handler"])
    builder.end_statement("outer")
    builder.enter_except_section("handler")
    builder.enter_loop_section("spin", 2)
    builder.exit_loop_section("spin")
    builder.exit_section("all")
    graph = builder.build()
    assert edges(graph) == {"1": "2", "2": "2"}
    assert graph.exit == set(graph.index.values())
    assert dict(graph.stmt_next) == {"empty": set(), "outer": {graph.index[2]}}


def test_misuse_is_named():
    builder = GraphBuilder()
    with pytest.raises(ValueError, match="no loop 'x' is open"):
        builder.add_continue_node("again", "x")
    builder.enter_section("x")
    with pytest.raises(ValueError, match="the section 'x' has not been ended"):
        builder.build()
    builder.add_exit_node("out", "x", ["y"])
    with pytest.raises(ValueError, match="the guard 'y' is no finally section"):
        builder.exit_section("x")


def test_the_plain_visitor_builds_what_build_does():
    for source in sections("edges.txt").values():
        (visitor := AstToCfg()).visit(tree := ast.parse(source))
        expected = [graph.as_dot() for graph in build(tree).values()]
        assert [graph.as_dot() for graph in visitor.cfgs.values()] == expected


def test_a_statement_of_ones_own_among_pythons():
    class Unless(ast.stmt):
        _fields = ("test", "body")

    class Visitor(AstToCfg):
        def visit_Unless(self, node):
            self.builder.add_ordinary_node(node.test)
            self.builder.enter_cond_section(node)
            self.builder.new_cond_branch(node)
            for statement in node.body:
                self.visit(statement)
            self.builder.new_cond_branch(node)
            self.builder.exit_cond_section(node)

    tree = ast.parse("while a:\n if b: break\n c\nd")
    loop = tree.body[0].body
    loop[0] = Unless(loop[0].test, loop[0].body)
    (visitor := Visitor()).visit(tree)
    assert edges(visitor.cfgs[tree]) == {"a": "b d", "b": "break c", "break": "d", "c": "a", "d": ""}
