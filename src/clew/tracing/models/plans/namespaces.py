"""Calls that use variables by name: `locals`, `eval`, `exec` and `import *`."""

import _warnings
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from clew.bytecode.flat import decode
from clew.bytecode.versions import Action
from clew.tracing.engine import original_of
from clew.tracing.models.names import attribute, is_a
from clew.tracing.models.plans.accesses import (
    READS,
    READS_ALL,
    WRECKS,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    argument,
    imported,
    listed,
    plan,
    text_of,
)

_IS_FUNCTION = 1  # CO_OPTIMIZED
_LOADS = (Action.LOAD_NAME, Action.LOAD_GLOBAL)
_STORES = (Action.STORE_NAME, Action.DELETE_NAME)
_GLOBAL_STORES = (Action.STORE_GLOBAL, Action.DELETE_GLOBAL)
_CHANGES = (
    *(Action.CALL, Action.CALL_UNPACKED, Action.STORE_ATTRIBUTE, Action.DELETE_ATTRIBUTE),
    *(Action.STORE_ITEM, Action.DELETE_ITEM, Action.STORE_SLICE, Action.ENTER_WITH),
)


def _caller() -> FrameType:
    """Return the frame that is making the call."""
    frame = sys._getframe()
    while frame.f_back and text_of(dict.get(frame.f_globals, "__name__")).startswith("clew.tracing.models"):
        frame = frame.f_back
    return frame


@plan
def reads_locals(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    code = _caller().f_code
    yield from (Access(READS, None, name) for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars))


@plan
def imports_star(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if is_a(module := argument(arguments, 0, {}), ModuleType):
        source, target = attribute(module, "__dict__"), _caller().f_globals
        public = source.get("__all__")
        names = listed(public) or [name for name in map(text_of, source) if not name.startswith("_")]
        yield Access(READS, source, "__all__")
        yield Access(READS, public)
        yield from (Access(WRITES, target, text_of(name), source) for name in names)


class _Uses(NamedTuple):
    """What some untraced code does with names."""

    names: list[tuple[Action, str]]
    changes_objects: bool
    runs_straight: bool


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _codes(constant)


def _uses_of_code(code: CodeType) -> _Uses:
    flats = [decode(each) for each in _codes(code)]
    instructions = [(flat, each) for flat in flats for each in flat.instructions]
    named = (*_LOADS, *_STORES, *_GLOBAL_STORES)
    return _Uses(
        list(
            dict.fromkeys(
                (each.op.action, flat.operand(each)) for flat, each in instructions if each.op.action in named
            )
        ),
        any(
            each.op.action in _CHANGES
            or (each.op.action is Action.BINARY and str(each.op.effect(each.arg).detail).endswith("="))
            for _, each in instructions
        ),
        len(flats) == 1 and not any(each.target or each.handler for _, each in instructions),
    )


@lru_cache(maxsize=256)
def _uses_of_text(text: str | bytes, mode: str) -> _Uses | None:
    """The call itself is about to give any warning. The program's filters are not in our copy of `warnings`."""
    filters = imported("warnings", "filters")
    filters = filters if type(filters) is list else _warnings.filters
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        return _uses_of_code(compile(text.lstrip() if mode == "eval" else text, "<string>", mode, dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    finally:
        del filters[0]


def _uses(source: Any, mode: str) -> _Uses | None:
    if type(source) is CodeType:
        return _uses_of_code(original_of(source))
    return _uses_of_text(source if type(source) is bytes else text_of(source), mode)


def _use(uses: _Uses, scope: Keywords, local_scope: Keywords, in_function: bool) -> Accesses:
    for action, name in uses.names:
        if action in _LOADS:
            holder = local_scope if dict.__contains__(local_scope, name) else scope
            yield from (Access(READS, each, name) for each in (local_scope, holder))
            if in_function and holder is local_scope:
                yield Access(READS, None, name)
            yield Access(WRECKS if uses.changes_objects else READS_ALL, dict.get(holder, name))
        else:
            holder = scope if action in _GLOBAL_STORES else local_scope
            yield Access(WRITES, holder, name, None if uses.runs_straight else holder)


@plan
def evaluates(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """Text that is run is not traced. It may do anything with the names that it mentions, and nothing else."""
    frame = _caller()
    scope, local_scope = argument(arguments, 1, keywords, "globals"), argument(arguments, 2, keywords, "locals")
    in_function = scope is None and local_scope is None and frame.f_code.co_flags & _IS_FUNCTION
    if local_scope is None:
        local_scope = frame.f_locals if scope is None else scope
    if in_function and type(local_scope) is not dict:
        local_scope = dict(local_scope)
    if scope is None:
        scope = frame.f_globals
    if not (arguments and is_a(scope, dict) and is_a(local_scope, dict)):
        yield from (Access(WRECKS, each) for each in (scope, local_scope))
    elif uses := _uses(arguments[0], "eval" if callee is eval else "exec"):
        yield from _use(uses, scope, local_scope, bool(in_function))


@plan
def runs_generated(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if type(callee) is FunctionType:
        yield from _use(_uses_of_code(callee.__code__), callee.__globals__, {}, in_function=False)
