"""Sequences of statements, and their division into regions (see `_code`)."""

import ast
from itertools import groupby

from clew.anf._code import Block
from clew.anf._lowering import Frame
from clew.anf._room import FLAT_INDENT, MAX_BLOCKS, MAX_INDENT
from clew.anf._variables import Variable

_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def suite(frame: Frame, statements: Block) -> None:
    """Convert statements from which an exception goes wherever it would from the statement around them."""
    if frame.has_room:
        for statement in statements:
            _statement(frame, statement)
    else:
        region(frame, statements)


def region(frame: Frame, statements: Block, *, one_each: bool = False) -> None:
    """Convert statements from which an exception reaches code that could notice their temporaries."""
    code, had_room = frame.code, frame.has_room
    blocks, indent = code.blocks, code.indent

    def key(statement: ast.stmt) -> object:
        return has_room_for(frame, statement, blocks, indent) and (statement if one_each else True)

    for has_room, group in groupby(frame.variables.in_order(statements), key):
        frame.has_room = bool(has_room)
        if has_room:
            with code.region(first := next(group)):
                _statement(frame, first)
                for statement in group:
                    _statement(frame, statement)
        else:
            for statement in group:
                _statement(frame, statement)
    frame.has_room = had_room


def has_room_for(frame: Frame, statement: ast.stmt, blocks: int, indent: int) -> bool:
    """Tell whether a statement at this depth fits in a region's `try`, with another around a `return`."""
    own_blocks, own_indent = frame.job.heights.of(statement)
    return blocks + own_blocks + 2 <= MAX_BLOCKS and max(indent, FLAT_INDENT) + own_indent < MAX_INDENT


def end_path(frame: Frame, statements: Block, paths: list[list[Variable]], mark: int) -> bool:
    """Undo what one of several paths has bound since `mark`. Unless it jumps away, add that to `paths` and say so."""
    bound = frame.variables.rollback(mark)
    if statements and isinstance(statements[-1], _JUMPS):
        return False
    paths.append(bound)
    return True


def _statement(frame: Frame, statement: ast.stmt) -> None:
    job = frame.job
    if statement is not job.only:
        job.rules[type(statement)](frame, statement)
        return
    job.only = None
    job.left.clear()
    with frame.code.nested(indent=0) as block:
        region(frame, [statement])
    job.only, job.only_result = statement, (block, job.left[:])
