"""Find what test code verifies, for checked coverage.

An `assert`, rewritten by pytest or not, and `if wrong: pytest.fail()` all come to a branch with one side that is bound
to fail. Where the name that is raised or called leaves that open, a model looks the name up as the branch runs. The
models that this file names are among the catalogue's oracles.

A library's assertions are found in the same way. Its names are looked up beforehand, at the function's first call, and
a model asks whom it is working for.
"""

import builtins
from collections.abc import Collection, Iterator
from types import CodeType

from clew.bytecode.flat import Instruction, decode, simplify
from clew.bytecode.versions import Action
from clew.graph import predecessors, solve
from clew.tracing.instrumenter.block_effects import BlockEffects, Event, is_fork, successors
from clew.tracing.instrumenter.blocks import Block
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.machine import Constant, Machine, Turn, Variable
from clew.tracing.instrumenter.observers.base import Observer
from clew.tracing.instrumenter.observers.explanations import REWRITER
from clew.tracing.instrumenter.observers.glances import glancing_lines, trivial_lines
from clew.tracing.instrumenter.values import EMPTY, Value
from clew.tracing.summary import FIRST_LOCAL, NOTHING, WHERE

FAILURE = "AssertionError"
_FAILURES = frozenset((FAILURE, "failureException", "fail"))
_UNDECIDED = -1


def _assert_statements(facts: CodeFacts) -> list[Instruction]:
    """Return what loads the exception of each."""
    return [each for each in facts.doing(Action.LOAD_CONSTANT) if facts.effects[each].detail is AssertionError]


def _raises(facts: CodeFacts) -> list[Instruction]:
    """Return those that are given an exception."""
    return [each for each in facts.doing(Action.RAISE) if facts.effects[each].pops]


def can_fail(facts: CodeFacts) -> bool:
    """Whether code has an `assert`, or names a way to fail."""
    return not _FAILURES.isdisjoint(facts.flat.names) or bool(_assert_statements(facts))


def _suspect(facts: CodeFacts, event: Event, failing: Collection[str] | None) -> str | None:
    """Return FAILURE if the event fails a test, or the name that it raises or calls if that might.

    That is one of `failing`, if those are known, and else any dotted global name.
    """
    path = event.path
    if not path or event.action not in (Action.RAISE, Action.POP, Action.CALL):
        return None
    is_variable = path.load in (Action.LOAD_LOCAL, Action.LOAD_CELL)
    names = [facts.variables[int(path.root)] if is_variable else str(path.root), *path.attributes]
    if failing and names[-1] in failing:
        return names[-1]
    if event.action is Action.CALL:
        return None
    if _FAILURES.intersection(names):
        return FAILURE
    is_global = path.load in (Action.LOAD_GLOBAL, Action.LOAD_NAME)
    return ".".join(names) if failing is None and is_global and not hasattr(builtins, names[0]) else None


class _Fates:
    """The suspects that each block is bound to come to, as a backward must-analysis over bit sets."""

    def __init__(self, facts: CodeFacts, effects: BlockEffects, failing: Collection[str] | None = None) -> None:
        self._blocks, self._effects, blocks = facts.blocks, effects, facts.blocks
        self._bits = bits = {FAILURE: 1}
        own = [0] * len(blocks.all)
        for block in blocks.all:
            for name in filter(None, (_suspect(facts, event, failing) for event in effects.of[block])):
                own[block.index] |= bits.setdefault(name, 1 << len(bits))
        edges = [[each.index for each in successors(block)] for block in blocks.all]
        self._fates = fates = [_UNDECIDED] * len(edges)

        def visit(index: int) -> bool:
            before, ahead = fates[index], _UNDECIDED if edges[index] else 0
            for each in edges[index]:
                ahead &= fates[each]
            fates[index] = own[index] | ahead
            return fates[index] != before

        solve(predecessors(edges), [index for index, targets in enumerate(edges) if not targets], visit)

    def of(self, block: Block) -> set[str]:
        fate = self._fates[block.index]
        return set() if fate == _UNDECIDED else {name for name, bit in self._bits.items() if fate & bit}

    def forks(self) -> dict[Block, set[str]]:
        """Return the suspects that each branch decides on."""
        at_stake: dict[Block, set[str]] = {}
        for block in filter(is_fork, reversed(self._blocks.all)):
            one, other = map(self.of, successors(block))
            at_stake[block] = one ^ other
            # In `assert a or b`, all that `a` decides is whether `b` is asked.
            for each in successors(block):
                if each.region in block.decides and all(one.action is Action.CALL for one in self._effects.of[each]):
                    at_stake[block] |= at_stake.get(each, set())
        return at_stake


def bound_to_reach(code: CodeType) -> set[str]:
    """Return the suspects that every run of some code comes to."""
    flat = decode(code)
    simplify(flat)
    facts = CodeFacts(flat)
    return _Fates(facts, BlockEffects(facts)).of(facts.blocks.all[0])


class Assertions(Observer):
    """Checks the conditions that stand between the code and a failure, and the exceptions that avert one."""

    def __init__(self, facts: CodeFacts, effects: BlockEffects) -> None:
        self._blocks = facts.blocks
        self._fates = _Fates(facts, effects)
        self._at_stake = self._fates.forks()
        self._rescues = self._find_rescues()
        self._returning = effects.returning
        self._glances = glancing_lines(facts.flat.filename) if self._at_stake else frozenset()
        self._asserted = 0
        self.wanted = {*self._rescues, *_raises(facts)}

    def _find_rescues(self) -> set[Instruction]:
        """Return the handlers of `try: work(); fail()`."""
        doomed = (block for block in self._blocks.all if block.catches and self._is_doomed(block))
        handlers = {target for block in doomed for target in self._handlers(block)}
        return {each for each in handlers if not self._is_doomed(self._blocks.starting_at[each])}

    def _is_doomed(self, block: Block) -> bool:
        return FAILURE in self._fates.of(block)

    def _handlers(self, block: Block) -> Iterator[Instruction]:
        """Yield a block's handler, unless the block is only the message of a failure that a condition led to."""
        forks = (each for each, at_stake in self._at_stake.items() if FAILURE in at_stake)
        if not any(block.region in fork.decides for fork in forks):
            yield from (each.handler.target for each in block.instructions if each.handler)

    def begin(self, machine: Machine) -> None:
        self._asserted = machine.lasting_register()

    def before(self, machine: Machine, turn: Turn) -> None:
        if machine.block.handles is not None and turn.instruction in self._rescues:
            machine.writer.write("CHECK", machine.node(machine.stack[-1]))
        elif turn.action is Action.RAISE and self._is_doomed(machine.block):
            # The message that pytest makes for a failed `assert` is no cause of the failure.
            error = EMPTY if REWRITER in machine.flat.names else machine.stack[-1]
            machine.stack[-1] = error.also_on(self._asserted)

    def _check(self, machine: Machine, condition: Value, is_glance: bool) -> None:
        """Where it can, only the failure depends on the condition. Else each assertion is a cause of all the later."""
        asserted = machine.node(condition, self._asserted)
        if is_glance:
            machine.step("APPLY", Value((), (asserted,)), [None], machine.writer.model("glance"), (), risky=False)
        else:
            machine.writer.write("CHECK", asserted)
        sides = successors(machine.block)
        if any(self._is_doomed(each) and each not in self._returning for each in sides):
            machine.condition = None

    def at_branch(self, machine: Machine, turn: Turn) -> None:
        at_stake, writer = self._at_stake.get(machine.block), machine.writer
        if not at_stake or not machine.condition:
            return
        if FAILURE in at_stake:
            self._check(machine, machine.condition, turn.instruction.position[0] in self._glances)
        elif turn.action is Action.BRANCH:
            operands = [None, Constant(" ".join(sorted(at_stake)))]
            words = (writer.model("may_fail"), [NOTHING])
            machine.condition = machine.step("APPLY", machine.condition, operands, *words, risky=False)


class LibraryAssertions(Observer):
    """Checks the conditions that stand between a library and a failure. `failing` are names that may bring one."""

    def __init__(self, facts: CodeFacts, effects: BlockEffects, failing: Collection[str]) -> None:
        at_stake = _Fates(facts, effects, failing).forks()
        self._forks = {block for block, suspects in at_stake.items() if suspects}
        self._trivial = trivial_lines(facts.flat.filename) if self._forks else frozenset()

    def at_branch(self, machine: Machine, turn: Turn) -> None:
        is_condition = turn.action is Action.BRANCH and turn.instruction.position[0] not in self._trivial
        if machine.block in self._forks and machine.condition and is_condition:
            model = machine.writer.model("library_assertion")
            machine.condition = machine.step("APPLY", machine.condition, [None], model, (), risky=False)


class SelfChecks(Observer):
    """Keeps an `assert` in the code under test from being an oracle by way of control. Only raising depends on it."""

    def __init__(self, facts: CodeFacts) -> None:
        self._asserts = {*map(_corners, _assert_statements(facts))}
        self._asserted = 0
        self.wanted = {*filter(self._is_in_assert, _raises(facts))}

    def _is_in_assert(self, instruction: Instruction) -> bool:
        return any(start <= _corners(instruction)[0] <= end for start, end in self._asserts)

    def begin(self, machine: Machine) -> None:
        self._asserted = machine.lasting_register() if self._asserts else 0

    def before(self, machine: Machine, turn: Turn) -> None:
        machine.stack[-1] = machine.stack[-1].also_on(self._asserted)

    def at_branch(self, machine: Machine, turn: Turn) -> None:
        if self._asserts and (condition := machine.condition) and self._is_in_assert(turn.instruction):
            machine.node(condition.also_on(self._asserted), self._asserted)
            machine.condition = None


def _corners(instruction: Instruction) -> tuple[tuple[int, int], tuple[int, int]]:
    line, end_line, column, end_column = (each or 0 for each in instruction.position)
    return (line, column), (end_line, end_column)


class Messages(Observer):
    """In `raise SomeError(text)`, the text decides what the exception holds and not that it is raised.

    So an oracle checks the text only if it looks inside the exception.
    """

    def __init__(self, facts: CodeFacts, effects: BlockEffects) -> None:
        self._effects, self.wanted = effects, {*_raises(facts)}

    def before(self, machine: Machine, turn: Turn) -> None:
        path, place = self._effects.of[machine.block][-1].path, turn.place("exception")
        if path and path.called and str((path.root, *path.attributes)[-1]).endswith("Error"):
            made = machine.node(machine.stack[place])
            machine.look(place, "MIGHT", made, WHERE.index("ITEMS"), machine.writer.object(""))
            machine.stack[place] = EMPTY


class Arguments(Observer):
    """Checks all that a function is given: the user has named it as an oracle."""

    def __init__(self, facts: CodeFacts) -> None:
        self.wanted = [facts.following[facts.doing(Action.RESUME)[0]]]

    def before(self, machine: Machine, turn: Turn) -> None:
        parameters = range(machine.flat.parameter_count)
        value = Value((), tuple(FIRST_LOCAL + each for each in parameters))
        operands = [Variable(each) for each in parameters]
        words = (machine.writer.model("named_oracle"), [NOTHING] * len(operands))
        machine.step("APPLY", value, [None, *operands], *words, risky=False)
