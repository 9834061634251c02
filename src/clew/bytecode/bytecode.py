"""The two forms of code that are lists, each of which converts to the other.

`Bytecode` holds abstract instructions and labels. `ConcreteBytecode` is code as it is stored: numbers for arguments,
explicit `CACHE` entries, and the tables beside it. That level is not verified, so it can write code that crashes.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from types import CodeType
from typing import Any, Self

from clew.bytecode import verifier
from clew.bytecode._errors import BytecodeError
from clew.bytecode._exceptiontable import Entry, read_exception_table, write_exception_table
from clew.bytecode._lifting import Item, Tables, lift, lower
from clew.bytecode._linetable import Position, write_line_table
from clew.bytecode._units import ConcreteInstr, ExceptionTableEntry, fill, read_units, write_units
from clew.bytecode.base import BaseBytecode, CheckedList
from clew.bytecode.depths import settle
from clew.bytecode.flat import FlatCode, Handler, assemble, decode, encode
from clew.bytecode.instr import Instr, SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import UNSET, Label, Target, const_key

__all__ = ["BaseBytecode", "Bytecode", "ConcreteBytecode"]


class AbstractCode(BaseBytecode):
    """Code whose tables follow from its instructions: a `Bytecode` or a `ControlFlowGraph`."""

    def __init__(self) -> None:
        super().__init__()
        self.argnames: list[str] = []
        self._tables = Tables()

    def _adopt(self, other: BaseBytecode) -> None:
        super()._adopt(other)
        if isinstance(other, AbstractCode):
            self.argnames, self._tables = list(other.argnames), other._tables

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AbstractCode) and super().__eq__(other) and other.argnames == self.argnames


class Bytecode(AbstractCode, CheckedList[Item]):
    """A list of `Instr`, `Label`, `TryBegin`, `TryEnd` and `SetLineno`, with the attributes of a code object."""

    _ITEM_TYPES = (Instr, Label, TryBegin, TryEnd, SetLineno)

    def __init__(self, instructions: Iterable[Item] = ()) -> None:
        super().__init__()
        if instructions != ():
            self.extend(instructions)

    @staticmethod
    def from_code(
        code: CodeType, prune_caches: bool = True, conserve_exception_block_stackdepth: bool = False
    ) -> "Bytecode":
        """Read a code object. Each `TryBegin` always gets its `stack_depth`, whatever the last parameter says."""
        return Bytecode._from_flat(decode(code), prune_caches)

    @staticmethod
    def _from_flat(flat: FlatCode, prune_caches: bool) -> "Bytecode":
        bytecode = Bytecode()
        bytecode._read_header(flat)
        bytecode.argnames = flat.varnames[: flat.parameter_count]
        items, bytecode._tables = lift(flat, bytecode.docstring is not UNSET, not prune_caches)
        list.extend(bytecode, items)
        return bytecode

    def _to_flat(self) -> FlatCode:
        flat = self._write_header()
        lower(self, flat, self._tables, self.argnames, self.docstring)
        return flat

    def to_code(
        self,
        compute_jumps_passes: int | None = None,
        stacksize: int | None = None,
        *,
        check_pre_and_post: bool = True,
        compute_exception_stack_depths: bool = True,
        verify: bool = True,
    ) -> CodeType:
        """Write a code object, verifying it first unless `verify` or `check_pre_and_post` is false.

        `compute_jumps_passes` limits the rounds spent on sizing jumps, and `stacksize` replaces the computed size.
        With `compute_exception_stack_depths`, a `stack_depth` that is unset or no longer fits is inferred.
        """
        flat = self._to_flat()
        check = verifier.mend if verify and check_pre_and_post else None
        if check or stacksize is None or (compute_exception_stack_depths and flat.handlers()):
            needed = settle(flat, check, infer=compute_exception_stack_depths, underflow=check_pre_and_post)
            flat.stacksize = max(flat.stacksize, needed)
            if check and stacksize is not None and stacksize < needed:
                raise BytecodeError("stack-size", f"{self.qualname} needs {needed} stack slots, not {stacksize}")
        if stacksize is not None:
            flat.stacksize = stacksize
        return encode(flat, compute_jumps_passes)

    def to_concrete_bytecode(
        self, compute_jumps_passes: int | None = None, compute_exception_stack_depths: bool = True
    ) -> "ConcreteBytecode":
        """Number the arguments and lay out the jumps. The parameters are those of `to_code`."""
        flat = self._to_flat()
        if flat.handlers():
            settle(flat, None, infer=compute_exception_stack_depths, underflow=False)
        concrete = ConcreteBytecode._from_flat(flat, compute_jumps_passes)
        concrete.docstring = self.docstring
        return concrete

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        return settle(self._to_flat(), None, infer=True, underflow=check_pre_and_post)

    def legalize(self) -> None:
        """Give every instruction a location, and remove each `SetLineno`."""
        self._spread_lines(self.first_lineno)

    def _instructions(self) -> Iterator[Instr]:
        return (item for item in self if isinstance(item, Instr))

    def _empty_copy(self) -> Self:
        twin = type(self)()
        twin._adopt(self)
        return twin

    def __eq__(self, other: object) -> bool:
        """Labels match by their places. A plain list is compared with the items alone."""
        if isinstance(other, Bytecode):
            return super().__eq__(other) and shape(other) == shape(self)
        return type(other) is list and shape(other) == shape(self)


class ConcreteBytecode(BaseBytecode, CheckedList[ConcreteInstr | SetLineno]):
    """A list of `ConcreteInstr` and `SetLineno`, with the tables and the attributes of a code object."""

    _ITEM_TYPES = (ConcreteInstr, SetLineno)
    # Tables that came with no code object have no order worth keeping.
    _made_by_hand = False

    def __init__(
        self,
        instructions: Iterable[ConcreteInstr | SetLineno] = (),
        *,
        consts: Iterable[Any] = (),
        names: Iterable[str] = (),
        varnames: Iterable[str] = (),
        exception_table: list[ExceptionTableEntry] | None = None,
    ) -> None:
        super().__init__()
        self.consts, self.names, self.varnames = list(consts), list(names), list(varnames)
        self.exception_table = exception_table or []
        self._made_by_hand = True
        self.extend(instructions)

    @staticmethod
    def from_code(code: CodeType, *, extended_arg: bool = False) -> "ConcreteBytecode":
        """Read a code object. With `extended_arg`, each EXTENDED_ARG is an instruction of its own."""
        entries = read_exception_table(code.co_exceptiontable)
        return _read(FlatCode.like(code), code.co_code, list(code.co_positions()), entries, extended_arg)

    @staticmethod
    def _from_flat(flat: FlatCode, passes: int | None) -> "ConcreteBytecode":
        bytecode, runs, entries = assemble(flat, passes)
        return _read(flat, bytecode, [position for position, units in runs for _ in range(units)], entries, False)

    def _write_tables(self) -> FlatCode:
        flat = self._write_header()
        flat.consts, flat.names, flat.varnames = list(self.consts), list(self.names), list(self.varnames)
        return flat

    def _to_flat(self) -> tuple[FlatCode, list[Handler]]:
        """Return the flat form, and the handler of each entry of the exception table."""
        flat = self._write_tables()
        return flat, fill(flat, self, [entry._entry() for entry in self.exception_table])

    def to_bytecode(self, prune_caches: bool = True, conserve_exception_block_stackdepth: bool = False) -> Bytecode:
        """Convert to abstract instructions. The parameters are those of `Bytecode.from_code`."""
        bytecode = Bytecode._from_flat(self._to_flat()[0], prune_caches)
        if self.docstring is not UNSET:
            bytecode.docstring = self.docstring
        if self._made_by_hand:
            bytecode._tables = Tables()
        return bytecode

    def to_code(
        self,
        stacksize: int | None = None,
        *,
        check_pre_and_post: bool = True,
        compute_exception_stack_depths: bool = True,
    ) -> CodeType:
        """Write a code object without verifying it. The parameters are those of `Bytecode.to_code`."""
        entries = [entry._entry() for entry in self.exception_table]
        if stacksize is None or (compute_exception_stack_depths and entries):
            flat, handlers = self._to_flat()
            needed = settle(flat, None, infer=compute_exception_stack_depths, underflow=check_pre_and_post)
            flat.stacksize = max(flat.stacksize, needed)
            entries = [(*entry[:3], each.depth, entry[4]) for entry, each in zip(entries, handlers, strict=True)]
        else:
            flat = self._write_tables()
        if stacksize is not None:
            flat.stacksize = stacksize
        bytecode, runs = write_units(self, self.first_lineno)
        return flat.to_code(bytecode, write_line_table(runs, flat.firstlineno), write_exception_table(entries))

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        return settle(self._to_flat()[0], None, infer=True, underflow=check_pre_and_post)

    def legalize(self) -> None:
        """Give every instruction a location, and remove each `SetLineno`."""
        self._spread_lines(self.first_lineno)

    def _instructions(self) -> Iterator[ConcreteInstr]:
        return (item for item in self if isinstance(item, ConcreteInstr))

    def _empty_copy(self) -> Self:
        table = [ExceptionTableEntry._from_entry(entry._entry()) for entry in self.exception_table]
        twin = type(self)(consts=self.consts, names=self.names, varnames=self.varnames, exception_table=table)
        twin._adopt(self)
        twin._made_by_hand = self._made_by_hand
        return twin

    def _contents(self) -> list[Sequence[Any]]:
        consts = [each if isinstance(each, CodeType) else const_key(each) for each in self.consts]
        return [consts, list(self.names), list(self.varnames), list(self.exception_table), list(self)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConcreteBytecode) and super().__eq__(other) and other._contents() == self._contents()

    def __repr__(self) -> str:
        return f"<ConcreteBytecode instr#={len(self)}>"


def _read(
    flat: FlatCode, bytecode: bytes, positions: list[Position], entries: list[Entry], extended_arg: bool
) -> ConcreteBytecode:
    table = list(map(ExceptionTableEntry._from_entry, entries))
    concrete = ConcreteBytecode(consts=flat.consts, names=flat.names, varnames=flat.varnames, exception_table=table)
    concrete._read_header(flat)
    concrete._made_by_hand = False
    list.extend(concrete, read_units(bytecode, positions, extended_arg))
    return concrete


def shape(items: Iterable[Any]) -> list[Any]:
    """Return a list that is equal for code that differs only in the identity of its labels, blocks and markers."""
    items = list(items)
    number = dict(zip(map(id, items), count()))

    def key(item: Any) -> Any:
        if isinstance(item, Instr):
            return (item._op, item._position, number.get(id(item.arg), id(item.arg))) if item.has_jump() else item
        if isinstance(item, TryBegin):
            return TryBegin, number.get(id(item.target), id(item.target)), bool(item.push_lasti), item.stack_depth
        if isinstance(item, TryEnd):
            return TryEnd, number.get(id(item.entry), id(item.entry))
        return Target if isinstance(item, Target) else item

    return [key(item) for item in items]
