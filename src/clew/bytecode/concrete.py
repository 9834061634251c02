"""Code as it is stored: numbers for arguments, explicit `CACHE` entries, and the tables beside it.

This is the raw level. It is not verified, so it can assemble fragments, and code that crashes the interpreter.
"""

import opcode
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from types import CodeType
from typing import Any, Self

from clew.bytecode._arguments import check_integer, check_presence
from clew.bytecode._errors import BytecodeError
from clew.bytecode._exceptiontable import Entry, read_exception_table, write_exception_table
from clew.bytecode._linetable import NO_POSITION, Position, write_line_table
from clew.bytecode.base import BaseBytecode, CheckedList
from clew.bytecode.bytecode import Bytecode
from clew.bytecode.depths import settle
from clew.bytecode.flat import NUMBERED, FlatCode, Handler, Instruction, assemble, resolve
from clew.bytecode.instr import BaseInstr, InstrLocation, SetLineno
from clew.bytecode.operands import UNSET, Unset, const_key
from clew.bytecode.versions import OPS, VERSION, Op, Operand

__all__ = ["ConcreteBytecode", "ConcreteInstr", "ExceptionTableEntry"]

_CACHE, _EXTENDED_ARG = OPS["CACHE"], OPS["EXTENDED_ARG"]


class ConcreteInstr(BaseInstr):
    """An instruction whose argument is a number. It is written with at least `extended_args` EXTENDED_ARG prefixes."""

    __slots__ = ()

    def __init__(
        self,
        name: str,
        arg: int | Unset = UNSET,
        *,
        lineno: int | Unset | None = UNSET,
        location: InstrLocation | None = None,
        extended_args: int | None = None,
    ) -> None:
        super().__init__(name, arg, lineno=lineno, location=location)
        if extended_args not in (None, 0, 1, 2, 3):
            raise ValueError(f"an instruction can have up to 3 EXTENDED_ARG prefixes, not {extended_args!r}")
        self._prefixes = extended_args or 0

    def _check(self, op: Op, arg: Any) -> None:
        if op is not _CACHE:
            check_presence(op, arg)
        if arg is not UNSET:
            check_integer(op, arg)

    def _stack_arg(self) -> int:
        return self._arg or 0

    def _key(self) -> tuple[Any, ...]:
        return self._op, self._position, self._arg or 0

    @property
    def size(self) -> int:
        """Its length in bytes, with its prefixes but without its caches."""
        return 2 + 2 * max(self._prefixes, ((self._arg or 1).bit_length() - 1) // 8)

    def use_cache_opcodes(self) -> int:
        """Return how many `CACHE` entries must follow it."""
        return self._op.caches

    def get_jump_target(self, instr_offset: int) -> int | None:
        """Return where it jumps if it starts at `instr_offset`, both in code units, or None if it is not a jump."""
        if not self._op.has_target:
            return None
        distance: int = self._arg if self._op.operand is Operand.FORWARD else -self._arg
        return instr_offset + self.size // 2 + self._op.caches + distance

    def assemble(self) -> bytes:
        """Return its bytes, with its prefixes but without its caches."""
        arg = self._arg or 0
        if arg < 256 and not self._prefixes:
            return bytes((self._op.number, arg))
        *high, low = arg.to_bytes(self.size // 2)
        return bytes([*(byte for each in high for byte in (_EXTENDED_ARG.number, each)), self._op.number, low])

    @classmethod
    def disassemble(cls, lineno: int | None, code: bytes, offset: int) -> Self:
        """Read the code unit numbered `offset`."""
        name, arg = opcode.opname[code[2 * offset]], code[2 * offset + 1]
        return cls(name, arg if name not in OPS or OPS[name].operand is not Operand.NONE else UNSET, lineno=lineno)


_BLANK = ConcreteInstr("CACHE")


class ExceptionTableEntry:
    """A run of code whose exceptions go to `target`. Offsets count code units, and `stop_offset` is inside the run."""

    __slots__ = ("push_lasti", "stack_depth", "start_offset", "stop_offset", "target")

    def __init__(self, start_offset: int, stop_offset: int, target: int, stack_depth: int, push_lasti: bool) -> None:
        self.start_offset = start_offset
        self.stop_offset = stop_offset
        self.target = target
        self.stack_depth = stack_depth
        self.push_lasti = push_lasti

    def _entry(self) -> Entry:
        return self.start_offset, self.stop_offset + 1, self.target, self.stack_depth, bool(self.push_lasti)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExceptionTableEntry) and other._entry() == self._entry()

    def __repr__(self) -> str:
        return (
            f"ExceptionTableEntry(start_offset={self.start_offset}, stop_offset={self.stop_offset}, "
            f"target={self.target}, stack_depth={self.stack_depth}, push_lasti={self.push_lasti})"
        )


class ConcreteBytecode(BaseBytecode, CheckedList[ConcreteInstr | SetLineno]):
    """A list of `ConcreteInstr` and `SetLineno`, with the tables and the attributes of a code object."""

    _ITEM_TYPES = (ConcreteInstr, SetLineno)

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

    def _positioned(self) -> Iterator[tuple[ConcreteInstr, Position]]:
        position: Position = (self.first_lineno, None, None, None)
        line = self.first_lineno
        for item in self:
            if isinstance(item, SetLineno):
                line = item.lineno
                continue
            if item._position is not None:
                position = item._position
                line = line if position[0] is None else position[0]
            elif item._op is not _CACHE:
                position = (line, None, None, None)
            yield item, position

    def _with_caches(self) -> Iterator[tuple[ConcreteInstr, Position]]:
        """Add the `CACHE` entries that were left out. Merely making a code object writes to them."""
        owed, last = 0, NO_POSITION
        for instr, position in self._positioned():
            if instr._op is _CACHE:
                owed -= 1
            else:
                yield from repeat((_BLANK, last), owed)
                owed = instr._op.caches
            yield instr, position
            last = position
        yield from repeat((_BLANK, last), owed)

    def _write_tables(self) -> FlatCode:
        flat = self._write_header()
        flat.consts, flat.names, flat.varnames = list(self.consts), list(self.names), list(self.varnames)
        return flat

    def _to_flat(self) -> tuple[FlatCode, list[Handler]]:
        """Return the flat form, and the handler of each entry of the exception table."""
        flat = self._write_tables()
        starting_at: list[Instruction | None] = []
        jumps = []
        start = high = 0
        for instr, position in self._with_caches():
            op, units = instr._op, instr.size // 2
            starting_at += [None] * units
            arg, end = high << 8 * units | (instr._arg or 0), len(starting_at)
            if arg >> 31:
                raise BytecodeError("operand", f"the argument at offset {2 * start} has more than 31 bits")
            if op is _EXTENDED_ARG:
                high = arg
                continue
            if op is not _CACHE:
                instruction = Instruction(op, arg, position, offset=2 * end - 2, prefixes=min(3, end - start - 1))
                starting_at[start] = instruction
                flat.instructions.append(instruction)
                if op.has_target:
                    jumps.append((instruction, end + op.caches + (arg if op.operand is Operand.FORWARD else -arg)))
            start, high = end, 0
        return flat, resolve(flat, starting_at, jumps, [entry._entry() for entry in self.exception_table])

    def to_bytecode(self, prune_caches: bool = True, conserve_exception_block_stackdepth: bool = False) -> Bytecode:
        """Convert to abstract instructions. The parameters are those of `Bytecode.from_code`."""
        bytecode = Bytecode._from_flat(self._to_flat()[0], prune_caches)
        if self.docstring is not UNSET:
            bytecode.docstring = self.docstring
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
        bytecode = bytearray()
        runs: list[tuple[Position, int]] = []
        prefixed = False
        for instr, position in self._with_caches():
            if instr.opcode not in NUMBERED:
                raise BytecodeError("opcode", f"{instr.name} is for the interpreter's own use")
            bytecode += (encoded := instr.assemble())
            continues = VERSION.merges_equal_positions or prefixed or instr._op is _CACHE
            units = runs.pop()[1] if continues and runs and runs[-1][0] == position else 0
            runs.append((position, units + len(encoded) // 2))
            prefixed = instr._op is _EXTENDED_ARG
        return flat.to_code(bytes(bytecode), write_line_table(runs, flat.firstlineno), write_exception_table(entries))

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        return settle(self._to_flat()[0], None, infer=True, underflow=check_pre_and_post)

    def legalize(self) -> None:
        """Give every instruction a location, and remove each `SetLineno`."""
        self._spread_lines(self.first_lineno)

    def _instructions(self) -> Iterator[ConcreteInstr]:
        return (item for item in self if isinstance(item, ConcreteInstr))

    def _empty_copy(self) -> Self:
        table = [ExceptionTableEntry(*_inclusive(entry._entry())) for entry in self.exception_table]
        twin = type(self)(consts=self.consts, names=self.names, varnames=self.varnames, exception_table=table)
        twin._adopt(self)
        return twin

    def _contents(self) -> list[Sequence[Any]]:
        consts = [each if isinstance(each, CodeType) else const_key(each) for each in self.consts]
        return [consts, list(self.names), list(self.varnames), list(self.exception_table), list(self)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConcreteBytecode) and super().__eq__(other) and other._contents() == self._contents()

    def __repr__(self) -> str:
        return f"<ConcreteBytecode instr#={len(self)}>"


def _inclusive(entry: Entry) -> Entry:
    start, end, target, depth, lasti = entry
    return start, end - 1, target, depth, lasti


def _read(
    flat: FlatCode, bytecode: bytes, positions: list[Position], entries: list[Entry], extended_arg: bool
) -> ConcreteBytecode:
    table = [ExceptionTableEntry(*_inclusive(entry)) for entry in entries]
    concrete = ConcreteBytecode(consts=flat.consts, names=flat.names, varnames=flat.varnames, exception_table=table)
    concrete._read_header(flat)
    positions += [NO_POSITION] * (len(bytecode) // 2 - len(positions))
    arg = prefixes = 0
    for number, byte, position in zip(bytecode[::2], bytecode[1::2], positions, strict=False):
        if number not in NUMBERED:
            raise BytecodeError("opcode", f"unknown opcode {number}")
        op, arg = NUMBERED[number], arg << 8 | byte
        if prefixes > 3 or arg >> 31:
            raise BytecodeError("operand", "an argument has more than 31 bits")
        if op is _EXTENDED_ARG and not extended_arg:
            prefixes += 1
            continue
        instr = object.__new__(ConcreteInstr)
        instr._op, instr._position, instr._prefixes = op, position, prefixes
        instr._arg = UNSET if op.operand is Operand.NONE and op is not _CACHE else arg
        list.append(concrete, instr)
        arg = prefixes = 0
    if prefixes:
        raise BytecodeError("opcode", "the code ends with EXTENDED_ARG")
    return concrete
