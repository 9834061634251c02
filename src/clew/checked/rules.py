"""The statements that a slice alone would misjudge.

A declaration has nothing for a test to check. A `with`, a `while True` or a `break` does its work by steering, and
leaves no value behind, so it is judged by what it steers.
"""

import ast
from collections.abc import Iterator

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ALWAYS_INERT = (ast.Import, ast.ImportFrom, ast.Pass, ast.Global, ast.Nonlocal)
_CONDITIONAL = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.Match)
_CLAUSES = (ast.stmt, ast.ExceptHandler, ast.match_case)
_DECLARING_CALLS = frozenset(
    ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "NamedTuple", "namedtuple", "TypedDict", "getLogger", "object")
)
_ABOUT_THE_INTERPRETER = frozenset(("TYPE_CHECKING", "__name__", "version_info", "platform"))
_GENERICS = frozenset(("dict", "list", "set", "frozenset", "tuple", "type"))
_TYPE_FORMS = frozenset(
    ("Annotated", "Callable", "Dict", "Iterable", "List", "Literal", "Mapping", "Optional", "Sequence", "Set", "Tuple")
) | {"Type", "Union", "TypeAlias", *_GENERICS}


def last_name(node: ast.AST | None) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _is_type(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return any(_is_type(side) or last_name(side) in ("int", "str", "bytes") for side in (node.left, node.right))
    return isinstance(node, ast.Subscript) and last_name(node.value) in _TYPE_FORMS


def _declares(node: ast.Assign | ast.AnnAssign) -> bool:
    """Whether an assignment in a module or class gives metadata, a type or another name for something."""
    names = map(last_name, node.targets if isinstance(node, ast.Assign) else [node.target])
    return (
        all(name.startswith("__") and name.endswith("__") for name in names)
        or (isinstance(node, ast.AnnAssign) and last_name(node.annotation) == "TypeAlias")
        or (isinstance(node.value, ast.Call) and last_name(node.value.func) in _DECLARING_CALLS)
        or isinstance(node.value, ast.Name)
        or (node.value is not None and _is_type(node.value))
    )


def _is_inert(node: ast.AST, importing: bool) -> bool:
    """Whether a simple statement, or the header of a compound one, has nothing to check."""
    match node:
        case ast.Try() | ast.TryStar() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return True
        case ast.Expr(value=ast.Yield(value=None | ast.Constant(value=None))):  # where a context manager's body goes
            return True
        case ast.Assign() | ast.AnnAssign():
            return importing and _declares(node)
        case ast.Delete():
            return importing
        case ast.If() if importing and _ABOUT_THE_INTERPRETER.intersection(map(last_name, ast.walk(node.test))):
            return True
    if isinstance(node, (*_ALWAYS_INERT, *_DEFINITIONS)) or type(node).__name__ == "TypeAlias":
        return True
    clauses = list(_clauses(node))
    return bool(clauses) and all(_is_wholly_inert(each, importing) for each in clauses)


def _is_wholly_inert(node: ast.AST, importing: bool) -> bool:
    inner = () if isinstance(node, _DEFINITIONS) else _clauses(node)
    return _is_inert(node, importing) and all(_is_wholly_inert(each, importing) for each in inner)


def _clauses(node: ast.AST) -> Iterator[ast.AST]:
    for name in ("body", "handlers", "orelse", "finalbody", "cases"):
        yield from (each for each in getattr(node, name, ()) if isinstance(each, _CLAUSES))


def _is_jump(node: ast.AST) -> bool:
    match node:
        case ast.Break() | ast.Continue() | ast.Return(value=None | ast.Constant(value=None)):
            return True
    return False


def _extent(node: ast.AST) -> tuple[int, int]:
    if isinstance(node, ast.match_case):
        return node.pattern.lineno, _extent(node.body[-1])[1]
    assert isinstance(node, ast.stmt | ast.ExceptHandler)
    return node.lineno, node.end_lineno or node.lineno


def _bits(node: ast.AST) -> int:
    first, last = _extent(node)
    return (2 << last) - (1 << first)


def _end_of_parts(node: ast.AST) -> int:
    """Return the last line of what a node holds, other than clauses. Some nodes have no position of their own."""
    parts = (each for each in ast.iter_child_nodes(node) if not isinstance(each, _CLAUSES))
    return max((getattr(each, "end_lineno", 0) or _end_of_parts(each) for each in parts), default=0)


def _own_bits(node: ast.AST) -> int:
    if not any(_clauses(node)):
        return _bits(node)
    first = _extent(node)[0]
    return (2 << max(first, _end_of_parts(node))) - (1 << first)


class Rules:
    """The rules for one module, by the first line of each statement."""

    def __init__(self, tree: ast.Module) -> None:
        self.inert: set[int] = set()
        self.headers: dict[int, int] = {}
        """A header is checked by a test that checks any of these lines."""
        self.jumps: dict[int, int] = {}
        """A jump is checked by a test that runs it and checks any of these lines."""
        self.own_lines: dict[int, int] = {}
        """The lines of a statement, short of its body."""
        self.async_loops: set[int] = set()
        """These end by an exception, so no slice tells their branches apart."""
        active: set[int] = set()
        definitions: set[int] = set()
        work: list[tuple[ast.AST, bool, int]] = [(each, True, 0) for each in tree.body]
        while work:
            node, importing, around = work.pop()
            line = _extent(node)[0]
            is_idle_jump = _is_jump(node) and not around
            (self.inert if is_idle_jump or _is_inert(node, importing) else active).add(line)
            clauses = list(_clauses(node))
            self.own_lines[line] = self.own_lines.get(line, 0) | _own_bits(node)
            if isinstance(node, _DEFINITIONS):
                definitions.update(range(min([line, *(each.lineno for each in node.decorator_list)]), line + 1))
                importing, around = importing and isinstance(node, ast.ClassDef), 0
            elif clauses:
                self.headers[line] = _bits(node)
                self.async_loops.update([line] * isinstance(node, ast.AsyncFor))
                around = _bits(node) if isinstance(node, _CONDITIONAL) else around
            elif _is_jump(node):
                self.jumps[line] = around
            work += [(each, importing, around) for each in clauses]
        self.one_liners = active & definitions
        """Definitions whose bodies are on the same line. Once a test has run one, it is judged as its body."""
        self.inert = self.inert - active | definitions
