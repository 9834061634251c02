"""Code as a plain list of instructions: the form that the rest of clew edits. It is not public.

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
and `verifier.check` also checks the code. Both take the columns that `pack` makes.
"""

from collections.abc import Collection, Mapping
from itertools import count, groupby
from types import CodeType
from typing import Any

from clew.bytecode._errors import BytecodeError
from clew.bytecode._linetable import NO_POSITION, Position
from clew.bytecode.columns import NUMBERED, Columns, Guard, Header, read, write
from clew.bytecode.versions import OPS, Action, Op, Operand

__all__ = [
    "FlatCode",
    "Handler",
    "Instruction",
    "Position",
    "decode",
    "encode",
    "pack",
    "retarget",
    "simplify",
    "unpack",
]

_NOP = OPS["NOP"]
_PAIRS = {op.halves: op for op in OPS.values() if op.operand is Operand.LOCAL_PAIR}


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


class FlatCode(Header):
    """A code object taken apart."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        # The target of a jump past the last instruction, which only a fragment of code may have.
        self.end = Instruction(_NOP)
        self.consts, self.names, self.varnames, self.cellvars, self.freevars = [], [], [], [], []
        self.argcount = self.posonlyargcount = self.kwonlyargcount = self.flags = self.stacksize = 0
        self.name = self.qualname = "<module>"
        self.filename = "<string>"
        self.firstlineno = 1

    def handlers(self) -> list[Handler]:
        """Return each handler once, in order of first use."""
        return list({each.handler: None for each in self.instructions if each.handler})

    def targets(self) -> set[Instruction]:
        """Return the instructions that a jump or a handler leads to."""
        targets = {each.target for each in self.instructions if each.target}
        return targets | {each.handler.target for each in self.instructions if each.handler}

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


def decode(code: CodeType) -> FlatCode:
    """Take a code object apart."""
    return unpack(read(code))


def encode(flat: FlatCode) -> CodeType:
    """Put a code object together, and set the `final_offset` of each instruction."""
    code = pack(flat)
    written = write(code)
    for instruction, start in zip([*flat.instructions, flat.end], code.locate(), strict=True):
        instruction.final_offset = 2 * start
    for index, prefixes in code.prefixes.items():
        flat.instructions[index].prefixes = prefixes
        flat.instructions[index].final_offset += 2 * prefixes
    return written


def unpack(code: Columns) -> FlatCode:
    """Make an object of each row."""
    flat = FlatCode.after(code)
    instructions, new = flat.instructions, object.__new__
    for number, arg, position, start in zip(code.opcodes, code.args, code.positions, code.locate(), strict=False):
        instruction = new(Instruction)  # faster than calling the class
        instruction.op, instruction.arg, instruction.position = NUMBERED[number], arg, position
        instruction.handler = instruction.target = None
        instruction.offset, instruction.prefixes = 2 * start, 0
        instructions.append(instruction)
    for index, prefixes in code.prefixes.items():
        instructions[index].offset += 2 * prefixes
        instructions[index].prefixes = prefixes
    places = [*instructions, flat.end]
    for index, target in code.targets.items():
        instructions[index].target = places[target]
    for start, stop, guard in code.regions:
        handler = Handler(places[guard.target], guard.depth, guard.lasti)
        for instruction in instructions[start:stop]:
            instruction.handler = handler
    return flat


def pack(flat: FlatCode) -> Columns:
    """Make a row of each instruction."""
    code, instructions = Columns.after(flat), flat.instructions
    rows: dict[Instruction | None, int] = dict(zip([*instructions, flat.end], count()))
    if len(rows) <= len(instructions):
        raise BytecodeError("jump", "one instruction object is in the list twice")
    code.opcodes = bytes([each.op.number for each in instructions])
    code.args = [each.arg for each in instructions]
    code.positions = [each.position for each in instructions]
    code.prefixes = {rows[each]: each.prefixes for each in instructions if each.prefixes}
    code.regions, code.starts, start = [], [], 0
    try:
        code.targets = {rows[each]: rows[each.target] for each in instructions if each.op.has_target}
        for handler, run in groupby([each.handler for each in instructions]):
            stop = start + len([*run])
            if handler:
                code.regions.append((start, stop, Guard(rows[handler.target], handler.depth, handler.lasti)))
            start = stop
    except KeyError:
        raise BytecodeError("jump", "a jump or a handler leads to an instruction that is not in the code") from None
    return code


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


def rejoin(instructions: list[Instruction], seconds: Collection[Instruction]) -> list[Instruction]:
    """Make one again of each pair of loads or stores that `simplify` split, where nothing has come between them."""
    joined: list[Instruction] = []
    for each in instructions:
        first = joined[-1] if each in seconds and joined[-1].offset == each.offset & ~1 else None
        if first and (pair := _PAIRS.get((first.op.name, each.op.name))):
            first.op, first.arg = pair, first.arg * 16 + each.arg
        else:
            joined.append(each)
    return joined


def simplify(flat: FlatCode, *, owning: bool = True) -> list[Instruction]:
    """Split each instruction that does two things, RETURN_CONST too, and if `owning` let no load borrow.

    Both halves have the `offset` and `position` of the whole. The first is the original object, and the second halves
    are returned.
    """
    simple, seconds = [], []
    for instruction in flat.instructions:
        if owning and instruction.op.owning:
            instruction.op = OPS[instruction.op.owning]
        simple.append(instruction)
        if instruction.op.halves:
            first, second = split(instruction)
            instruction.op, instruction.arg = first.op, first.arg
            simple.append(second)
            seconds.append(second)
    flat.instructions = simple
    return seconds
