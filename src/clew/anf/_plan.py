"""The first pass over a statement's expressions: what is to be named, and what that means for the nodes above.

Each expression gets a set of flags, as a plain integer because `enum.Flag` is slow.
"""

import ast
import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from clew.anf._config import Directive
from clew.anf._interpreter import is_inlined_by_compiler
from clew.anf._reflection import is_own_module
from clew.anf._variables import Variables
from clew.scopes import Kind, Scope

NAMED = 1  # The configuration asks for a name for this node. Every other flag also covers what is below the node.
SPLITS = 2  # Something below is named.
SUSPENDS = 4  # `await`, `yield` or `async for`.
ASSIGNS = 8  # A walrus.
REFLECTS = 16  # It can list its namespace.
CLOSURE = 32  # A lambda or generator expression, whose `__qualname__` tells where it was written.
STUCK_CLOSURE = 64  # One that has to stay as it is.
TEMPLATE = 128  # A t-string, which quotes its variables' names.
SUPER = 256  # `super()`, which looks at its frame.
MOVES = 512  # What is emitted for it does more than name literals, so the operands before it have to go first.
EMITS = NAMED | SPLITS


class Reason(enum.Enum):
    """Why an expression could not be converted exactly. Each value completes "left in place because ..."."""

    REFLECTION = "its statement inspects its own namespace, where temporaries would show"
    EXPOSED_GLOBALS = "the program lists this module's globals, where temporaries would show"
    VISIBLE_FLAG = "the loop would need a flag, which would show where its scope inspects its own namespace"
    HANDLER = "an exception type is evaluated while the exception is being matched"
    ANNOTATION = "an annotation is kept as text or evaluated on its own terms"
    TYPE_SCOPE = "it is evaluated in the scope of type parameters, which holds no statements"
    KEYWORD_CLASH = "the keywords before it are checked for duplicates before it is evaluated"
    CONSTANT_SET = "a set of constants is built by the compiler, which decides its order"
    FRAME = "the comprehension needs a function of its own, and depends on the frame that it is in"
    QUALNAME = "it holds a lambda or generator that must stay, and whose `__qualname__` would change"
    NO_ROOM = "more statements here would pass CPython's limits on nesting, or put a lazy import in a `try`"


class LeftInPlace(NamedTuple):
    """An expression of the original tree that was not converted as the configuration asks."""

    node: ast.expr
    reason: Reason


class Plan:
    """The flags of the expressions in one function, class or module body."""

    def __init__(
        self, wanted: Directive, is_default: bool, variables: Variables, left: list[LeftInPlace], is_global: bool
    ) -> None:
        self.flags: dict[Any, int] = {}
        self.inner: dict[ast.expr, int] = {}
        """For a lambda or comprehension, the flags of the parts that are in its own scope."""
        self.assigned: set[str] = set()
        """The targets of the walruses so far."""
        self.is_global = is_global
        """Whether temporaries are variables of the module."""
        self._wanted = wanted
        self._is_default = is_default
        self._variables = variables
        self._left = left

    def edge(self, parent: ast.AST, field: str, node: Any) -> int:
        """Plan an operand, and return the flags that it gives to its parent."""
        cls = type(node)
        if cls is ast.Name or node is None or (cls is ast.Constant and self._is_default):
            return 0
        if cls in _NOT_VALUES or (cls is ast.Tuple and has_slice(node)):
            flags = self._operands(node, parent, field)
        else:
            flags = 0 if cls is ast.Constant else _PLANNERS.get(cls, Plan._operands)(self, node)
            if flags & (SPLITS | MOVES) == SPLITS and not _only_evaluates(node):
                flags |= MOVES
            if self._is_default or self._wanted(parent, field, node):
                if cls is not ast.Constant:
                    flags |= MOVES
                # A walrus with a name is better written as an assignment.
                self.flags[node] = flags | (EMITS if cls is ast.NamedExpr else NAMED)
                return flags | SPLITS
        self.flags[node] = flags
        return flags

    def inside(self, node: Any) -> int:
        """Plan an expression that is never named itself."""
        if type(node) is ast.Name or node is None:
            return 0
        flags = _PLANNERS.get(type(node), Plan._operands)(self, node)
        flags = self.flags[node] = flags | MOVES if flags & SPLITS and not _only_evaluates(node) else flags
        return flags

    def target(self, node: Any) -> int:
        """Plan what is assigned to or deleted."""
        if type(node) not in _UNPACKING:
            return 0 if type(node) is ast.Name else self.inside(node)
        flags = 0
        for element in [node.value] if isinstance(node, ast.Starred) else node.elts:
            flags |= self.target(element)
        self.flags[node] = flags
        return flags

    def arguments(self, node: ast.Call | ast.ClassDef, field: str) -> int:
        """Plan the arguments of a call, or the bases and keywords of a class."""
        flags = 0
        for argument in getattr(node, field):
            if type(argument) is not ast.Name:
                flags |= self.edge(node, field, argument)
        if not node.keywords:
            return flags
        movable = _movable_keywords(node.keywords)
        for index, keyword in enumerate(node.keywords):
            own = self.edge(node, "keywords", keyword)
            flags |= own if index < movable else self.leave(keyword, Reason.KEYWORD_CLASH)
        return flags

    def defaults(self, arguments: ast.arguments) -> int:
        flags = 0
        for field in ("defaults", "kw_defaults"):
            for default in getattr(arguments, field):
                flags |= self.edge(arguments, field, default)
        return flags

    def leave(self, node: Any, reason: Reason | None) -> int:
        """Take back the plan for a node, say why if it was to change, and return the flags that remain."""
        flags = self.flags.get(node, 0)
        if flags & EMITS and reason:
            self._left.append(LeftInPlace(node.value if type(node) is ast.keyword else node, reason))
        flags = self.flags[node] = flags & ~(EMITS | MOVES | CLOSURE) | (STUCK_CLOSURE if flags & CLOSURE else 0)
        return flags

    def _operands(self, node: ast.AST, parent: ast.AST | None = None, field: str = "") -> int:
        flags = _OWN_FLAGS.get(type(node), 0)
        for own_field in node._fields:
            if own_field not in _NOT_OPERANDS:
                child = getattr(node, own_field, None)
                for operand in child if type(child) is list else (child,):
                    flags |= self.edge(parent or node, field or own_field, operand)
        return flags

    def _attribute(self, node: ast.Attribute) -> int:
        flags = 0 if type(node.value) is ast.Name else self.edge(node, "value", node.value)
        return flags | REFLECTS if node.attr in {"f_locals", "f_globals"} else flags

    def _subscript(self, node: ast.Subscript) -> int:
        flags = self.edge(node, "value", node.value) | self.edge(node, "slice", node.slice)
        return flags | (REFLECTS if self.is_global and is_own_module(node) else 0)

    def _call(self, node: ast.Call) -> int:
        flags = self.edge(node, "func", node.func) | self.arguments(node, "args")
        if self._variables.reflection.sees_temporaries(node, self.is_global):
            return flags | REFLECTS
        return flags | SUPER if not node.args and type(node.func) is ast.Name and node.func.id == "super" else flags

    def _binary(self, node: ast.BinOp) -> int:
        return self.edge(node, "left", node.left) | self.edge(node, "right", node.right)

    def _comparison(self, node: ast.Compare) -> int:
        flags = self.edge(node, "left", node.left)
        for operand in node.comparators:
            flags |= self.edge(node, "comparators", operand)
        return flags

    def _walrus(self, node: ast.NamedExpr) -> int:
        self.assigned.add(node.target.id)
        return self.edge(node, "value", node.value) | ASSIGNS

    def _set(self, node: ast.Set) -> int:
        flags = self.flags[node] = self._operands(node)
        return self.leave(node, Reason.CONSTANT_SET) if is_constant_set(node) else flags

    def _string(self, node: Any) -> int:
        flags = _OWN_FLAGS.get(type(node), 0)
        for piece in node.values:
            if type(piece) is not ast.Constant:
                own = self.flags[piece] = self.edge(piece, "value", piece.value) | self.inside(piece.format_spec)
                flags |= own
        return flags

    def _lambda(self, node: ast.Lambda) -> int:
        inner = self._own_scope(node, self.edge(node, "body", node.body))
        return self.defaults(node.args) | inner & ~(SUSPENDS | ASSIGNS | SUPER) | _closure_flag(inner)

    def _comprehension(self, node: Any) -> int:
        first = node.generators[0]
        flags, inner = self.edge(first, "iter", first.iter), 0
        for clause in node.generators:
            inner |= self.target(clause.target) | (SUSPENDS if clause.is_async else 0)
            if clause is not first:
                inner |= self.edge(clause, "iter", clause.iter)
            for test in clause.ifs:
                inner |= self.edge(clause, "ifs", test)
        for field in ("key", "value") if type(node) is ast.DictComp else ("elt",):
            inner |= self.edge(node, field, getattr(node, field))
        obstacle = Reason.FRAME if self._depends_on_frame(node, inner) else None
        if any(is_constant_set(clause.iter) for clause in node.generators):
            obstacle = Reason.CONSTANT_SET
        inner = self._own_scope(node, inner, obstacle)
        closure = STUCK_CLOSURE if obstacle else _closure_flag(inner)
        return flags | (inner & ~SUSPENDS | closure if type(node) is ast.GeneratorExp else inner)

    def _depends_on_frame(self, node: ast.expr, inner: int) -> bool:
        """Tell whether a comprehension would go into a function, and behave otherwise there."""
        scope, running = self._variables.scopes[node], self._variables.scope
        if not needs_function(scope, inner):
            return False
        if inner & SUPER or not is_inlined_by_compiler(node):
            return bool(inner & SUPER)
        # StopIteration would leave a coroutine as RuntimeError, and UnboundLocalError become a plain NameError.
        locals_read = (name for name, owner in scope.free.items() if owner is running and name not in scope.bound)
        return bool(inner & SUSPENDS) or not all(self._variables.is_bound(running, name) for name in locals_read)

    def _own_scope(self, node: ast.expr, inner: int, obstacle: Reason | None = None) -> int:
        if obstacle or inner & STUCK_CLOSURE:
            self.flags[node] = inner
            inner = self.leave(node, obstacle or Reason.QUALNAME)
        self.inner[node] = inner
        return inner


def needs_function(comprehension: Scope, inner: int) -> bool:
    """Tell whether a comprehension, with these flags within, cannot become loops over temporaries where it stands."""
    return (
        not is_inlined_by_compiler(comprehension.node)
        or (comprehension.parent is not None and comprehension.parent.kind is Kind.CLASS)
        or bool(inner & (CLOSURE | STUCK_CLOSURE | TEMPLATE))
    )


def _only_evaluates(node: ast.expr) -> bool:
    """Tell whether the rule for a node emits nothing of its own, whatever its operands do."""
    if type(node) is ast.BinOp:
        return not (type(node.op) is ast.Mod and type(node.left) is ast.Constant and isinstance(node.left.value, str))
    return len(node.ops) == 1 if type(node) is ast.Compare else type(node) in _ONLY_EVALUATE


def _closure_flag(inner: int) -> int:
    return STUCK_CLOSURE if inner & STUCK_CLOSURE else CLOSURE


def has_slice(node: ast.Tuple) -> bool:
    """Tell whether a tuple can only be written as an index."""
    return ast.Slice in map(type, node.elts)


def is_constant_set(node: ast.expr) -> bool:
    """Tell whether the compiler makes a frozen set for a display."""
    return type(node) is ast.Set and all(map(_is_folded, node.elts))


def _is_folded(node: ast.expr) -> bool:
    parts: list[ast.AST] = [node]
    for part in parts:
        if isinstance(part, ast.UnaryOp | ast.BinOp | ast.Tuple):
            parts += (child for child in ast.iter_child_nodes(part) if isinstance(child, ast.expr))
        elif not isinstance(part, ast.Constant):
            return False
    return True


def _movable_keywords(keywords: list[ast.keyword]) -> int:
    """Count the keywords that are evaluated before any two groups of them are merged, which may raise TypeError."""
    groups = 0
    for index, keyword in enumerate(keywords):
        starts_group = index == 0 or keyword.arg is None or keywords[index - 1].arg is None
        groups += starts_group
        if groups > 2:
            return index
    return len(keywords)


# The configuration sees through these: it is asked about what they hold, as if that stood in their place.
_NOT_VALUES = {ast.Starred, ast.keyword, ast.Slice}
_ONLY_EVALUATE = {ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.Tuple, ast.UnaryOp}
_UNPACKING = {ast.Tuple, ast.List, ast.Starred}
_NOT_OPERANDS = {"ctx", "op", "ops", "arg"}
_OWN_FLAGS = {
    ast.Await: SUSPENDS,
    ast.Yield: SUSPENDS,
    ast.YieldFrom: SUSPENDS,
    getattr(ast, "TemplateStr", None): TEMPLATE,
}
_PLANNERS: dict[type | None, Callable[[Plan, Any], int]] = {
    ast.Constant: lambda plan, node: 0,
    ast.Attribute: Plan._attribute,
    ast.Subscript: Plan._subscript,
    ast.Call: Plan._call,
    ast.BinOp: Plan._binary,
    ast.Compare: Plan._comparison,
    ast.NamedExpr: Plan._walrus,
    ast.Set: Plan._set,
    ast.JoinedStr: Plan._string,
    getattr(ast, "TemplateStr", None): Plan._string,
    ast.Lambda: Plan._lambda,
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Plan._comprehension),
}
