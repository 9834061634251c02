import base64
import copy
import dataclasses
import pickle
import random
import re
from types import CellType

import pytest

from clew import expr as e
from tests.expr import depth
from tests.expr.sources import Sources
from tests.expr.translation import parse

X, ONE = e.Variable("x"), e.Constant(1)
TREES = [parse(Sources(random.Random(seed)).function(2)) for seed in range(12)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: e.Binary("+", X, 1), "'right' takes Expr, not 1, in Binary('+', Variable('x'), 1)"),
        (lambda: e.Tuple([X, "y"]), "'items' takes Expr or Starred, not 'y', in Tuple([Variable('x'), 'y'])"),
        (lambda: e.Block(X), "'body' takes a list or tuple, not Variable('x'), in Block("),
        (lambda: e.Unary("!", X), "'operator' takes '-' or '+' or '~' or 'not', not '!', in Unary("),
        (lambda: e.Return(e.Starred(X)), "'value' takes Expr, not Starred("),
        (lambda: e.Constant((1, [])), "not a literal (a Reference holds any object), in Constant((1, []))"),
        (lambda: e.Function([e.Parameter("a")] * 2, X), "duplicate parameter 'a', in Function("),
        (lambda: e.Function([e.Parameter("a", ONE), e.Parameter("b")], X), "'b' has no default"),
        (lambda: e.Function([e.Parameter(n, kind="var_keyword") for n in "ab"], X), "'b' follows var_keyword"),
        (lambda: e.Parameter("a", ONE, "var_positional"), "has no default, in Parameter('a'"),
        (lambda: e.Call(X, [], [e.Keyword("k", X)] * 2), "duplicate keyword 'k', in Call("),
        (lambda: e.Let([e.Binding(X, ONE), e.Binding(e.Tuple([X]), ONE)], X), "duplicate binding 'x', in Let("),
        (lambda: e.Define(e.Tuple([ONE]), X), "Constant cannot be a target, in Define("),
        (lambda: e.Assign(e.Tuple([e.Starred(X)] * 2), X), "more than one Starred, in Assign("),
        (lambda: e.Compare(X, ["<", "<"], [X]), "a right operand for each, in Compare("),
        (lambda: e.And([]), "needs an operand, in And([])"),
        (lambda: e.Comprehension("dict", X, [e.Clause(X, X)]), "Variable cannot be the element of a dict"),
        (lambda: e.Try(X, [e.Handler(None, X)] * 2), "must come last, in Try("),
        (lambda: e.Raise(None, X), "a cause needs an exception, in Raise("),
        (lambda: e.FString([ONE]), "must be Formatted, in FString("),
        (lambda: e.Import(".a"), "needs a name to import, in Import('.a')"),
        (lambda: e.Variable("x", position=3), "'position' takes a Position, not 3"),
        (lambda: e.Variable("x", position=e.Position(3, 5, 2, 6, "f")), "f:3: Position("),
    ],
)
def test_an_ill_formed_node_is_named(make, message):
    with pytest.raises(e.TreeError, match=re.escape(message)):
        make()


def test_nodes_are_immutable():
    items = [X]
    tree = e.Tuple(items)
    items.append(ONE)
    assert tree.items == (X,)
    with pytest.raises(dataclasses.FrozenInstanceError):
        tree.items = ()
    assert copy.deepcopy(tree) is tree


def test_equality_ignores_positions_and_nothing_else():
    assert {X, e.Variable("x", position=e.Position(9))} == {X}
    different = [e.Constant(value) for value in (1, 1.0, True, 0.0, -0.0, (1,), (True,), "x", b"x", float("nan"))]
    different += [X, e.Reference([]), e.Reference([]), e.Tuple([X]), e.List([X]), e.Tuple([X, X])]
    different += [e.Try(X, finally_=X), e.Try(X, otherwise=X, finally_=X), e.Call(X, [X]), e.Call(X, [e.Starred(X)])]
    assert [[a == b for b in different] for a in different] == [[a is b for b in different] for a in different]
    assert e.Constant(float("nan")) in different


def test_nodes_match_by_position():
    match parse("f(x + 1)"):
        case e.Call(e.Variable(name), [e.Binary(operator, _, e.Constant(number))]):
            found = name, operator, number
    assert found == ("f", "+", 1)


@pytest.mark.parametrize("tree", TREES, ids=range(len(TREES)))
def test_a_tree_survives_printing_and_pickling(tree):
    assert eval(repr(tree), vars(e)) == tree
    assert eval(e.dump(tree), vars(e)) == tree
    assert pickle.loads(pickle.dumps(tree)) == tree


def test_dump_breaks_only_what_does_not_fit():
    assert e.dump(parse("f(x + 1)"), 48).splitlines() == [
        "Call(",
        "    Variable('f'),",
        "    [Binary('+', Variable('x'), Constant(1))],",
        ")",
    ]


def test_pickling_keeps_positions_and_the_sharing_of_cells():
    cell = CellType(1)
    tree = e.Block([e.Assign(e.Cell(cell), e.Constant(2)), e.Cell(cell, position=e.Position(7))])
    loaded = pickle.loads(pickle.dumps(tree))
    assert (e.to_function(loaded)(), cell.cell_contents, loaded.body[1].position.line) == (2, 1, 7)


def test_a_module_s_global_pickles_by_name():
    tree = e.Global("choice", vars(random))
    assert pickle.loads(pickle.dumps(tree)) == tree


def test_visit_enters_and_leaves():
    events = []

    def enter(node):
        events.append(type(node).__name__)
        return not isinstance(node, e.Tuple)

    e.visit(parse("-x + (y,)"), enter, lambda node: events.append(f"/{type(node).__name__}"))
    assert events == ["Binary", "Unary", "Variable", "/Variable", "/Unary", "Tuple", "/Binary"]


def test_rewrite_shares_what_is_unchanged_and_keeps_positions():
    kept = parse("y + 2")
    result = e.rewrite(e.Tuple([e.Variable("x", position=e.Position(4)), kept]), {X: ONE}.get)
    assert result == e.Tuple([ONE, kept])
    assert result.items[1] is kept
    assert result.items[0].position.line == 4
    with pytest.raises(TypeError, match="returned 1 for a Variable"):
        e.rewrite(X, lambda node: 1)


def test_every_operation_takes_a_deep_tree():
    tree = depth.nested("binary", 10_000)
    assert pickle.loads(pickle.dumps(tree)) == tree
    assert sum(isinstance(node, e.Binary) for node in e.walk(tree)) == repr(tree).count("Binary") == 10_001
    assert e.to_function(e.rewrite(tree, {e.Constant(7): ONE}.get))() == 1


def test_a_pickle_from_the_first_release_opens():
    stored = (
        "gASVBAEAAAAAAACME2NsZXcuZXhwci5fcGlja2xpbmeUjAl1bmZsYXR0ZW6Uk5RdlCiMEWNsZXcuZXhwci5fdmFsdWVzlIwEQ2VsbJSTlH2U"
        "KIwEY2VsbJRoAIwIbmV3X2NlbGyUk5RLAYWUUpSMBG5hbWWUaAiMCHBvc2l0aW9ulE51hpRoBIwIQ29uc3RhbnSUk5R9lCiMBXZhbHVllEsC"
        "aA5OdYaUaASMBkJpbmFyeZSTlH2UKIwIb3BlcmF0b3KUjAErlIwEbGVmdJRLAIwFcmlnaHSUSwFoDowPY2xldy5leHByLl9ub2RllIwIUG9z"
        "aXRpb26Uk5QoSwdOTk5OdJSBlHWGlGWFlFKULg=="
    )
    tree = pickle.loads(base64.b64decode(stored))
    assert (e.to_function(tree)(), tree.position.line) == (3, 7)
