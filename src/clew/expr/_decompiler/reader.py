"""Reading one code object: its names, its comprehensions and the functions within it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import CellType, CodeType
from typing import Any

from clew.bytecode import CompilerFlags
from clew.bytecode.versions import Action as A
from clew.expr import _forms as f
from clew.expr import _values as n
from clew.expr._decompiler.branches import Paths
from clew.expr._decompiler.operations import construct_of, element, operands, operate, take
from clew.expr._decompiler.stack import UNREADABLE, Code, Display, Entry, Saved, expression, folded_constant, items_of
from clew.expr._decompiler.steps import STORES, Step, read_steps
from clew.expr._node import Expr, Position

_ADDITIONS = (A.APPEND, A.EXTEND, A.ADD_ENTRY, A.UPDATE)
_GENERATORS = CompilerFlags.GENERATOR | CompilerFlags.ASYNC_GENERATOR
_ASYNCHRONOUS = CompilerFlags.COROUTINE | CompilerFlags.ASYNC_GENERATOR


def with_defaults(function: f.Function, positional: Sequence[Expr], by_name: Mapping[str, Expr]) -> f.Function:
    """Give defaults to the last positional parameters, and to keyword-only ones."""
    names = [each.name for each in function.parameters if each.kind in ("positional_only", "ordinary")]
    defaults = dict(zip(reversed(names), reversed(positional), strict=False))
    defaults |= {
        each.name: by_name[each.name]
        for each in function.parameters
        if each.kind == "keyword_only" and each.name in by_name
    }
    parameters = [replace(each, default=defaults.get(each.name, each.default)) for each in function.parameters]
    return replace(function, parameters=parameters)


def _parameters(code: CodeType) -> list[f.Parameter]:
    names = iter(code.co_varnames)

    def named(kind: f.ParameterKind, count: int) -> list[f.Parameter]:
        return [f.Parameter(next(names), kind=kind) for _ in range(count)]

    positional = named("positional_only", code.co_posonlyargcount)
    positional += named("ordinary", code.co_argcount - code.co_posonlyargcount)
    keyword_only = named("keyword_only", code.co_kwonlyargcount)
    positional += named("var_positional", bool(code.co_flags & CompilerFlags.VARARGS))
    return positional + keyword_only + named("var_keyword", bool(code.co_flags & CompilerFlags.VARKEYWORDS))


class Reader:
    """Reads a code object whose free variables are those of `outer`: other code, or the host's cells by name."""

    def __init__(self, code: CodeType, namespace: dict[str, Any], outer: "Reader | Mapping[str, CellType]") -> None:
        self._code = code
        self._namespace = namespace
        self._outer = outer
        self._iterable: Entry = None  # A comprehension's one argument.
        self._hidden = Counter[str]()  # The names that an inlined comprehension has for its own just now.
        self._loaded: set[str] = set()
        self._stored: set[str] = set()
        self._yields = False

    def function(self) -> f.Function:
        """Return the tree of a function's code, with no defaults."""
        code, parameters = self._code, _parameters(self._code)
        body = self._body([])
        # Code that the compiler dropped as unreachable can still make a name local, or the function a generator.
        unbound = self._loaded - self._stored - {parameter.name for parameter in parameters}
        dropped: list[Expr] = [f.Define(n.Variable(name), n.NONE) for name in sorted(unbound)]
        dropped += [f.Yield()] if code.co_flags & _GENERATORS and not self._yields else []
        if dropped:
            body = f.If(n.Constant(False), f.Block(dropped), body)
        position = Position(code.co_firstlineno, file=code.co_filename)
        return f.Function(parameters, body, code.co_name, None, bool(code.co_flags & _ASYNCHRONOUS), position=position)

    def _body(self, stack: list[Entry]) -> Expr:
        start, results = read_steps(self._code), 1 + len(stack)
        conditions, arm = Paths(start, stack).follow(lambda step, stack: self._advance(step, stack, in_loop=False))
        if conditions or not arm or len(arm.stack) != results:
            raise start.refuse(UNREADABLE)
        return expression(arm.stack[0], arm.step)

    def _variable(self, name: str, position: Position, storing: bool = False) -> n.Variable | n.Cell:
        owner = self
        while not owner._hidden[name]:
            if name not in owner._code.co_freevars:
                (owner._stored if storing else owner._loaded).add(name)
                break
            if not isinstance(owner._outer, Reader):
                return n.Cell(owner._outer[name], name, position=position)
            owner = owner._outer
        return n.Variable(name, position=position)

    def _advance(self, step: Step, stack: list[Entry], in_loop: bool) -> Step | None:
        """Carry out one step and return the next; or None if it ends the function, or a clause of a comprehension."""
        action, position = step.action, step.position
        if self._ends_clause(step, stack) if in_loop else action is A.RETURN:
            return None
        if action is A.LOAD_CONSTANT:
            constant = step.operand
            stack.append(Code(constant) if isinstance(constant, CodeType) else folded_constant(constant, position))
        elif action is A.LOAD_LOCAL:
            stack.append(self._iterable if step.operand == ".0" else self._variable(step.operand, position))
        elif action is A.LOAD_GLOBAL:
            stack.append(n.Global(step.operand, self._namespace, position=position))
        elif action is A.SAVE_LOCAL:
            self._hidden[step.operand] += 1
            stack.append(Saved(step.operand))
        elif action in STORES and stack and isinstance(stack[-1], Saved):
            self._hidden[step.operand] -= 1
            stack.pop()
        elif action in STORES and step.keep:
            target = self._stored_to(step)
            form = f.Define if isinstance(target, n.Variable) else f.Assign
            stack.append(form(target, *operands(stack, step), position=position))
        elif action is A.NEXT and len(stack) > 1:
            return self._comprehension(step, stack)
        elif action in (A.MAKE_FUNCTION, A.SET_FUNCTION_ATTRIBUTE):
            stack.append(
                self._make_function(step, dict(zip(step.roles, take(stack, len(step.roles), step), strict=True)))
            )
        elif action is A.CALL and len(step.roles) == 2:
            return self._call_without_arguments(step, stack)
        else:
            self._yields |= action in (A.YIELD, A.GET_DELEGATE)
            return operate(step, stack)
        return step.next

    def _stored_to(self, step: Step) -> f.Target:
        if step.action is A.STORE_GLOBAL:
            return n.Global(step.operand, self._namespace, position=step.position)
        return self._variable(step.operand, step.position, storing=True)

    # Functions

    def _make_function(self, step: Step, parts: dict[str, Entry]) -> Entry:
        """Make a function or set one of its attributes. Its closure can be ignored, as the names say the same."""
        function = parts.get("code") or parts["function"]
        if isinstance(function, Code):
            if function.code.co_varnames[:1] == (".0",):
                return function
            if function.code.co_name != "<lambda>":
                raise step.refuse("a def statement")
            function = Reader(function.code, self._namespace, self).function()
        positional = items_of(expression(parts.get("defaults", n.Tuple()), step))
        keywords = expression(parts.get("keyword_defaults", n.Dict()), step)
        if not isinstance(function, f.Function) or positional is None or not isinstance(keywords, n.Dict):
            raise step.refuse(UNREADABLE)
        pairs: Sequence[Any] = keywords.items
        return with_defaults(function, positional, {pair.key.value: pair.value for pair in pairs})

    def _call_without_arguments(self, step: Step, stack: list[Entry]) -> Step:
        code = self._code
        match list(filter(None, stack[-2:])):
            case [Code(inner), iterable]:
                reader = Reader(inner, self._namespace, self)
                reader._iterable = iterable
                generator = Display("generator", [], step.position)
                stack[-2:] = [reader._body([generator] if inner.co_flags & _GENERATORS else [])]
                # Where a list comprehension is a function, an await in it makes its caller await that.
                return step.next.next if inner.co_flags & CompilerFlags.COROUTINE else step.next
            case [n.Global("super") as function] if "__class__" in code.co_freevars and code.co_argcount:
                # It would look in the frame for these, and the tree may be compiled into any frame.
                implied = [self._variable(name, step.position) for name in ("__class__", code.co_varnames[0])]
                stack[-2:] = [n.Call(function, implied, position=step.position)]
                return step.next
        return operate(step, stack)

    # Comprehensions

    def _comprehension(self, loop: Step, stack: list[Entry]) -> Step:
        """Read the comprehension whose first loop this is."""
        display, source = take(stack, 2, loop)
        if not isinstance(display, Display) or display.items:
            raise loop.refuse(construct_of(loop))
        after = loop.target
        clauses = []
        target, step = self._target(loop.next)
        iterable = expression(source, loop)
        while True:
            conditions, arm = Paths(step, [], loop).follow(lambda step, stack: self._advance(step, stack, in_loop=True))
            clauses.append(f.Clause(target, iterable, conditions))
            if not arm:
                result = n.Pair(n.NONE, n.NONE) if display.kind == "dict" else n.NONE
                break
            if arm.step.action in (A.YIELD, *_ADDITIONS):
                result = element(arm.step, operands(arm.stack, arm.step))
                break
            if arm.step.action is A.NEXT:
                loop, iterable = arm.step, expression(arm.stack[0], arm.step)
                target, step = self._target(loop.next)
            else:
                target, iterable, step = self._single_pass(arm.step, arm.stack)
        stack.append(f.Comprehension(display.kind, result, clauses, position=display.position))
        return after

    def _ends_clause(self, step: Step, stack: list[Entry]) -> bool:
        if step.action in STORES:
            return not step.keep and not (stack and isinstance(stack[-1], Saved))
        if step.action is A.SWAP:
            restores = any(isinstance(entry, Saved) for entry in stack[-step.operand :])
            return not restores and step.next.action is not A.NEXT
        if step.action in (A.NEXT, *_ADDITIONS):
            return len(stack) == (len(step.roles) or 1)
        return step.action in (A.YIELD, A.UNPACK, A.POP)

    def _target(self, step: Step) -> tuple[f.Target, Step]:
        """Read the steps that store one value."""
        if step.action in STORES:
            return self._stored_to(step), step.next
        if step.action is A.POP:
            # The optimiser has dropped a store that the next one overwrites.
            return self._target(step.next)[0], step.next
        if step.action is not A.UNPACK:
            raise step.refuse("a comprehension whose target is an attribute or an item")
        items: list[Expr | n.Starred] = []
        stars, step = step.operand, step.next
        for starred in stars:
            item, step = self._target(step)
            items.append(n.Starred(item) if starred else item)
        return n.Tuple(items), step

    def _single_pass(self, step: Step, stack: list[Entry]) -> tuple[f.Target, Expr, Step]:
        """Read `for target in [value]`, which compiles to a plain assignment, perhaps of a tuple's items."""
        slots = list(range(len(stack)))
        targets = {}
        while slots:
            if step.action is A.SWAP:
                slots[-1], slots[-step.operand] = slots[-step.operand], slots[-1]
                step = step.next
            elif isinstance(entry := stack[slot := slots.pop()], Saved):
                self._hidden[entry.name] -= 1
                step = step.next
            else:
                targets[slot], step = self._target(step)
        order = sorted(targets)
        values = n.Tuple([expression(stack[slot], step) for slot in order])
        if len(order) == 1:
            return targets[order[0]], values, step
        return n.Tuple([targets[slot] for slot in order]), n.Tuple([values]), step
