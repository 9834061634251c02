"""What a call touches when that depends on more than which argument is where.

A plan is given the callable and its arguments just before the call, and returns steps. It must not run the program's
code, and it leaves bad arguments for the call itself to complain of.
"""

import _warnings
import os
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from clew.bytecode.flat import decode
from clew.bytecode.versions import Action
from clew.tracing._engine import EFFECTS
from clew.tracing.models.names import bases, is_a, members, type_name

_ITEMS, _ALL, _WRITES = EFFECTS["ITEMS"], EFFECTS["ALL"], EFFECTS["CHANGE"]
_WRECKS = _ALL | EFFECTS["WRECK"] | EFFECTS["BOUNDED"] | EFFECTS["KEEPS"]
_STORES = (Action.STORE_NAME, Action.DELETE_NAME, Action.STORE_GLOBAL, Action.DELETE_GLOBAL)
Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


class Step(NamedTuple):
    """An effect on an object or, given a `name`, on that key of a dict; with no object, on that local variable."""

    effect: int
    target: object
    name: str | None = None
    source: object = None
    """For a write to a name, the dict that it is copied from."""


class State:
    """Stands for something outside the heap, such as a file."""

    __slots__ = ()


_states: dict[object, State] = {}
PLANS: dict[str, Callable[[Any, Arguments, Keywords], tuple[Step, ...]]] = {}
_Plan = Callable[[Any, Arguments, Keywords], Iterator[Step]]


def state(name: object) -> State:
    return _states.setdefault(name, State())


def plan(steps: _Plan) -> _Plan:
    PLANS[steps.__name__] = lambda callee, arguments, keywords: tuple(steps(callee, arguments, keywords))
    return steps


def _caller() -> FrameType:
    """Return the traced frame, from a plan."""
    return sys._getframe(3)


def _as_path(value: Any) -> str | None:
    if any(type_name(base).rpartition(".")[2] == "PurePath" for base in bases(type(value))):
        value = next(members(base)["__str__"] for base in bases(type(value)) if type_name(base).endswith(".PurePath"))(
            value
        )
    return os.fsdecode(value) if type(value) in (str, bytes) else None


def _files(value: Any) -> Iterator[State]:
    """A file goes by its inode once it exists, and by its path, since it may be about to be made."""
    path = _as_path(value)
    try:
        if path:
            yield state(os.path.abspath(path))
        if path or type(value) is int:
            status = os.stat(path or value)
            yield state((status.st_dev, status.st_ino))
    except (OSError, ValueError, OverflowError):
        return


def stands_for(value: Any) -> object:
    """Return the object whose shadow this one shares."""
    names = {type_name(base): base for base in bases(type(value))}
    if "numpy.ndarray" in names:
        array = names["numpy.ndarray"]
        while is_a(value, array) and (base := members(array)["base"].__get__(value)) is not None:
            value = base
        return value
    if "_io.FileIO" in names:
        return state("closed") if value.closed else next(_files(value.fileno()), value)
    return state("results")


def _paths(arguments: Arguments, keywords: Keywords) -> list[Any]:
    return [*arguments, *(keywords[name] for name in ("file", "path", "src", "dst", "target") if name in keywords)]


@plan
def reads_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    for path in _paths(arguments, keywords)[:1]:
        yield from (Step(_ITEMS, file) for file in _files(path))


@plan
def writes_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    for path in _paths(arguments, keywords)[:1]:
        yield from (Step(_WRITES, file) for file in _files(path))
    yield Step(_WRITES, state("directories"))


@plan
def opens_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    mode = keywords.get("mode", arguments[1] if len(arguments) > 1 else "r")
    if type(mode) is not str or "w" not in mode:
        yield from reads_file(callee, arguments, keywords)
    if type(mode) is not str or mode.strip("rbt"):
        yield from writes_file(callee, arguments, keywords)


@plan
def moves_file(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    for path in _paths(arguments, keywords)[:2]:
        yield from (Step(_ITEMS | _WRITES, file) for file in _files(path))
    yield Step(_WRITES, state("directories"))


@plan
def prints(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    stream = keywords.get("file", keywords.get("stream"))
    yield Step(_WRITES, sys.stdout if stream is None else stream)
    if stream is None or stream is sys.stdout or stream is sys.stderr:
        yield Step(_WRITES, state("output"))


@plan
def writes_stream(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    standard = (sys.stdout, sys.stderr)
    if any(each is stream for each in arguments[:2] for stream in standard):
        yield Step(_WRITES, state("output"))


@plan
def reads_input(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield Step(_ITEMS | _WRITES, sys.stdin)
    yield from prints(callee, (), {})


@plan
def logs(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    logging = sys.modules["logging"]
    logger = arguments[0] if arguments and is_a(arguments[0], logging.Logger) else logging.root
    while logger is not None:
        for handler in vars(logger)["handlers"]:
            stream = vars(handler).get("stream")
            yield Step(_WRITES, handler if stream is None else stream)
            yield from writes_stream(callee, (stream,), {})
        logger = vars(logger)["parent"]


@plan
def in_place(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    """NumPy and pandas leave their arguments alone unless asked not to."""
    if keywords.get("inplace", False) is not False or keywords.get("copy") is False:
        yield from (Step(_WRECKS, each) for each in arguments[:1])
    if type_name(type(callee)) == "numpy.ufunc":
        yield from (Step(_WRECKS, each) for each in arguments[callee.nin :])
    for each in arguments[:2]:
        if _as_path(each):
            writes = getattr(callee, "__name__", "").startswith(("to", "save"))
            yield from (Step(_WRITES if writes else _ITEMS, file) for file in _files(each))


@plan
def reads_locals(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    code = _caller().f_code
    yield from (Step(_ITEMS, None, name) for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars))


@plan
def imports_star(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    if is_a(arguments[0], ModuleType):
        source, target = vars(arguments[0]), _caller().f_globals
        listed = source.get("__all__")
        names = listed if type(listed) in (list, tuple) else [name for name in source if not name.startswith("_")]
        yield Step(_ITEMS, source, "__all__")
        yield Step(_ITEMS, listed)
        yield from (Step(_WRITES, target, name, source) for name in names or () if type(name) is str)


def _compiled(text: Any, mode: str) -> CodeType | None:
    """The call itself is about to give any warning. The program's filters are not in our copy of `warnings`."""
    filters = sys.modules.get("warnings", _warnings).filters
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        return compile(text.lstrip() if mode == "eval" else text, "<string>", mode, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    finally:
        del filters[0]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _codes(constant)


@plan
def evaluates(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    """Text that is run is not traced. It may do anything with the names that it mentions, and nothing else."""
    frame = _caller()
    text, scope, local_scope, *_ = list[Any]([*arguments, None, None, None])
    scope, local_scope = keywords.get("globals", scope), keywords.get("locals", local_scope)
    code = _compiled(text, callee.__name__) if type(text) in (str, bytes) else text
    if type(code) is not CodeType:
        return
    own = scope is None and local_scope is None
    scope = frame.f_globals if scope is None else scope
    local_scope = dict(frame.f_locals) if own and frame.f_code.co_flags & 1 else frame.f_locals if own else local_scope
    local_scope = scope if local_scope is None else local_scope
    if not is_a(scope, dict) or not is_a(local_scope, dict):
        yield from (Step(_WRECKS, each) for each in (scope, local_scope))
        return
    flats = [decode(each) for each in _codes(code)]
    used = [(each.op.action, flat.operand(each)) for flat in flats for each in flat.instructions]
    acts = any(
        action in (Action.CALL, Action.CALL_UNPACKED)
        or action.name.startswith(("STORE_A", "STORE_I", "DELETE_A", "DELETE_I"))
        or (action is Action.BINARY and operand > 12)
        for action, operand in used
    )
    for action, name in used:
        if action in (Action.LOAD_NAME, Action.LOAD_GLOBAL):
            holder = local_scope if dict.__contains__(local_scope, name) else scope
            yield Step(_ITEMS, holder, name)
            yield Step(_ITEMS, None if own and holder is local_scope else holder, name)
            yield Step(_WRECKS if acts else _ALL, dict.get(holder, name))
        elif action in _STORES:
            holder = scope if "GLOBAL" in action.name else local_scope
            yield Step(
                _WRITES,
                holder,
                name,
                holder if len(flats) > 1 or any(each[0] is Action.BRANCH for each in used) else None,
            )


@plan
def reads_annotations(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield from (Step(_ITEMS, members(each).get("__annotations__")) for each in arguments if is_a(each, type))


@plan
def reads_environment(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield Step(_ITEMS, callee.__globals__["environ"])


@plan
def reads_arguments(callee: Any, arguments: Arguments, keywords: Keywords) -> Iterator[Step]:
    yield Step(_ITEMS, vars(sys), "argv")
    yield Step(_ITEMS, sys.argv)
