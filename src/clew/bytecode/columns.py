"""Code as parallel columns, one row for each instruction, and its conversion to and from bytes. It is not public.

Every other form is read, verified and written through this one. It has no object for an instruction, so most of the
work on it is done by `bytes` and `itertools`. `EXTENDED_ARG` and `CACHE` have no rows, and a place in the code is the
index of a row; that of the end is the number of rows.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, compress, count
from types import CodeType
from typing import Any, Self

from clew.bytecode._errors import BytecodeError
from clew.bytecode._exceptiontable import Entry, read_exception_table, write_exception_table
from clew.bytecode._linetable import NO_POSITION, Position, write_line_table
from clew.bytecode.flag_bits import VARARGS, VARKEYWORDS
from clew.bytecode.versions import OPS, VERSION, Op, Operand

__all__ = ["NUMBERED", "Columns", "Guard", "Header", "assemble", "by_opcode", "read", "scan", "write"]

NUMBERED = {op.number: op for op in OPS.values()}
_EXTENDED_ARG = OPS["EXTENDED_ARG"].number
_FORWARD = Operand.FORWARD
_EXACT_PASSES = 6


def by_opcode(fact: Callable[[Op], int]) -> bytes:
    """Return a table with which `bytes.translate` gives a fact about each opcode, or 0 for an unknown one."""
    return bytes(fact(NUMBERED[number]) if number in NUMBERED else 0 for number in range(256))


def _escaped(data: Iterable[int]) -> bytes:
    return bytes(data).replace(b"%", b"%%")


_SIZES = by_opcode(lambda op: 1 + op.caches)
_HAS_TARGET = by_opcode(lambda op: op.has_target)
_TEMPLATES = [_escaped([number]) + b"%c" + b"\0\0" * (_SIZES[number] - 1) for number in range(256)]


class Header:
    """The tables and the other attributes of a code object, named after its `co_` attributes."""

    __slots__ = (
        *("argcount", "posonlyargcount", "kwonlyargcount", "flags", "stacksize", "name", "qualname", "filename"),
        *("firstlineno", "consts", "names", "varnames", "cellvars", "freevars"),
    )

    argcount: int
    posonlyargcount: int
    kwonlyargcount: int
    flags: int
    stacksize: int
    name: str
    qualname: str
    filename: str
    firstlineno: int
    consts: list[Any]
    names: list[str]
    varnames: list[str]
    cellvars: list[str]
    freevars: list[str]

    @classmethod
    def like(cls, code: CodeType) -> Self:
        """Return everything of `code` but its instructions."""
        new = cls()
        new.consts, new.names, new.varnames = [*code.co_consts], [*code.co_names], [*code.co_varnames]
        new.cellvars, new.freevars = [*code.co_cellvars], [*code.co_freevars]
        new.argcount, new.posonlyargcount = code.co_argcount, code.co_posonlyargcount
        new.kwonlyargcount, new.flags, new.stacksize = code.co_kwonlyargcount, code.co_flags, code.co_stacksize
        new.name, new.qualname = code.co_name, code.co_qualname
        new.filename, new.firstlineno = code.co_filename, code.co_firstlineno
        return new

    @classmethod
    def after(cls, other: "Header") -> Self:
        """Return everything of `other` but its instructions."""
        new = cls()
        new.consts, new.names, new.varnames = [*other.consts], [*other.names], [*other.varnames]
        new.cellvars, new.freevars = [*other.cellvars], [*other.freevars]
        new.argcount, new.posonlyargcount = other.argcount, other.posonlyargcount
        new.kwonlyargcount, new.flags, new.stacksize = other.kwonlyargcount, other.flags, other.stacksize
        new.name, new.qualname = other.name, other.qualname
        new.filename, new.firstlineno = other.filename, other.firstlineno
        return new

    @property
    def variables(self) -> list[str]:
        """The name of each slot of the frame: the locals, the cells that are not also locals, the free variables."""
        cells = self.cellvars
        if cells:
            shared = set(self.varnames)
            cells = [name for name in cells if name not in shared]
        return self.varnames + cells + self.freevars

    @property
    def parameter_count(self) -> int:
        """How many of `varnames` a call binds, `*args` and `**kwargs` included."""
        return self.argcount + self.kwonlyargcount + (self.flags & (VARARGS | VARKEYWORDS)).bit_count()

    def to_code(self, bytecode: bytes, line_table: bytes, exception_table: bytes) -> CodeType:
        """Make a code object of this and the three parts that encode the instructions."""
        return CodeType(
            self.argcount,
            self.posonlyargcount,
            self.kwonlyargcount,
            len(self.varnames),
            self.stacksize,
            self.flags,
            bytecode,
            tuple(self.consts),
            tuple(self.names),
            tuple(self.varnames),
            self.filename,
            self.name,
            self.qualname,
            self.firstlineno,
            line_table,
            exception_table,
            tuple(self.freevars),
            tuple(self.cellvars),
        )


class Guard:
    """Where an exception goes: the stack is cut to `depth`, then gets the offset if `lasti`, then the exception."""

    __slots__ = ("depth", "lasti", "target")

    def __init__(self, target: int, depth: int, lasti: bool) -> None:
        self.target = target
        self.depth = depth
        self.lasti = lasti


class Columns(Header):
    """The instructions of a code object, with its header."""

    __slots__ = ("args", "opcodes", "positions", "prefixes", "regions", "starts", "targets")

    opcodes: bytes
    args: list[int]
    """Raw numbers, which index the tables. That of a jump is 0."""
    positions: list[Position]
    targets: dict[int, int]
    """Where each instruction that has a target leads."""
    prefixes: dict[int, int]
    """The least number of EXTENDED_ARG before some instructions: the compiler's jumps are not always the shortest."""
    regions: list[tuple[int, int, Guard]]
    """The start and the stop of each entry of the exception table, in order. One may be empty."""
    starts: list[int]
    """What `locate` returns, or empty if that is not known yet."""

    def sizes(self) -> Sequence[int]:
        """Return how many code units each instruction has, with its prefixes and caches."""
        if not self.prefixes:
            return self.opcodes.translate(_SIZES)
        sizes = [*self.opcodes.translate(_SIZES)]
        for index, units in self.prefixes.items():
            sizes[index] += units
        return sizes

    def locate(self) -> list[int]:
        """Return the code unit at which each instruction starts, and the end, as last read or written."""
        if not self.starts:
            self.starts = [0, *accumulate(self.sizes())]
        return self.starts

    def op(self, index: int) -> Op:
        """Return the operation in a row."""
        return NUMBERED[self.opcodes[index]]

    def guards(self) -> list[Guard]:
        """Return each guard that covers something, once."""
        return list({guard: None for start, stop, guard in self.regions if start < stop})


def read(code: CodeType) -> Columns:
    """Take a code object apart."""
    table = code.co_exceptiontable
    return scan(Columns.like(code), code.co_code, code.co_positions(), read_exception_table(table) if table else [])


def scan(code: Columns, bytecode: bytes, positions: Iterable[Position], entries: list[Entry]) -> Columns:
    """Give a header its columns, from bytes, the position of each code unit, and the exception table."""
    numbers = kept = bytecode[::2]
    opcodes = numbers.translate(None, b"\0")  # CACHE is 0
    sizes = opcodes.translate(_SIZES)
    args = bytecode[1::2]
    code.prefixes, code.targets, code.regions, code.starts = {}, {}, [], []
    if sum(sizes) == len(numbers) and _EXTENDED_ARG not in opcodes and 0 not in sizes:
        code.args = [*compress(args, kept)]
    else:
        kept, code.starts = _walk(code, numbers, args)
        opcodes = bytes(compress(numbers, kept))
    code.opcodes = opcodes
    code.positions = [*compress(positions, kept)]
    if len(code.positions) < len(opcodes):
        code.positions += [NO_POSITION] * (len(opcodes) - len(code.positions))

    jumps = opcodes.translate(_HAS_TARGET)
    index = jumps.find(1)
    if index < 0 and not entries:
        return code
    starts, targets, regions = code.locate(), code.targets, code.regions
    while index >= 0:
        distance, code.args[index] = code.args[index], 0
        is_forward = NUMBERED[opcodes[index]].operand is _FORWARD
        targets[index] = _row_at(starts, starts[index + 1] + (distance if is_forward else -distance))
        index = jumps.find(1, index + 1)
    covered = 0
    for start, stop, target, depth, lasti in entries:
        if not covered <= start <= stop <= starts[-1]:
            raise BytecodeError("exception-table", f"the entry at offset {2 * start} overlaps another or the end")
        covered = stop
        guard = Guard(_row_at(starts, target), depth, lasti)
        regions.append((bisect_left(starts, start), bisect_left(starts, stop), guard))
    return code


def _walk(code: Columns, numbers: bytes, args: bytes) -> tuple[bytes, list[int]]:
    """Set the arguments and prefixes of wide or malformed code. Return a mask of its opcodes, and its `starts`."""
    kept, starts, code.args = bytearray(len(numbers)), [0], []
    unit = arg = 0
    while unit < len(numbers):
        number = numbers[unit]
        arg = arg << 8 | args[unit]
        if number == _EXTENDED_ARG:
            unit += 1
            prefixes = code.prefixes[len(code.args)] = unit - starts[-1]
            if prefixes > 3 or arg >> 23:
                raise BytecodeError("operand", f"the argument at offset {2 * starts[-1]} has more than 31 bits")
            continue
        if not _SIZES[number]:
            raise BytecodeError("opcode", f"unknown opcode {number} at offset {2 * unit}")
        kept[unit] = 1
        unit += _SIZES[number]
        code.args.append(arg)
        starts.append(unit)
        arg = 0
    if unit > len(numbers):
        raise BytecodeError("opcode", f"the code ends inside the cache of {NUMBERED[number].name}")
    if unit > starts[-1]:
        raise BytecodeError("opcode", "the code ends with EXTENDED_ARG")
    return bytes(kept), starts


def _row_at(starts: list[int], unit: int) -> int:
    index = bisect_left(starts, unit)
    if index == len(starts) or starts[index] != unit:
        raise BytecodeError("jump", f"offset {2 * unit} is a target, but no instruction starts there")
    return index


def write(code: Columns, passes: int | None = None) -> CodeType:
    """Put a code object together."""
    bytecode, sizes, entries = assemble(code, passes)
    line_table = write_line_table(code.positions, sizes, code.firstlineno, VERSION.merges_equal_positions)
    return code.to_code(bytecode, line_table, write_exception_table(entries) if entries else b"")


def assemble(code: Columns, passes: int | None = None) -> tuple[bytes, Sequence[int], list[Entry]]:
    """Return the bytecode, the code units in each instruction, and the exception table. Add to `prefixes`.

    A jump that outgrows its argument gains a prefix, which may push other jumps over. If that keeps happening, each
    jump gets room for the worst case, in which every code unit that it spans becomes four. `passes` sets a limit.
    """
    opcodes, args, prefixes = code.opcodes, code.args.copy(), code.prefixes
    if args and max(args) > 255:
        for index, arg in enumerate(args):
            if arg > 255:
                prefixes[index] = max(prefixes.get(index, 0), (arg.bit_length() - 1) // 8)
    code.starts = []
    if code.targets:
        for done in count() if passes is None else range(passes):
            if _link(code, args, 4 if done == _EXACT_PASSES else 1):
                break
            code.starts = []
        else:
            raise BytecodeError("jump", "the sizes of the jumps did not settle in the given number of passes")
    # Each opcode with its caches is a format, whose one field takes the low byte of the argument.
    templates = [_TEMPLATES[number] for number in opcodes]
    for index, units in prefixes.items():
        *high, args[index] = args[index].to_bytes(units + 1)
        templates[index] = _escaped([byte for each in high for byte in (_EXTENDED_ARG, each)]) + templates[index]
    entries = []
    for start, stop, guard in code.regions:
        if start < stop:
            starts = code.locate()
            entries.append((starts[start], starts[stop], starts[guard.target], guard.depth, guard.lasti))
    return b"".join(templates) % tuple(args), code.sizes(), entries


def _link(code: Columns, args: list[int], growth: int) -> bool:
    """Set the arguments of jumps. If any does not fit when multiplied by `growth`, widen it and return False."""
    starts, opcodes, prefixes = code.locate(), code.opcodes, code.prefixes
    all_fit = True
    for index, target in code.targets.items():
        op, distance = NUMBERED[opcodes[index]], starts[target] - starts[index + 1]
        args[index] = distance = distance if op.operand is _FORWARD else -distance
        if distance < 0:
            direction = op.operand.name.lower()
            raise BytecodeError("jump", f"{op.name} at offset {2 * starts[index]} can only jump {direction}")
        if distance * growth > 255:
            needed = ((distance * growth).bit_length() - 1) // 8
            if needed > prefixes.get(index, 0):
                prefixes[index], all_fit = needed, False
    return all_fit
