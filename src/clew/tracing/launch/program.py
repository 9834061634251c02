"""The program that a command names, and the modules and paths that it is to find."""

import _imp
import builtins
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CodeType, ModuleType
from typing import Any, NamedTuple
from zipimport import zipimporter

from clew.errors import ClewError
from clew.tracing import engine
from clew.tracing.policy import marked_lines, refuse_if_too_large
from clew.tracing.sources import find_module

_ENTRY_POINT = re.compile(rb"(?m)^from (\w+)[\w.]* import ")
_LONGEST_LAUNCHER = 4096


def _read(path: str, most: int = -1) -> bytes:
    """The file may be inside the launcher of a command."""
    if os.path.isfile(launcher := os.path.dirname(path)):
        with suppress(ImportError, OSError):
            return zipimporter(launcher).get_data(path)
    with open(path, "rb") as file:
        return file.read(most)


def _script_of(command: str) -> str | None:
    """A command on Windows is a launcher. pip puts the script inside that, and conda beside it."""
    try:
        head = _read(command, _LONGEST_LAUNCHER)
    except OSError as error:
        raise ClewError(f"cannot read {command}: {error.strerror}") from None
    if head.startswith(b"#!") and b"python" in b"".join(head.splitlines()[:2]):
        return command
    for script in (os.path.join(command, "__main__.py"), f"{os.path.splitext(command)[0]}-script.py"):
        with suppress(OSError):
            _read(script, 0)
            return script
    return None


def _on_path(command: str) -> str | None:
    import shutil  # it loads every compressor

    return shutil.which(command)


class Program(NamedTuple):
    """A script's path or a module's name, and its arguments."""

    target: str
    is_module: bool = False
    arguments: tuple[str, ...] = ()
    command: str | None = None
    """What was found on the PATH, if the script is that of a command."""

    @classmethod
    def named(cls, word: str, arguments: tuple[str, ...] = ()) -> "Program":
        """A word that names no file here may be a command, such as an installed package's console script."""
        path = None if os.path.exists(word) or os.path.dirname(word) else _on_path(word)
        if not path:
            return cls(word, False, arguments)
        if not (script := _script_of(path)):
            raise ClewError(f"{path} is not a Python script; name the script itself, or a module with -m")
        return cls(script, False, arguments, path)

    def package(self) -> list[str]:
        """Return the paths of a module's package, or of the one that a command calls, on the program's `sys.path`."""
        called = _ENTRY_POINT.findall(_read(self.target, _LONGEST_LAUNCHER)) if self.command else []
        names = [self.target.partition(".")[0]] if self.is_module else [name.decode() for name in called[-1:]]
        specs = filter(None, map(find_module, names))
        return [
            os.path.realpath(path) for spec in specs for path in spec.submodule_search_locations or [spec.origin or ""]
        ]

    @property
    def directory(self) -> str:
        """Where it looks first for what it imports."""
        if self.is_module:
            return os.getcwd()
        path = os.path.realpath(self.target)
        return path if os.path.isdir(path) else os.path.dirname(path)

    def main_file(self) -> str:
        """Return the path of the code that it starts with. `sys.path` must be the program's."""
        if not self.is_module:
            path = os.path.join(os.getcwd(), self.target)
            return os.path.join(path, "__main__.py") if os.path.isdir(path) else path
        spec = find_module(self.target) if all(self.target.split(".")) else None
        if spec and spec.submodule_search_locations is not None:
            spec = find_module(f"{self.target}.__main__")
        if not (spec and spec.origin and spec.origin.endswith(".py")):
            raise ClewError(f"there is no module {self.target!r} that can be run")
        return spec.origin

    def find_main_file(self) -> str:
        """Return `main_file` while `sys.path` is still clew's."""
        with Surroundings(self).swapped():
            return self.main_file()

    def compile(self) -> tuple[CodeType, bytes]:
        """Return the code that it starts with, and the source of that."""
        path = self.main_file()
        name = path if self.is_module else self.target
        try:
            source = _read(path)
            if marked_lines(source) is not None:
                refuse_if_too_large(name, source)
            return compile(source, path, "exec", dont_inherit=True), source
        except OSError as error:
            raise ClewError(f"cannot read {name}: {error.strerror}") from None
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise ClewError.in_source(name, error) from None


class Surroundings:
    """The modules and import paths of clew and of the program, which are kept apart.

    The program may be a package that clew uses, or patch one, or have a file with the name of one.
    """

    def __init__(self, program: Program) -> None:
        names = list(sys.modules)
        at_startup = names[: names.index("site" if "site" in names else "__main__") + 1]
        main = ModuleType("__main__")
        inherited: dict[str, object] = {"__annotations__": {}, "__cached__": None}
        vars(main).update({name: inherited[name] for name in inherited if name in vars(sys.modules["__main__"])})
        vars(main)["__builtins__"] = builtins
        self.namespace = vars(main)
        self._other_modules = {name: sys.modules[name] for name in at_startup} | {"__main__": main}
        path = sys.path if sys.flags.safe_path else [program.directory, *sys.path[1:]]
        self._other_lists: dict[str, list[Any]] = {
            "path": list(path),
            "meta_path": list(sys.meta_path),
            "argv": ["-m" if program.is_module else program.command or program.target, *program.arguments],
        }

    def swap(self) -> None:
        """Change from clew's to the program's, or back."""
        modules = dict(sys.modules)
        sys.modules.update(self._other_modules)
        for name in modules.keys() - self._other_modules.keys():
            del sys.modules[name]
        self._other_modules = modules
        for name, other in self._other_lists.items():
            self._other_lists[name] = getattr(sys, name)
            setattr(sys, name, other)

    @contextmanager
    def swapped(self) -> Iterator[None]:
        self.swap()
        try:
            yield
        finally:
            self.swap()

    def stop_threads(self) -> None:
        """The program's daemon threads are not to see clew's modules, nor to hold a lock that importing them needs."""
        if len(sys._current_frames()) > 1:
            _imp.acquire_lock()
            engine.park_other_threads()
            vars(sys.modules["_frozen_importlib"])["_module_locks"].clear()
