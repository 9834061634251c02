"""Graphs of other languages, and of Python with statements of one's own. The names are those of AutoGraph's `cfg`."""

import ast
from collections.abc import Hashable, Iterable
from typing import Any

from clew.flow._graph import Graph, bodies
from clew.flow._steps import BACK, BREAK, CONTINUE, NEXT, RAISE, Edges, Lowering, Role, followed_by


class GraphBuilder:
    """Builds a graph from nodes that come in source order. A node is any hashable value, and so is a section's key.

    Each new node follows the current *leaves*. A jump names the section that it leaves, and as `guards` the `finally`
    sections that it passes on the way, innermost first.
    """

    def __init__(self, parent_ast_node: Any = None) -> None:
        self.parent = parent_ast_node
        self.reset()

    def reset(self) -> None:
        """Forget every node."""
        self._lowering = Lowering(self.parent, implicit_exceptions=False)
        self._leaves: Edges = self._lowering.start()
        self._open: dict[tuple[str, Hashable], Any] = {}
        self._raises: dict[Hashable, Edges] = {}
        self._finally: dict[Hashable, tuple[int, Edges]] = {}
        self._latest: dict[Hashable, int] = {}

    def build(self) -> Graph:
        """Return the graph, whose exits are the current leaves, and start afresh."""
        for kind, key in self._open:
            raise ValueError(f"the {kind} {key!r} has not been ended")
        graph = Graph(self.parent, self._lowering.finish(self._leaves))
        self.reset()
        return graph

    # Nodes

    def add_ordinary_node(self, ast_node: Any) -> Any:
        """Add a node that goes on to the next. Like the other two, this returns `ast_node`."""
        self._latest[ast_node] = step = self._lowering.run(ast_node, self._leaves, True)
        self._leaves = [(step, NEXT)]
        return ast_node

    def add_exit_node(self, ast_node: Any, section_id: Hashable, guards: Iterable[Hashable] = ()) -> Any:
        """Add a node that jumps to the end of a section."""
        return self._jump(ast_node, self._state("section", section_id), BREAK, guards)

    def add_continue_node(self, ast_node: Any, section_id: Hashable, guards: Iterable[Hashable] = ()) -> Any:
        """Add a node that jumps to the entry of a loop."""
        return self._jump(ast_node, self._state("loop", section_id)[1], CONTINUE, guards)

    def connect_raise_node(self, node: Any, except_guards: Iterable[Hashable]) -> None:
        """Let a node that has been added lead to some `except` sections as well."""
        if node not in self._latest:
            raise ValueError(f"the node {node!r} has not been added")
        for guard in except_guards:
            self._raises.setdefault(guard, []).append((self._latest[node], RAISE))

    # Sections

    def begin_statement(self, stmt: Hashable) -> None:
        """Start a run of nodes that `stmt_prev` and `stmt_next` will know as `stmt`."""
        self._enter("statement", stmt, len(self._lowering.steps.numbers))

    def end_statement(self, stmt: Any) -> None:
        self._lowering.span(stmt, self._exit("statement", stmt))

    def enter_section(self, section_id: Hashable) -> None:
        """Start a section that exit nodes can leave."""
        self._enter("section", section_id, [])

    def exit_section(self, section_id: Hashable) -> None:
        self._leaves = self._leaves + self._land(self._exit("section", section_id))

    def enter_loop_section(self, section_id: Hashable, entry_node: Any) -> None:
        """Start a loop with its test, which the loop's end goes back to and which goes on to what follows the loop."""
        self._enter("loop", section_id, (self._latest[self.add_ordinary_node(entry_node)], []))

    def exit_loop_section(self, section_id: Hashable) -> None:
        head, jumps = self._exit("loop", section_id)
        self._connect([(step, followed_by(kind, BACK)) for step, kind in self._leaves + self._land(jumps)], head)
        self._leaves = [(head, NEXT)]

    def enter_cond_section(self, section_id: Hashable) -> None:
        """Start a choice among branches. One that may be skipped needs an empty branch."""
        self._enter("choice", section_id, [])

    def new_cond_branch(self, section_id: Hashable) -> None:
        """Start a branch from the leaves that the first branch started from."""
        frontiers = self._state("choice", section_id)
        frontiers.append(self._leaves)
        self._leaves = frontiers[0]

    def exit_cond_section(self, section_id: Hashable) -> None:
        self._leaves = sum(self._exit("choice", section_id)[1:], self._leaves)

    def enter_except_section(self, section_id: Hashable) -> None:
        """Add to the leaves the nodes that raise to this section."""
        self._leaves = self._leaves + self._raises.pop(section_id, [])

    def enter_finally_section(self, section_id: Hashable) -> None:
        """Start the nodes that jumps pass through if they name this section as a guard."""
        start = self._lowering.step(Role.START, self.parent, None, self._leaves, False)
        self._enter("finally section", section_id, (start, bool(self._leaves)))
        self._leaves = [(start, NEXT)]

    def exit_finally_section(self, section_id: Hashable) -> None:
        start, falls_through = self._exit("finally section", section_id)
        self._finally[section_id] = start, self._leaves
        self._leaves = self._leaves if falls_through else []

    def _enter(self, kind: str, key: Hashable, state: object) -> None:
        if (kind, key) in self._open:
            raise ValueError(f"the {kind} {key!r} is open already")
        self._open[kind, key] = state

    def _state(self, kind: str, key: Hashable) -> Any:
        if (kind, key) not in self._open:
            raise ValueError(f"no {kind} {key!r} is open")
        return self._open[kind, key]

    def _exit(self, kind: str, key: Hashable) -> Any:
        self._state(kind, key)
        return self._open.pop((kind, key))

    def _jump(self, ast_node: Any, waiting: list[Any], kind: int, guards: Iterable[Hashable]) -> Any:
        waiting.append((self._latest[self.add_ordinary_node(ast_node)], kind, tuple(guards)))
        self._leaves = []
        return ast_node

    def _land(self, jumps: list[tuple[int, int, tuple[Hashable, ...]]]) -> Edges:
        """Take jumps through their guards, and return the edges that come out."""
        landed: Edges = []
        for step, kind, guards in jumps:
            frontier = [(step, kind)]
            for guard in guards:
                if guard not in self._finally:
                    raise ValueError(f"the guard {guard!r} is no finally section that has ended")
                start, ends = self._finally[guard]
                self._connect(frontier, start)
                frontier = [(end, kind) for end, _ in ends]
            landed += frontier
        return landed

    def _connect(self, frontier: Edges, target: int) -> None:
        for step, kind in frontier:
            self._lowering.steps.edges[step].append((target, kind))


class AstToCfg:
    """Does what `build` does, but a statement of class `X` goes to the subclass's `visit_X`, if it has one.

    That method adds nodes to `builder`, and calls `visit` for the statements within its own.
    """

    builder: GraphBuilder

    def __init__(self, *, implicit_exceptions: bool = True) -> None:
        self.cfgs: dict[ast.AST, Graph] = {}
        """The graph of each body that has been visited."""
        self._implicit_exceptions = implicit_exceptions
        self._lowering: _Hooked | None = None

    def visit(self, node: Any) -> None:
        """Build the graphs of a tree. From within a `visit_` method, add a statement to the current graph."""
        if self._lowering:
            getattr(self, f"visit_{type(node).__name__}", self.generic_visit)(node)
            return
        try:
            for root in bodies(node):
                self.builder = GraphBuilder(root)
                self.builder._lowering = self._lowering = _Hooked(root, self._implicit_exceptions, self)
                self.cfgs[root] = Graph(root, self._lowering.build())
        finally:
            self._lowering = None

    def generic_visit(self, node: ast.stmt) -> None:
        """Add a statement as `build` would."""
        self.builder._leaves = Lowering.block(self.builder._lowering, [node], self.builder._leaves)


class _Hooked(Lowering):
    def __init__(self, root: ast.AST, implicit_exceptions: bool, visitor: AstToCfg) -> None:
        super().__init__(root, implicit_exceptions)
        self.visitor = visitor

    def block(self, statements: list[ast.stmt], frontier: Edges) -> Edges:
        self.visitor.builder._leaves = frontier
        for statement in statements:
            self.visitor.visit(statement)
        return self.visitor.builder._leaves
