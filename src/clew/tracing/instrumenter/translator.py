"""Instrument one code object, block by block."""

from collections.abc import Iterator
from itertools import pairwise
from types import CodeType

from clew.bytecode.flags import RESUMABLE, CompilerFlags
from clew.bytecode.flat import FlatCode, Handler, Instruction, encode
from clew.bytecode.versions import VERSION, Action, Kind
from clew.tracing._engine import FLAGS
from clew.tracing.instrumenter import calls, control, objects, variables  # noqa: F401 (they fill MEANINGS)
from clew.tracing.instrumenter.actions import MEANINGS, Turn
from clew.tracing.instrumenter.blocks import Block, Blocks
from clew.tracing.instrumenter.machine import FIRST_LOCAL, SCRATCH, Machine, Variable
from clew.tracing.instrumenter.observers import Observer
from clew.tracing.instrumenter.probes import ROOM
from clew.tracing.instrumenter.summary import Summary, counted
from clew.tracing.instrumenter.values import UNSAFE, Value

_PREFIX = (Action.MAKE_CELL, Action.COPY_FREE_VARIABLES)
_HELD_FOR_CALL = (Action.KEYWORD_NAMES, Action.PREPARE_CALL)
_ENDS_STATEMENT = frozenset(
    (Action.POP, Action.STORE_LOCAL, Action.STORE_NAME, Action.STORE_ATTRIBUTE, Action.STORE_ITEM)
)
# A return may need any of these on its way out, and they then have its position.
_UNWINDING = frozenset(
    {Action.LOAD_CONSTANT, Action.RETURN, Action.POP, Action.NOTHING, Action.SWAP, Action.COPY, Action.JUMP}
    | {Action.ENTER_HANDLER, Action.LEAVE_HANDLER, Action.RERAISE, Action.END_LOOP}
)
_LEAVING = (Action.NOTHING, Action.POP, Action.LEAVE_HANDLER)
_DELETES = frozenset((Action.DELETE_LOCAL, Action.DELETE_CELL, Action.DELETE_GLOBAL, Action.DELETE_NAME))


class Translator(Machine):
    """Runs the machine over every block. The functions in `MEANINGS` use what it knows of the whole code object."""

    def __init__(self, flat: FlatCode, observers: list[Observer]) -> None:
        instructions = flat.instructions
        self.actions = {each: each.op.effect(each.arg).action for each in instructions}
        super().__init__(flat, Blocks(flat, self.actions))
        self._observers = observers
        self.awaits = bool(flat.flags & (CompilerFlags.COROUTINE | CompilerFlags.ASYNC_GENERATOR))
        self.sends = {after: each for each, after in pairwise(instructions) if self.actions[each] is Action.SEND}
        self._has_handlers = Action.ENTER_HANDLER in self.actions.values()
        self._at = {each.offset: each for each in instructions}
        self.parameter_count = flat.argcount + flat.kwonlyargcount

        self._prefix = next(index for index, each in enumerate(instructions) if self.actions[each] not in _PREFIX)
        self.cell_origins: dict[int, tuple[int, ...]] = {}
        """For each variable that lives in a cell, the instruction that makes or brings the cell."""
        for each in instructions[: self._prefix]:
            made = self.actions[each] is Action.MAKE_CELL
            count = len(flat.variables)
            for variable in [each.arg] if made else range(count - len(flat.freevars), count):
                self.cell_origins[variable] = (each.offset,)
        # A comprehension may use a cell's slot for a plain variable of the same name.
        self.cells = set(self.cell_origins) - self._arguments_of(Action.SAVE_LOCAL)
        self._always_bound = set(range(self.parameter_count)) - self._arguments_of(Action.DELETE_LOCAL)

        self.bound: set[int] = set()
        self.begun: set[Instruction] = set()
        """Operators whose step is that of an earlier one."""
        self._following = dict(pairwise(instructions))
        self.keyword_names: tuple[str, ...] = ()
        self.condition: Value | None = None
        self._starts = 2 if flat.flags & RESUMABLE else 1
        self._entries: dict[Block, list[Value]] = {}
        self._work: list[Block] = []
        self._statements = {
            each.position
            for each, after in pairwise(instructions)
            # The end of `except ... as name` stores to the name and then deletes it.
            if self.actions[each] not in _UNWINDING and not {self.actions[each], self.actions[after]} & _DELETES
        }
        self._departures = {
            each
            for each in (instructions if self._has_handlers else ())
            if self.actions[each] in _LEAVING and each.position not in self._statements
            if each.position[0] and each.position[0] == each.position[1]
        }
        """What may be all that is left of a return. Those that have run are in the register `departure`."""
        self.departure = self.slot(flat.stacksize)

    def _arguments_of(self, action: Action) -> set[int]:
        return {each.arg for each, its_action in self.actions.items() if its_action is action}

    def returning(self, instruction: Instruction, value: Value, is_constant: bool) -> Value:
        """Leave out of a return the instructions that are not where they say they are.

        An implicit return borrows the position of the statement before it. So does one that has had to leave a `with`
        or a `finally`, and if that returns a constant then only one of `_departures` is left at its own.
        """
        if instruction.position not in self._statements or not (is_constant or self._has_handlers):
            return value
        own = tuple(offset for offset in value.offsets if self._at[offset].position != instruction.position)
        return value._replace(offsets=own, registers=(self.departure,) if is_constant else value.registers)

    def upcoming(self, instruction: Instruction) -> Iterator[Instruction]:
        """Yield the rest of the block, unless an observer has to see each instruction by itself."""
        while instruction is not self.block.instructions[-1] and not any(each.is_exact for each in self._observers):
            instruction = self._following[instruction]
            yield instruction

    def discards_result(self, send: Instruction) -> bool:
        """Whether an `await` is a statement of its own."""
        assert send.target
        after = [self.actions[each] for each in self.blocks.starting_at[send.target].instructions[:2]]
        return after[:1] == [Action.POP] or after == [Action.END_SEND, Action.POP]

    def translate(self) -> tuple[CodeType, Summary]:
        flat = self.flat
        code: dict[Block, list[Instruction]] = {}
        self._reach(self.blocks.all[0], [])
        while self._work:
            block = self._work.pop()
            self._translate(block)
            code[block] = self.code

        direct = self._repeat_probes_of_sends(code) if VERSION.throw_reads_send else set()
        for each in flat.instructions:
            if each.op.jumps and each.target and each not in direct:
                each.target = code.get(self.blocks.starting_at[each.target], [each.target])[0]
        for handler in flat.handlers():
            handler.target = code.get(self.blocks.starting_at[handler.target], [handler.target])[0]
            handler.depth = 0 if self._only_converts(handler) else handler.depth + 1
        body = [each for block in self.blocks.all for each in code.get(block, block.instructions)]
        self._link_sends(body)
        body[self._prefix : self._prefix] = self.probes.start(body[self._prefix])
        self.probes.finish()
        flat.instructions = body
        flat.stacksize += ROOM
        instrumented = encode(flat)
        counts = (self.register_count, self.operand_count + 1, self.cursor_count, self._flags())
        parameters = (flat.posonlyargcount, flat.argcount, flat.kwonlyargcount)
        return instrumented, self.writer.finish(flat.variables, (*counts, *parameters))

    def _repeat_probes_of_sends(self, code: dict[Block, list[Instruction]]) -> set[Instruction]:
        """A jump back is a line event unless it lands on a SEND. So those jumps do, with a copy of its probe first."""
        jumps = set()
        for block, instructions in code.items():
            jump = instructions[-1]
            if block.taken and jump.target in self.sends.values() and block.taken.index < block.index:
                probe = code[block.taken][:-1]
                instructions[-1:-1] = [Instruction(each.op, each.arg, jump.position, jump.handler) for each in probe]
                jumps.add(jump)
        return jumps

    def _link_sends(self, body: list[Instruction]) -> None:
        if VERSION.throw_reads_send:
            for each, after in pairwise(body):
                if after in self.sends:
                    each.target = self.sends[after].target

    def _flags(self) -> int:
        flat = self.flat
        is_function = flat.flags & CompilerFlags.OPTIMIZED
        held = {
            "SILENT": not is_function or flat.name in ("__init__", "__del__"),
            "CLASS_BODY": not is_function and flat.name != "<module>",
            "COROUTINE": flat.flags & CompilerFlags.COROUTINE,
            "STAR": flat.flags & CompilerFlags.VARARGS,
            "STAR_STAR": flat.flags & CompilerFlags.VARKEYWORDS,
        }
        return sum(FLAGS[name] for name, holds in held.items() if holds)

    def _reach(self, block: Block | None, stack: list[Value]) -> None:
        if block and block not in self._entries:
            self._entries[block] = list(stack)
            self._work.append(block)

    def _only_converts(self, handler: Handler) -> bool:
        """Whether this is the handler around a generator. The frame is as good as dead there, so the state can go."""
        return self.actions.get(handler.target) is Action.CONVERT_STOP_ITERATION

    def _reach_handler(self, instruction: Instruction) -> None:
        handler = instruction.handler
        if (
            handler
            and not self._only_converts(handler)
            and self.blocks.starting_at[handler.target] not in self._entries
            and len(self.stack) >= handler.depth
        ):
            kept = [self.at_rest(index, value) for index, value in enumerate(self.stack[: handler.depth])]
            lasti = [UNSAFE] * handler.lasti
            exception = Value((), (self.slot(handler.depth + handler.lasti),))
            self._reach(self.blocks.starting_at[handler.target], [*kept, *lasti, exception])

    def _translate(self, block: Block) -> None:
        self.begin(block, self._entries[block])
        self.bound, self.condition, self.anchor = set(self._always_bound), None, block.instructions[0]
        if block.handles is not None:
            regions = [self.region(each) for each in block.handles]
            self.writer.write("CATCH", self.slot(len(self.stack) - 1), *counted(regions))
            self.probe([(0, len(self.stack) - 1)], FLAGS["HANDLER"])
        elif block.index:
            self.writer.write("ENTER", self.region(block.region))
        idle = len(self.writer)

        held: list[Instruction] = []
        instructions = block.instructions
        for instruction, following in zip(instructions, [*instructions[1:], None], strict=True):
            action = self.actions[instruction]
            self._reach_handler(instruction)
            held.append(instruction)
            self.anchor = held[0]
            turn = Turn(instruction, instruction.op.effect(instruction.arg), self.stack, self.actions.get(following))  # type: ignore[arg-type]
            if action is not Action.RESUME and (line := instruction.position[0]):
                self.writer.pending_lines.add(line)
            if instruction in self._departures:
                self.node(Value((turn.offset,), (self.departure,)), self.departure)
            for observer in self._observers:
                observer.before(self, turn)
            pushes = list(MEANINGS[action](self, turn))
            if action in _HELD_FOR_CALL:
                continue
            if following is None and (instruction.op.jumps or not instruction.op.falls_through):
                self._end(turn, pushes, idle)
                self.code += held
                return
            self.code += held
            held.clear()
            self.anchor = instruction
            self.stack[turn.base + len(turn.effect.peeks) :] = pushes
            if turn.after:
                turn.after()
            for observer in self._observers:
                observer.after(self, turn)
            if action in _ENDS_STATEMENT:
                self.end_statement()
            if self._starts and (action is Action.MAKE_GENERATOR or turn.effect.detail == "start"):
                self._count_start(instruction, following)
        self._decide()
        self._reach(block.following, self.settle())
        assert block.following
        self.anchor = Instruction(self.anchor.op, 0, self.anchor.position, block.following.instructions[0].handler)
        self._close(idle, len(self.stack))

    def _count_start(self, instruction: Instruction, following: Instruction | None) -> None:
        """The body begins after the RESUME that follows the making of the generator, if there is one."""
        if self.actions[instruction] is Action.MAKE_GENERATOR:
            self._starts = 1
        elif self._starts == 1:
            self._starts = 0
            assert self.block.following or following
            first = following or (self.block.following or self.block).instructions[0]
            self.anchor = Instruction(instruction.op, 0, first.position, instruction.handler)
            self._receive_arguments()

    def _receive_arguments(self) -> None:
        flat, variable = self.flat, self.parameter_count
        if not flat.flags & CompilerFlags.OPTIMIZED:
            self.look(None, "NAMESPACE")
        for is_keywords, flag in enumerate((CompilerFlags.VARARGS, CompilerFlags.VARKEYWORDS)):
            if flat.flags & flag:
                self.look(Variable(variable, variable in self.cell_origins), "ADOPT", is_keywords)
                variable += 1
        for parameter in range(variable):
            if parameter in self.cell_origins:
                variables.store_cell(self, parameter, Value((), (FIRST_LOCAL + parameter,)))

    def _decide(self) -> None:
        if self.block.decides:
            condition = self.condition or Value()
            regions = [self.region(each) for each in self.block.decides]
            site = self.writer.site(condition.offsets)
            self.writer.write("BRANCH", site, SCRATCH, *counted(condition.registers), *counted(regions))

    def _end(self, turn: Turn, pushes: list[Value], idle: int) -> None:
        """Finish a block whose last instruction jumps or leaves. That instruction has yet to be emitted."""
        instruction, block, depth = turn.instruction, self.block, len(self.stack)
        if not instruction.op.jumps:
            self.writer.discard()
            return
        for observer in self._observers:
            observer.at_branch(self, turn)
        self._decide()
        taken = instruction.op.effect(instruction.arg, jump=True)
        kept, kept_if_taken = depth - len(turn.effect.pops), depth - len(taken.pops)
        self.stack[max(kept, kept_if_taken) :] = pushes if kept >= kept_if_taken else []
        stack = self.settle()
        results = [stack[-1] if slot.kind in Kind.OBJECT else UNSAFE for slot in taken.pushes]
        self._reach(block.taken, stack[:kept_if_taken] + results)
        self._reach(block.following, stack[: kept + len(pushes)])
        if turn.effect.can_raise and turn.effect.action is Action.JUMP:
            self.writer.may_be_interrupted(instruction)
        self._close(idle, depth)

    def _close(self, idle: int, depth: int) -> None:
        """The block's last probe leaves the rest for the next to run. A block that has no probe yet may need one."""
        writer = self.writer
        if self.last_probe:
            if len(writer) or writer.pending_lines - set(writer.lines.get(self.last_probe, ())):
                writer.close_as_tail_of(self.last_probe)
        elif len(writer) > idle or writer.pending_lines - self._lines_before(self.block):
            self.stack = [Value()] * depth
            self.probe()
        writer.discard()

    def _lines_before(self, block: Block) -> set[int | None]:
        """Return the line that is sure to have run if the block runs, as far as is cheap to tell."""
        previous = self.blocks.all[block.index - 1]
        return {previous.instructions[-1].position[0]} if block.index and previous.following is block else set()
