"""Checking static slices against real runs: with all else switched off, a slice must still compute its value."""

import ast
import contextlib
import io
import re
import textwrap
import types
import warnings

from clew.flow import static_slice


def disagreements(source):
    """Slice by each global that ends as plain data. Return how many there were, and those whose slices are wrong."""
    expected = {name: shown for name, value in _run(ast.parse(source)).items() if (shown := _plain(value))}
    assigned = {
        node.id
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    checked, wrong = 0, []
    for name in sorted(assigned & expected.keys()):
        found = static_slice(tree := ast.parse(source), variable=name)
        if any("`__del__`" not in assumption for assumption in found.assumptions):
            continue
        pruned = ast.fix_missing_locations(_Pruner(found).visit(tree))
        actual = _plain(_run(pruned, tolerating=Exception).get(name, ...))
        checked += 1
        if actual != expected[name]:
            wrong.append(f"{name} is {actual}, not {expected[name]}, from lines {found.lines}")
    return checked, wrong


def _run(tree, tolerating=SystemExit):
    namespace = {"__name__": "__main__"}
    with (
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        contextlib.suppress(SystemExit, tolerating),
    ):
        exec(compile(tree, "<pruned>", "exec"), namespace)
    return namespace


def _plain(value):
    is_plain = isinstance(value, int | float | str | list | tuple | dict | set | types.NoneType)
    return repr(value) if is_plain and not re.search(r" at 0x", repr(value)) else None


class _Pruner(ast.NodeTransformer):
    def __init__(self, found):
        self.lines = set(found.lines)
        self.unused = found.unused_arguments

    def visit(self, node):
        match node:
            case ast.expr() if node in self.unused:
                return ast.Constant(None)
            case ast.Global() | ast.Nonlocal() | ast.ImportFrom(module="__future__") | ast.Expr(ast.Constant()):
                return node
            case ast.stmt() if self.lines.isdisjoint(range(node.lineno, node.end_lineno + 1)):
                return ast.If(ast.Constant(False), [node], [])  # Its names stay local, and a generator stays one.
            case ast.With() if node.lineno not in self.lines:
                return self.generic_visit(node).body
            case ast.While() | ast.For() if node.lineno not in self.lines and node.orelse:
                return self.generic_visit(node).orelse
            case ast.Delete(targets=[ast.Name()]):  # The definition that it undoes may be gone.
                return ast.Try(
                    [node], [ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [ast.Pass()])], [], []
                )
        return self.generic_visit(node)


def as_library(source):
    """Like `disagreements`, with the program as a function that nothing calls, and a slice by what that returns."""
    text = source.replace("global ", "nonlocal ")
    function = "def main():\n" + textwrap.indent(text, "    ")
    checked, wrong = 0, []
    for name in sorted(name for name, value in _run(ast.parse(source)).items() if _plain(value) and name[0] != "_"):
        tree = ast.parse(f"{function}\n    return {name}")
        found = static_slice(tree, line=tree.body[0].end_lineno)
        if len(found.assumptions) == 1:
            expected, actual = _returned(tree), _returned(ast.fix_missing_locations(_Pruner(found).visit(tree)))
            checked += 1
            if actual != expected:
                wrong.append(f"{name} is {actual}, not {expected}, from lines {found.lines}")
    return checked, wrong


def _returned(tree):
    call = ast.parse("result = main()").body
    return _plain(_run(ast.Module([*tree.body, *call], []), tolerating=Exception).get("result", ...))


def after_earlier_calls(source, histories):
    """Slice by what each public method of `Store` returns, and call it after each history of other calls."""
    checked, wrong = 0, []
    for method in ast.parse(source).body[-1].body[-3:]:
        found = static_slice(tree := ast.parse(source), line=method.end_lineno)
        pruned = ast.fix_missing_locations(_Pruner(found).visit(tree))
        for history in histories:
            expected, actual = (_last_answer(one, [*history, (method.name, 1)]) for one in (ast.parse(source), pruned))
            checked += expected is not None
            if expected not in (None, actual):
                wrong.append(f"{method.name} gives {actual}, not {expected}, after {history} from lines {found.lines}")
    return checked, wrong


def _last_answer(tree, calls):
    cls = _run(tree)["Store"]
    store = cls([1]) if "__init__" in vars(cls) else cls()
    for name, number in calls:
        answer = None
        with contextlib.suppress(Exception):  # A method that is left out, in whole or in part, may fail.
            answer = getattr(store, name)(number, [number])
    return answer
