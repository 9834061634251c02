"""Put changes into effect in this process. No file is written, nor any cached bytecode."""

import __future__

import builtins
import gc
import json
import os
import subprocess
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, wraps
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from io import FileIO
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any, NamedTuple

from clew.mutation.changes import Change, Function, Text

FLIP = "__clew_flip__"
"""A change may call this with a condition and a number, to have that execution of a branch go the other way."""
COMPARE = "__clew_compare__"
"""Or this with a condition and some numbered functions, to note which of those would have gone the other way."""
COMPARE_WITH_NONE = "__clew_compare_with_none__"
"""Or this with a value and a number, to note that number unless the value is None."""
_INHERITED = "CLEW_CHANGES"
_STARTUP = os.path.join(os.path.dirname(__file__), "startup")
_YIELDS = 0x20 | 0x200
"""The flags of generators. Each subprocess of a test imports this module, and `inspect` is slow to import."""
_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


class Holder(NamedTuple):
    """Something that has code: a function, or else a generator, whose code cannot be replaced."""

    code: CodeType
    function: FunctionType | None


def holders() -> dict[str, list[Holder]]:
    """Return those that exist, by the real path of their file."""
    found, real = defaultdict(list), cache(os.path.realpath)
    for each in gc.get_objects():
        if type(each) is FunctionType:
            found[real(each.__code__.co_filename)].append(Holder(each.__code__, each))
        elif type(type(each)) is type and type(each) in _SUSPENDED:  # a metaclass might run code to hash it
            code = getattr(each, _SUSPENDED[type(each)])
            found[real(code.co_filename)].append(Holder(code, None))
    return found


@cache
def _read(path: str) -> Text:
    with FileIO(path) as file:
        return Text(decode_source(file.readall()))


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


def _replacements(text: str, outermost: Function, held: Sequence[Holder]) -> dict[FunctionType, CodeType] | None:
    """Return the changed code for the functions that a definition has made, if it fits every one of them."""
    flags = held[0].code.co_flags & __future__.annotations.compiler_flag
    codes = defaultdict(list)
    for each in codes_in(compile_alone(text, outermost, held[0].code.co_filename, flags)):
        codes[each.co_firstlineno, each.co_name].append(each)
    found = {}
    for old, function in held:
        if not function or len(matches := codes[old.co_firstlineno, old.co_name]) != 1:
            return None
        (new,) = matches
        if new.co_freevars not in (old.co_freevars, ()) or (new.co_flags ^ old.co_flags) & _YIELDS:
            return None
        found[function] = new.replace(co_freevars=old.co_freevars, co_qualname=old.co_qualname)
    return found


class Loading:
    """Changes the functions that are given, and the modules that are imported from now on. Paths are real."""

    def __init__(self, changes: Sequence[Change], existing: Mapping[str, Sequence[Holder]]) -> None:
        self.executions = 0
        """How often the branch that is to be flipped has run."""
        self.differing: set[int] = set()
        self._changes = changes
        self._originals: dict[FunctionType, CodeType] = {}
        self._has_imported = self._has_misfit = False
        self._texts = {
            path: _read(path).changed(each for each in changes if each.path == path)
            for path in {each.path for each in changes}
        }
        self._awaited: set[str] = set()
        """The files that have to be imported for their changes to take effect."""
        for path, function in {(each.path, each.function) for each in changes}:
            self._swap(path, function, existing.get(path, ()))
        vars(builtins).update({FLIP: self._flip, COMPARE: self._compare, COMPARE_WITH_NONE: self._compare_with_none})
        get_code = self._get_code = SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda loader, name: self._code(loader) or get_code(loader, name)  # type: ignore[method-assign, assignment]

    def _swap(self, path: str, outermost: Function | None, existing: Sequence[Holder]) -> None:
        held = [
            each for each in existing if outermost and outermost.first <= each.code.co_firstlineno <= outermost.last
        ]
        if not (outermost and held):
            self._awaited.add(path)
        elif replacements := _replacements(self._texts[path], outermost, held):
            for function, code in replacements.items():
                self._originals[function], function.__code__ = function.__code__, code
        else:
            self._has_misfit = True

    @property
    def is_in_effect(self) -> bool:
        return not (self._awaited or self._has_misfit)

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

    def _compare_with_none(self, value: object, number: int) -> object:
        if value is not None:
            self.differing.add(number)
        return value

    def _code(self, loader: Any) -> CodeType | None:
        if not self._texts or (path := os.path.realpath(loader.path)) not in self._texts:
            return None
        self._has_imported = True
        self._awaited.discard(path)
        code: CodeType = loader.source_to_code(self._texts[path], loader.path)
        return code

    def pass_to_subprocesses(self) -> None:
        """Have the Python processes that this one starts make the same changes, whatever their environment."""
        text = json.dumps([each[:4] for each in self._changes])

        def additions(environment: Mapping[str, str]) -> dict[str, str]:
            path = (each for each in environment.get("PYTHONPATH", "").split(os.pathsep) if each not in ("", _STARTUP))
            return {"PYTHONPATH": os.pathsep.join([_STARTUP, *path]), _INHERITED: text}

        start: Callable[..., None] = subprocess.Popen.__init__

        @wraps(start)
        def start_changed(*arguments: Any, **options: Any) -> None:
            given = os.environ if options.get("env") is None else options["env"]
            start(*arguments, **options | {"env": {**given, **additions(given)}})

        os.environ.update(additions(os.environ))
        subprocess.Popen.__init__ = start_changed  # type: ignore[method-assign]


def inherit() -> None:
    """A script is not imported, and so cannot be changed. It fails instead, so that no change survives unseen."""
    listed = json.loads(os.environ.get(_INHERITED, "[]"))
    changes = [Change(path, tuple(start), tuple(end), replacement) for path, start, end, replacement in listed]
    if any(each.path == os.path.realpath(sys.argv[0]) for each in changes):
        os._exit(1)
    Loading(changes, {}).pass_to_subprocesses()
