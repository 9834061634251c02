"""Folding branches back into `and`, `or` and conditional expressions.

The paths through a piece of code form a tree of arms. An arm runs until it meets a test, and each way out of the test
starts a new arm. Whichever is furthest behind always moves next, so an operand is complete before the code after it is
read. An arm folds into its parent when their ways out agree:

    a --true--> b          a --true--> b --> X, Y
    a, b --false--> X      a --false-> c --> X, Y
    is `a and b`           is `b if a else c`

A plain value counts as a test whose two ways out both keep the value and lead to one place. Working from the ways out,
rather than from patterns of instructions, makes it irrelevant how far the optimiser has threaded the jumps.
"""

from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count

from clew.bytecode.versions import Action as A
from clew.expr import _values as n
from clew.expr._decompiler.stack import UNREADABLE, Display, Entry, expression
from clew.expr._decompiler.steps import Edge, Step
from clew.expr._forms import Define, If
from clew.expr._node import Expr

Exits = dict[bool, Edge | None]
"""The way out for each truth, or None if that truth cannot occur."""

OPPOSITES: dict[str, n.Comparison] = {"is": "is not", "is not": "is", "in": "not in", "not in": "in"}
_MOST_VISITS = 1000
"""How many arms may start at one step. A compiler's code needs one, or a few; other code can need 2 ** n."""


def _negation_cost(test: Expr) -> int:
    match test:
        case n.Unary("not"):
            return -1
        case n.Compare(operators=[operator]) if operator in OPPOSITES:
            return 0
        case n.And(operands) | n.Or(operands):
            return min(1, sum(map(_negation_cost, operands)))
    return 1


def negate(test: Expr) -> Expr:
    """Return something with the opposite truth, and as few `not`s as may be."""
    match test:
        case n.Unary("not", operand):
            return operand
        case n.Compare(operators=[operator]) if operator in OPPOSITES:
            return replace(test, operators=[OPPOSITES[operator]])
        case n.And(operands) | n.Or(operands) if _negation_cost(test) < 1:
            dual = n.Or if isinstance(test, n.And) else n.And
            return dual([negate(operand) for operand in operands], position=test.position)
    return n.Unary("not", test, position=test.position)


class Arm:
    """A path from one way out of a test. It has a stack of its own, on top of its parent's."""

    def __init__(self, step: Step, stack: list[Entry], parent: "Arm | None" = None, side: bool = True) -> None:
        self.start = self.step = step
        self.stack = stack
        self.parent = parent
        self.side = side
        self.test: Expr | None = None
        self.exits: Exits = {}
        self.children: dict[bool, Arm] = {}
        self.junction: Expr | None = None
        """The last `and` or `or` folded here. If that is still the test, the next one can extend it."""
        self.folded = False

    def ways_out(self) -> Exits | None:
        """Return its ways out, if it is nothing but one expression."""
        if self.test:
            return None if self.stack or self.children else self.exits
        if len(self.stack) == 1 and isinstance(self.stack[0], Expr | Display):
            return dict.fromkeys((True, False), Edge(self.step, True))
        return None

    def expression(self) -> Expr:
        return self.test or expression(self.stack[0], self.step)


def _unify(first: Exits, second: Exits) -> Exits | None:
    if any(first[truth] and second[truth] and first[truth] != second[truth] for truth in first):
        return None
    return {truth: first[truth] or second[truth] for truth in first}


class Paths:
    """The arms of a function's body, or of a loop's. `loop` is the step that starts the loop's next pass."""

    def __init__(self, start: Step, stack: list[Entry], loop: Step | None = None) -> None:
        self._root = Arm(start, stack)
        self._loop = loop
        self._queue: list[tuple[int, int, Arm, bool | None]] = []
        self._tickets = count()
        self._visits: dict[Step, int] = {}
        self._schedule(self._root)

    def follow(self, advance: Callable[[Step, list[Entry]], Step | None]) -> tuple[list[Expr], Arm | None]:
        """Move the arms on until `advance` gives no next step. Return the conditions for getting there, and that arm.

        If every path goes back to `loop` instead, there is no arm, and the conditions end with False.
        """
        while self._queue:
            index, _, arm, side = heappop(self._queue)
            if arm.folded:
                continue
            if side is not None:
                if arm.test and side not in arm.children and (edge := arm.exits[side]) and edge.step.index == index:
                    self._take(arm, side, edge)
            elif not arm.test and arm.step.index == index:
                step = arm.step
                if step.needs > len(arm.stack) and arm.parent and not arm.parent.exits[not arm.side]:
                    arm = self._absorb(arm, arm.parent)
                elif step.action is A.BRANCH:
                    if not arm.stack:
                        raise step.refuse(UNREADABLE)
                    self._settle(arm, expression(arm.stack.pop(), step), {**step.edges})
                elif following := advance(step, arm.stack):
                    arm.step = following
                else:
                    return self._conditions(arm), arm
                self._fold(arm)
        if self._root.children:
            raise self._root.step.refuse(UNREADABLE)
        return [*filter(None, [self._root.test]), n.Constant(False)], None

    def _conditions(self, arm: Arm) -> list[Expr]:
        conditions = []
        while parent := arm.parent:
            other = parent.exits[not arm.side]
            if parent.stack or not parent.test or (other and other.step is not self._loop):
                raise arm.step.refuse(UNREADABLE)
            conditions.append(parent.test if arm.side else negate(parent.test))
            arm = parent
        return conditions[::-1]

    def _schedule(self, arm: Arm) -> None:
        places = [(side, edge.step) for side, edge in arm.exits.items() if edge] if arm.test else [(None, arm.step)]
        for side, step in places:
            if step is not self._loop:
                heappush(self._queue, (step.index, next(self._tickets), arm, side))

    def _take(self, arm: Arm, side: bool, edge: Edge) -> None:
        """Follow one way out of a test."""
        assert arm.test
        step = edge.step
        self._visits[step] = self._visits.get(step, 0) + 1
        if self._visits[step] > _MOST_VISITS:
            raise step.refuse("branches as tangled as these")
        stack: list[Entry] = []
        if edge.keep:
            # The optimiser has worked the next operation into some paths only, so this one needs its own copy.
            kept = n.Variable(f".kept{step.index}")
            arm.test, arm.exits[side], stack = Define(kept, arm.test), Edge(step), [kept]
        arm.children[side] = Arm(step, stack, arm, side)
        self._fold(arm.children[side])

    def _absorb(self, arm: Arm, parent: Arm) -> Arm:
        """Let `parent`, whose test can go only one way, take over from an arm that needs what lies beneath it."""
        first = next((i for i, entry in enumerate(arm.stack) if isinstance(entry, Expr | Display)), None)
        if first is None or not parent.test:
            raise arm.step.refuse(UNREADABLE)
        arm.stack[first] = (n.And if arm.side else n.Or)([parent.test, expression(arm.stack[first], arm.step)])
        parent.stack += arm.stack
        parent.test, parent.step, parent.children, arm.folded = None, arm.step, {}, True
        return parent

    def _settle(self, arm: Arm, result: Expr, exits: Exits) -> None:
        """Make `result` the arm's test, or its top value if nothing depends on its truth."""
        arm.children, arm.test, arm.exits = {}, result, exits
        if (edge := exits[True]) and edge == exits[False]:
            if edge.keep:
                arm.stack.append(result)
                arm.test, arm.step, arm.junction = None, edge.step, None
            else:
                arm.test, arm.exits = n.Or([result, n.Constant(True)]), {True: edge, False: None}

    def _fold(self, arm: Arm) -> None:
        """Fold `arm` into its parent, that into its own and so on, as far as they go; and queue what is left."""
        while (parent := arm.parent) and (exits := arm.ways_out()):
            sibling = parent.children.get(not arm.side)
            merged = self._conditional(parent, arm, sibling) if sibling else self._junction(parent, arm, exits)
            if not merged:
                break
            for child in parent.children.values():
                child.folded = True
            self._settle(parent, *merged)
            arm = parent
        self._schedule(arm)

    def _junction(self, parent: Arm, arm: Arm, exits: Exits) -> tuple[Expr, Exits] | None:
        assert parent.test
        other = parent.exits[not arm.side]
        if not (other or arm.test or arm.step.is_join):
            return None  # Nothing says that the operand ends here.
        # `decisive` is the truth for which the left operand alone decides: False for `and`, True for `or`.
        for decisive in (not arm.side, arm.side)[: 1 if other and other.keep else 2]:
            if merged := _unify(exits, {decisive: other, not decisive: None}):
                kind = n.Or if decisive else n.And
                left = negate(parent.test) if decisive is arm.side else parent.test
                operands = left.operands if isinstance(left, kind) and parent.test is parent.junction else [left]
                parent.junction = kind([*operands, arm.expression()], position=left.position)
                return parent.junction, merged
        return None

    def _conditional(self, parent: Arm, *arms: Arm) -> tuple[Expr, Exits] | None:
        assert parent.test
        first, second = sorted(arms, key=lambda arm: arm.start.index)
        if not (exits := first.ways_out()) or not (others := second.ways_out()):
            return None
        if merged := _unify(exits, others):
            otherwise = second.expression()
        elif not any(edge and edge.keep for edge in others.values()) and (
            merged := _unify(exits, {True: others[False], False: others[True]})
        ):
            otherwise = negate(second.expression())
        else:
            return None
        test = parent.test if first.side else negate(parent.test)
        return If(test, first.expression(), otherwise, position=test.position), merged
