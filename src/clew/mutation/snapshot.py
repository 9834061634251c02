"""Tell whether any of a graph of objects has changed, without running code of theirs.

The garbage collector knows what each object refers to. A snapshot keeps those, and compares them by identity.
"""

import ctypes
import gc
from collections.abc import Callable, Iterable
from itertools import chain, compress, repeat
from operator import is_, ne
from types import CodeType, FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

_LARGEST = 100_000
"""To compare more references would take longer than a test does."""
_BOOKKEEPING = frozenset(
    ("__warningregistry__", "__slotnames__", "__loader__", "__spec__", "_abc_impl", "tearDown_exceptions")
) | {f"last_{each}" for each in ("type", "value", "traceback", "exc")}
"""What Python and the test runners note in a module or a class."""
_ATOMS = frozenset(map(id, (str, bytes, int, float, bool, type(None), CodeType)))
_PLAIN = frozenset(
    (
        "builtins",
        "collections",
        "_collections",
        "functools",
        "operator",
        "types",
        "typing",
        "weakref",
        "re",
        "_struct",
        "datetime",
    )
)
"""The C types of these modules are constant, or show the collector all that they hold, unless they have one of:"""
_HIDING = frozenset(("__next__", "__anext__", "__await__", "hex"))
_PRINTED = frozenset(("_thread", "_contextvars", "decimal"))
"""Those of these show the rest in their `repr`."""
_END = (object(),)


def _is_native(cls: type) -> bool:
    methods = (each for each in vars(cls).values() if type(each) in (MethodDescriptorType, WrapperDescriptorType))
    return any(each.__objclass__ is cls for each in methods)


def _contents(holder: Any) -> list[object]:
    if type(holder) is FunctionType:  # its annotations are made when they are first asked for
        return [holder.__code__, holder.__defaults__, holder.__kwdefaults__, holder.__closure__, vars(holder)]
    if type(holder) is dict:
        return [*chain(*(each for each in holder.items() if type(each[0]) is not str or each[0] not in _BOOKKEEPING))]
    return [*gc.get_referents(holder), *(dict.keys(holder) if issubclass(type(holder), dict) else ())]


def _addresses(values: tuple[object, ...]) -> bytes:
    """This is many times as quick as `map(id, values)`."""
    return ctypes.string_at(id(values) + tuple.__basicsize__, len(values) * tuple.__itemsize__)


def _are_same(some: list[object], others: list[object]) -> bool:
    return len(some) == len(others) and all(map(is_, some, others))


class Snapshot:
    """It has what its roots lead to, short of any module, and of each class or instance that `is_outside`."""

    def __init__(self, is_outside: Callable[[object], bool]) -> None:
        self.is_incomplete = False
        """Whether it has met an object whose state cannot be seen, such as a connection, or too many objects."""
        self._is_outside = is_outside
        self._seen: dict[int, object] = {}
        self._held: dict[int, tuple[Any, list[object]]] = {}
        self._natives: dict[int, type] = {}
        self._printed: list[tuple[Any, object]] = []
        self._size = 0
        self._holders: list[Any] = []
        self._dictionaries: list[dict[object, object]] = []
        self._separated: tuple[object, ...] = ()
        self._keys: list[Iterable[object]] = []
        self.add(())

    def leave_out(self, values: Iterable[object]) -> None:
        self._seen |= {id(each): each for each in values}

    def _enters(self, value: object, is_thorough: bool) -> bool:
        cls = type(value)
        if id(cls) in _ATOMS or id(value) in self._seen or issubclass(cls, ModuleType) or self._is_outside(value):
            return False
        if cls is FunctionType:
            return is_thorough
        if is_thorough:
            if not (native := self._natives.get(id(cls))):
                native = self._natives[id(cls)] = next(filter(_is_native, cls.__mro__))
            if native.__module__ in _PRINTED:
                self._printed.append((native, value))
            elif id(native) not in _ATOMS:
                self.is_incomplete |= native.__module__ not in _PLAIN or not _HIDING.isdisjoint(vars(native))
        return True

    def add(self, namespaces: Iterable[object], values: Iterable[object] = (), is_thorough: bool = True) -> None:
        """A namespace is added even if it was left out. Unless `is_thorough`, functions and hidden state are not."""
        work = list(values)
        for each in namespaces:
            self._held[id(each)] = each, _contents(each)
            work += _contents(each)
        for each in work:
            self._size += 1
            self.is_incomplete |= self._size > _LARGEST
            if self.is_incomplete:
                return
            if self._enters(each, is_thorough):
                self._seen[id(each)] = each
                work += (contents := _contents(each))
                if type(each) is not tuple:
                    self._held[id(each)] = each, contents
        if len(self._held) > len(self._holders):
            self._holders = [holder for holder, _ in self._held.values()]
            self._dictionaries = [each for each in self._holders if issubclass(type(each), dict)]
            self._separated = tuple(chain.from_iterable(zip(self._holders, repeat(_END))))
            self._keys = [part for each in self._dictionaries for part in (dict.keys(each), _END)]
        self._all, self._texts = self._read_all(), self._read_texts()
        self._addresses = _addresses(self._all)

    def _read_all(self) -> tuple[object, ...]:
        """Return the references of each holder, and then the keys of each dictionary, at the speed of C."""
        return (*gc.get_referents(*self._separated), *chain.from_iterable(self._keys))

    def _read_texts(self) -> list[str]:
        return [native.__repr__(each) for native, each in self._printed]

    def update(self) -> bool:
        """Catch up, and return whether anything may have changed."""
        if self.is_incomplete:
            return True
        has_new_text, addresses = self._texts != self._read_texts(), _addresses(self._read_all())
        if not has_new_text and addresses == self._addresses:
            return False
        differences = map(ne, *(each.split(_addresses(_END)) for each in (addresses, self._addresses)))
        doubtful = compress(chain(self._holders, self._dictionaries), differences)
        changed = {id(each): each for each in doubtful if not _are_same(self._held[id(each)][1], _contents(each))}
        self._size -= sum(len(self._held[each][1]) for each in changed)
        self.add(changed.values())
        return has_new_text or bool(changed)
