"""The stack machine that runs a block ahead of time, writing its summary and placing its probes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from clew.bytecode.flat import Instruction
from clew.tracing.instrumenter.blocks import Block
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.probes import Probes
from clew.tracing.instrumenter.stack import Move
from clew.tracing.instrumenter.values import LASTING, NOT_OBJECTS, NULL, UNSAFE, Fact, Value, merge
from clew.tracing.summary import FIRST_LOCAL, FLAGS, NOTHING, Writer
from clew.tracing.summary.writer import Words

_STORABLE = (str, int, float, bytes, bool, complex, tuple, frozenset, type(None), type(...))


class Cell(NamedTuple):
    """An operand that is a variable's cell."""

    variable: int


class Variable(NamedTuple):
    """An operand that is a variable's value."""

    variable: int
    in_cell: bool = False


class Constant(NamedTuple):
    """An operand that the program does not have."""

    value: str


Operand = int | Cell | Variable | Constant | None
"""An object for the engine to look at: a place on the stack, counted from the bottom, or None if it need not look."""


class Turn(Move[Value]):
    """One instruction's turn on the machine."""

    after: Callable[[], None] | None = None
    """What to do once the instruction's results are on the stack."""

    def merged(self, *roles: str, fact: Fact = Fact.NONE) -> Value:
        """Return the instruction itself, depending on those inputs."""
        return merge([self.stack[place] for place in self.places(*roles)], self.offset, fact=fact)

    def pushing(self, result: Value) -> list[Value]:
        return self.results(result, NULL, UNSAFE)


class Machine:
    """The registers are, in order: the locals, the stack between blocks, two for each region, and temporaries."""

    def __init__(self, facts: CodeFacts, is_hidden: bool) -> None:
        self.facts = facts
        self.is_hidden = is_hidden
        self.flat = flat = facts.flat
        self.blocks = blocks = facts.blocks
        self.writer = Writer()
        self.probes = Probes(flat)
        self._first_slot = FIRST_LOCAL + len(flat.variables)
        self._first_region = self._first_slot + flat.stacksize + 1
        self._first_temporary = self._temporary = self.register_count = self._first_region + 2 * blocks.region_count
        self.operand_count = 2
        self.cursor_count = 1
        self.watch_count = 0
        self.departure = self.slot(flat.stacksize)
        self.is_exact = False
        """Whether an observer has to see each instruction by itself."""

        self.block: Block = blocks.all[0]
        self.stack: list[Value] = []
        self.code: list[Instruction] = []
        self.last_probe = 0
        self.anchor: Instruction = flat.instructions[0]
        """The instruction whose position and handler a probe gets, so that it adds no line event."""
        self.bound: set[int] = set()
        """The locals that surely have a value."""
        self.begun: set[Instruction] = set()
        """Operators whose step is that of an earlier one."""
        self.keyword_names: tuple[str, ...] = ()
        self.condition: Value | None = None
        """What the block's branch tests."""

    def begin(self, block: Block, stack: list[Value]) -> None:
        self.block, self.stack, self.code, self.last_probe = block, stack, [], 0
        self.bound, self.condition, self.anchor = set(self.facts.always_bound), None, block.instructions[0]
        self._temporary = self._first_temporary

    def upcoming(self, instruction: Instruction) -> Iterator[Instruction]:
        """Yield as much of the rest of the block as may be begun along with this instruction."""
        while instruction is not self.block.instructions[-1] and not self.is_exact:
            instruction = self.facts.following[instruction]
            yield instruction

    def returning(self, instruction: Instruction, value: Value) -> Value:
        """Return what a return depends on. The object is on top of the stack."""
        return self.facts.returned(instruction, value, self.stack[-1].fact is Fact.CONSTANT, self.departure)

    def region(self, index: int) -> int:
        return self._first_region + 2 * index

    def slot(self, index: int) -> int:
        return self._first_slot + index

    def temporary(self) -> int:
        self._temporary += 1
        self.register_count = max(self.register_count, self._temporary)
        return self._temporary - 1

    def lasting_register(self) -> int:
        """Return a register that is never used again. Ask before the first temporary."""
        self._first_temporary += 1
        return self.temporary()

    def end_statement(self) -> None:
        """Reuse the temporaries, if the stack holds none."""
        if all(register < self._first_temporary for value in self.stack for register in value.registers):
            self._temporary = self._first_temporary

    def node(self, value: Value, result: int | None = None) -> int:
        """Return a register that holds the value's node, making the node if need be."""
        if result is None:
            if not value.offsets and len(value.registers) < 2:
                return value.registers[0] if value.registers else NOTHING
            result = self.temporary()
        self.writer.write("NODE", self.writer.site(value.offsets), result, value.registers)
        return result

    def assign(self, register: int, value: Value) -> None:
        """Overwrite a register, which values on the stack may still be counting on."""
        for index, other in enumerate(self.stack):
            if register in other.registers:
                saved = self.node(other, self.temporary())
                self.stack[index] = other._replace(offsets=(), registers=(saved,))
        self.node(value, register)

    def settle(self) -> list[Value]:
        """Move each value of the stack to the register where the next block expects it."""
        for index in range(len(self.stack)):
            value, register = self.stack[index], self.slot(index)
            self.stack[index] = Value()
            if value.fact not in (Fact.NULL, Fact.UNSAFE) and (value.offsets or value.registers != (register,)):
                self.assign(register, value)
            self.stack[index] = self.at_rest(index, value)
        return self.stack

    def at_rest(self, index: int, value: Value) -> Value:
        """Return what another block knows of a value at this place of the stack."""
        if value.fact in (Fact.NULL, Fact.UNSAFE):
            return Value(fact=value.fact)
        return Value((), (self.slot(index),), *(value[2:] if value.fact in LASTING else ()))

    def supply(self, operands: Sequence[Operand]) -> list[tuple[int, Operand]]:
        """Write the operands that the summary can supply. Return the others, for `probe`, with their numbers."""
        self.operand_count = max(self.operand_count, len(operands))
        unknown: list[tuple[int, Operand]] = []
        for number, operand in enumerate(operands):
            value = self.stack[operand] if type(operand) is int else None
            if operand is None or (value and (value.fact in NOT_OBJECTS or value.fact is Fact.BOOL)):
                self.writer.write("CONSTANT", number, self.writer.object(None))
            elif isinstance(operand, Constant):
                self.writer.write("CONSTANT", number, self.writer.object(operand.value))
            elif value and value.fact is Fact.CONSTANT and type(value.detail) in _STORABLE:
                self.writer.write("CONSTANT", number, self.writer.object(value.detail))
            else:
                unknown.append((number, operand))
        return unknown

    def probe(self, operands: Sequence[tuple[int, Operand]] = (), flags: int = 0) -> None:
        """Emit the code that hands these operands to the engine and runs the open segment."""
        probes, depth = self.probes, len(self.stack)
        operands = operands or [(0, None)]
        self.last_probe = self.writer.close(operands[-1][0] | flags)
        for place, (number, operand) in enumerate(operands, 1):
            if operand is None:
                probes.load_const(None)
            elif isinstance(operand, Cell):
                probes.load_cell(operand.variable)
            elif isinstance(operand, Variable):
                probes.load_variable(operand.variable, operand.variable in self.facts.cell_origins)
            elif isinstance(operand, int):
                probes.copy(depth - operand)
            probes.hand_over(self.last_probe if place == len(operands) else ~number, depth)
        self.emit()

    def emit(self) -> None:
        self.code += self.probes.take(self.anchor.position, self.anchor.handler)

    def look(self, operand: Operand, operation: str, *words: Words) -> None:
        """Run an operation that looks at one object, now."""
        unknown = self.supply([operand])
        self.writer.write(operation, *words)
        self.probe(unknown)

    def step(
        self,
        operation: str,
        value: Value,
        operands: Sequence[Operand] = (),
        *words: Words,
        flags: int = 0,
        result: int | None = None,
        risky: bool = True,
    ) -> Value:
        """Begin an instruction that depends on `value`, and return its result."""
        # A library's `except Exception` around a call only reports an error, unless the call is a bare test.
        reports = self.is_hidden and self.block.catches_all and operation.startswith("CALL")
        if risky and self.block.catches and not (reports and not flags & FLAGS["DISCARDED"]):
            flags |= FLAGS["CATCHING"]
        if result is None:
            result = self.temporary()
        unknown = self.supply(operands)
        site = self.writer.site(value.offsets)
        self.writer.write(operation, site, result, value.registers, *words, flags=flags)
        self.probe(unknown)
        return Value((), (result,))

    def apply(self, model: str, offset: int, places: Sequence[int], flags: int = 0) -> Value:
        """Begin an instruction that acts on these places of the stack as a library's function would."""
        value = merge([self.stack[place] for place in places], offset)
        words = (self.writer.model(model), [NOTHING] * len(places))
        return self.step("APPLY", value, [None, *places], *words, flags=flags)
