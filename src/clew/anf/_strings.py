"""Rules for strings with fields. A field is formatted before the next one is evaluated."""

import ast
import re
from typing import Any

from clew.anf._interpreter import CONVERTS_BEFORE_FORMAT_SPEC
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import STORE, attribute, call, constant, load, make, rebuild, store
from clew.anf._plan import MOVES, NAMED, SPLITS

_NO_CONVERSION = -1
_PERCENT_PIECE = re.compile(
    r"(?P<text>(?:[^%]|%%)+)|%(?P<flags>[-+ #0]*+)(?P<width>[0-9]{0,2})(?:\.(?P<precision>[0-9]{0,2}))?(?P<type>[sra])"
)


def _f_string(frame: Frame, node: ast.JoinedStr) -> ast.expr:
    code, mark = frame.code, frame.code.mark()
    pieces: list[ast.expr] = []
    for piece in node.values:
        if frame.emits(piece) and any(isinstance(earlier, ast.FormattedValue) for earlier in pieces):
            if len(pieces) == 1:  # A lone field gives what `__format__` returned, which may not be a plain `str`.
                pieces.append(_field(frame.atom(constant("", piece), code.mark())))
            pieces = [_field(code.save(rebuild(node, values=pieces), mark))]
        pieces.append(frame.value(piece))
    return rebuild(node, values=pieces)


def _field(value: ast.expr, conversion: int = _NO_CONVERSION, spec: ast.expr | None = None) -> ast.FormattedValue:
    return make(ast.FormattedValue, value, value=value, conversion=conversion, format_spec=spec)


def _formatted_value(frame: Frame, node: ast.FormattedValue) -> ast.expr:
    if CONVERTS_BEFORE_FORMAT_SPEC and node.conversion != _NO_CONVERSION and frame.emits(node.format_spec):
        mark = frame.code.mark()
        text = make(ast.JoinedStr, node, values=[_field(frame.value(node.value), node.conversion)])
        return _field(frame.code.save(text, mark), spec=frame.value(node.format_spec))
    value, spec = frame.operands([node.value, node.format_spec])
    return rebuild(node, value=value, format_spec=spec)


def formatted_by_compiler(frame: Frame, node: ast.BinOp) -> ast.expr | None:
    """Lower `"%s %r" % (a, b)` as the f-string that the compiler makes of it, where the difference could show."""
    match node:
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), ast.Tuple(items)):
            pass
        case _:
            return None
    matches = list(_PERCENT_PIECE.finditer(text))
    if (
        sum(len(match[0]) for match in matches) != len(text)
        or sum(not match["text"] for match in matches) != len(items)
        or any(isinstance(item, ast.Starred) for item in items)
        or all(frame.can_wait(item, frame.flags_of(items[:1])) for item in items[1:])
    ):
        return None
    pieces: list[ast.expr] = []
    remaining = iter(items)
    for match in matches:
        if match["text"]:
            pieces.append(constant(match["text"].replace("%%", "%"), node.left))
            continue
        item = next(remaining)
        pieces.append(_field(item, ord(match["type"]), _format_spec(match, item)))
        if not isinstance(item, ast.Name):  # Before 3.12, not every expression can be written in an f-string.
            frame.flags[item] = frame.flags.get(item, 0) | NAMED | MOVES
            frame.flags[pieces[-1]] = SPLITS | MOVES
    return _f_string(frame, make(ast.JoinedStr, node, values=pieces))


def _format_spec(match: re.Match[str], at: ast.AST) -> ast.expr | None:
    spec = match["width"] and ("" if "-" in match["flags"] else ">") + match["width"]
    if match["precision"] is not None:
        spec += f".{int(match['precision'] or 0)}"
    return make(ast.JoinedStr, at, values=[constant(spec, at)]) if spec else None


def _t_string(frame: Frame, node: Any) -> ast.expr:
    """Call the constructors, as a t-string with temporaries in its fields would quote their names.

    The two classes are taken from a sample, which needs no import and no name that the program could have rebound.
    """
    code = frame.code
    field = make(
        type(next(filter(frame.emits, node.values))),
        node,
        value=load("__debug__", node),
        str="__debug__",
        conversion=-1,
    )
    sample = code.save(rebuild(node, values=[field]), code.mark()).id
    sample_field = code.push()
    unpacked = make(ast.Tuple, node, elts=[store(sample_field, node)], ctx=STORE)
    code.assign_to(unpacked, attribute(sample, "interpolations", node))
    template = code.save(attribute(sample, "__class__", node), code.mark())
    interpolation = code.save(attribute(sample_field, "__class__", node), code.mark()).id
    pieces = []
    for piece in node.values:
        if isinstance(piece, ast.Constant):
            pieces.append(frame.moved(piece))
            continue
        mark = code.mark()
        value = frame.moved(piece.value, frame.flags_of([piece.format_spec]))
        spec = frame.moved(piece.format_spec or constant("", piece))
        conversion = None if piece.conversion == _NO_CONVERSION else chr(piece.conversion)
        details = [frame.moved(constant(detail, piece)) for detail in (piece.str, conversion)]
        pieces.append(code.save(call(load(interpolation, piece), value, *details, spec), mark))
    return call(template, *pieces)


RULES: dict[type | None, Rule] = {
    ast.JoinedStr: _f_string,
    ast.FormattedValue: _formatted_value,
    getattr(ast, "TemplateStr", None): _t_string,
}
