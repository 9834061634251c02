import ast
class Double(ast.NodeTransformer):
    def visit_Constant(self, node):
        node.value *= 2  # in
        return node
tree = ast.parse("1 + 2", mode="eval")  # in
Double().visit(tree)  # in
result = eval(compile(tree, "<tree>", "eval"))  # in
