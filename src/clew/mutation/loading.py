"""Put changes into effect in this process. No file is written, nor any cached bytecode."""

import __future__

import builtins
import gc
import json
import os
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from io import FileIO
from types import CodeType, FunctionType
from typing import Any

from clew.mutation.changes import Change, Function, Text

FLIP = "__clew_flip__"
"""A change may call this with a condition and a number, to have that execution of a branch go the other way."""
COMPARE = "__clew_compare__"
"""Or this with a condition and some numbered functions, to note which of those would have gone the other way."""
_INHERITED = "CLEW_CHANGES"
_STARTUP = os.path.join(os.path.dirname(__file__), "startup")


def live_functions() -> dict[str, list[FunctionType]]:
    """Return the functions that exist, by the real path of their file."""
    found, real = defaultdict(list), cache(os.path.realpath)
    for each in gc.get_objects():
        if type(each) is FunctionType:
            found[real(each.__code__.co_filename)].append(each)
    return found


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from codes_in(each)


def compile_alone(text: str, function: Function | None, filename: str, flags: int = 0) -> CodeType:
    """Compile one function of a file, which is much quicker than all of it."""
    if function:
        header, first, last = function
        text = header + "\n" * (first - 1) + "\n".join(text.split("\n")[first - 1 : last]) + "\n\n"
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(text, filename, "exec", flags, dont_inherit=True)
    return code


def _swap(
    text: str, change: Change, functions: Sequence[FunctionType], originals: dict[FunctionType, CodeType]
) -> bool:
    """Give the changed code to the functions that exist. Return whether all of them could take it."""
    assert change.function
    _, first, last = change.function
    if not (functions := [each for each in functions if first <= each.__code__.co_firstlineno <= last]):
        return False
    sample = functions[0].__code__
    flags = sample.co_flags & __future__.annotations.compiler_flag
    codes = list(codes_in(compile_alone(text, change.function, sample.co_filename, flags)))
    keys = [(each.co_firstlineno, each.co_name) for each in codes]
    counts, by_key = Counter(keys), dict(zip(keys, codes, strict=True))
    for function in functions:
        old = originals.setdefault(function, function.__code__)
        key = old.co_firstlineno, old.co_name
        if counts[key] != 1 or by_key[key].co_freevars not in (old.co_freevars, ()):
            return False
        function.__code__ = by_key[key].replace(co_freevars=old.co_freevars, co_qualname=old.co_qualname)
    return True


class Loading:
    """Changes the functions that are given, and the modules that are imported from now on. Paths are real."""

    def __init__(self, changes: Sequence[Change], functions: Mapping[str, Sequence[FunctionType]]) -> None:
        self.executions = 0
        """How often the branch that is to be flipped has run."""
        self.differing: set[int] = set()
        self._changes = changes
        self._originals: dict[FunctionType, CodeType] = {}
        self._has_imported = False
        self._texts: dict[str, str] = {}
        for path in {each.path for each in changes}:
            with FileIO(path) as file:
                text = Text(decode_source(file.readall()))
            self._texts[path] = text.changed(each for each in changes if each.path == path)
        self._waiting = {
            each
            for each in changes
            if not (
                each.function and _swap(self._texts[each.path], each, functions.get(each.path, ()), self._originals)
            )
        }
        vars(builtins).update({FLIP: self._flip, COMPARE: self._compare})
        get_code = self._get_code = SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda loader, name: self._code(loader) or get_code(loader, name)  # type: ignore[method-assign, assignment]

    @property
    def is_in_effect(self) -> bool:
        return not self._waiting

    def undo(self) -> bool:
        """Return whether that could be done."""
        SourceFileLoader.get_code = self._get_code  # type: ignore[method-assign]
        for function, code in self._originals.items():
            function.__code__ = code
        return not self._has_imported

    def _flip(self, condition: object, execution: int) -> bool:
        self.executions += 1
        return bool(condition) != (self.executions == execution)

    def _compare(self, condition: object, *forms: tuple[int, Callable[[], object]]) -> bool:
        truth = bool(condition)
        for number, form in forms:
            if number not in self.differing:
                self.differing.add(number)
                with suppress(Exception):
                    if bool(form()) == truth:
                        self.differing.remove(number)
        return truth

    def _code(self, loader: Any) -> CodeType | None:
        if not self._texts or (path := os.path.realpath(loader.path)) not in self._texts:
            return None
        self._has_imported = True
        self._waiting = {each for each in self._waiting if each.path != path}
        code: CodeType = loader.source_to_code(self._texts[path], loader.path)
        return code

    def bequeath(self) -> None:
        """Have the Python processes that this one starts make the same changes, whatever their environment."""
        text = json.dumps([each[:4] for each in self._changes])

        def add_to(environment: Any) -> None:
            if _STARTUP not in (path := environment.get("PYTHONPATH", "")):
                environment["PYTHONPATH"] = os.pathsep.join(filter(None, (_STARTUP, path)))
            environment[_INHERITED] = text

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "subprocess.Popen":
                add_to(arguments[3] if type(arguments[3]) is dict else os.environ)

        add_to(os.environ)
        sys.addaudithook(audit)


def inherit() -> None:
    """A script is not imported, and so cannot be changed. It fails instead, so that no change survives unseen."""
    listed = json.loads(os.environ.get(_INHERITED, "[]"))
    changes = [Change(path, tuple(start), tuple(end), replacement) for path, start, end, replacement in listed]
    if any(each.path == os.path.realpath(sys.argv[0]) for each in changes):
        os._exit(1)
    Loading(changes, {})
