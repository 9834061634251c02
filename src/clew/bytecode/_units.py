"""The parts of a `ConcreteBytecode`, and their conversions to and from bytes."""

import opcode
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, Self

from clew.bytecode._arguments import check_integer, check_presence
from clew.bytecode._errors import BytecodeError
from clew.bytecode._exceptiontable import Entry
from clew.bytecode._linetable import NO_POSITION, Position
from clew.bytecode.columns import NUMBERED
from clew.bytecode.instr import BaseInstr, InstrLocation, SetLineno
from clew.bytecode.operands import UNSET, Unset
from clew.bytecode.versions import OPS, VERSION, Op, Operand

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


ConcreteItem = ConcreteInstr | SetLineno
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

    @classmethod
    def _from_entry(cls, entry: Entry) -> Self:
        start, end, target, depth, lasti = entry
        return cls(start, end - 1, target, depth, lasti)

    def _entry(self) -> Entry:
        return self.start_offset, self.stop_offset + 1, self.target, self.stack_depth, bool(self.push_lasti)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExceptionTableEntry) and other._entry() == self._entry()

    def __repr__(self) -> str:
        # This is PyPI `bytecode`'s text to the letter, and that has no closing parenthesis.
        return (
            f"ExceptionTableEntry(start_offset={self.start_offset}, stop_offset={self.stop_offset}, "
            f"target={self.target}, stack_depth={self.stack_depth}, push_lasti={self.push_lasti}"
        )


def positioned(items: Iterable[ConcreteItem], line: int) -> Iterator[tuple[ConcreteInstr, Position]]:
    """Yield each instruction with its position, given the first line of the code."""
    position: Position = (line, None, None, None)
    for item in items:
        if isinstance(item, SetLineno):
            line = item.lineno
            continue
        if item._position is not None:
            position = item._position
            line = line if position[0] is None else position[0]
        elif item._op is not _CACHE:
            position = (line, None, None, None)
        yield item, position


def _with_caches(items: Iterable[ConcreteItem], line: int) -> Iterator[tuple[ConcreteInstr, Position]]:
    """Add the `CACHE` entries that were left out. Merely making a code object writes to them."""
    owed, last = 0, NO_POSITION
    for instr, position in positioned(items, line):
        if instr._op is _CACHE:
            owed -= 1
        else:
            yield from repeat((_BLANK, last), owed)
            owed = instr._op.caches
        yield instr, position
        last = position
    yield from repeat((_BLANK, last), owed)


def write_units(items: Iterable[ConcreteItem], line: int) -> tuple[bytes, list[Position], list[int]]:
    """Return the bytecode, and the position and the size of each run of code units that share a position."""
    bytecode = bytearray()
    runs: list[tuple[Position, int]] = []
    prefixed = False
    for instr, position in _with_caches(items, line):
        if instr.opcode not in NUMBERED:
            raise BytecodeError("opcode", f"{instr.name} is for the interpreter's own use")
        bytecode += (encoded := instr.assemble())
        continues = VERSION.merges_equal_positions or prefixed or instr._op is _CACHE
        units = runs.pop()[1] if continues and runs and runs[-1][0] == position else 0
        runs.append((position, units + len(encoded) // 2))
        prefixed = instr._op is _EXTENDED_ARG
    return bytes(bytecode), [position for position, _ in runs], [size for _, size in runs]


def spread(positions: list[Position], sizes: Iterable[int]) -> list[Position]:
    """Return the position of each code unit."""
    return [position for position, size in zip(positions, sizes, strict=True) for _ in range(size)]


def read_units(bytecode: bytes, positions: list[Position], extended_arg: bool) -> list[ConcreteInstr]:
    """Return an instruction for each code unit; for an EXTENDED_ARG, only if `extended_arg`."""
    instrs = []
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
        instrs.append(instr)
        arg = prefixes = 0
    if prefixes:
        raise BytecodeError("opcode", "the code ends with EXTENDED_ARG")
    return instrs
