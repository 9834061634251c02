"""Instrument one code object, block by block."""

from itertools import pairwise, zip_longest
from types import CodeType

from clew.bytecode.flag_bits import COROUTINE, OPTIMIZED, RESUMABLE, VARARGS, VARKEYWORDS
from clew.bytecode.flat import Handler, Instruction, encode, rejoin
from clew.bytecode.versions import VERSION, Action
from clew.tracing.instrumenter.blocks import Block
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.machine import Machine, Turn, Variable
from clew.tracing.instrumenter.meanings import MEANINGS, variables
from clew.tracing.instrumenter.observers.base import Observer
from clew.tracing.instrumenter.probes import ROOM
from clew.tracing.instrumenter.stack import Worklist, is_object
from clew.tracing.instrumenter.values import EMPTY, UNSAFE, Value
from clew.tracing.summary import FIRST_LOCAL, FLAGS, SCRATCH, Layout, Summary

_HELD_FOR_CALL = (Action.KEYWORD_NAMES, Action.PREPARE_CALL)
_ENDS_STATEMENT = frozenset(
    (Action.POP, Action.STORE_LOCAL, Action.STORE_NAME, Action.STORE_ATTRIBUTE, Action.STORE_ITEM)
)


class Translator(Machine):
    """Runs the machine over every block."""

    def __init__(self, facts: CodeFacts, observers: list[Observer], is_hidden: bool) -> None:
        super().__init__(facts, is_hidden)
        self.is_exact = any(each.is_exact for each in observers)
        self._observers = observers
        self._everywhere = [each for each in observers if each.wanted is None]
        wanted = {instruction for each in observers for instruction in each.wanted or ()}
        self._observers_of = {
            instruction: [each for each in observers if each.wanted is None or instruction in each.wanted]
            for instruction in wanted
        }
        self._joins = {block.taken for block in self.blocks.all}
        self._starts = 2 if self.flat.flags & RESUMABLE else 1
        self._work: Worklist[Value] = Worklist(self.blocks.all[0])

    def translate(self, seconds: set[Instruction]) -> tuple[CodeType, Summary]:
        """`seconds` are the second halves of instructions that were split."""
        flat = self.flat
        code: dict[Block, list[Instruction]] = {}
        for observer in self._observers:
            observer.begin(self)
        for block, stack in self._work:
            self._translate(block, stack)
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
        body[self.facts.prefix : self.facts.prefix] = self.probes.start(body[self.facts.prefix])
        self.probes.finish()
        for observer in self._observers:
            body = observer.finish(body)
        flat.instructions = rejoin(body, seconds) if seconds else body
        flat.stacksize += ROOM
        instrumented = encode(flat)
        layout = Layout(
            sites=len(self.writer.sites),
            registers=self.register_count,
            slots=len(self.facts.variables) + flat.stacksize,
            arguments=self.argument_count,
            cursors=self.cursor_count,
            watches=self.watch_count,
            code_units=len(instrumented.co_code) // 2,
            flags=self._flags(),
            positional_only=flat.posonlyargcount,
            positional=flat.argcount,
            keyword_only=flat.kwonlyargcount,
        )
        return instrumented, self.writer.finish(self.facts.variables, layout)

    def _repeat_probes_of_sends(self, code: dict[Block, list[Instruction]]) -> set[Instruction]:
        """A jump back is a line event unless it lands on a SEND. So those jumps do, with a copy of its probe first."""
        jumps = set()
        for block, instructions in code.items():
            jump = instructions[-1]
            if block.taken and jump.target in self.facts.sends.values() and block.taken.index < block.index:
                for each in code[block.taken][:-1]:
                    instructions.insert(-1, copy := Instruction(each.op, each.arg, jump.position, jump.handler))
                    if each in self.writer.probes:
                        self.writer.probes[copy] = self.writer.probes[each]
                jumps.add(jump)
        return jumps

    def _link_sends(self, body: list[Instruction]) -> None:
        if VERSION.throw_reads_send:
            for each, after in pairwise(body):
                if after in self.facts.sends:
                    each.target = self.facts.sends[after].target

    def _flags(self) -> int:
        flat = self.flat
        is_function = flat.flags & OPTIMIZED
        held = {
            "SILENT": not is_function or flat.name in ("__init__", "__del__"),
            "COROUTINE": flat.flags & COROUTINE,
            "HIDDEN": self.is_hidden,
            "STAR": flat.flags & VARARGS,
            "STAR_STAR": flat.flags & VARKEYWORDS,
        }
        return sum(FLAGS[name] for name, holds in held.items() if holds)

    def _only_converts(self, handler: Handler) -> bool:
        """Whether this is the handler around a generator. The frame is as good as dead there, so the state can go."""
        return self.facts.actions.get(handler.target) is Action.CONVERT_STOP_ITERATION

    def _reach_handler(self, handler: Handler) -> None:
        if self.blocks.starting_at[handler.target] in self._work.entries:
            return
        if not self._only_converts(handler) and len(self.stack) >= handler.depth:
            kept = [self.at_rest(index, value) for index, value in enumerate(self.stack[: handler.depth])]
            lasti = [UNSAFE] * handler.lasti
            exception = Value((), (self.slot(handler.depth + handler.lasti),))
            self._work.reach(self.blocks.starting_at[handler.target], [*kept, *lasti, exception])

    def _translate(self, block: Block, stack: list[Value]) -> None:
        self.begin(block, stack)
        if block.handles is not None:
            regions = [self.region(each) for each in block.handles]
            self.writer.write("CATCH", self.slot(len(self.stack) - 1), regions)
            self.probe(exception=len(self.stack) - 1)
        elif block.index:
            self.writer.write("ENTER", self.region(block.region))
        idle = len(self.writer)

        held: list[Instruction] = []
        instructions, departures = block.instructions, self.facts.departures
        effects = [*map(self.facts.effects.__getitem__, instructions)]
        for instruction, effect, following, ahead in zip_longest(instructions, effects, instructions[1:], effects[1:]):
            action, line = effect.action, instruction.position[0]
            if instruction.handler:
                self._reach_handler(instruction.handler)
            self.anchor = held[0] if held else instruction
            turn = Turn(instruction, effect, stack, ahead and ahead.action)
            if line and action is not Action.RESUME:
                self.writer.pending_lines.add(line)
            # A forward slice would show every line of a site that spans several.
            self.may_defer = not self.is_exact and (not following or following.position[0] == line)
            if instruction in departures:
                self.node(Value((turn.offset,), (self.departure,)), self.departure)
            observers = self._observers_of.get(instruction, self._everywhere)
            for observer in observers:
                observer.before(self, turn)
            pushes = MEANINGS[action](self, turn)
            if action in _HELD_FOR_CALL:
                held.append(instruction)
                continue
            if following is None and instruction.op.ends_block:
                self._end(turn, [*pushes], idle)
                self.code.append(instruction)
                return
            if self._looks:
                self.keep_in_sight(turn)
            if held:
                self.code += held
                self.anchor, held = instruction, []
            self.code.append(instruction)
            turn.finish(pushes)
            if self.afterwards:
                self.afterwards()
                self.afterwards = None
            for observer in observers:
                observer.after(self, turn)
            if action in _ENDS_STATEMENT:
                self.end_statement()
            elif self._starts and (action is Action.MAKE_GENERATOR or effect.detail == "start"):
                self._count_start(instruction, following)
        assert block.following
        self.anchor = Instruction(self.anchor.op, 0, self.anchor.position, block.following.instructions[0].handler)
        self.settle_looks()
        self._decide()
        self._work.reach(block.following, self.settle())
        self._close(idle, len(self.stack))

    def _count_start(self, instruction: Instruction, following: Instruction | None) -> None:
        """The body begins after the RESUME that follows the making of the generator, if there is one."""
        if self.facts.actions[instruction] is Action.MAKE_GENERATOR:
            self._starts = 1
        elif self._starts == 1:
            self._starts = 0
            assert self.block.following or following
            first = following or (self.block.following or self.block).instructions[0]
            self.anchor = Instruction(instruction.op, 0, first.position, instruction.handler)
            self._receive_arguments()

    def _receive_arguments(self) -> None:
        flat, variable = self.flat, self.facts.parameter_count
        if not flat.flags & OPTIMIZED:
            self.writer.write("NAMESPACE")
            self.probe()
        for is_keywords, flag in enumerate((VARARGS, VARKEYWORDS)):
            if flat.flags & flag:
                self.look(Variable(variable), "ADOPT", is_keywords)
                variable += 1
        for parameter in range(variable):
            if parameter in self.facts.cell_origins:
                variables.store_cell(self, parameter, Value((), (FIRST_LOCAL + parameter,)))

    def _decide(self) -> None:
        if self.block.decides:
            condition = self.condition or EMPTY
            regions = [self.region(each) for each in self.block.decides]
            site = self.writer.site(condition.offsets)
            self.writer.write_node("BRANCH", 0, site, SCRATCH, self.inputs(condition.registers), regions)

    def _end(self, turn: Turn, pushes: list[Value], idle: int) -> None:
        """Finish a block whose last instruction jumps or leaves. That instruction has yet to be emitted."""
        instruction, block, depth = turn.instruction, self.block, len(self.stack)
        if not instruction.op.jumps:
            self.writer.discard()
            return
        for observer in self._observers:
            observer.at_branch(self, turn)
        self.settle_looks()
        self._decide()
        taken = instruction.op.effect(instruction.arg, jump=True)
        kept, kept_if_taken = depth - len(turn.effect.pops), depth - len(taken.pops)
        self.stack[max(kept, kept_if_taken) :] = pushes if kept >= kept_if_taken else []
        # A loop's item goes on as it is to the one block that takes it, where it gets a node as it is stored.
        is_lent = turn.action is Action.NEXT and not self.is_exact and block.following not in self._joins
        item = [self.stack.pop()] if is_lent else []
        stack = self.settle() + item
        results = [stack[-1] if is_object(slot) else UNSAFE for slot in taken.pushes]
        self._work.reach(block.taken, stack[:kept_if_taken] + results)
        self._work.reach(block.following, stack[: kept + len(pushes)])
        if turn.effect.can_raise and turn.action is Action.JUMP:
            self.writer.may_be_interrupted(instruction)
        self._close(idle, depth)

    def _close(self, idle: int, depth: int) -> None:
        """The block's last probe leaves the rest for the next to run. A block that has no probe yet may need one."""
        writer = self.writer
        if self.last_probe:
            if len(writer) or writer.pending_lines - set(writer.lines.get(self.last_probe, ())):
                writer.close_as_tail_of(self.last_probe)
        elif len(writer) > idle or writer.pending_lines - self._lines_before(self.block):
            self.stack = [EMPTY] * depth
            self.probe()
        writer.discard()

    def _lines_before(self, block: Block) -> set[int | None]:
        """Return the line that is sure to have run if the block runs, as far as is cheap to tell."""
        previous = self.blocks.all[block.index - 1]
        return {previous.instructions[-1].position[0]} if block.index and previous.following is block else set()
