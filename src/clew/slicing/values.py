"""Find the value of a node among those that the run noted."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clew.bytecode.versions import Action
from clew.slicing.sites import CALLS, COPYING, LOADS, STORES, Operation, Sites
from clew.tracing import Node
from clew.tracing.recording.tape import Tape
from clew.tracing.recording.values import CODE, RAISED, Sketch, Values

_HANDING_ON = frozenset((Action.RETURN, Action.YIELD))
_DELIVERING = STORES | _HANDING_ON | {Action.APPEND}
_GATHERING = CALLS | {Action.FORMAT, Action.BUILD_TUPLE, Action.BUILD_LIST, Action.BUILD_DICT}
_VARIABLES = LOADS - {Action.LOAD_ATTRIBUTE}
_TESTS = frozenset((Action.COMPARE, Action.CONTAINS, Action.IS))
_LONGEST_WAY = 64


class Value(NamedTuple):
    """A number, a bool, None, a short string, a `Sketch` or `Hidden`."""

    expression: str
    """The source of what had the value, or nothing if it was returned or yielded, or is an f-string."""
    value: object


class Holdings:
    """A store, a return and a branch have no value of their own: theirs is that of the node which they were given."""

    def __init__(self, tape: Tape, values: Values, sites: Sites) -> None:
        self._tape, self._values, self._sites = tape, values, sites

    def _last(self, node: Node) -> Operation | None:
        return next(reversed(self._sites.operations(self._tape.at(node).site)), None)

    def _noted_at(self, node: Node) -> Node:
        """Return the node that would have the value which this one computed, stored or handed on."""
        node = self._tape.originals.get(node, node)
        operation = self._last(node)
        if not operation or self._values.at(node):
            return node
        if operation.action is Action.STORE_ITEM:
            return next(
                (each for each in self._inputs(node) if not self._tape.at(each).site and self._values.at(each)), 0
            )
        if operation.action in _DELIVERING | {Action.BRANCH, Action.TRUTH}:
            return next(iter(self._inputs(node)), 0)
        return node

    def _inputs(self, node: Node) -> list[Node]:
        """Return the data of a step, which may be several nodes of which each continues the one before."""
        site, _, data = self._tape.at(node)
        found = list(data)
        while data and self._tape.at(data[0]).site == site:
            found[:1] = data = self._tape.at(data[0]).data
        return found

    def of(self, node: Node) -> tuple[object] | None:
        """Return what a node held. Copies are seen through, so an object may be as it was some time before."""
        for _ in range(_LONGEST_WAY):
            if found := self._values.at(noted := self._noted_at(node)):
                return found
            site, _, data = self._tape.at(noted)
            operations = self._sites.operations(site)
            if [each.action for each in operations] == [Action.LOAD_CONSTANT]:
                return _literal(self._sites.text(operations[0]))
            if len(data) != 1 or not all(each.action in COPYING for each in operations):
                break
            node = data[0]
        return None

    def contents(self, node: Node) -> Node | None:
        """Return what had written all that a node's object held, if that was noted."""
        return self._values.contents(self._noted_at(node))

    def handed_on(self, execution: Sequence[Node]) -> Iterator[Node]:
        """Yield the nodes of the values that a line stored, returned, passed to a call or put in a container."""
        operations = {node: operation for node in execution if (operation := self._last(node))}
        calls = {each for each in operations.values() if each.action in CALLS}
        users: dict[Node, set[Action]] = {node: set() for node in operations}
        for node, operation in operations.items():
            for each in users.keys() & self._inputs(node):
                users[each].add(operation.action)
        for node, operation in operations.items():
            is_handed = not users[node] or users[node] & _GATHERING  # a traced call's arguments go straight to it
            noted = self._noted_at(node) if is_handed or operation.action in _DELIVERING else 0
            if noted and self._values.at(noted):
                yield noted
            elif is_handed and operation.action in _VARIABLES and any(_takes(call, operation) for call in calls):
                yield node

    def is_code(self, node: Node) -> bool:
        return self.of(node) == (CODE,)

    def shown(self, node: Node) -> Value | None:
        """Return what a node computed, stored, returned or tested."""
        operation, noted = self._last(node), self._noted_at(node)
        if not operation or (operation.is_discarded and operation.action in CALLS):
            return None
        found = self._values.at(noted) or self._unchanging(noted)
        if operation.action in (Action.BRANCH, Action.TRUTH):  # it has the position of its whole test or statement
            operation = self._last(self._sited(noted))
        if not (found and operation) or found in ((CODE,), (RAISED,)):
            return None
        return Value("" if operation.action in _HANDING_ON else self._sites.text(operation), *found)

    def _unchanging(self, node: Node) -> tuple[object] | None:
        found = self.of(node) if node else None
        return None if found and isinstance(found[0], Sketch) and not found[0].is_immutable else found

    def _sited(self, node: Node) -> Node:
        site, _, data = self._tape.at(node)
        return data[0] if not site and len(data) == 1 else node

    def operands(self, node: Node) -> list[Value]:
        """Return the values that a comparison compared, or that a branch's or a store's comparison did."""
        test = self._sited(self._noted_at(node))
        operation = self._last(test)
        return self.arguments(test) if operation and operation.action in _TESTS else []

    def arguments(self, node: Node) -> list[Value]:
        """Return the values that a call or an operator was given, where those are known for sure."""
        operation = self._last(node)
        inner = [
            each for each in self._inputs(node) if operation and (own := self._last(each)) and operation.holds(own)
        ]
        shown = filter(None, map(self.shown, inner))
        return [Value("", value) if text.startswith(('f"', "f'")) else Value(text, value) for text, value in shown]

    def has_raised(self, node: Node) -> bool:
        """Whether this is the join by which an exception left a function."""
        return self._values.at(node) == (RAISED,)


def _takes(call: Operation, other: Operation) -> bool:
    """Whether the other is in a call's arguments. What is called begins where the call does."""
    return call.holds(other) and other.extents[0].start != call.extents[0].start


def _literal(text: str) -> tuple[object] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return (value,) if value is None or type(value) in (int, float, bool, str) else (Sketch(text, True),)
