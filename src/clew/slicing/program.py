"""Run a program as `python SCRIPT` or `python -m MODULE` would, in an interpreter that shows no sign of clew."""

import atexit
import builtins
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType, TracebackType
from typing import Any, NamedTuple

from clew.bytecode.flat import decode
from clew.errors import ClewError
from clew.tracing import Mark, Tracer, engine, find_module, original_of

_OURSELVES = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Program(NamedTuple):
    """A script's path or a module's name, and its arguments."""

    target: str
    is_module: bool = False
    arguments: tuple[str, ...] = ()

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

    def compile(self) -> tuple[CodeType, bytes]:
        """Return the code that it starts with, and the source of that."""
        path = self.main_file()
        name = path if self.is_module else self.target
        try:
            with open(path, "rb") as file:
                source = file.read()
            return compile(source, path, "exec", dont_inherit=True), source
        except OSError as error:
            raise ClewError(f"cannot read {name}: {error.strerror}") from None
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise ClewError.in_source(name, error) from None


class Ending(NamedTuple):
    """How a program ended."""

    namespace: dict[str, Any]
    status: int
    error: BaseException | None
    """What it raised, `SystemExit` included."""
    mark: Mark
    """What that depends on."""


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
            "argv": ["-m" if program.is_module else program.target, *program.arguments],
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


def run(program: Program, tracer: Tracer, namespace: dict[str, Any]) -> Ending:
    """Run the program to the point where the interpreter would be torn down."""
    work: Any
    argument: object
    if program.is_module:
        work, argument = __import__("runpy")._run_module_as_main, program.target
    else:
        code, source = program.compile()
        work, argument = tracer.prepare(code, source), namespace
        namespace.update(__file__=code.co_filename, __loader__=SourceFileLoader("__main__", code.co_filename))
    error = None
    try:
        engine.run_at_bottom(work, argument)
    except BaseException as raised:
        error = raised
    mark = engine.take_outcome() | engine.read(error) if error else Mark()
    status = _report(error) if error else 0
    if "threading" in sys.modules:
        engine.run_at_bottom(lambda threading: threading._shutdown(), sys.modules["threading"])
    atexit._run_exitfuncs()
    return Ending(namespace, status, error, mark)


def _report(error: BaseException) -> int:
    """Do what the interpreter does with an exception that nothing caught, and return the status."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return error.code or 0
        print(error.code, file=sys.stderr)
        return 1
    error.__traceback__ = _without_ours(error.__traceback__)
    sys.excepthook(type(error), error, error.__traceback__)
    return 1


def _without_ours(traceback: TracebackType | None) -> TracebackType | None:
    """Leave out clew's frames, and those of the import system that it would have hidden but for ours."""
    kept: list[TracebackType] = []
    importing = False
    while traceback:
        path = traceback.tb_frame.f_code.co_filename
        importing = path.startswith(_OURSELVES) or (importing and path.startswith("<frozen importlib"))
        while importing and kept and kept[-1].tb_frame.f_code.co_filename.startswith("<frozen importlib"):
            kept.pop()
        if not importing:
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        entry.tb_next, traceback = traceback, entry
    return traceback


def raising_instructions(error: BaseException) -> Iterator[tuple[CodeType, int]]:
    """Yield the traced instructions that the exception passed through, in the original code."""
    traceback = error.__traceback__
    while traceback:
        code = traceback.tb_frame.f_code
        if (original := original_of(code)) is not code:
            position = list(code.co_positions())[traceback.tb_lasti // 2]
            starts = (each.offset for each in decode(original).instructions if each.position == position)
            yield from ((original, offset) for offset in list(starts)[-1:])
        traceback = traceback.tb_next
