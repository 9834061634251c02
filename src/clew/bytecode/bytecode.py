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
from clew.bytecode._lifting import Item, Tables, lift
from clew.bytecode._linetable import Position, write_line_table
from clew.bytecode._lowering import lower
from clew.bytecode._units import ConcreteInstr, ExceptionTableEntry, read_units, spread, write_units
from clew.bytecode.base import BaseBytecode, CheckedList
from clew.bytecode.columns import Columns, Header, assemble, read, scan, write
from clew.bytecode.depths import settle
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
        return Bytecode._lifted(read(code), prune_caches)

    @staticmethod
    def _lifted(code: Columns, prune_caches: bool) -> "Bytecode":
        bytecode = list.__new__(Bytecode)  # every attribute is set here
        bytecode._read_header(code)
        bytecode.argnames = parameters = code.varnames[: code.parameter_count]
        items, bytecode._tables = lift(code, parameters, bytecode.docstring is not UNSET, not prune_caches)
        list.extend(bytecode, items)
        return bytecode

    def _lowered(self) -> Columns:
        code = self._write_header()
        lower(self, code, self._tables, self.argnames, self.docstring)
        return code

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
        code = self._lowered()
        check = verifier.mend if verify and check_pre_and_post else None
        if check or stacksize is None or (compute_exception_stack_depths and code.regions):
            run = settle(code, check, infer=compute_exception_stack_depths, underflow=check_pre_and_post)
            code = run.code
            if run.size > code.stacksize:
                code.stacksize = run.size
            if check and stacksize is not None and stacksize < run.size:
                raise BytecodeError("stack-size", f"{self.qualname} needs {run.size} stack slots, not {stacksize}")
        if stacksize is not None:
            code.stacksize = stacksize
        return write(code, compute_jumps_passes)

    def to_concrete_bytecode(
        self, compute_jumps_passes: int | None = None, compute_exception_stack_depths: bool = True
    ) -> "ConcreteBytecode":
        """Number the arguments and lay out the jumps. The parameters are those of `to_code`."""
        code = self._lowered()
        if code.regions:
            settle(code, None, infer=compute_exception_stack_depths, underflow=False)
        bytecode, sizes, entries = assemble(code, compute_jumps_passes)
        concrete = _concrete(code, bytecode, spread(code.positions, sizes), entries, False)
        concrete.docstring = self.docstring
        return concrete

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        return settle(self._lowered(), None, infer=True, underflow=check_pre_and_post).size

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
        return _concrete(Header.like(code), code.co_code, list(code.co_positions()), entries, extended_arg)

    def _encoded(self) -> tuple[Columns, bytes, list[Position], list[int], list[Entry]]:
        """Return the header, what `write_units` does, and the exception table."""
        header = self._write_header()
        header.consts, header.names, header.varnames = [*self.consts], [*self.names], [*self.varnames]
        return header, *write_units(self, self.first_lineno), [entry._entry() for entry in self.exception_table]

    def _scanned(self) -> Columns:
        header, bytecode, positions, sizes, entries = self._encoded()
        return scan(header, bytecode, spread(positions, sizes), entries)

    def to_bytecode(self, prune_caches: bool = True, conserve_exception_block_stackdepth: bool = False) -> Bytecode:
        """Convert to abstract instructions. The parameters are those of `Bytecode.from_code`."""
        bytecode = Bytecode._lifted(self._scanned(), prune_caches)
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
        code, bytecode, positions, sizes, entries = self._encoded()
        if stacksize is None or (compute_exception_stack_depths and entries):
            scan(code, bytecode, spread(positions, sizes), entries)
            run = settle(code, None, infer=compute_exception_stack_depths, underflow=check_pre_and_post)
            code.stacksize = max(code.stacksize, run.size)
            guards = (guard for _, _, guard in code.regions)
            entries = [(*entry[:3], max(0, each.depth), entry[4]) for entry, each in zip(entries, guards, strict=True)]
        if stacksize is not None:
            code.stacksize = stacksize
        line_table = write_line_table(positions, sizes, code.firstlineno, merge=False)
        return code.to_code(bytecode, line_table, write_exception_table(entries))

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        return settle(self._scanned(), None, infer=True, underflow=check_pre_and_post).size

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


def _concrete(
    header: Header, bytecode: bytes, positions: list[Position], entries: list[Entry], extended_arg: bool
) -> ConcreteBytecode:
    table = list(map(ExceptionTableEntry._from_entry, entries))
    concrete = ConcreteBytecode(
        consts=header.consts, names=header.names, varnames=header.varnames, exception_table=table
    )
    concrete._read_header(header)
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
