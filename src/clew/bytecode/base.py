"""What the three forms of code share: the attributes of a code object, and lists that check their items."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self, SupportsIndex, TypeVar, overload

from clew.bytecode.columns import Columns, Header
from clew.bytecode.flags import CompilerFlags, infer_flags
from clew.bytecode.instr import BaseInstr, SetLineno
from clew.bytecode.operands import UNSET, Unset
from clew.bytecode.versions import VERSION

_T = TypeVar("_T")
_HEADER = (
    "argcount",
    "posonlyargcount",
    "kwonlyargcount",
    "first_lineno",
    "name",
    "qualname",
    "filename",
    "docstring",
    "cellvars",
    "freevars",
    "_flags",
)


class BaseBytecode:
    """The attributes of a code object other than its instructions and tables."""

    def __init__(self) -> None:
        self.argcount = self.posonlyargcount = self.kwonlyargcount = 0
        self.first_lineno = 1
        self.name = self.qualname = "<module>"
        self.filename = "<string>"
        self.docstring: str | Unset | None = UNSET
        self.cellvars: list[str] = []
        self.freevars: list[str] = []
        self._flags = 0
        # The compiler reserves slots for code that it later finds dead, so its figure cannot always be recomputed.
        self._least_stacksize = 0

    @property
    def flags(self) -> CompilerFlags:
        """The flags of the code object."""
        return CompilerFlags(self._flags)

    @flags.setter
    def flags(self, flags: int) -> None:
        self._flags = int(CompilerFlags(flags))

    def update_flags(self, *, is_async: bool | None = None) -> None:
        """Set the flags to what `infer_flags` returns."""
        self.flags = infer_flags(self, is_async)

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        raise NotImplementedError

    def _instructions(self) -> Iterator[BaseInstr]:
        raise NotImplementedError

    def _header(self) -> list[Any]:
        values = (getattr(self, name) for name in _HEADER)
        return [list(value) if isinstance(value, list | tuple) else value for value in values]

    def _adopt(self, other: "BaseBytecode") -> None:
        """Take everything but the instructions from `other`."""
        vars(self).update(zip(_HEADER, other._header(), strict=True))
        self._least_stacksize = other._least_stacksize

    def _read_header(self, code: Header) -> None:
        self.argcount, self.posonlyargcount = code.argcount, code.posonlyargcount
        self.kwonlyargcount, self._flags, self._least_stacksize = code.kwonlyargcount, code.flags, code.stacksize
        self.name, self.qualname = code.name, code.qualname
        self.filename, self.first_lineno = code.filename, code.firstlineno
        self.cellvars, self.freevars = code.cellvars, code.freevars
        first = code.consts[0] if code.consts else UNSET
        if VERSION.docstring_flag:
            self.docstring = first if code.flags & VERSION.docstring_flag and isinstance(first, str) else UNSET
        else:
            self.docstring = first if first is None or isinstance(first, str) else UNSET

    def _write_header(self) -> Columns:
        code = Columns()
        code.argcount, code.posonlyargcount = self.argcount, self.posonlyargcount
        code.kwonlyargcount, code.flags, code.stacksize = self.kwonlyargcount, self._flags, self._least_stacksize
        code.name, code.qualname = self.name, self.qualname
        code.filename, code.firstlineno = self.filename, self.first_lineno
        code.cellvars, code.freevars = [*self.cellvars], [*self.freevars]
        return code

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._header() == self._header()

    def __ne__(self, other: object) -> bool:
        return not self == other


class CheckedList(list[_T]):
    """A list that refuses items of the wrong type as they are put in."""

    _ITEM_TYPES: ClassVar[tuple[type, ...]]

    def _checked(self, items: Iterable[_T]) -> list[_T]:
        items = list(items)
        for item in items:
            if not isinstance(item, self._ITEM_TYPES):
                allowed = ", ".join(kind.__name__ for kind in self._ITEM_TYPES)
                raise ValueError(f"a {type(self).__name__} can only hold {allowed}, not {type(item).__name__}")
        return items

    def _empty_copy(self) -> Self:
        raise NotImplementedError

    def append(self, item: _T, /) -> None:
        list.append(self, item if isinstance(item, self._ITEM_TYPES) else self._checked((item,))[0])

    def insert(self, index: SupportsIndex, item: _T, /) -> None:
        list.insert(self, index, item if isinstance(item, self._ITEM_TYPES) else self._checked((item,))[0])

    def extend(self, items: Iterable[_T], /) -> None:
        super().extend(self._checked(items))

    def __iadd__(self, items: Iterable[_T], /) -> Self:  # type: ignore[override, misc]
        self.extend(items)
        return self

    def __setitem__(self, index: Any, value: Any, /) -> None:
        super().__setitem__(index, self._checked(value) if isinstance(index, slice) else self._checked((value,))[0])

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> _T: ...

    @overload
    def __getitem__(self, index: slice, /) -> Self: ...

    def __getitem__(self, index: SupportsIndex | slice, /) -> _T | Self:
        if not isinstance(index, slice):
            return super().__getitem__(index)
        part = self._empty_copy()
        list.extend(part, super().__getitem__(index))
        return part

    def copy(self) -> Self:
        """Return a copy with the same attributes, which shares the instructions."""
        return self[:]

    def _spread_lines(self, line: int) -> int:
        """Remove each `SetLineno`, giving its line to the instructions after it. Return the last line."""
        forced = None
        for item in self:
            if isinstance(item, SetLineno):
                line = forced = item.lineno
            elif isinstance(item, BaseInstr):
                if item._position is None or (forced is not None and item._position[0] != forced):
                    item._position = (line, None, None, None)
                elif item._position[0] is not None:
                    line = item._position[0]
        self[:] = [item for item in self if not isinstance(item, SetLineno)]
        return line
