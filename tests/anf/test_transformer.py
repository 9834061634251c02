import ast

from clew.anf import ANY, REPLACE, ASTEdgePattern, Reason, Transformer, autograph, transform

SOURCE = "def f(a, b):\n    return len(a + b) * 2"


def lines(tree):
    return [line.strip() for line in ast.unparse(tree).splitlines()[1:]]


def test_the_plain_transformer_is_transform():
    assert ast.dump(Transformer().visit(ast.parse(SOURCE))) == ast.dump(transform(ast.parse(SOURCE)))


def test_a_subclass_chooses_operands_and_names_and_rewrites_the_result():
    class Logged(Transformer):
        names = iter(["a", "size"])  # The first is taken.

        def should_name(self, parent, field, child):
            return isinstance(child, ast.Call)

        def new_name(self):
            return next(self.names)

        def visit_Assign(self, node):
            return [node, *ast.parse(f"log({node.targets[0].id})").body]

    converted = Logged(cleanup=False).visit(ast.parse(SOURCE))
    assert lines(converted) == ["size = len(a + b)", "log(size)", "return size * 2"]


def test_a_transformer_can_be_used_again_and_tells_what_it_left():
    transformer = Transformer(cleanup=False)
    transformer.visit(ast.parse("def f(): return g(locals())"))
    assert [entry.reason for entry in transformer.left] == [Reason.REFLECTION]
    assert lines(transformer.visit(ast.parse("def f(a): return -a"))) == ["tmp_1001 = -a", "return tmp_1001"]
    assert transformer.left == []


def test_autographs_call():
    constants = [(ASTEdgePattern(ast.Call, ANY, ast.Constant), REPLACE)]
    function = ast.parse("def f(x, frob): return frob(x, x + 1, 2)").body[0]
    converted = autograph.transform(function, object(), config=constants)
    assert lines(converted) == ["tmp_1001 = 2", "return frob(x, x + 1, tmp_1001)"]


def test_autographs_name_generator_can_be_replaced(monkeypatch):
    class Gensym(autograph.DummyGensym):
        def new_name(self, stem="v"):
            return super().new_name(stem)

    monkeypatch.setattr(autograph, "DummyGensym", Gensym)
    assert lines(autograph.transform(ast.parse("def f(a): return -a"), None)) == ["v_1001 = -a", "return v_1001"]
