"""Source as it may be shown: a string that is spelled out under a secret's name is replaced by asterisks."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate, pairwise

from clew.catalogue.secrets import is_secret

_SHORTEST = 6
"""A shorter literal is more likely a kind of token than a secret one."""
_BETWEEN_QUOTES = rb"""(?s)[A-Za-z]*['"]+(.*[^'"])['"]+"""


def _name(node: ast.AST | None) -> object:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.arg(name):
            return name
        case ast.Constant(key) | ast.Subscript(slice=ast.Constant(key)):
            return key
    return None


def _named(node: ast.AST) -> Iterator[tuple[object, ast.expr | None]]:
    """Yield each expression to which a node gives a name."""
    match node:
        case ast.Assign(targets, value):
            yield from ((_name(target), value) for target in targets)
        case ast.AnnAssign(target, value=annotated) | ast.NamedExpr(target, annotated):
            yield _name(target), annotated
        case ast.keyword(name, value):
            yield name, value
        case ast.Dict(keys, values):
            yield from zip(map(_name, keys), values, strict=True)
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            yield _name(left), right
        case ast.Call(args=arguments):
            yield from ((key.value, value) for key, value in pairwise(arguments) if isinstance(key, ast.Constant))
        case ast.arguments():
            positional = reversed([*node.posonlyargs, *node.args])
            yield from zip(map(_name, positional), reversed(node.defaults), strict=False)
            yield from zip(map(_name, node.kwonlyargs), node.kw_defaults, strict=True)


def _literals(expression: ast.expr | None) -> Iterator[ast.Constant]:
    """Yield the literals that make up a value, or one of its alternatives. In `"Bearer " + token` there is none."""
    match expression:
        case ast.IfExp(body=one, orelse=other):
            yield from (*_literals(one), *_literals(other))
        case ast.BoolOp(values=alternatives):
            yield from (each for alternative in alternatives for each in _literals(alternative))
        case ast.Constant() | ast.BinOp():
            parts = [
                each for each in ast.walk(expression) if isinstance(each, ast.expr) and not isinstance(each, ast.BinOp)
            ]
            texts = [each for each in parts if isinstance(each, ast.Constant) and isinstance(each.value, str | bytes)]
            if texts == parts and sum(len(str(each.value)) for each in texts) >= _SHORTEST:
                yield from texts


def masked(text: str) -> str:
    """Every line keeps its length in UTF-8, so the columns of the code still hold."""
    if not any(map(is_secret, set(re.findall(r"[A-Za-z_][\w-]*", text)))):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):  # only an import hook could make sense of it
        return text
    source = bytearray(text.encode(errors="surrogatepass"))
    starts = [0, 0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    secret = (value for node in ast.walk(tree) for name, value in _named(node) if type(name) is str and is_secret(name))
    for literal in (each for value in secret for each in _literals(value)):
        start = starts[literal.lineno] + literal.col_offset
        end = starts[literal.end_lineno or 0] + (literal.end_col_offset or 0)
        if found := re.fullmatch(_BETWEEN_QUOTES, bytes(source[start:end])):
            source[start + found.start(1) : start + found.end(1)] = re.sub(rb"[^\n]", b"*", found[1])
    return source.decode(errors="surrogatepass")
