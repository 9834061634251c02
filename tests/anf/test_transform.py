"""The shape of the result: what is named, what is copied, what is left and why."""

import ast
import doctest
import itertools
import textwrap

import pytest

import clew.anf
from clew.anf import ANY, LEAVE, REPLACE, ASTEdgePattern, ConfigError, Reason, convert, transform
from tests.anf.running import output_of
from tests.anf.test_cases import CASES


def bare(source, config=None, **options):
    """Convert the body of a function, and return it on one line with short names."""
    function = ast.parse(f"def f(a, b, c):\n{textwrap.indent(source, ' ')}").body[0]
    namer = map("t{}".format, itertools.count(1)).__next__
    body = transform(function, config, **{"cleanup": False, "namer": namer} | options).body
    return "; ".join(line.strip() for line in ast.unparse(body).splitlines())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("return a + b * 2", "t1 = b * 2; t2 = a + t1; return t2"),
        ("x = a + b", "x = a + b"),
        ("a += b * c", "a += b * c"),
        ("g(a.x, k=-b)", "t1 = a.x; t2 = -b; g(t1, k=t2)"),
        ("g(*a.x, **b.y)", "t1 = a.x; t2 = b.y; g(*t1, **t2)"),
        ("g(*a, b.y)", "t1 = (*a,); t2 = b.y; g(*t1, t2)"),
        ("x = a[b + 1:, c]", "t1 = b + 1; x = a[t1:, c]"),
        ("a.x.y = 1", "t1 = a.x; t1.y = 1"),
        ("del a[b + 1], c", "t1 = b + 1; del a[t1]; del c"),
        ("a.x += g(h())", "t1 = a.x; t2 = h(); t1 += g(t2); a.x = t1"),
        ("x = a and g(b)", "t1 = a; if t1:; t1 = g(b); x = t1"),
        ("while g(a): b", "while True:; t1 = g(a); if t1:; pass; else:; break; b"),
        ("g(a, (a := b), c)", "t1 = a; a = b; g(t1, b, c)"),
    ],
)
def test_default_configuration(source, expected):
    assert bare(source) == expected


@pytest.mark.parametrize(
    ("source", "copied"),
    [
        ("def f(x): print(x, h())", ""),
        ("def f(): x = 1; print(x, h())", ""),
        ("def f(c):\n if c: x = 1\n else: x = 2\n print(x, h())", ""),
        ("def f(c):\n if c: x = 1\n else: return\n print(x, h())", ""),
        ("def f(c):\n if c: x = 1\n print(x, h())", "x"),
        ("def f(c):\n for x in c: print(x, h())", ""),
        ("def f(c):\n for x in c: pass\n print(x, h())", "x"),
        ("def f(c):\n with c: x = 1\n print(x, h())", "x"),
        ("def f(c):\n try: x = c\n finally: print(x, h())", "x"),
        ("def f(c):\n try: c\n except c as x: print(x, h())", ""),
        ("def f(x):\n while 1:\n  print(x, h())\n  del x", "x"),
        ("def f(x): print((x := 1), x, h())", ""),
        ("def f(): later(h())\ndef later(): pass", ""),
        ("def f(): later(h())\nf()\ndef later(): pass", "later"),
        ("def f(): unknown(h())", "unknown"),
        ("x = 1\ndef f(): print(x, h())\ndef g():\n global x\n x = 2", "x"),
        ("x = 1\ndef f(): print(x, h())\nx = 2", ""),
        ("x = 1\ndef f(): print(x, (yield))\nx = 2", "x"),
        ("x = 1\ndef f(): print(x, (yield))", ""),
        ("import builtins\ndef f(): print(h())\ndef g(): builtins.print = 1", "print"),
    ],
)
def test_a_name_is_copied_only_if_it_may_change_or_be_unbound(source, copied):
    assignments = (node for node in ast.walk(transform(ast.parse(source), cleanup=False)) if type(node) is ast.Assign)
    copies = (node for node in assignments if ast.unparse(node).startswith("tmp_") and type(node.value) is ast.Name)
    assert " ".join(node.value.id for node in copies) == copied


def test_the_first_matching_rule_decides_and_no_match_leaves():
    config = [(ASTEdgePattern(ast.Call, "func", ANY), LEAVE), (ASTEdgePattern(ast.Call, ANY, ast.expr), REPLACE)]
    assert bare("return (-c)(1, b + 1) + 2", config) == "t1 = -c; t2 = 1; t3 = b + 1; return t1(t2, t3) + 2"
    assert bare("return a.m(b) + 2", config) == "return a.m(b) + 2"


def test_naming_an_operand_forces_only_the_earlier_ones():
    config = [(ASTEdgePattern(ANY, ANY, ast.Call | ast.Await), REPLACE)]
    assert bare("x = [a.x, 1, b, g(), c.y]", config) == "t1 = a.x; t2 = g(); x = [t1, 1, b, t2, c.y]"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("g(a, a + b, 2)", "t1 = 2; g(a, a + b, t1)"),
        ("g(a.x, *b, k=-h(2)[c])", "t1 = 2; g(a.x, *b, k=-h(t1)[c])"),
        ("g(a.x, b and h(2))", "t1 = a.x; t2 = b; if t2:; t3 = 2; t2 = h(t3); g(t1, t2)"),
    ],
)
def test_naming_a_constant_forces_nothing_unless_it_takes_a_branch(source, expected):
    assert bare(source, [(ASTEdgePattern(ast.Call, ANY, ast.Constant), REPLACE)]) == expected


def test_a_directive_is_asked_once_about_each_value():
    edges = []
    config = [(ANY, lambda parent, field, child: edges.append((type(parent).__name__, field, ast.unparse(child))))]
    bare("a[1:].x = g(*b.x, k=2)\nwith c.y as (a.z, d): pass", config)
    assert sorted(edges) == [
        ("Attribute", "value", "a[1:]"),
        ("Call", "args", "b.x"),
        ("Call", "keywords", "2"),
        ("Subscript", "slice", "1"),
        ("With", "items", "c.y"),
    ]


@pytest.mark.parametrize("path", [path for path in CASES if not path.name.startswith("py3")][::3], ids=lambda p: p.stem)
def test_the_result_shares_no_node_and_an_empty_configuration_only_copies(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    assert ast.dump(transform(tree, []), include_attributes=True) == ast.dump(tree, include_attributes=True)
    nodes = [node for each in (tree, transform(tree)) for node in ast.walk(each) if node._fields]
    assert len(nodes) == len(set(nodes))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (REPLACE, "must be a list of"),
        ([ANY, REPLACE], "rule 1 .* pair"),
        ([(ANY, LEAVE), (ast.Call, REPLACE)], "rule 2 .* ANY or an ASTEdgePattern"),
        ([(ANY, "replace")], "directive must be"),
        ([(ASTEdgePattern("Call", ANY, ANY), REPLACE)], "parent must be"),
        ([(ASTEdgePattern(ANY, ANY, (ast.Call, int)), REPLACE)], "child must be"),
        ([(ASTEdgePattern(ANY, ["args"], ANY), REPLACE)], "field must be"),
    ],
)
def test_a_malformed_configuration_is_refused(config, message):
    with pytest.raises(ConfigError, match=message):
        transform(ast.parse("pass"), config)


@pytest.mark.parametrize(
    ("namer", "message"),
    [
        ("t", "callable"),
        (lambda: "a", "twice"),
        (lambda: "if", "identifier"),
        (lambda: "__t", "underscores"),
        (iter("t").__next__, "ran out"),
    ],
)
def test_a_bad_namer_is_refused(namer, message):
    with pytest.raises(ConfigError, match=message):
        bare("g(h(a.x))", namer=namer)


def test_temporaries_skip_the_names_in_the_tree():
    source = "import m as tmp_1001\ndef tmp_1002(tmp_1003): return lambda: tmp_1004\nx = [-x]"
    assert (
        ast.unparse(
            transform(ast.parse(source), [(ASTEdgePattern(ast.List, ANY, ANY), REPLACE)], cleanup=False).body[2:]
        )
        == "tmp_1005 = -x\nx = [tmp_1005]"
    )


def test_what_comes_back_for_a_statement():
    def converted(source):
        return transform(ast.parse(source).body[0])

    assert isinstance(converted("def f(): return g(h())"), ast.FunctionDef)
    assert isinstance(converted("def f(x=g()): pass"), ast.Module)
    assert output_of(converted("print(abs(-1) + 1)")) == "2\n"
    with pytest.raises(TypeError, match="Module or a statement node, not str"):
        transform("x = 1")
    with pytest.raises(ValueError, match="not a statement of the tree"):
        convert(ast.parse("pass"), only=ast.Pass())


def test_an_error_points_at_the_original_expression():
    def position(program):
        with pytest.raises(ZeroDivisionError) as caught:
            exec(compile(program, "", "exec"), {})
        traceback = caught.tb.tb_next
        return list(traceback.tb_frame.f_code.co_positions())[traceback.tb_lasti // 2]

    source = "x = [\n    abs(1),\n    abs(  1 // abs(0)),\n]"
    assert position(transform(ast.parse(source))) == position(source) == (3, 3, 10, 21)


@pytest.mark.parametrize(
    ("source", "text", "reason"),
    [
        ("def f(): return sorted(locals())", "sorted(locals())", Reason.REFLECTION),
        ("look = locals\ndef f(): x = [look()]", "[look()]", Reason.REFLECTION),
        ("names = globals()\nf(g())", "f(g())", Reason.EXPOSED_GLOBALS),
        ("def f():\n while g(): dir()\n else: pass", "g()", Reason.VISIBLE_FLAG),
        ("try: pass\nexcept kind(): pass", "kind()", Reason.HANDLER),
        ("def f(a: g(), b: list[int]): pass", "g()", Reason.ANNOTATION),
        ("f(a=1, **b, c=g())", "g()", Reason.KEYWORD_CLASH),
        ("for x in {1, 2, 3}: pass", "{1, 2, 3}", Reason.CONSTANT_SET),
        ("def f(self): g = (super().x for x in self)", "(super().x for x in self)", Reason.FRAME),
    ],
)
def test_what_is_left_in_place_is_reported(source, text, reason):
    tree, left = convert(ast.parse(source))
    assert [(ast.unparse(entry.node), entry.reason) for entry in left] == [(text, reason)]
    assert text in ast.unparse(tree)


def test_a_lambda_around_one_that_must_stay_stays_too():
    _, left = convert(ast.parse("x = lambda: f(a=1, **b, c=lambda: 0)"))
    assert [entry.reason for entry in left] == [Reason.QUALNAME, Reason.KEYWORD_CLASH]


@pytest.mark.skipif(not hasattr(ast, "TypeAlias"), reason="needs type parameters")
def test_the_scope_of_type_parameters_is_left():
    _, left = convert(ast.parse("class C[T: bound()](Base[T]): pass\ntype A = value()"))
    assert [ast.unparse(entry.node) for entry in left if entry.reason is Reason.TYPE_SCOPE] == [
        "bound()",
        "Base[T]",
        "value()",
    ]


def test_the_example_in_the_docstring():
    assert doctest.testmod(clew.anf) == (0, 3)
