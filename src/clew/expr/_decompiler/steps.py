"""Bytecode as a graph of steps that is much the same on every version.

A step has one of the table's `Action`s. What does not affect a value is gone: jumps, prologues, GET_ITER. Runs
of instructions that stand for one piece of syntax are one step, and code that the optimiser copied is shared again.
"""

from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from clew.bytecode.flat import FlatCode, Instruction, decode, simplify
from clew.bytecode.versions import Action as A
from clew.bytecode.versions import Kind, Operand
from clew.errors import ClewError
from clew.expr._node import Position
from clew.expr._values import literal_key


class DecompileError(ClewError, ValueError):
    """A function has a `construct` that `from_function` cannot express, at `line` of `file`."""

    def __init__(self, construct: str, file: str, line: int) -> None:
        super().__init__(construct, file, line)
        self.construct = construct
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: from_function cannot express {self.construct}"


class Edge(NamedTuple):
    """A way out of a test. With `keep`, the tested value goes along."""

    step: "Step"
    keep: bool = False


class Step:
    """One step. With no action it cannot be read, and `operand` says what it is."""

    next: "Step"
    target: "Step"
    """For NEXT, what follows the loop. For a link of a chained comparison, where the chain goes if it is false."""
    edges: dict[bool, Edge]
    """For BRANCH, the way out for each truth."""

    def __init__(self, action: A | None, operand: Any, position: Position, roles: tuple[str, ...] = ()) -> None:
        self.action = action
        self.operand = operand
        self.position = position
        self.roles = roles
        """What it pops, in stack order."""
        self.needs = len(roles)
        """How far down the stack it reaches."""
        self.index = 0
        self.is_join = action is A.RETURN
        self.keep = False
        """Whether a store leaves its value, as `:=` does; or a chained comparison's value is wanted."""
        self.chains = False

    def refuse(self, construct: str) -> DecompileError:
        return DecompileError(construct, self.position.file or "?", self.position.line)

    def become(self, other: "Step") -> None:
        vars(self).update(vars(other), index=self.index)


STORES = (A.STORE_LOCAL, A.STORE_CELL, A.STORE_GLOBAL)
_SILENT = {
    *(A.NOTHING, A.RESUME, A.MAKE_CELL, A.COPY_FREE_VARIABLES, A.PREPARE_CALL, A.JUMP, A.GET_ITERATOR),
    *(A.MAKE_GENERATOR, A.WRAP_ASYNC_YIELD, A.END_SEND, A.END_LOOP),
}
_SAME = {
    A.LOAD_METHOD: A.LOAD_ATTRIBUTE,
    A.LOAD_SUPER_METHOD: A.LOAD_SUPER_ATTRIBUTE,
    A.LOAD_CELL: A.LOAD_LOCAL,
    A.LOAD_CLOSURE: A.LOAD_LOCAL,
    A.KEYWORD_NAMES: A.LOAD_CONSTANT,
    A.IS: A.COMPARE,
    A.CONTAINS: A.COMPARE,
}


def read_steps(code: CodeType) -> Step:
    """Return the first step of `code`."""
    flat = decode(code)
    simplify(flat)
    steps = _translate(flat)
    _bypass(steps)
    for step in reversed(steps):
        _fuse(step)
    _bypass(steps)
    _share_tails(steps)
    _mark_joins(steps[0])
    return steps[0].next


def _translate(flat: FlatCode) -> list[Step]:
    """Return an entry that does nothing, and then one or more steps for each instruction, linked."""
    position = Position(flat.firstlineno, file=flat.filename)
    steps = [Step(A.NOTHING, None, position)]
    groups: dict[Instruction | None, list[Step]] = {}
    previous = flat.instructions[0]
    for instruction in flat.instructions:
        line, end_line, column, end_column = instruction.position
        before = position
        position = Position(line, column, end_line, end_column, flat.filename) if line else position
        if (handler := instruction.handler) and handler.target.op.action is A.ENTER_HANDLER:
            group = [Step(None, "a try statement", before if previous.op.name == "NOP" else position)]
        elif instruction.target in groups and instruction.target and instruction.target.op.action is not A.NEXT:
            group = [Step(None, "a while loop", position)]
        else:
            group = _steps_of(flat, instruction, previous, position)
        groups[instruction] = group
        steps += group
        if instruction.op.action is not A.PREPARE_CALL:
            previous = instruction
    steps.append(Step(None, "code that runs off its end", position))
    for index, step in enumerate(steps):
        step.index, step.next = index, steps[min(index + 1, len(steps) - 1)]

    delegating = None
    for instruction in flat.instructions:
        step = groups[instruction][-1]
        if step.action in (A.GET_AWAITABLE, A.GET_DELEGATE):
            delegating = step
        if not instruction.target:
            continue
        target = groups[instruction.target][0]
        if step.action is A.BRANCH:
            taken = Edge(target, not instruction.op.effect(jump=True).pops)
            step.edges = {step.operand: taken, not step.operand: Edge(step.next)}
        elif step.action is A.NEXT:
            step.target = target
        elif step.action is A.SEND and delegating:
            delegating.next = target
        elif step.action is A.NOTHING:
            step.next = target
    return steps


def _steps_of(flat: FlatCode, instruction: Instruction, previous: Instruction, position: Position) -> list[Step]:
    effect = instruction.op.effect(instruction.arg)
    action = effect.action
    before = previous.op.effect(previous.arg)
    # What starts a generator is popped, and so is an iterator that END_FOR leaves.
    ends_last = before.action is A.MAKE_GENERATOR or (before.action is A.END_LOOP and len(before.pops) == 1)
    if action in _SILENT or ends_last:
        return [Step(A.NOTHING, None, position)]
    if action is A.BRANCH:
        if effect.detail in ("true", "false"):
            return [Step(action, effect.detail == "true", position)]
        compare = Step(A.COMPARE, "is", position, ("left", "right"))
        return [Step(A.LOAD_CONSTANT, None, position), compare, Step(action, effect.detail == "none", position)]

    roles = tuple(slot.role for slot in effect.pops)
    if action is A.CALL and before.action is A.KEYWORD_NAMES:
        roles += ("keyword_names",)
    numbered = instruction.op.operand in (Operand.CONSTANT, Operand.NAME, Operand.LOCAL, Operand.CELL)
    operand = flat.operand(instruction) if numbered else effect.detail
    if action in (A.COPY, A.SWAP):
        operand = instruction.arg
    elif action is A.UNPACK:
        operand = tuple(slot.role == "rest" for slot in reversed(effect.pushes))
    elif action is A.LOAD_CONSTANT and operand is AssertionError:
        return [Step(None, "an assert statement", position)]
    steps = [Step(_SAME.get(action, action), operand, position, roles)]
    steps[0].needs += len(effect.peeks)
    if action is A.COMPARE and effect.pushes[0].kind is Kind.BOOL:
        steps.append(Step(A.TRUTH, None, position))
    elif action in (A.LOAD_GLOBAL, A.LOAD_METHOD, A.LOAD_SUPER_METHOD) and len(effect.pushes) == 2:
        # A global's NULL may be for a longer expression that only starts with the global.
        steps.insert(0 if effect.pushes[0].role == "null" else 1, Step(A.PUSH_NULL, None, position))
    return steps


def _bypass(steps: list[Step]) -> None:
    """Link each step past those that do nothing, such as a constant that is popped at once."""

    def past(step: Step) -> Step:
        while True:
            if step.action is A.NOTHING:
                step = step.next
            elif step.action is A.LOAD_CONSTANT and step.next.action is A.POP:
                step = step.next.next
            else:
                return step

    for step in reversed(steps):
        _relink(step, past)
        if step.action is A.BRANCH:
            for truth, (to, keep) in step.edges.items():
                if keep and to.action is A.POP:
                    step.edges[truth] = Edge(past(to.next))


def _relink(step: Step, follow: Callable[[Step], Step]) -> None:
    step.next = follow(step.next)
    if step.action is A.BRANCH:
        step.edges = {truth: Edge(follow(edge.step), edge.keep) for truth, edge in step.edges.items()}
    elif step.action is A.NEXT or step.chains:
        step.target = follow(step.target)


def _fuse(step: Step) -> None:
    """Merge `step` with those after it if together they are one piece of syntax. Those have been fused already."""
    second, third = step.next, step.next.next
    match step.action, step.operand, second.action:
        case A.TRUTH, _, A.BRANCH if not any(edge.keep for edge in second.edges.values()):
            step.become(second)
        case A.TRUTH, _, A.UNARY if second.operand == "not":
            step.become(second)
        case A.COPY, 1, A.BRANCH if not any(edge.keep for edge in second.edges.values()):
            step.become(second)
            step.edges = {truth: Edge(edge.step, True) for truth, edge in second.edges.items()}
        case A.COPY, 1, action if action in STORES and not second.keep:
            step.become(second)
            step.keep = True
        case A.COPY, 1, A.LOAD_CONSTANT if callable(second.operand) and third.next.action is A.BRANCH:
            # `any(generator)` and the like run inline if the name has its usual meaning. The other way is the call.
            step.action, step.next = A.NOTHING, third.next.edges[False].step
        case A.SWAP, 2, A.COPY if second.operand == 2 and third.action is A.COMPARE and third.next.action is A.BRANCH:
            (passed, kept), (failed, keep) = third.next.edges[True], third.next.edges[False]
            if (failed.action, failed.next.action) == (A.SWAP, A.POP) if keep else failed.action is A.POP:
                step.become(third)
                step.chains, step.keep = True, keep
                step.next, step.target = passed.next if kept else passed, failed.next.next if keep else failed.next


def _share_tails(steps: list[Step]) -> None:
    """Undo the optimiser's copying of short runs that end in a return. Copies have the same source positions."""
    shared: dict[Step, Step] = {}
    by_content: dict[object, Step] = {}
    for step in reversed(steps):
        _relink(step, lambda each: shared.get(each, each))
        if step.action is A.RETURN:
            shared[step] = by_content.setdefault(A.RETURN, step)
        elif step.next in shared and step.action not in (A.BRANCH, A.NEXT, None) and not step.chains:
            # A load that was paired with the one before it has that one's position.
            position = None if step.action is A.LOAD_LOCAL else step.position
            operand = literal_key(step.operand) or id(step.operand)
            shared[step] = by_content.setdefault(
                (step.action, operand, step.roles, step.keep, step.next, position), step
            )


def _mark_joins(entry: Step) -> None:
    seen, pending = set(), [entry]
    while pending:
        if (step := pending.pop()) in seen:
            step.is_join = True
        elif step.action is A.BRANCH:
            pending += {edge.step for edge in step.edges.values()}
        elif step.action is not A.RETURN:
            pending += [step.next, step.target] if step.action is A.NEXT or step.chains else [step.next]
        seen.add(step)
