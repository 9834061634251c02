"""Keep clew's own code from calling what the program has patched.

The engine asks Python its questions in the middle of a run, perhaps while a test has replaced `open` or
`os.path.realpath`. So clew's modules get the built-ins as globals, and private copies of the standard modules that they
use then. The copies are of the modules as they were when this one was imported.
"""

import _thread
import builtins
import sys
from collections.abc import Callable
from itertools import compress
from operator import is_
from types import FunctionType, SimpleNamespace
from typing import Any, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")
_COPIED = ("os", "posixpath", "ntpath", "genericpath", "stat", "marshal", "fnmatch", "json", "hashlib", "re", "zlib")
_BUILTINS = dict(vars(builtins))
_copies: dict[int, tuple[object, Any]] = {}
"""Each module and function, with its copy, by its identity."""


def _private(value: Any) -> Any:
    return _copies[id(value)][1] if id(value) in _copies else value


def _copy_modules() -> None:
    namespaces = []
    for module in filter(None, map(sys.modules.get, _COPIED)):
        if id(module) in _copies:
            continue
        copy = SimpleNamespace(**{**vars(module), "__builtins__": _BUILTINS})
        _copies[id(module)] = module, copy
        namespaces.append(vars(copy))
        for value in vars(module).values():
            if type(value) is FunctionType and value.__globals__ is vars(module):
                twin = FunctionType(value.__code__, vars(copy), value.__name__, value.__defaults__, value.__closure__)
                twin.__kwdefaults__ = value.__kwdefaults__
                _copies[id(value)] = value, twin
    for namespace in namespaces:
        namespace.update({name: _private(value) for name, value in namespace.items()})


def with_plain_builtins(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """For work that runs much of the standard library, which has no copies. Another thread must not see the change."""

    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        current = vars(builtins)
        if _thread._count() or all(map(is_, map(current.get, _BUILTINS), _BUILTINS.values())):
            return function(*arguments, **keywords)
        patched = {name: current[name] for name, plain in _BUILTINS.items() if current.get(name, plain) is not plain}
        current.update({name: _BUILTINS[name] for name in patched})
        try:
            return function(*arguments, **keywords)
        finally:
            current.update(patched)

    return call


def isolate() -> None:
    """Apply this to those of clew's modules that have been imported."""
    _copy_modules()
    plain = {name: value for name, value in _BUILTINS.items() if not name.startswith("_")}
    for name, module in list(sys.modules.items()):
        if name.startswith("clew.") and "__isolated__" not in (own := vars(module)):
            shared = [*compress(own.items(), map(_copies.__contains__, map(id, own.values())))]
            own.update(plain | own, __isolated__=True)
            own.update((name, _private(value)) for name, value in shared)


_copy_modules()
