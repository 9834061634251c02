"""Lowering a body to steps: the exact graph, of which the public one is a projection.

A node of the public graph may stand for several steps. A `for` evaluates its iterable, asks for an item and binds it;
a `finally` block has one copy for each way of entering it, so that a path which enters by an exception cannot leave as
if there had been none. Leaving a `with` block or an `except ... as` clause takes a step that has no node at all.

The builder passes a frontier from statement to statement: the edges that lead to whatever comes next.
"""

import ast
import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

# The kinds of edge, as plain integers for speed. `EdgeKind` documents them.
NEXT, TRUE, FALSE, BACK, BREAK, CONTINUE, RETURN, RAISE, EXCEPTION, SWALLOWED = (1 << bit for bit in range(10))
# An exception that interrupts the step itself. EXCEPTION is one that a finished step passes on.
FAULT = 1 << 10

_JUMPS = (BREAK, CONTINUE, RETURN, RAISE, EXCEPTION)
_OUTSIDE_LOOP = {BREAK: "'break' outside loop", CONTINUE: "'continue' not properly in loop"}
_OUTSIDE_FUNCTION = {**_OUTSIDE_LOOP, RETURN: "'return' outside function"}

# A `finally` within a `finally` multiplies the copies. Past this many, all ways in share one.
_MOST_COPIES = 64

Edges = list[tuple[int, int]]
"""Pairs of a step and a kind."""


class Role(enum.Enum):
    """What a step does with its piece of syntax."""

    START = enum.auto()  # nothing: the body has been entered
    RUN = enum.auto()  # a statement, expression or signature; a with-item's context, a handler's type, a pattern
    ADVANCE = enum.auto()  # asks the iterator of a `for` for an item
    BIND = enum.auto()  # binds the target of a `for`, with-item or handler, or the captures of a case
    FAIL = enum.auto()  # evaluates the message of an `assert`, and raises
    LEAVE = enum.auto()  # calls a with-item's `__exit__`
    UNBIND = enum.auto()  # deletes a handler's name


_START, _RUN = Role.START, Role.RUN  # Quicker to load than members.


@dataclass(slots=True)
class Steps:
    """The steps of one body, as parallel lists. Step 0 is the start."""

    syntax: list[Any] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    """The number of the node that each step belongs to, or -1."""
    fallible: list[bool] = field(default_factory=list)
    """Whether each step can run other code or raise."""
    edges: list[Edges] = field(default_factory=list)
    ends: Edges = field(default_factory=list)
    """The ways out of the body, apart from a fault that nothing here could catch."""
    numbers: dict[ast.AST, int] = field(default_factory=dict)
    """The syntax of each node, in source order, with its number."""
    spans: dict[ast.stmt, range] = field(default_factory=dict)
    """The nodes within each compound statement. Inner statements come first."""

    def reachable(self) -> set[int]:
        """Return the steps that a path from the start leads to."""
        seen, found = {0}, [0]
        for step in found:
            for target, _ in self.edges[step]:
                if target not in seen:
                    seen.add(target)
                    found.append(target)
        return seen


def followed_by(first: int, second: int) -> int:
    """Return the kind of one edge that stands for two in a row."""
    if second == NEXT:
        return first
    return second if second & (FAULT | SWALLOWED) else first & ~NEXT | second


def lower(root: Any, implicit_exceptions: bool) -> Steps:
    """Return the steps of a function, lambda, class or module."""
    return Lowering(root, implicit_exceptions).build()


class Lowering:
    """Adds the steps of one body."""

    def __init__(self, root: Any, implicit_exceptions: bool) -> None:
        self.root = root
        self.implicit_exceptions = implicit_exceptions
        self.steps = Steps()
        self.jumps: dict[int, Edges] = {kind: [] for kind in _JUMPS}
        """Edges that wait for the statement around them to say where they go."""
        self.protected = False
        """Whether a fault here would lead to some code of this body."""
        self.copies = 1
        self.forbidden = _OUTSIDE_LOOP if hasattr(root, "args") else _OUTSIDE_FUNCTION

    def build(self) -> Steps:
        root = self.root
        frontier = self.start()
        if hasattr(root, "args"):
            frontier = [(self.run(root.args, frontier, False), NEXT)]
        if isinstance(root.body, list):
            frontier = self.block(root.body, frontier)
        else:
            frontier = [(self.run(root.body, frontier, True), RETURN)]
        return self.finish(frontier)

    def start(self) -> Edges:
        return [(self.step(_START, self.root, None, [], False), NEXT)]

    def finish(self, frontier: Edges) -> Steps:
        if not self.steps.numbers:
            frontier = [(self.step(Role.START, self.root, self.root or "<empty>", frontier, False), NEXT)]
        self.steps.ends = frontier + self.jumps[RETURN] + self.jumps[RAISE] + self.jumps[EXCEPTION]
        return self.steps

    # Steps and edges

    def step(self, role: Role, syntax: object, node: Any, frontier: Edges, fallible: bool) -> int:
        """Add a step that `frontier` leads to, as part of the node for `node`."""
        steps = self.steps
        edges, numbers = steps.edges, steps.numbers
        step = len(edges)
        for source, kind in frontier:
            edges[source].append((step, kind))
        edges.append([])
        steps.syntax.append(syntax)
        steps.roles.append(role)
        steps.owners.append(-1 if node is None else numbers.setdefault(node, len(numbers)))
        steps.fallible.append(fallible)
        if fallible and self.protected:
            self.jumps[EXCEPTION].append((step, FAULT))
        return step

    def run(self, node: ast.AST, frontier: Edges, fallible: bool) -> int:
        return self.step(_RUN, node, node, frontier, fallible)

    def test(self, test: ast.expr, frontier: Edges, fallible: bool = False) -> tuple[Edges, Edges]:
        """Add a test, and return its true and false edges."""
        if not isinstance(test, ast.Constant):
            step = self.run(test, frontier, True)
            return [(step, TRUE)], [(step, FALSE)]
        step = self.run(test, frontier, fallible)
        return ([(step, TRUE)], []) if test.value else ([], [(step, FALSE)])

    def store_is_fallible(self, target: ast.expr) -> bool:
        # A class's namespace may be any mapping: that of an enum refuses a second assignment.
        return type(target) is not ast.Name or type(self.root) is ast.ClassDef

    def span(self, statement: ast.stmt, first: int) -> None:
        self.steps.spans.setdefault(statement, range(first, len(self.steps.numbers)))

    def block(self, statements: list[ast.stmt], frontier: Edges) -> Edges:
        for statement in statements:
            if method := _METHODS.get(type(statement)):
                frontier = method(self, statement, frontier)
            else:
                frontier = [(self.step(_RUN, statement, statement, frontier, True), NEXT)]
        return frontier

    # Simple statements

    def _inert(self, node: ast.stmt, frontier: Edges) -> Edges:
        return [(self.run(node, frontier, False), NEXT)]

    def _expression(self, node: ast.Expr, frontier: Edges) -> Edges:
        return [(self.step(_RUN, node, node, frontier, type(node.value) is not ast.Constant), NEXT)]

    def _assign(self, node: ast.Assign, frontier: Edges) -> Edges:
        fallible = type(node.value) is not ast.Constant or any(map(self.store_is_fallible, node.targets))
        return [(self.step(_RUN, node, node, frontier, fallible), NEXT)]

    def _annotated_assign(self, node: ast.AnnAssign, frontier: Edges) -> Edges:
        # A function does not evaluate the annotations of its variables.
        plain = hasattr(self.root, "args") and type(node.target) is ast.Name
        return [(self.run(node, frontier, not (plain and isinstance(node.value, ast.Constant | None))), NEXT)]

    def _jump(self, node: ast.stmt, frontier: Edges) -> Edges:
        kind = _JUMP_KINDS[type(node)]
        if kind in self.forbidden:
            error = SyntaxError(self.forbidden[kind])
            error.lineno = getattr(node, "lineno", None)
            raise error
        value = getattr(node, "value", None)
        fallible = kind == RAISE or not (value is None or type(value) is ast.Constant)
        self.jumps[kind].append((self.run(node, frontier, fallible), kind))
        return []

    def _assert(self, node: ast.Assert, frontier: Edges) -> Edges:
        constant = node.test if isinstance(node.test, ast.Constant) and self.implicit_exceptions else None
        step = self.run(node, frontier, not constant)
        if self.implicit_exceptions and not (constant and constant.value):
            self.jumps[EXCEPTION].append((self.step(Role.FAIL, node, node, [(step, FALSE)], True), EXCEPTION))
        return [] if constant and not constant.value else [(step, TRUE)]

    # Branches and loops

    def _if(self, node: ast.If, frontier: Edges) -> Edges:
        chain, after = [], []
        while True:  # An `elif` nests in the tree, and there may be thousands.
            chain.append((node, len(self.steps.numbers)))
            true, frontier = self.test(node.test, frontier)
            after += self.block(node.body, true)
            if len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
                break
            node = node.orelse[0]
        after += self.block(node.orelse, frontier)
        for statement, first in reversed(chain):
            self.span(statement, first)
        return after

    def _match(self, node: ast.Match, frontier: Edges) -> Edges:
        first, after = len(self.steps.numbers), []
        frontier = [(self.run(node.subject, frontier, type(node.subject) is not ast.Constant), NEXT)]
        for case in node.cases:
            wildcard = isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern
            step = self.run(case, frontier, not wildcard)
            frontier = [] if _is_irrefutable(case.pattern) else [(step, FALSE)]
            matched = [(self.step(Role.BIND, case, case, [(step, TRUE)], False), TRUE)]
            if case.guard:
                matched, refused = self.test(case.guard, matched)
                frontier += refused
            after += self.block(case.body, matched)
        self.span(node, first)
        return after + frontier

    def _while(self, node: ast.While, frontier: Edges) -> Edges:
        first, head = len(self.steps.numbers), len(self.steps.edges)
        # Even `while True: pass` can be interrupted by a signal.
        true, false = self.test(node.test, frontier, fallible=True)
        return self.loop(node, first, head, true, false)

    def _for(self, node: ast.For | ast.AsyncFor, frontier: Edges) -> Edges:
        first = len(self.steps.numbers)
        start = [(self.run(node.iter, frontier, True), NEXT)]
        advancing, binding = ([], start) if _has_an_item(node.iter) else (start, [])
        head = self.step(Role.ADVANCE, node, node.iter, advancing, True)
        bind = self.step(Role.BIND, node, node.iter, [(head, TRUE), *binding], self.store_is_fallible(node.target))
        return self.loop(node, first, head, [(bind, TRUE)], [(head, FALSE)])

    def loop(self, node: ast.While | ast.For | ast.AsyncFor, first: int, head: int, true: Edges, false: Edges) -> Edges:
        """Add the body and the `else` of a loop whose test is the step `head`."""
        outer, forbidden = self.jumps, self.forbidden
        inner = self.jumps = {**outer, BREAK: [], CONTINUE: []}
        self.forbidden = {RETURN: forbidden[RETURN]} if RETURN in forbidden else {}
        for source, kind in self.block(node.body, true) + inner[CONTINUE]:
            self.steps.edges[source].append((head, followed_by(kind, BACK)))
        self.jumps, self.forbidden = outer, forbidden
        after = self.block(node.orelse, false) + inner[BREAK]
        self.span(node, first)
        return after

    # Handlers and cleanups

    def intercept(self, kinds: tuple[int, ...], protect: bool = True) -> Callable[[], dict[int, Edges]]:
        """Start to collect these kinds of jump. The function that is returned stops, and returns them."""
        outer, protected = self.jumps, self.protected
        caught: dict[int, Edges] = {kind: [] for kind in kinds}
        self.jumps = outer | caught
        self.protected |= protect and self.implicit_exceptions

        def stop() -> dict[int, Edges]:
            self.jumps, self.protected = outer, protected
            return caught

        return stop

    def resume(self, jump: int, frontier: Edges) -> None:
        """Carry on with a jump that was intercepted."""
        self.jumps[jump] += [(step, followed_by(kind, jump)) for step, kind in frontier]

    def _with(self, node: ast.With | ast.AsyncWith, frontier: Edges) -> Edges:
        first, entered = len(self.steps.numbers), []
        for item in node.items:
            frontier = [(self.run(item, frontier, True), NEXT)]
            entered.append((item, self.intercept(_JUMPS)))
            if target := item.optional_vars:
                frontier = [(self.step(Role.BIND, item, item, frontier, self.store_is_fallible(target)), NEXT)]
        frontier = self.block(node.body, frontier)
        for item, stop in reversed(entered):
            jumps = stop()
            frontier = frontier and [(self.step(Role.LEAVE, item, None, frontier, True), NEXT)]
            for jump, edges in jumps.items():
                if edges:
                    leave = self.step(Role.LEAVE, item, None, edges, True)
                    self.resume(jump, [(leave, NEXT)])
                    if jump & (RAISE | EXCEPTION):
                        frontier.append((leave, SWALLOWED))
        self.span(node, first)
        return frontier

    def _try(self, node: ast.Try | ast.TryStar, frontier: Edges) -> Edges:
        first = len(self.steps.numbers)
        stop_finally = self.intercept(_JUMPS) if node.finalbody else None
        if node.handlers:
            stop = self.intercept((RAISE, EXCEPTION))
            frontier = self.block(node.body, frontier)
            add_handlers = self.handlers if isinstance(node, ast.Try) else self.star_handlers
            handled = add_handlers(node.handlers, stop())
            frontier = self.block(node.orelse, frontier) + handled
        else:
            frontier = self.block(node.body, frontier)
        if stop_finally:
            frontier = self.finally_block(node.finalbody, frontier, stop_finally())
        self.span(node, first)
        return frontier

    def finally_block(self, body: list[ast.stmt], frontier: Edges, jumps: dict[int, Edges]) -> Edges:
        ways = {kind: edges for kind, edges in {NEXT: frontier, **jumps}.items() if edges} or {NEXT: []}
        copies = self.copies
        if copies * len(ways) <= _MOST_COPIES:
            self.copies *= len(ways)
            finished = {kind: self.block(body, edges) for kind, edges in ways.items()}
            self.copies = copies
        else:
            finished = dict.fromkeys(ways, self.block(body, [edge for edges in ways.values() for edge in edges]))
        after = finished.pop(NEXT, [])
        for jump, edges in finished.items():
            self.resume(jump, edges)
        return after

    def handlers(self, handlers: list[ast.ExceptHandler], thrown: dict[int, Edges]) -> Edges:
        unmatched, after = thrown[RAISE] + thrown[EXCEPTION], []
        for handler in handlers:
            test = self.run(handler, unmatched, handler.type is not None)
            unmatched = [(test, FALSE)] if handler.type else []
            after += self.handler_body(handler, [(test, TRUE)])
        for jump, edges in thrown.items():
            if edges:
                self.resume(jump, unmatched)
        return after

    def star_handlers(self, handlers: list[ast.ExceptHandler], thrown: dict[int, Edges]) -> Edges:
        """Add `except*` clauses. All are tried, whatever the earlier ones did, and what is left is raised at the end.

        Each test has two steps: one for when the statement is bound to raise, and one for when it may yet succeed.
        """
        forbidden = self.forbidden
        message = "'break', 'continue' and 'return' cannot appear in an except* block"
        self.forbidden = dict.fromkeys((BREAK, CONTINUE, RETURN), message)
        pending = {jump for jump, edges in thrown.items() if edges}
        failing, handled = thrown[RAISE] + thrown[EXCEPTION], Edges()
        for handler in handlers:
            tests = [self.run(handler, failing, True)] + ([self.run(handler, handled, True)] if handled else [])
            stop = self.intercept((RAISE, EXCEPTION), protect=handler is not handlers[-1])
            handled = self.handler_body(handler, [(test, TRUE) for test in tests])
            handled += [(test, FALSE) for test in tests[1:]]
            failing = [(tests[0], FALSE)]
            for jump, edges in stop().items():
                if handler is handlers[-1]:
                    self.jumps[jump] += edges
                elif edges:
                    failing += edges
                    pending.add(jump)
        for jump in sorted(pending):
            self.resume(jump, failing + handled)
        self.forbidden = forbidden
        return handled

    def handler_body(self, handler: ast.ExceptHandler, matched: Edges) -> Edges:
        if not handler.name:
            return self.block(handler.body, matched)
        bound = [(self.step(Role.BIND, handler, handler, matched, False), TRUE)]
        stop = self.intercept(_JUMPS, protect=False)
        frontier = self.block(handler.body, bound)
        for jump, edges in stop().items():
            if edges:
                self.resume(jump, [(self.step(Role.UNBIND, handler, None, edges, False), NEXT)])
        return frontier and [(self.step(Role.UNBIND, handler, None, frontier, False), NEXT)]


def _is_irrefutable(pattern: ast.pattern | None) -> bool:
    while isinstance(pattern, ast.MatchAs | ast.MatchOr):
        pattern = pattern.pattern if isinstance(pattern, ast.MatchAs) else pattern.patterns[-1]
    return pattern is None


def _has_an_item(iterable: ast.expr) -> bool:
    return isinstance(iterable, ast.Tuple | ast.List) and any(type(item) is not ast.Starred for item in iterable.elts)


_JUMP_KINDS: dict[type, int] = {ast.Break: BREAK, ast.Continue: CONTINUE, ast.Return: RETURN, ast.Raise: RAISE}

# Any other statement runs, may raise, and goes on to the next.
_METHODS: dict[type, Callable[[Lowering, Any, Edges], Edges]] = {
    **dict.fromkeys((ast.Pass, ast.Global, ast.Nonlocal), Lowering._inert),
    **dict.fromkeys(_JUMP_KINDS, Lowering._jump),
    ast.Expr: Lowering._expression,
    ast.Assign: Lowering._assign,
    ast.AnnAssign: Lowering._annotated_assign,
    ast.Assert: Lowering._assert,
    ast.If: Lowering._if,
    ast.Match: Lowering._match,
    ast.While: Lowering._while,
    ast.For: Lowering._for,
    ast.AsyncFor: Lowering._for,
    ast.With: Lowering._with,
    ast.AsyncWith: Lowering._with,
    ast.Try: Lowering._try,
    ast.TryStar: Lowering._try,
}
