"""The stack machine that runs a block ahead of time, writing its summary and placing its probes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from clew.bytecode.flat import Instruction
from clew.bytecode.versions import VERSION, Action
from clew.tracing.instrumenter.blocks import Block
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.probes import Probes, probe
from clew.tracing.instrumenter.stack import Move
from clew.tracing.instrumenter.values import EMPTY, LASTING, NOT_OBJECTS, NULL, UNSAFE, Fact, Value, merge
from clew.tracing.summary import FIRST_LOCAL, FLAGS, INPUT_COUNT, NOTHING, Writer
from clew.tracing.summary.schema import DEFERRABLE, OPERATIONS, PASSING_ON, Field
from clew.tracing.summary.writer import Words

_FIXED_OPERANDS = {
    name: [*each.fields.values()].count(Field.OPERAND)
    for name, each in OPERATIONS.items()
    if Field.OPERANDS in each.fields.values()
}
"""How many come before the list, for each operation that has a list of operands."""


class Variable(NamedTuple):
    """An operand that is what a variable's slot holds: its value, or its cell."""

    variable: int


class Slot(NamedTuple):
    """An operand that is a place on the stack, even if that holds NULL."""

    place: int


class Constant(NamedTuple):
    """An operand that the program does not have. Only the last argument of a model can be one."""

    value: str


Operand = int | Slot | Variable | Constant | None
"""An object for the engine to look at: a place on the stack, counted from the bottom, or None if it need not look."""


class Turn(Move[Value]):
    """One instruction's turn on the machine."""

    __slots__ = ()

    def merged(self, *roles: str, fact: Fact = Fact.NONE) -> Value:
        """Return the instruction itself, depending on those inputs."""
        if self.base == len(self.stack):
            return Value((self.offset,), (), fact)
        return merge(map(self.stack.__getitem__, self.places(*roles)), self.offset, fact=fact)

    def pushing(self, result: Value) -> list[Value]:
        return self.results(result, NULL, UNSAFE)


class Machine:
    """The registers are, in order: the locals, the stack between blocks, two for each region, and temporaries."""

    def __init__(self, facts: CodeFacts, is_hidden: bool) -> None:
        self.facts = facts
        self.is_hidden = is_hidden
        self.flat = flat = facts.flat
        self.blocks = blocks = facts.blocks
        self.writer = Writer(is_hidden)
        self.probes = Probes(flat)
        self._bottom = len(facts.variables) + 2
        """The operand that is the bottom of the original code's stack. The state is below that."""
        self._first_slot = FIRST_LOCAL + len(facts.variables)
        self._first_region = self._first_slot + flat.stacksize + 1
        self._first_temporary = self._temporary = self.register_count = self._first_region + 2 * blocks.region_count
        self.argument_count = 0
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
        self.bound = 0
        """The locals that surely have a value, as bits."""
        self._looks: list[int] = []
        """The words of the open segment that are operands. A probe must come before any of those is gone."""
        self.begun: dict[Instruction, Value] = {}
        """The result of each operator whose step is that of an earlier one."""
        self.may_defer = False
        """Whether this instruction's step may leave its node to whatever uses its result."""
        self.afterwards: Callable[[], None] | None = None
        """What to do once this instruction's results are on the stack."""
        self.keyword_names: tuple[str, ...] = ()
        self.condition: Value | None = None
        """What the block's branch tests."""

    def begin(self, block: Block, stack: list[Value]) -> None:
        self.block, self.stack, self.code, self.last_probe = block, stack, [], 0
        self.condition, self.anchor = None, block.instructions[0]
        self.bound = self.facts.bound[block.index] if VERSION.load_local_checks_binding else 0
        self._temporary = max(self._first_temporary, max(stack[-1].registers if stack else (), default=0) + 1)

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
        if self._temporary > self.register_count:
            self.register_count = self._temporary
        return self._temporary - 1

    def lasting_register(self) -> int:
        """Return a register that is never used again. Ask before the first temporary."""
        self._first_temporary += 1
        return self.temporary()

    def end_statement(self) -> None:
        """Reuse the temporaries, if the stack holds none."""
        if not self.stack or all(each < self._first_temporary for value in self.stack for each in value.registers):
            self._temporary = self._first_temporary

    def node(self, value: Value, result: int | None = None) -> int:
        """Return a register that holds the value's node, making the node if need be."""
        if result is None:
            if not value.offsets and len(value.registers) < 2:
                return value.registers[0] if value.registers else NOTHING
            result = self.temporary()
        self.writer.write_node("NODE", 0, self.writer.site(value.offsets), result, self.inputs(value.registers))
        return result

    def inputs(self, registers: tuple[int, ...]) -> tuple[int, ...]:
        """Return few enough registers for one operation, by joining the last of them."""
        if NOTHING in registers:
            registers = tuple(filter(None, registers))
        while len(registers) > INPUT_COUNT:
            registers = (*registers[:-INPUT_COUNT], self.node(Value((), registers[-INPUT_COUNT:])))
        return registers

    def assign(self, register: int, value: Value) -> None:
        """Overwrite a register, which values on the stack may still be counting on."""
        for index, other in enumerate(self.stack):
            if register in other.registers:
                saved = self.node(other, self.temporary())
                self.stack[index] = other.held_in(saved)
        self.node(value, register)

    def settle(self) -> list[Value]:
        """Move each value of the stack to the register where the next block expects it."""
        for index in range(len(self.stack)):
            value, register = self.stack[index], self.slot(index)
            self.stack[index] = EMPTY
            if value.fact not in (Fact.NULL, Fact.UNSAFE) and (value.offsets or value.registers != (register,)):
                self.assign(register, value)
            self.stack[index] = self.at_rest(index, value)
        return self.stack

    def at_rest(self, index: int, value: Value) -> Value:
        """Return what another block knows of a value at this place of the stack."""
        if value.fact in (Fact.NULL, Fact.UNSAFE):
            return NULL if value.fact is Fact.NULL else UNSAFE
        return Value((), (self.slot(index),), *((value.fact, value.detail) if value.fact in LASTING else ()))

    def _word(self, operand: Operand) -> int:
        if type(operand) is int:
            return 0 if self.stack[operand].fact in NOT_OBJECTS else self._bottom + operand
        if type(operand) is Slot:
            return self._bottom + operand.place
        return operand.variable + 1 if type(operand) is Variable else 0

    def probe(self, exception: Operand = None, above: int = 0) -> None:
        """Emit the code that runs the open segment. `above` are the objects on the stack that are not the program's."""
        code = probe(len(self.stack) + above, self.anchor)
        word = 0 if exception is None else self._word(exception)
        self.last_probe = self.writer.probes[code[1]] = self.writer.close(word)
        self.code += code
        self._looks = []

    def emit(self) -> None:
        self.code += self.probes.take(self.anchor.position, self.anchor.handler)

    def look(self, operand: Operand, operation: str, *words: Words) -> None:
        """Write an operation that looks at one object. It waits for the next probe, while the object stays in sight."""
        if word := self._word(operand):
            self._looks.append(len(self.writer.words) + 1)
        self.writer.write(operation, word, *words)

    def settle_looks(self) -> None:
        if self._looks:
            self.probe()

    def keep_in_sight(self, turn: Turn) -> None:
        """Let the looks that are waiting outlast an instruction, or else run them before it."""
        words, effect = self.writer.words, turn.effect
        lowest, overwritten = self._bottom + len(self.stack) - len(effect.pops), (*effect.writes, *effect.clears)
        for place in self._looks:
            if words[place] - 1 in overwritten or (words[place] >= lowest and effect.action is not Action.STORE_LOCAL):
                self.probe()
                break
        for place in self._looks:
            if words[place] >= lowest:
                words[place] = turn.instruction.arg + 1

    def may_fail(self, instruction: Instruction, site: int) -> None:
        """Note an instruction that can raise and has no probe. The stack would be gone by the next."""
        self.settle_looks()
        self.writer.may_fail(instruction, site)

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
        if risky and self.block.catches:
            reports = self.is_hidden and self.block.catches_all and operation.startswith("CALL")
            flags |= 0 if reports and not flags & FLAGS["DISCARDED"] else FLAGS["CATCHING"]
        site, on = self.writer.site(value.offsets), self.inputs(value.registers)
        register = self.temporary() if result is None else result
        passed = on[operation in PASSING_ON :]
        if self.may_defer and not flags and result is None and operation in DEFERRABLE and len(passed) < INPUT_COUNT:
            flags, left = FLAGS["DEFERRED"], Value(value.offsets, (register, *passed))
        else:
            left = Value((), (register,))
        above, objects = 0, [*map(self._word, operands)]
        if (fixed := _FIXED_OPERANDS.get(operation)) is not None:
            self.argument_count = max(self.argument_count, len(objects) - fixed)
            if type(last := operands[-1]) is Constant:
                self.probes.load_const(last.value)
                self.emit()
                objects[-1], above = self._bottom + len(self.stack), 1
            objects, words = objects[:fixed], (*words, objects[fixed:])
        self.writer.write_node(operation, flags, site, register, on, *objects, *words)
        self.probe(above=above)
        if above:
            self.probes.pop()
            self.emit()
        return left

    def apply(self, model: str, offset: int, places: Sequence[int], flags: int = 0) -> Value:
        """Begin an instruction that acts on these places of the stack as a library's function would."""
        value = merge([self.stack[place] for place in places], offset)
        words = (self.writer.model(model), [NOTHING] * len(places))
        return self.step("APPLY", value, [None, *places], *words, flags=flags)
