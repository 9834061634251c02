"""Make what a branch passed over depend on that branch.

After `if heavy: cost += 5`, a slice of `cost` holds the condition only if it was true. Yet a test of `cost` notices a
wrong condition either way. So on each side of a branch, whatever the other side could have changed is made to depend on
the branch. These are the potential dependences of Agrawal, Horgan, Krauser and London, "Incremental Regression Testing"
(1993), found by name. The models that this file names are among the catalogue's oracles.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from clew.bytecode.flag_bits import ASYNC_GENERATOR, GENERATOR
from clew.bytecode.flat import Instruction
from clew.bytecode.versions import VERSION, Action
from clew.catalogue import guessed
from clew.tracing.instrumenter.block_effects import BlockEffects, Event, Path, is_fork, successors
from clew.tracing.instrumenter.blocks import Block, Blocks
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.machine import Machine, Operand, Turn, Variable
from clew.tracing.instrumenter.observers.base import Observer
from clew.tracing.instrumenter.values import Fact, Value
from clew.tracing.summary import FIRST_LOCAL, SCRATCH, WHERE

_MUTATORS, _CHANNELS = set(guessed("changes")), guessed("might_")


class _Change(NamedTuple):
    """A variable, or else one attribute of its object, is bound again or has its object changed."""

    variable: Path
    rebinds: bool = False
    attribute: str = ""
    is_callback: bool = False
    """Whether the attribute is called. If it is a method, the engine finds what that could change."""


_YIELDS = "yields"
_Skipped = _Change | str
"""A change, or _YIELDS, or the model of a way to give output."""


class _Choice(NamedTuple):
    """A branch that leads to a block."""

    region: int
    """One that holds the branch's node."""
    is_own: bool
    """Whether the block runs only by way of that side, rather than being where both meet."""
    skipped: list[_Skipped]


def _change_within(path: Path, attributes: tuple[str, ...]) -> Iterator[_Change]:
    """Past one attribute, that attribute stands for whatever is reached through it."""
    if path.load is not Action.LOAD_CONSTANT:
        yield _Change(Path(path.load, path.root), False, attributes[0] if attributes else "")


def _consequences(event: Event) -> Iterator[_Skipped]:
    action, path = event.action, event.path
    if action is Action.YIELD:
        yield _YIELDS
    elif action is Action.STORE_LOCAL and path:
        yield _Change(path, rebinds=True)
    elif action is Action.STORE_ATTRIBUTE and path and len(path.attributes) == 1:
        yield _Change(Path(path.load, path.root), True, path.attributes[0])
    elif action in (Action.STORE_ATTRIBUTE, Action.STORE_ITEM) and path:
        yield from _change_within(path, path.attributes)
    elif action is Action.POP or (action is Action.CALL and path and _MUTATORS.intersection(path.attributes[-1:])):
        names = (str(path.root), *path.attributes)[-2:] if path else ()
        if channels := [_CHANNELS[name] for name in names if name in _CHANNELS]:
            yield channels[-1]
        # What a global function or a module's does to itself is rarely anything, and would last from test to test.
        if path and isinstance(path.root, int) and len(path.attributes) == 1:
            yield _Change(Path(path.load, path.root), False, path.attributes[0], is_callback=True)
        elif path and (isinstance(path.root, int) or len(path.attributes) == 1):
            yield from _change_within(path, path.attributes[:-1])
        if not channels and not (path and path.attributes and path.load is not Action.LOAD_GLOBAL):
            for argument in event.arguments:
                if not argument.called:
                    yield from _change_within(argument, argument.attributes)


def may_skip_attributes(blocks: Blocks) -> bool:
    """Whether some attribute is set only by way of a branch."""
    regions = {region for block in filter(is_fork, blocks.all) for region in block.decides}
    inside = (each for block in blocks.all if block.region in regions for each in block.instructions)
    return any(each.op.action is Action.STORE_ATTRIBUTE for each in inside)


def _sets_attribute(skipped: _Skipped) -> bool:
    return isinstance(skipped, _Change) and skipped.rebinds and bool(skipped.attribute)


class Untaken(Observer):
    """Adds the dependences where each side of a branch begins. In a library, only those of attributes that are set."""

    def __init__(self, facts: CodeFacts, effects: BlockEffects, is_library: bool = False) -> None:
        self._blocks = blocks = facts.blocks
        self._effects = effects
        self._skippable: dict[Block, list[_Skipped]] = {}
        self._counts = _sets_attribute if is_library else None
        self._skipped: dict[Block, list[_Choice]] = {}
        # What a side does on its way to raising, the code after the branch depends on already.
        self._lasting = effects.returning
        for fork in filter(is_fork, blocks.all):
            sides = successors(fork)
            for side, other in (sides, sides[::-1]):
                self._note(fork, side, self._arm(fork, other, side))
        for block in (each for each in blocks.all if each.catches and not is_library):
            for clause, body in self._clauses(block):
                ahead = (each for start in successors(block) for each in self._arm(block, start, body))
                self._note(clause, body, [block, *ahead])
        self._is_generator = not is_library and facts.flat.flags & (GENERATOR | ASYNC_GENERATOR)
        self._withheld = 0
        """The register that gathers the branches that passed over a `yield`. With the next, it can be a region."""
        self._arrivals = {_arrival(block) for block in self._skipped}
        self.wanted = {*self._arrivals, *facts.doing(Action.RETURN, Action.YIELD)}

    def _skippable_in(self, block: Block) -> list[_Skipped]:
        if block not in self._skippable:
            self._skippable[block] = [each for event in self._effects.of[block] for each in _consequences(event)]
        return self._skippable[block]

    def _note(self, fork: Block, side: Block, passed_over: Iterable[Block]) -> None:
        if not fork.decides or side not in self._lasting:
            return
        skipped = list(filter(self._counts, dict.fromkeys(chain.from_iterable(map(self._skippable_in, passed_over)))))
        if skipped:
            is_own = side.region in fork.decides
            region = side.region if is_own else fork.decides[0]
            self._skipped.setdefault(side, []).append(_Choice(region, is_own, skipped))

    def _clauses(self, block: Block) -> Iterator[tuple[Block, Block]]:
        """Yield the test and the body of each `except TYPE` that cuts a block short."""
        handler = next(each.handler for each in block.instructions if each.handler)
        clause: Block | None = self._blocks.starting_at[handler.target]
        while clause:
            if not is_fork(clause):
                clause = clause.following
            elif clause.following and any(each.op.action is Action.MATCH_EXCEPTION for each in clause.instructions):
                yield clause, clause.following
                clause = clause.taken
            else:
                return

    def _arm(self, fork: Block, start: Block, other: Block) -> Iterator[Block]:
        """Yield the blocks that run only by way of one side of a branch."""
        regions, seen, work = set(fork.decides), {fork, other}, [start]
        while work:
            block = work.pop()
            if block not in seen and block.region in regions and block in self._lasting:
                seen.add(block)
                regions.update(block.decides)
                work += successors(block)
                yield block

    def begin(self, machine: Machine) -> None:
        if self._is_generator:
            self._withheld, _ = machine.lasting_register(), machine.lasting_register()

    def before(self, machine: Machine, turn: Turn) -> None:
        if turn.instruction in self._arrivals and not _is_fixed(turn.instruction):
            self._arrive(machine)
        if turn.action is Action.RETURN and machine.block in self._skipped and _is_explicit(machine.stack[-1]):
            self._arrive(machine, turn.offset)
        if self._withheld and turn.action is Action.YIELD:
            machine.stack[-1] = machine.stack[-1].also_on(self._withheld)
        elif self._withheld and turn.action is Action.RETURN:  # by control, as its value may be the compiler's
            machine.writer.write_node("BRANCH", 0, 0, SCRATCH, [self._withheld], [self._withheld])
            machine.writer.write("ENTER", self._withheld)

    def after(self, machine: Machine, turn: Turn) -> None:
        if turn.instruction in self._arrivals and _is_fixed(turn.instruction):
            self._arrive(machine)

    def _arrive(self, machine: Machine, leaving: int | None = None) -> None:
        """`leaving` is the offset of an early `return`, which has as much part in passing over the rest."""
        for region, is_own, skipped in self._skipped[machine.block]:
            branch = machine.region(region)
            if leaving is not None:
                if not is_own:
                    continue
                branch = machine.node(Value((leaving,), (branch,)))
                skipped = [each for each in skipped if _outlives_call(each)]
            places: dict[tuple[Operand, str, str], None] = {}
            for each in skipped:
                if each == _YIELDS:
                    if self._withheld:
                        _add(machine, self._withheld, branch)
                elif isinstance(each, str):
                    machine.step("APPLY", Value((), (branch,)), [None], machine.writer.model(each), (), risky=False)
                else:
                    places |= dict.fromkeys(self._places(machine, each, branch))
            for operand, where, name in places:
                machine.look(operand, "MIGHT", branch, WHERE.index(where), machine.writer.object(name))

    def _places(self, machine: Machine, change: _Change, branch: int) -> Iterator[tuple[Operand, str, str]]:
        """Yield the operands of each MIGHT for a change. A local needs none, and is dealt with here."""
        (load, root, _, _), rebinds, attribute, is_callback = change
        binds_variable = rebinds and not attribute
        if isinstance(root, str):
            if rebinds or attribute:
                yield None, "GLOBAL" if load is Action.LOAD_GLOBAL else "NAME", root
            if not binds_variable:
                yield None, "ITEMS_OF_GLOBAL", root
            return
        operand: Operand
        if load is Action.BUILD_LIST:
            stack = self._effects.stacks[machine.block][: len(machine.stack)]
            if change.variable not in stack:
                return
            operand = stack.index(change.variable)
        elif root in machine.facts.cell_origins:
            if root not in machine.facts.cells:
                return
            operand = Variable(root)
        elif binds_variable or not machine.facts.bound[machine.block.index] >> root & 1:
            _add(machine, FIRST_LOCAL + root, branch)
            return
        else:
            operand = Variable(root)
        yield operand, "ATTRIBUTE" if attribute and not is_callback else "CELL" if rebinds else "ITEMS", attribute
        if attribute and not rebinds:
            yield operand, "ITEMS_OF_ATTRIBUTE", attribute


def _add(machine: Machine, register: int, branch: int) -> None:
    machine.assign(register, Value((), (register, branch)))


def _is_explicit(returned: Value) -> bool:
    """A `return` of None may be the compiler's own, at the position of some other statement."""
    return not (returned.fact is Fact.CONSTANT and returned.detail is None)


def _outlives_call(skipped: _Skipped) -> bool:
    if isinstance(skipped, str):
        return True
    is_local = skipped.variable.load is Action.LOAD_LOCAL and skipped.rebinds and not skipped.attribute
    return not is_local and skipped.variable.load is not Action.BUILD_LIST


def _arrival(block: Block) -> Instruction:
    """Return the last of the fixed instructions that begin a block, or else its first."""
    return [block.instructions[0], *takewhile(_is_fixed, block.instructions)][-1]


def _is_fixed(instruction: Instruction) -> bool:
    """Whether the interpreter expects to find it right where a jump lands, or falls through."""
    ends_loop = instruction.op.effect(instruction.arg).action is Action.END_LOOP
    return ends_loop or instruction.op.name in (*VERSION.skipped_after_loop, VERSION.idioms["not_taken"])
