"""Code as a plain list of instructions: the form that the rest of clew reads and writes. It is not public.

    flat = decode(code)
    simplify(flat)                      # optional: no paired or borrowing instructions remain
    for instruction in flat.instructions:
        effect = instruction.op.effect(instruction.arg)
    flat.instructions.insert(1, Instruction(OPS["NOP"]))
    code = encode(flat)                 # sets each `final_offset`

An `Instruction` keeps its argument as a raw number, which indexes the tables of its `FlatCode`; add a constant by
appending it to `consts`. `EXTENDED_ARG` and `CACHE` do not appear. A jump's `target` is another instruction of the
list, and its `arg` is 0. A `Handler` is shared by the instructions of one entry of the exception table. There are no
labels, so code put before an instruction is skipped by whatever targets it, unless `retarget` redirects that.

Offsets are in bytes, and are those of the opcode itself, past any `EXTENDED_ARG`. While an instruction runs, `f_lasti`
is its offset or that of one of its `op.caches` two-byte cache entries.

`encode` checks only what it must to produce bytes, and writes `stacksize` as it stands: `depths.measure` computes it,
and `verifier.check` also checks the code.
"""

from collections.abc import Mapping
from itertools import count, pairwise
from types import CodeType
from typing import Any

from clew.bytecode._errors import BytecodeError
from clew.bytecode._exceptiontable import Entry, read_exception_table, write_exception_table
from clew.bytecode._linetable import NO_POSITION, Position, write_line_table
from clew.bytecode.versions import OPS, VERSION, Action, Op, Operand

__all__ = ["FlatCode", "Handler", "Instruction", "Position", "decode", "encode", "retarget", "simplify"]

_EXTENDED_ARG, _NOP = OPS["EXTENDED_ARG"], OPS["NOP"]
NUMBERED = {op.number: op for op in OPS.values()}
_STARRED_PARAMETERS = 0x4 | 0x8  # CO_VARARGS and CO_VARKEYWORDS
_FORWARD = Operand.FORWARD
_EXACT_PASSES = 6
_CACHES = [bytes(2 * caches) for caches in range(1 + max(op.caches for op in OPS.values()))]


class Instruction:
    """One instruction. Two are equal only if they are the same object, so they can key a dict."""

    __slots__ = ("arg", "final_offset", "handler", "offset", "op", "position", "prefixes", "target")

    final_offset: int
    """Where the last `encode` put it."""

    def __init__(
        self,
        op: Op,
        arg: int = 0,
        position: Position = NO_POSITION,
        handler: "Handler | None" = None,
        target: "Instruction | None" = None,
        offset: int = -1,
        prefixes: int = 0,
    ) -> None:
        self.op = op
        self.arg = arg
        self.position = position
        self.handler = handler
        self.target = target
        # Where `decode` found it.
        self.offset = offset
        # The least number of EXTENDED_ARG to write: the compiler's jumps are not always as short as they could be.
        self.prefixes = prefixes

    def __repr__(self) -> str:
        return f"<{self.op.name} {self.arg} from offset {self.offset}>"


class Handler:
    """Where an exception goes: the stack is cut to `depth`, then gets the offset if `lasti`, then the exception."""

    __slots__ = ("depth", "lasti", "target")

    def __init__(self, target: Instruction, depth: int, lasti: bool) -> None:
        self.target = target
        self.depth = depth
        self.lasti = lasti


class FlatCode:
    """A code object taken apart. The tables and the header are named after its `co_` attributes."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        # The target of a jump past the last instruction, which only a fragment of code may have.
        self.end = Instruction(_NOP)
        self.consts: list[Any] = []
        self.names: list[str] = []
        self.varnames: list[str] = []
        self.cellvars: list[str] = []
        self.freevars: list[str] = []
        self.argcount = self.posonlyargcount = self.kwonlyargcount = self.flags = self.stacksize = 0
        self.name = self.qualname = "<module>"
        self.filename = "<string>"
        self.firstlineno = 1

    @classmethod
    def like(cls, code: CodeType) -> "FlatCode":
        """Return everything of `code` but its instructions."""
        flat = cls()
        flat.consts, flat.names, flat.varnames = list(code.co_consts), list(code.co_names), list(code.co_varnames)
        flat.cellvars, flat.freevars = list(code.co_cellvars), list(code.co_freevars)
        flat.argcount, flat.posonlyargcount = code.co_argcount, code.co_posonlyargcount
        flat.kwonlyargcount, flat.flags, flat.stacksize = code.co_kwonlyargcount, code.co_flags, code.co_stacksize
        flat.name, flat.qualname = code.co_name, code.co_qualname
        flat.filename, flat.firstlineno = code.co_filename, code.co_firstlineno
        return flat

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
        return self.argcount + self.kwonlyargcount + (self.flags & _STARRED_PARAMETERS).bit_count()

    def handlers(self) -> list[Handler]:
        """Return each handler once, in order of first use."""
        return list({each.handler: None for each in self.instructions if each.handler})

    def targets(self) -> set[Instruction]:
        """Return the instructions that a jump or a handler leads to."""
        targets = {each.target for each in self.instructions if each.target}
        return targets | {each.handler.target for each in self.instructions if each.handler}

    def joins(self) -> dict[Instruction, int]:
        """Return the index of each of `targets` that is in the code, in order. That of `end` is past the last."""
        targets = self.targets()
        if not targets:
            return {}
        return {each: index for index, each in enumerate([*self.instructions, self.end]) if each in targets}

    def operand(self, instruction: Instruction) -> Any:
        """Return the constant, name, or variable name or pair of them, that an argument stands for; else the number."""
        op, arg = instruction.op, instruction.arg
        match op.operand:
            case Operand.CONSTANT:
                return self.consts[arg]
            case Operand.NAME:
                return self.names[arg >> op.flag_bits]
            case Operand.LOCAL | Operand.CELL:
                return self.varnames[arg] if arg < len(self.varnames) else self.variables[arg]
            case Operand.LOCAL_PAIR:
                return tuple(self.variables[index] for index in divmod(arg, 16))
        effect = op.effect(arg)
        return effect.detail if effect.action is Action.LOAD_CONSTANT else arg

    def to_code(self, bytecode: bytes, line_table: bytes, exception_table: bytes) -> CodeType:
        """Make a code object of everything but `instructions`, and the three parts that encode those."""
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


def decode(code: CodeType) -> FlatCode:
    """Take a code object apart."""
    flat = FlatCode.like(code)
    bytecode, positions = code.co_code, list(code.co_positions())
    numbers, args = bytecode[::2], bytecode[1::2]
    end = len(numbers)
    positions += [NO_POSITION] * (end - len(positions))
    instructions: list[Instruction] = []
    starting_at: list[Instruction | None] = [None] * end
    jumps = []
    unit, new = 0, object.__new__
    try:
        while unit < end:
            start = unit
            op, arg = NUMBERED[numbers[unit]], args[unit]
            while op is _EXTENDED_ARG:
                unit += 1
                op, arg = NUMBERED[numbers[unit]], arg << 8 | args[unit]
                if unit - start > 3 or arg >> 31:
                    raise BytecodeError("operand", f"the argument at offset {2 * start} has more than 31 bits")
            starting_at[start] = instruction = new(Instruction)  # faster than calling the class
            instruction.op, instruction.arg, instruction.position = op, arg, positions[unit]
            instruction.handler = instruction.target = None
            instruction.offset, instruction.prefixes = 2 * unit, unit - start
            instructions.append(instruction)
            unit += 1 + op.caches
            if op.has_target:
                jumps.append((instruction, unit + arg if op.operand is _FORWARD else unit - arg))
    except KeyError:
        raise BytecodeError("opcode", f"unknown opcode {numbers[unit]} at offset {2 * unit}") from None
    except IndexError:
        raise BytecodeError("opcode", "the code ends with EXTENDED_ARG") from None
    if unit > end:
        raise BytecodeError("opcode", f"the code ends inside the cache of {instructions[-1].op.name}")
    flat.instructions = instructions
    resolve(flat, starting_at, jumps, read_exception_table(code.co_exceptiontable) if code.co_exceptiontable else [])
    return flat


def resolve(
    flat: FlatCode, starting_at: list[Instruction | None], jumps: list[tuple[Instruction, int]], entries: list[Entry]
) -> list[Handler]:
    """Set targets and handlers, given the instruction that starts at each code unit. Return each entry's handler."""
    end = len(starting_at)

    def at(unit: int) -> Instruction:
        found = starting_at[unit] if 0 <= unit < end else flat.end if unit == end else None
        if found is None:
            raise BytecodeError("jump", f"offset {2 * unit} is a target, but no instruction starts there")
        return found

    for instruction, unit in jumps:
        instruction.target, instruction.arg = at(unit), 0
    handlers = []
    covered = 0
    for start, stop, target, depth, lasti in entries:
        if not covered <= start <= stop <= end:
            raise BytecodeError("exception-table", f"the entry at offset {2 * start} overlaps another or the end")
        covered = stop
        handlers.append(handler := Handler(at(target), depth, lasti))
        for inside in starting_at[start:stop]:
            if inside:
                inside.handler = handler
    return handlers


def encode(flat: FlatCode, passes: int | None = None) -> CodeType:
    """Put a code object together, and set the `final_offset` of each instruction."""
    bytecode, runs, entries = assemble(flat, passes)
    return flat.to_code(bytecode, write_line_table(runs, flat.firstlineno), write_exception_table(entries))


def assemble(flat: FlatCode, passes: int | None = None) -> tuple[bytes, list[tuple[Position, int]], list[Entry]]:
    """Return the bytecode, the runs of code units that share a position, and the exception table.

    A jump that outgrows its argument gains a prefix, which may push other jumps over. If that keeps happening, each
    jump gets room for the worst case, in which every code unit that it spans becomes four. `passes` sets a limit.
    """
    members = {*flat.instructions, flat.end}
    if len(members) <= len(flat.instructions):
        raise BytecodeError("jump", "one instruction object is in the list twice")
    for done in count() if passes is None else range(passes):
        bytecode, runs, regions, jumps = _lay_out(flat.instructions)
        flat.end.final_offset = len(bytecode)
        if _link(bytecode, jumps, members, growth=4 if done == _EXACT_PASSES else 1):
            entries = []
            for (start, handler), (stop, _) in pairwise(regions):
                if handler:
                    if handler.target not in members:
                        raise BytecodeError("jump", "a handler starts at an instruction that is not in the code")
                    target = handler.target.final_offset // 2 - handler.target.prefixes
                    entries.append((start, stop, target, handler.depth, handler.lasti))
            return bytes(bytecode), runs, entries
    raise BytecodeError("jump", "the sizes of the jumps did not settle in the given number of passes")


def _lay_out(
    instructions: list[Instruction],
) -> tuple[bytearray, list[tuple[Position, int]], list[tuple[int, Handler | None]], list[Instruction]]:
    """Write everything but the arguments of jumps, noting where the position and the handler change."""
    bytecode = bytearray()
    append = bytecode.append
    runs: list[tuple[Position, int]] = []
    regions: list[tuple[int, Handler | None]] = []
    jumps = []
    merges = VERSION.merges_equal_positions
    position, handler = NO_POSITION, None
    unit = run_start = 0
    for instruction in instructions:
        op, arg = instruction.op, instruction.arg
        if not merges or instruction.position != position:
            runs.append((position, unit - run_start))
            position, run_start = instruction.position, unit
        if instruction.handler is not handler:
            handler = instruction.handler
            regions.append((unit, handler))
        if arg > 255 or instruction.prefixes:
            instruction.prefixes = max(instruction.prefixes, (arg.bit_length() - 1) // 8)
            for byte in arg.to_bytes(instruction.prefixes + 1)[:-1]:
                bytecode += bytes((_EXTENDED_ARG.number, byte))
            unit += instruction.prefixes
            arg &= 255
        instruction.final_offset = 2 * unit
        append(op.number)
        append(arg)
        unit += 1
        if op.caches:
            bytecode += _CACHES[op.caches]
            unit += op.caches
        if op.has_target:
            jumps.append(instruction)
    runs.append((position, unit - run_start))
    regions.append((unit, None))
    return bytecode, runs, regions, jumps


def _link(bytecode: bytearray, jumps: list[Instruction], members: set[Instruction], growth: int) -> bool:
    """Write the arguments of jumps. If any does not fit when multiplied by `growth`, widen it and return False."""
    too_short = []
    for jump in jumps:
        op, target, offset = jump.op, jump.target, jump.final_offset
        if target is None or target not in members:
            raise BytecodeError("jump", f"the target of {op.name} at offset {offset} is not in the code")
        distance = (target.final_offset - offset) // 2 - target.prefixes - 1 - op.caches
        if op.operand is not _FORWARD:
            distance = -distance
        if distance < 0:
            direction = op.operand.name.lower()
            raise BytecodeError("jump", f"{op.name} at offset {offset} can only jump {direction}")
        if distance * growth >> 8 * (jump.prefixes + 1):
            too_short.append((jump, ((distance * growth).bit_length() - 1) // 8))
        elif distance < 256:
            bytecode[offset + 1] = distance
        else:
            bytecode[offset + 1 - 2 * jump.prefixes : offset + 2 : 2] = distance.to_bytes(jump.prefixes + 1)
    for jump, prefixes in too_short:
        jump.prefixes = prefixes
    return not too_short


def retarget(flat: FlatCode, replacements: Mapping[Instruction, Instruction]) -> None:
    """Send each jump or handler that leads to a key of `replacements` to its value instead."""
    for instruction in flat.instructions:
        if instruction.target:
            instruction.target = replacements.get(instruction.target, instruction.target)
    for handler in flat.handlers():
        handler.target = replacements.get(handler.target, handler.target)


def split(instruction: Instruction) -> list[Instruction]:
    """Return new instructions for the halves of one whose `op.halves` is not empty."""
    op = instruction.op
    args = divmod(instruction.arg, 16) if op.operand is Operand.LOCAL_PAIR else (instruction.arg, 0)
    return [
        Instruction(OPS[name], arg, instruction.position, instruction.handler, None, instruction.offset)
        for name, arg in zip(op.halves, args, strict=True)
    ]


def simplify(flat: FlatCode, *, owning: bool = True) -> None:
    """Split each instruction that does two things, RETURN_CONST too, and if `owning` let no load borrow.

    Both halves have the `offset` and `position` of the whole, and the first is the original object.
    """
    simple = []
    for instruction in flat.instructions:
        if owning and instruction.op.owning:
            instruction.op = OPS[instruction.op.owning]
        simple.append(instruction)
        if instruction.op.halves:
            first, second = split(instruction)
            instruction.op, instruction.arg = first.op, first.arg
            simple.append(second)
    flat.instructions = simple
