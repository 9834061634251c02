"""Slice from within Python."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from types import CodeType, FunctionType, MethodType
from typing import Any

from clew.bytecode import CompilerFlags
from clew.errors import ClewError
from clew.slicing.program import Program
from clew.slicing.result import DynamicSlice, executed_lines, sites_of
from clew.tracing import Sources, Tracer, engine, find_module, original_of, read_settings


def _tracer(path: str) -> Tracer:
    settings = read_settings(os.getcwd())
    sources = Sources([os.getcwd(), os.path.dirname(path) or os.curdir], [os.path.realpath(path)], settings.untraced)
    return Tracer(sources, settings)


def _functions() -> Iterator[FunctionType]:
    return (each for each in gc.get_objects() if type(each) is FunctionType)


@contextmanager
def _instrumenting(tracer: Tracer, path: str) -> Iterator[None]:
    """Trace the functions that already exist, and afterwards leave none that is traced."""
    is_traced = {path: True}
    prepared: dict[int, CodeType] = {}
    try:
        for function in _functions():
            code, file = function.__code__, function.__code__.co_filename
            if file not in is_traced:
                is_traced[file] = os.path.isfile(file) and file in tracer.sources
            if is_traced[file] and original_of(code) is code:
                if id(code) not in prepared:
                    prepared[id(code)] = tracer.prepare(code)
                function.__code__ = prepared[id(code)]
                tracer.modules.add(function.__module__)
        yield
    finally:
        for function in _functions():
            if (original := original_of(function.__code__)) is not function.__code__:
                function.__code__ = original


def slice_function_at_return(
    function_or_code: Callable[..., Any] | CodeType, /, *args: Any, **kwargs: Any
) -> DynamicSlice:
    """Call a function, and return the slice of what it returns. If it raises, so does this.

    What it calls is traced too, if that is in its file, its directory or the working directory. A code object is given
    empty globals, and must have no free variables.
    """
    called: Any = function_or_code
    if isinstance(called, CodeType):
        if called.co_freevars or not called.co_flags & CompilerFlags.OPTIMIZED:
            raise ClewError(f"{called.co_qualname} is not the code of a function that has no free variables")
        called = FunctionType(called, {"__name__": "__main__"})
    function = called.__func__ if isinstance(called, MethodType) else called
    while not isinstance(function, FunctionType) or "__wrapped__" in vars(function):
        if not hasattr(function, "__wrapped__"):
            raise ClewError(f"cannot slice {function_or_code!r}: it is not a function written in Python")
        function = function.__wrapped__
    path = function.__code__.co_filename
    with _tracer(path) as tracer, _instrumenting(tracer, path):
        value = called(*args, **kwargs)
        mark = engine.take_outcome() | engine.read(value)
    return DynamicSlice(tracer, sites_of(mark), executed_lines())


def slice_module_at_return(path_or_module_name: str | os.PathLike[str], variable: str = "result") -> DynamicSlice:
    """Run a module afresh, as an import would, and return the slice of the final value of one of its globals.

    The traced modules that it imports are run afresh too, and `sys.modules` is left without the traced copies.
    """
    target = os.fspath(path_or_module_name)
    is_name = (
        not os.path.isfile(target) and all(map(str.isidentifier, target.split("."))) and not target.endswith(".py")
    )
    found = find_module(target) if is_name else None
    if is_name and not (found and found.origin):
        raise ClewError(f"there is no module {target!r}")
    path = os.path.abspath(found.origin if found and found.origin else target)
    name = target if is_name else os.path.splitext(os.path.basename(path))[0]
    code, source = Program(path).compile()
    tracer = _tracer(path)
    with _imported_afresh(tracer, name, [] if is_name else [os.path.dirname(path)]), tracer:
        spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, path))
        assert spec
        module = sys.modules[name] = module_from_spec(spec)
        tracer.modules.add(name)
        exec(tracer.prepare(code, source), vars(module))
        if variable not in vars(module):
            raise ClewError(f"the variable {variable!r} is not set at the end of {target}")
        mark = engine.read_name(vars(module), variable) | engine.read(vars(module)[variable])
    return DynamicSlice(tracer, sites_of(mark), executed_lines())


@contextmanager
def _imported_afresh(tracer: Tracer, name: str, directories: list[str]) -> Iterator[None]:
    def is_traced(module: object) -> bool:
        file = getattr(module, "__dict__", {}).get("__file__")
        return isinstance(file, str) and file.endswith(".py") and file in tracer.sources

    hidden = {
        each: module
        for each, module in sys.modules.copy().items()
        if each == name or (each != "__main__" and is_traced(module))
    }
    for each in hidden:
        del sys.modules[each]
    sys.path[:0] = directories
    try:
        yield
    finally:
        for each in directories:
            sys.path.remove(each)
        for each in tracer.modules - {"__main__"} | {name}:
            sys.modules.pop(each, None)
        sys.modules.update(hidden)
