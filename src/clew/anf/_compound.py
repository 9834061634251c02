"""Rules for compound statements.

Temporaries that a header consumes are deleted first thing on every way on from it. Flags are unbound while the
program's own statements run, where that is possible: they are set afterwards, so a jump has nothing to clean up.
"""

import ast
from collections.abc import Callable, Sequence
from functools import partial

from clew.anf._code import Block
from clew.anf._conditions import condition, moved_condition
from clew.anf._lowering import Frame, Rule
from clew.anf._nodes import constant, load, make, rebuild, repeat
from clew.anf._plan import Reason
from clew.anf._room import FLAT_INDENT, chain
from clew.anf._simple import plan_test
from clew.anf._suites import end_path, region, suite
from clew.anf._targets import fill, iterable, loop, split_target, stand_in
from clew.anf._variables import Variable, name_bound_by


def _if(frame: Frame, node: ast.If) -> None:
    code, variables, links = frame.code, frame.variables, chain(node)
    changed = [frame.admit(frame.plan.edge(link, "test", link.test), [link.test]) for link in links]
    # Statements before a test turn `elif` into a deeper `else`. Too many of those are laid out flat, with a flag.
    is_flat = any(changed[1:]) and code.indent + 2 * sum(changed) > FLAT_INDENT
    first_test = condition(frame, node.test)
    pending = code.temporary() if is_flat else None
    start = variables.mark()
    paths: list[list[Variable]] = []

    def take(body: Block) -> None:
        before = variables.mark()
        suite(frame, body)
        if end_path(frame, body, paths, before) and pending:
            code.set_flag(pending, False, body[-1])

    def try_link(index: int) -> None:
        if index == len(links):
            return take(links[-1].orelse)
        link = links[index]
        test = condition(frame, link.test) if index else first_test
        otherwise = partial(code.set_flag, pending, True, link) if pending else lambda: try_link(index + 1)
        is_elif = index + 1 < len(links) and not changed[index + 1]
        return code.fork(test, 0, partial(take, link.body), otherwise, is_elif=is_elif, at=link)

    try_link(0)
    if pending:
        for index in range(1, len(links) + bool(links[-1].orelse)):
            _if_pending(frame, pending, partial(try_link, index), links[min(index, len(links) - 1)])
        if not links[-1].orelse:
            paths.append([])
        code.delete([pending], node)
    variables.rollback(start)
    variables.join(paths)


def _if_pending(frame: Frame, flag: str, step: Callable[[], None], at: ast.AST) -> None:
    """Emit a step that runs if no earlier one has taken the case. It has to set `flag` again."""

    def arm() -> None:
        frame.code.delete([flag], at)
        step()

    frame.code.fork(load(flag, at), 0, arm)


def _while(frame: Frame, node: ast.While) -> None:
    code, variables = frame.code, frame.variables
    obstacle = Reason.VISIBLE_FLAG if node.orelse and variables.reflection.is_used_in(frame.scope) else None
    changes = frame.admit(plan_test(frame, node), [node.test], obstacle)
    going = code.temporary() if changes and node.orelse else None

    def stop() -> None:
        if going:
            code.set_flag(going, False, node.test)
        code.emit(make(ast.Continue if going else ast.Break, node.test))

    if going:
        code.set_flag(going, True, node.test)
    variables.forget_deleted()
    with code.nested(blocks=1) as body:
        if changes:
            code.fork(moved_condition(frame, node.test), 0, None, stop)
        test = load(going, node.test) if going else constant(True, node.test) if changes else frame.copy(node.test)
        bound = variables.mark()
        suite(frame, node.body)
    variables.rollback(bound)
    with code.nested() as orelse:
        code.delete([going] if going else [], node)
        suite(frame, node.orelse)
    variables.rollback(bound)
    code.emit(rebuild(node, test=test, body=body, orelse=orelse))
    code.discard([going] if going else [], node)


def _for(frame: Frame, node: ast.For | ast.AsyncFor) -> None:
    frame.admit(frame.plan.edge(node, "iter", node.iter) | frame.plan.target(node.target), [node.iter, node.target])
    body, orelse = partial(suite, frame, node.body), partial(suite, frame, node.orelse)
    loop(frame, type(node), node.target, iterable(frame, node.iter), 0, body, node, orelse)


def _with(frame: Frame, node: ast.With | ast.AsyncWith) -> None:
    code, plan = frame.code, frame.plan
    obstacle = None if frame.job.heights.fit([node], code.blocks + len(node.items), code.indent) else Reason.NO_ROOM
    changes = False
    for item in node.items:
        flags = plan.edge(node, "items", item.context_expr) | plan.target(item.optional_vars)
        changes |= frame.admit(flags, [item.context_expr, item.optional_vars], obstacle)
    bound = frame.variables.mark()
    if changes:
        _with_item(frame, node, 0)
    else:
        for item in node.items:
            if item.optional_vars:
                frame.variables.bind_target(item.optional_vars)
        with code.nested(blocks=len(node.items)) as body:
            region(frame, node.body)
        code.emit(rebuild(node, items=frame.copy(node.items), body=body))
    frame.variables.rollback(bound)  # The body may have been cut short by an exception that was swallowed.


def _with_item(frame: Frame, node: ast.With | ast.AsyncWith, index: int) -> None:
    """Give each item a statement of its own. Whatever follows `__enter__` is inside it, in a region."""
    code, item = frame.code, node.items[index]
    manager = frame.value(item.context_expr)
    consumed = code.take(0)
    target = item.optional_vars
    with code.nested(blocks=1) as body:
        code.delete(consumed, manager)
        if target:
            with code.region(target):
                # If storing failed and the manager swallowed the error, nothing would delete `consumed`.
                can_fail = consumed and not isinstance(target, ast.Name)
                target, pending = (
                    stand_in(frame, target) if can_fail or frame.emits(target) else split_target(frame, target)
                )
                fill(frame, pending)
        if item is node.items[-1]:
            region(frame, node.body)
        else:
            with code.region(node):
                _with_item(frame, node, index + 1)
    code.emit(rebuild(node, items=[rebuild(item, context_expr=manager, optional_vars=target)], body=body))


def _try(frame: Frame, node: ast.Try | ast.TryStar) -> None:
    code, variables = frame.code, frame.variables
    final = bool(node.finalbody)
    # More of the program runs after these parts raise only if there is a `finally`, or another `except*`.
    part = region if final or isinstance(node, ast.TryStar) else suite
    start = variables.mark()
    paths: list[list[Variable]] = []
    with code.nested(blocks=1 + final) as body:
        region(frame, node.body)
    in_body = variables.rollback(start)
    handlers = []
    for handler in node.handlers:
        frame.plan.edge(handler, "type", handler.type)
        frame.leave([handler.type], Reason.HANDLER)
        if handler.name:
            variables.bind(handler.name)
        with code.nested(blocks=2 + final) as block:
            part(frame, handler.body)
        end_path(frame, handler.body, paths, start)
        handlers.append(rebuild(handler, type=frame.copy(handler.type), body=block))
    variables.join([in_body])
    with code.nested(blocks=final) as orelse:
        part(frame, node.orelse)
    end_path(frame, node.orelse or node.body, paths, start)
    with code.nested(blocks=1) as finalbody:
        suite(frame, node.finalbody)
    variables.join(paths)
    code.emit(rebuild(node, body=body, handlers=handlers, orelse=orelse, finalbody=finalbody))


def _match(frame: Frame, node: ast.Match) -> None:
    """A guard with statements moves into its case, and the later cases go to a `match` of their own."""
    code, variables = frame.code, frame.variables
    guards = [case.guard for case in node.cases]
    flags, later = frame.plan.edge(node, "subject", node.subject), 0
    for case in node.cases:
        later |= frame.plan.edge(case, "guard", case.guard)
    frame.admit(flags | later, [node.subject, *guards])
    groups: list[list[ast.match_case]] = [[]]
    for case in node.cases:
        groups[-1].append(case)
        if frame.emits(case.guard) and case is not node.cases[-1]:
            groups.append([])
    subject = frame.fixed(node.subject, later) if groups[1:] else frame.value(node.subject)
    if groups[1:] and isinstance(subject, ast.Name) and any(subject.id in _captures(case) for case in node.cases):
        subject = code.save(subject, 0)
    consumed = code.take(0)
    pending = code.temporary() if groups[1:] else None
    start = variables.mark()
    paths: list[list[Variable]] = []

    def take(body: Block) -> None:
        # What is added goes on lines that run anyway, for the sake of tracers.
        lines: Sequence[ast.AST] = body or [node.cases[-1].pattern]
        code.delete(consumed, lines[0])
        suite(frame, body)
        if end_path(frame, body, paths, start) and pending:
            code.set_flag(pending, False, lines[-1])

    def try_group(group: list[ast.match_case]) -> None:
        last = group[-1].pattern
        miss = partial(code.set_flag, pending, True, last) if pending and group is not groups[-1] else partial(take, [])
        cases = []
        for case in group:
            for name in _captures(case):
                variables.bind(name)
            with code.nested(indent=2) as body:
                if frame.emits(case.guard) and case.guard:
                    code.fork(moved_condition(frame, case.guard), 0, partial(take, case.body), miss)
                else:
                    take(case.body)
            guard = None if frame.emits(case.guard) else frame.copy(case.guard)
            cases.append(rebuild(case, pattern=frame.copy(case.pattern), guard=guard, body=body))
        if cases[-1].guard or not _is_irrefutable(cases[-1].pattern):
            with code.nested(indent=2) as body:
                miss()
            if body:
                cases.append(make(ast.match_case, node, pattern=make(ast.MatchAs, last), body=body))
        if group is groups[0]:
            code.emit(rebuild(node, subject=subject, cases=cases))
        else:
            code.emit(make(ast.Match, group[0].pattern, subject=repeat(subject, group[0].pattern), cases=cases))

    try_group(groups[0])
    if pending:
        for group in groups[1:]:
            _if_pending(frame, pending, partial(try_group, group), group[0].pattern)
        code.delete([pending], node.cases[-1].pattern)
    variables.join(paths)


def _captures(case: ast.match_case) -> list[str]:
    return [name for node in ast.walk(case.pattern) if (name := name_bound_by(node))]


def _is_irrefutable(pattern: ast.pattern) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return _is_irrefutable(pattern.patterns[-1])
    return isinstance(pattern, ast.MatchAs) and (pattern.pattern is None or _is_irrefutable(pattern.pattern))


RULES: dict[type | None, Rule] = {
    ast.If: _if,
    ast.While: _while,
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.Match: _match,
}
