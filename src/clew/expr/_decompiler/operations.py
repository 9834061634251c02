"""The steps that only combine values on the stack."""

from dataclasses import replace
from typing import Any

from clew.bytecode.versions import Action as A
from clew.expr import _forms as f
from clew.expr import _values as n
from clew.expr._decompiler.branches import OPPOSITES
from clew.expr._decompiler.stack import UNREADABLE, Chain, Display, Entry, expression, items_of
from clew.expr._decompiler.steps import Step
from clew.expr._node import Expr

_CONSTRUCTS = {
    "an assignment to an attribute or an item": (A.STORE_ATTRIBUTE, A.STORE_ITEM, A.STORE_SLICE),
    "an assignment statement": (A.STORE_LOCAL, A.STORE_CELL, A.STORE_GLOBAL, A.UNPACK),
    "an augmented assignment or a match statement": (A.COPY,),
    "an expression statement": (A.POP,),
    "a del statement": (A.DELETE_LOCAL, A.DELETE_CELL, A.DELETE_GLOBAL, A.DELETE_ATTRIBUTE, A.DELETE_ITEM),
    "a for statement": (A.NEXT,),
    "an async for": (A.GET_ASYNC_ITERATOR, A.GET_ASYNC_NEXT),
    "a raise statement": (A.RAISE,),
    "a with statement": (A.ENTER_WITH, A.LOAD_SPECIAL_METHOD),
    "an import statement": (A.IMPORT,),
    "a class statement": (A.LOAD_BUILD_CLASS,),
    "a match statement": (A.MATCH_SEQUENCE, A.MATCH_MAPPING, A.MATCH_KEYS, A.MATCH_CLASS, A.LENGTH),
    "a type statement or a type parameter": (A.MAKE_TYPE_OBJECT,),
    "a template string": (A.BUILD_INTERPOLATION, A.BUILD_TEMPLATE),
}
_CONSTRUCT_OF = {action: construct for construct, actions in _CONSTRUCTS.items() for action in actions}
_LARGE_DICT = 16  # The compiler builds a longer display in parts.


def construct_of(step: Step) -> str:
    """Name the piece of syntax behind a step that cannot be read."""
    if step.action is A.COPY and step.next.action is A.LOAD_SPECIAL_METHOD:
        step = step.next
    return _CONSTRUCT_OF.get(step.action, UNREADABLE) if step.action else str(step.operand)


def take(stack: list[Entry], count: int, step: Step) -> list[Entry]:
    """Pop `count` entries, and return them in stack order."""
    if count > len(stack):
        raise step.refuse(UNREADABLE)
    taken = stack[len(stack) - count :]
    del stack[len(stack) - count :]
    return taken


def operands(stack: list[Entry], step: Step, count: int | None = None) -> list[Expr]:
    """Pop the expressions that `step` takes."""
    entries = take(stack, len(step.roles) if count is None else count, step)
    return [expression(entry, step) for entry in entries if entry]


def operate(step: Step, stack: list[Entry]) -> Step:
    """Carry out one step, and return the next."""
    match step.action:
        case A.COMPARE:
            return _compare(step, stack)
        case A.PUSH_NULL:
            stack.append(None)
        case A.SWAP:
            entries = take(stack, step.operand, step)
            entries[0], entries[-1] = entries[-1], entries[0]
            stack += entries
        case A.APPEND | A.EXTEND | A.ADD_ENTRY | A.UPDATE:
            added = operands(stack, step)
            if not stack or not isinstance(stack[-1], Display):
                raise step.refuse(UNREADABLE)
            stack[-1].items += _additions(step, added, stack[-1])
        case A.BUILD_LIST | A.BUILD_SET:
            stack.append(
                Display("list" if step.action is A.BUILD_LIST else "set", operands(stack, step), step.position)
            )
        case A.BUILD_DICT:
            parts = operands(stack, step)
            keyed = step.roles[-1:] == ("keys",)
            keys, values = (items_of(parts[-1]) or [], parts[:-1]) if keyed else (parts[::2], parts[1::2])
            stack.append(Display("dict", list(map(n.Pair, keys, values)), step.position))
        case _ if step.action in _CONSTRUCT_OF:
            raise step.refuse(construct_of(step))
        case _:
            count = 1 if step.action is A.TRUTH else None
            stack.append(replace(_combine(step, operands(stack, step, count)), position=step.position))
    return step.next


def _combine(step: Step, parts: list[Expr]) -> Expr:
    match step.action, parts:
        case A.LOAD_ATTRIBUTE, [owner]:
            return n.Attribute(owner, step.operand)
        case A.LOAD_SUPER_ATTRIBUTE, [function, *arguments]:
            return n.Attribute(n.Call(function, arguments), step.operand)
        case A.LOAD_ITEM, [container, key]:
            return n.Item(container, key)
        case A.LOAD_SLICE, [container, start, stop]:
            return n.Item(container, n.Slice(start, stop))
        case A.BUILD_SLICE, _:
            return n.Slice(*parts)
        case A.UNARY, [operand]:
            return n.Unary(step.operand, operand)
        case A.TRUTH, [operand]:
            return n.Unary("not", n.Unary("not", operand))
        case A.BINARY, [left, right]:
            return n.Binary(step.operand, left, right)
        case A.BUILD_TUPLE, _:
            return n.Tuple(parts)
        case A.LIST_TO_TUPLE, [n.List(items)]:
            return n.Tuple(items)
        case A.CONVERT, [value]:
            return _Converted([n.Formatted(value, step.operand)])
        case A.FORMAT, [value, *spec]:
            field = value.parts[0] if isinstance(value, _Converted) else n.Formatted(value, step.operand or "")
            assert isinstance(field, n.Formatted)
            return n.FString([replace(field, spec=spec[0] if spec else None, position=step.position)])
        case A.BUILD_STRING, _:
            pieces: list[Any] = [part.parts if isinstance(part, n.FString) else [part] for part in parts]
            return n.FString([piece for group in pieces for piece in group])
        case A.CALL, [function, *arguments]:
            return _call(function, arguments, "keyword_names" in step.roles)
        case A.CALL_UNPACKED, [function, arguments, *keywords]:
            return _call_unpacked(function, arguments, keywords)
        case A.YIELD, [value]:
            return f.Yield(value)
        case A.GET_DELEGATE, [value]:
            return f.YieldFrom(value)
        case A.GET_AWAITABLE, [value]:
            return f.Await(value)
    raise step.refuse(construct_of(step))


class _Converted(n.FString):
    """A field of an f-string after its conversion, and before its spec."""


def _call(function: Expr, arguments: list[Expr], has_names: bool) -> n.Call:
    names = (items_of(arguments.pop()) or []) if has_names else []
    split = len(arguments) - len(names)
    keywords = [n.Keyword(name.value, value) for name, value in zip(names, arguments[split:], strict=True)]
    return n.Call(function, arguments[:split], keywords)


def _call_unpacked(function: Expr, arguments: Expr, keywords: list[Expr]) -> n.Call:
    positional = items_of(arguments)
    # A lone starred argument is iterated over after the keywords are evaluated, so `f(*(*a,))` is not `f(*a)`.
    if positional is None or (len(positional) == 1 and isinstance(positional[0], n.Starred)):
        positional = [n.Starred(arguments)]
    named: list[n.Keyword | n.DoubleStarred] = []
    seen = set()
    for mapping in keywords:
        for item in mapping.items if isinstance(mapping, n.Dict) else [n.DoubleStarred(mapping)]:
            match item:
                case n.Pair(n.Constant(str(name)), value) if name not in seen:
                    seen.add(name)
                    named.append(n.Keyword(name, value))
                case _:
                    named.append(item if isinstance(item, n.DoubleStarred) else n.DoubleStarred(n.Dict([item])))
    return n.Call(function, positional, named)


def element(step: Step, added: list[Expr]) -> Any:
    """Return the item of a display, or the element of a comprehension, that a step adds."""
    match step.action:
        case A.EXTEND:
            return n.Starred(*added)
        case A.UPDATE:
            return n.DoubleStarred(*added)
        case A.ADD_ENTRY:
            return n.Pair(*added)
    return added[0]


def _additions(step: Step, added: list[Expr], display: Display) -> list[Any]:
    """Return the items that a step adds, seeing through the collections that the compiler makes on the way."""
    match step.action, added[0]:
        case A.EXTEND, n.Constant(tuple() | frozenset() as values) if not display.items and len(values) > 2:
            if isinstance(values, tuple) == (display.kind == "list"):
                return [n.Constant(value, position=step.position) for value in values]
        case A.UPDATE, n.Dict(items) if items and display.items and all(isinstance(item, n.Pair) for item in items):
            starts_a_run = isinstance(display.items[-1], n.DoubleStarred) or len(display.items) >= _LARGE_DICT
            keys = {item.key for item in items if isinstance(item, n.Pair) and _is_name(item.key)}
            if starts_a_run and (step.operand != "keywords" or len(keys) == len(items)):
                return list(items)
    return [element(step, added)]


def _is_name(key: Expr) -> bool:
    return isinstance(key, n.Constant) and isinstance(key.value, str)


def _compare(step: Step, stack: list[Entry]) -> Step:
    left, right = take(stack, 2, step)
    chain = left if isinstance(left, Chain) else Chain([expression(left, step)], [], step)
    chain.operands.append(expression(right, step))
    chain.operators.append(step.operand)
    if step.chains:
        stack.append(chain)
        return step.next
    following, inverted = _end_chain(step, chain.link) if chain is left else (step.next, False)
    if inverted:
        chain.operators[-1] = OPPOSITES[step.operand]
    result = n.Compare(chain.operands[0], chain.operators, chain.operands[1:], position=step.position)
    stack.append(n.Unary("not", result) if inverted and not chain.link.keep else result)
    return following


def _end_chain(last: Step, link: Step) -> tuple[Step, bool]:
    """Return the step after a chain, and whether the optimiser has inverted its last comparison to absorb a `not`.

    The way out of the first link, which the optimiser leaves alone, tells both.
    """
    if link.keep:
        return link.target, last.operand in OPPOSITES and _is_negated(last.next) != _is_negated(link.target)
    branch = last.next
    if branch.action is A.BRANCH:
        if last.operand != "is" or branch.edges[False].step is link.target:
            return branch, False
        if branch.edges[True].step is link.target:
            return branch, True
    raise last.refuse(UNREADABLE)


def _is_negated(step: Step) -> bool:
    negated = False
    while step.action is A.TRUTH or (step.action is A.UNARY and step.operand == "not"):
        negated ^= step.action is A.UNARY
        step = step.next
    return negated
