"""Tell whether a test has left anything behind that a later test could read. When in doubt, it has.

Memory is compared with a snapshot, as in Gyori, Shi, Hariri and Marinov, "Reliable Testing: Detecting State-Polluting
Tests to Prevent Test Dependency" (2015). The snapshot has the project's modules and tests, and the libraries that they
import, apart from those that only tests use. What lies outside the process is known by Python's audit events.
"""

import _signal  # `signal.getsignal` makes an enum, which is fifty times as slow
import abc
import ast
import contextvars
import gc
import locale
import logging
import os
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import Any

from clew.mutation.snapshot import Snapshot
from clew.mutation.trials import Residue

_RUNNERS = frozenset(("pytest", "_pytest", "pluggy", "py", "clew", "coverage", "__main__"))
_FAMILIAR = sys.stdlib_module_names | _RUNNERS
_CACHING = frozenset(("re", "typing", "linecache"))
"""These keep only what they could work out again."""
_HARMLESS_EVENTS = (
    *("object.", "sys._getframe", "compile", "exec", "import", "code.", "function.", "marshal.", "pickle.", "array."),
    *("gc.", "_thread.", "glob.", "pathlib.", "time.", "os.listdir", "os.scandir", "os.walk"),
    *("os.putenv", "os.unsetenv"),  # the snapshot has `os.environ`
)
_PATH_EVENTS = {"open": 1, "os.mkdir": 1, "os.rmdir": 1, "os.remove": 1, "os.chmod": 1, "os.rename": 2}
"""With how many of their arguments are paths."""
_LOCAL_EVENTS = (*_PATH_EVENTS, "tempfile.", "shutil.", "sqlite3.", "os.chdir", "os.symlink", "os.utime")
_SIGNALS = sorted(_signal.valid_signals())


def _package(module: object) -> str:
    return module.partition(".")[0] if type(module) is str else ""


def _namespace(module: object) -> dict[str, Any]:
    """A lazy module is not to be loaded."""
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}


def _file(module: str) -> str:
    return str(_namespace(sys.modules.get(module)).get("__file__") or "")


def _imports(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        with suppress(OSError, SyntaxError, ValueError):  # then it cannot be imported either
            for node in ast.walk(ast.parse(Path(path).read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (_package(each.name) for each in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield _package(node.module)


def _installed() -> list[object]:
    """The root logger is not in the snapshot itself, as pytest's handlers leave it with a new list after each test."""
    return [*contextvars.copy_context().values(), *logging.root.handlers, *logging.root.filters]


def _settings() -> list[object]:
    """Return what the snapshot cannot see."""
    return [
        *(sys.getrecursionlimit(), gc.isenabled(), locale.setlocale(locale.LC_ALL), abc.get_cache_token()),
        *(logging.root.level, logging.root.disabled, *map(id, _installed())),
        *map(_signal.getsignal, _SIGNALS),
    ]


class Watch:
    """It is made once the tests are collected, from the real paths of the project's files and pytest's parameters."""

    def __init__(self, measured: Collection[str], tests: Collection[str], parameters: Iterable[object]) -> None:
        self._paths, imports = {*measured, *tests}, set(_imports(measured))
        self._standard = (imports & sys.stdlib_module_names) - _CACHING | {"builtins", "os", "sys"}
        own = {_package(each) for each in list(sys.modules) if self._is_own(each)}
        self._dependencies = imports - own - _FAMILIAR
        self._has_dependencies = not self._dependencies.isdisjoint(sys.modules)
        self._watches = cache(self._is_watched)
        self._snapshot = Snapshot(self._is_outside)
        self._snapshot.leave_out([sys.modules, logging.root])
        self._modules: dict[str, ModuleType] = {}
        self._found = Residue.NONE
        self._private = ""
        self._note_modules()
        self._snapshot.add((), [*parameters, *_installed()])
        self._settings = _settings()

    def _is_own(self, module: str) -> bool:
        return os.path.realpath(_file(module)) in self._paths

    def _is_watched(self, module: str) -> bool:
        """One library may keep its state in any other."""
        package = _package(module)
        if package in sys.stdlib_module_names:
            return package in self._standard or self._is_own(module)
        return self._is_own(module) or (self._has_dependencies and package not in _RUNNERS)

    def _is_outside(self, value: object) -> bool:
        if issubclass(type(value), type):
            return not self._watches(str(vars(value).get("__module__")))
        return _package(type(value).__module__) in _RUNNERS

    def _note_modules(self) -> bool:
        """Return whether any that matters has come or gone. Of the standard library, only plain data is watched."""
        now, before = dict(sys.modules), self._modules
        new = [name for name in [*now, *before.keys() - now.keys()] if now.get(name) is not before.get(name)]
        self._modules = now
        foreign = [each for each in new if _package(each) not in _FAMILIAR]
        has_extension = any(_file(each).endswith(tuple(EXTENSION_SUFFIXES)) for each in foreign)  # it has no events
        has_late_dependency = not self._has_dependencies and not self._dependencies.isdisjoint(new)
        self._snapshot.is_incomplete |= has_extension or has_late_dependency
        self._snapshot.leave_out(_namespace(now.get(each)) for each in new)
        watched = [each for each in new if self._watches(each)]
        for is_thorough in (False, True) if watched else ():
            some = (each for each in watched if is_thorough == (each in foreign or self._is_own(each)))
            self._snapshot.add((_namespace(now.get(each)) for each in some), (), is_thorough)
        is_made_up = not all(map(_file, foreign))
        return bool(watched or is_made_up or before.keys() & new)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "builtins.id" or event.startswith(_HARMLESS_EVENTS):  # the first is by far the commonest
            return
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        paths = arguments[: _PATH_EVENTS.get(event, 0)]
        # A descriptor may be a pipe. That is the only sign of a process that `multiprocessing` spawns.
        if not event.startswith(_LOCAL_EVENTS) or int in map(type, paths):
            self._found = Residue.UNTRACED
        elif not (
            paths and self._private and all(os.path.abspath(str(each)).startswith(self._private) for each in paths)
        ):
            self._found = max(self._found, Residue.STATE)

    def start(self) -> None:
        self.take()
        sys.addaudithook(self._hear)

    @contextmanager
    def unheard(self) -> Iterator[None]:
        """What happens outside the process in this block does not count."""
        found = self._found
        yield
        self._found = found

    def note_directory(self, path: object) -> None:
        """Note one that is for the running test alone."""
        self._private = os.path.join(str(path), "")

    def note_shared(self, value: object) -> None:
        """Note the value of a fixture that outlasts its test."""
        if _package(type(value).__module__) not in _RUNNERS:
            self._found = max(self._found, Residue.STATE)
            with self.unheard():
                self._snapshot.add((), [value])

    def take(self) -> Residue:
        """Return what has been left since the last call."""
        found = Residue.UNTRACED if threading.active_count() > 1 else self._found
        has_changed = self._snapshot.update() | (sys.modules != self._modules and self._note_modules())
        if (settings := _settings()) != self._settings:
            has_changed = True
            self._snapshot.add((), _installed())
        self._found, self._settings = Residue.NONE, settings  # the snapshot has events of its own
        return max(found, Residue.STATE if has_changed or self._snapshot.is_incomplete else Residue.NONE)
