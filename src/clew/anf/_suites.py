"""Sequences of statements, and their division into regions (see `_code`)."""

import ast
from collections.abc import Iterable
from itertools import groupby, islice

from clew.anf._code import Block
from clew.anf._lowering import Frame
from clew.anf._variables import Variable

_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def suite(frame: Frame, statements: Block) -> None:
    """Convert statements from which an exception goes wherever it would from the statement around them."""
    if frame.has_room or not statements:
        _convert(frame, statements)
    else:
        region(frame, statements)


def region(frame: Frame, statements: Block, *, one_each: bool = False) -> None:
    """Convert statements from which an exception reaches code that could notice their temporaries."""
    code, had_room = frame.code, frame.has_room
    pending = iter(frame.variables.in_order(statements))
    for has_room, group in _groups(frame, statements, one_each):
        frame.has_room = has_room
        if has_room:
            with code.region(group[0]):
                _convert(frame, islice(pending, len(group)))
        else:
            _convert(frame, islice(pending, len(group)))
    frame.has_room = had_room


def _groups(frame: Frame, statements: Block, one_each: bool) -> list[tuple[bool, Block]]:
    """Divide statements into regions, and runs that have no room for one."""
    fit, blocks, indent = frame.job.heights.fit, frame.code.blocks, frame.code.indent
    if statements and fit(statements, blocks, indent):
        return [(True, [statement]) for statement in statements] if one_each else [(True, statements)]
    if one_each:
        return [(fit([statement], blocks, indent), [statement]) for statement in statements]
    return [(fits, list(run)) for fits, run in groupby(statements, lambda one: fit([one], blocks, indent))]


def end_path(frame: Frame, statements: Block, paths: list[list[Variable]], mark: int) -> bool:
    """Undo what one of several paths has bound since `mark`. Unless it jumps away, add that to `paths` and say so."""
    bound = frame.variables.rollback(mark)
    if statements and isinstance(statements[-1], _JUMPS):
        return False
    paths.append(bound)
    return True


def _convert(frame: Frame, statements: Iterable[ast.stmt]) -> None:
    job = frame.job
    for statement in statements:
        if statement is job.only:
            _convert_chosen(frame, statement)
        else:
            job.rules[type(statement)](frame, statement)


def _convert_chosen(frame: Frame, statement: ast.stmt) -> None:
    job = frame.job
    job.only = None
    job.left.clear()
    with frame.code.nested(indent=0) as block:
        region(frame, [statement])
    job.only, job.only_result = statement, (block, job.left[:])
