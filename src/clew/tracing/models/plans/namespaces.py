"""Calls that use variables by name: `locals`, `eval`, `exec` and `import *`."""

import _warnings
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from clew.bytecode.flat import decode
from clew.bytecode.versions import Action
from clew.tracing.engine import original_of
from clew.tracing.models.names import attribute, is_a, is_hidden
from clew.tracing.models.plans.accesses import (
    PLANS,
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

_WORD = re.compile(r"\w+")
_IS_FUNCTION = 1  # CO_OPTIMIZED
_LOADS = (Action.LOAD_NAME, Action.LOAD_GLOBAL)
_STORES = (Action.STORE_NAME, Action.DELETE_NAME)
_GLOBAL_STORES = (Action.STORE_GLOBAL, Action.DELETE_GLOBAL)
_CALLS = (Action.CALL, Action.CALL_UNPACKED)
_NOT_TRACED = "runs text that is not traced, and is taken to use only the names in it"
_ASSUMPTIONS = {name: Access(0, None, f"{name} {_NOT_TRACED}") for name in ("eval", "exec")}
_CHANGES = (
    *(*_CALLS, Action.STORE_ATTRIBUTE, Action.DELETE_ATTRIBUTE),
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
    """Functions that the code only defines are traced when they are called."""
    calls = any(each.op.action in _CALLS for each in decode(code).instructions)
    flats = [decode(each) for each in (_codes(code) if calls else [code])]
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


def compile_quietly(text: str | bytes, mode: str, flags: int = 0) -> Any:
    """Return None if the text is wrong. Any warning is for the program's own compiling of it to give."""
    filters = imported("warnings", "filters")  # our copy of `warnings` does not have the program's
    filters = filters if type(filters) is list else _warnings.filters
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        return compile(text, "<string>", mode, flags, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    finally:
        del filters[0]


@lru_cache(maxsize=256)
def _uses_of_text(text: str | bytes, mode: str) -> _Uses | None:
    code = compile_quietly(text.lstrip() if mode == "eval" else text, mode)
    return code and _uses_of_code(code)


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
    mode, uses = "eval" if callee is eval else "exec", None
    if not (arguments and is_a(scope, dict) and is_a(local_scope, dict)):
        yield from (Access(WRECKS, each) for each in (scope, local_scope))
    elif uses := _uses(arguments[0], mode):
        yield from _use(uses, scope, local_scope, bool(in_function))
    # Libraries define functions and look up annotations in this way all the time, and that is followed exactly.
    if not (uses and not uses.changes_objects and is_hidden(frame.f_code)):
        yield _ASSUMPTIONS[mode]


@plan
def queries(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """An expression that pandas evaluates may name the caller's variables."""
    frame = _caller()
    for name in {name for each in (*arguments, *keywords.values()) for name in _WORD.findall(text_of(each))}:
        yield from (Access(READS, None, name), Access(READS, frame.f_globals, name))
        yield Access(READS_ALL, frame.f_locals.get(name, dict.get(frame.f_globals, name)))
    yield from PLANS["computes"](callee, arguments, keywords)


@plan
def lists_subclasses(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """The body of a class stores its module's name."""
    for cls in arguments[:1]:
        yield from (Access(READS, each, "__module__") for each in (type.__subclasses__(cls) if is_a(cls, type) else ()))
