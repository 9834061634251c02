"""The tree for a piece of Python source, node for node, so that CPython's compiler can be the truth."""

import ast

from clew import expr as e

SYMBOLS = {
    "Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**", "MatMult": "@",
    "LShift": "<<", "RShift": ">>", "BitAnd": "&", "BitOr": "|", "BitXor": "^",
    "USub": "-", "UAdd": "+", "Invert": "~", "Not": "not",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=",
    "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
KINDS = {ast.ListComp: "list", ast.SetComp: "set", ast.GeneratorExp: "generator"}


def parse(source):
    """Translate one expression, or one `def`."""
    (statement,) = ast.parse(source).body
    tree = translate(statement)
    return tree.value if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef) else tree


def translate(node, default=None):
    if node is None:
        return default
    if isinstance(node, list):
        return [translate(each) for each in node]
    if isinstance(node, ast.operator | ast.unaryop | ast.cmpop):
        return SYMBOLS[type(node).__name__]
    return translate_statement(node) if isinstance(node, ast.stmt) else translate_expression(node)


def translate_expression(node):
    t, none = translate, e.Constant(None)
    match node:
        case ast.Constant(value):
            return e.Constant(value)
        case ast.Name(name):
            return e.Variable(name)
        case ast.Tuple() | ast.List() | ast.Set():
            return getattr(e, type(node).__name__)(t(node.elts))
        case ast.Starred() | ast.YieldFrom() | ast.Await() | ast.Yield():
            return getattr(e, type(node).__name__)(t(node.value, none))
        case ast.Dict(keys, values):
            return e.Dict([e.Pair(k, v) if k else e.DoubleStarred(v) for k, v in zip(t(keys), t(values), strict=True)])
        case ast.JoinedStr(values):
            parts = t(values)
            if all(isinstance(part, e.Constant) for part in parts):
                return e.Constant("".join(part.value for part in parts))
            return e.FString(parts)
        case ast.FormattedValue(value, conversion, spec):
            return e.Formatted(t(value), chr(conversion) if conversion > 0 else "", t(spec))
        case ast.Slice(start, stop, step):
            return e.Slice(t(start, none), t(stop, none), t(step, none))
        case ast.Attribute(value, name):
            return e.Attribute(t(value), name)
        case ast.Subscript(value, key):
            return e.Item(t(value), t(key))
        case ast.UnaryOp(operator, operand):
            return e.Unary(t(operator), t(operand))
        case ast.BinOp(left, operator, right):
            return e.Binary(t(operator), t(left), t(right))
        case ast.Compare(left, operators, rights):
            return e.Compare(t(left), t(operators), t(rights))
        case ast.BoolOp(operator, operands):
            return getattr(e, type(operator).__name__)(t(operands))
        case ast.IfExp(test, then, otherwise):
            return e.If(t(test), t(then), t(otherwise))
        case ast.NamedExpr(target, value):
            return e.Define(t(target), t(value))
        case ast.Call(function, arguments, keywords):
            return e.Call(t(function), t(arguments), t(keywords))
        case ast.keyword(name, value):
            return e.Keyword(name, t(value)) if name else e.DoubleStarred(t(value))
        case ast.Lambda(arguments, body):
            return e.Function(parameters(arguments), t(body))
        case ast.DictComp(key, value, clauses):
            return e.Comprehension("dict", e.Pair(t(key), t(value)), t(clauses))
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return e.Comprehension(KINDS[type(node)], t(node.elt), t(node.generators))
        case ast.comprehension(target, iterable, conditions, is_async):
            return e.Clause(t(target), t(iterable), t(conditions), bool(is_async))
        case ast.ExceptHandler(kind, name, body):
            return e.Handler(t(kind), e.Block(t(body)), name)
    raise NotImplementedError(ast.dump(node))


def translate_statement(node):
    t, none = translate, e.Constant(None)
    is_async = type(node).__name__.startswith("Async")

    def block(statements):
        return e.Block(t(statements)) if statements else None

    match node:
        case ast.Expr(value):
            return t(value)
        case ast.Assign(targets, value):
            tree = t(value)
            for target in targets:
                tree = e.Define(t(target), tree)
            return tree
        case ast.AugAssign(ast.Name() as target, operator, value):
            return e.Assign(t(target), e.Binary(f"{t(operator)}=", t(target), t(value)))
        case ast.Return(value):
            return e.Return(t(value, none))
        case ast.Raise(exception, cause):
            return e.Raise(t(exception), t(cause))
        case ast.Break() | ast.Continue():
            return getattr(e, type(node).__name__)()
        case ast.Pass() | ast.Nonlocal():
            return none
        case ast.If(test, body, otherwise):
            return e.If(t(test), block(body), block(otherwise) or none)
        case ast.While(test, body, otherwise):
            return e.While(t(test), block(body), block(otherwise) or none)
        case ast.For() | ast.AsyncFor():
            return e.For(t(node.target), t(node.iter), block(node.body), block(node.orelse) or none, is_async)
        case ast.With([item], body) | ast.AsyncWith([item], body):
            return e.With(t(item.context_expr), block(body), t(item.optional_vars), is_async)
        case ast.Try(body, handlers, otherwise, final):
            return e.Try(block(body), t(handlers), block(otherwise), block(final))
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            body = e.Block([*t(node.body), none])
            return e.Define(e.Variable(node.name), e.Function(parameters(node.args), body, node.name, None, is_async))
    raise NotImplementedError(ast.dump(node))


def parameters(node):
    positional = [(each, "positional_only") for each in node.posonlyargs] + [(each, "ordinary") for each in node.args]
    defaults = [None] * (len(positional) - len(node.defaults)) + node.defaults
    rows = [(*each, default) for each, default in zip(positional, defaults, strict=True)]
    rows += [(node.vararg, "var_positional", None)]
    rows += [(each, "keyword_only", default) for each, default in zip(node.kwonlyargs, node.kw_defaults, strict=True)]
    rows += [(node.kwarg, "var_keyword", None)]
    return [e.Parameter(argument.arg, translate(default), kind) for argument, kind, default in rows if argument]
