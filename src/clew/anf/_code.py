"""Writing statements, and the lives of temporaries.

Temporaries stand for CPython's operand stack. `live` is that stack: whoever consumes some values takes a mark before
evaluating them, and releases down to the mark afterwards. What an exception would have popped is dropped by a handler
around the whole *region*, a stretch of statements that no exception can leave without reaching that handler first.
"""

import ast
from collections.abc import Callable, Iterator

from clew.anf._nodes import (
    STORE,
    assignment,
    attribute,
    call,
    constant,
    deletion,
    filled,
    load,
    loading,
    make,
    variable,
    variables,
)
from clew.anf._room import FLAT_INDENT

Block = list[ast.stmt]
Arm = Callable[[], object] | None


class Code:
    """The new body of one function, class or module."""

    def __init__(self, names: Iterator[str], cleanup: bool, indent: int) -> None:
        self.block: Block = []
        """Where statements go now."""
        self.live: list[str] = []
        self.temporaries: dict[str, None] = {}
        self.indent = indent
        self.blocks = 1  # Generators and coroutines have an implicit one.
        self.conditions = 0
        """How many calls of `branch` are under way."""
        self._names = names
        self._cleanup = cleanup
        self._region: list[str] = []
        self._guard: tuple[Block, str] | None = None  # In a flat branch: where `if flag:` is written, and the flag.

    def emit(self, statement: ast.stmt) -> None:
        self.block.append(statement)

    def assign(self, name: str, value: ast.expr) -> None:
        self.block.append(assignment([variable(name, value, STORE)], value))

    def assign_to(self, target: ast.expr, value: ast.expr) -> None:
        self.block.append(make(ast.Assign, target, targets=[target], value=value))

    def set_flag(self, name: str, truth: bool, at: ast.AST) -> None:
        self.assign(name, constant(truth, at))

    def call_method(self, owner: str, method: str, argument: ast.expr) -> None:
        mark = self.mark()
        bound_method = self.save(attribute(owner, method, argument), mark)
        self.emit(make(ast.Expr, argument, value=call(bound_method, argument)))
        self.release(mark, argument)

    # Temporaries

    def temporary(self) -> str:
        """Return a new name, which the caller is to bind and delete."""
        name = next(self._names)
        self.temporaries[name] = None
        self._region.append(name)
        return name

    def push(self) -> str:
        """Return a new name, which the caller is to bind and the value's consumer will release."""
        self.live.append(self.temporary())
        return self.live[-1]

    def save(self, value: ast.expr, mark: int) -> ast.Name:
        """Name `value`, which consumes the temporaries above `mark`."""
        name, live = self.temporary(), self.live
        target = variable(name, value, STORE)
        self.block.append(assignment([target], value))
        if len(live) > mark:
            if self._cleanup:
                self.block.append(deletion(live[mark:], target))
            del live[mark:]
        live.append(name)
        return loading(target)

    def drop_on_error(self, names: list[str]) -> None:
        """Have the region's handler delete some of the program's own variables too."""
        self._region += names

    def mark(self) -> int:
        return len(self.live)

    def take(self, mark: int) -> list[str]:
        """Take over the duty to delete the temporaries above `mark`."""
        names = self.live[mark:]
        del self.live[mark:]
        return names

    def release(self, mark: int, at: ast.AST) -> None:
        if names := self.live[mark:]:
            del self.live[mark:]
            if self._cleanup:
                self.block.append(deletion(names, at))

    def delete(self, names: list[str], at: ast.AST) -> None:
        """Delete temporaries that are certainly bound."""
        if names and self._cleanup:
            self.block.append(deletion(names, at))

    def discard(self, names: list[str], at: ast.AST) -> None:
        """Delete temporaries that may be unbound."""
        if names and self._cleanup:
            self.block += _discarding(names, at)

    def leave_with(self, statement: ast.Return, mark: int) -> None:
        """Emit a `return` that consumes the temporaries above `mark`. A traceback may keep the frame alive."""
        if (names := self.take(mark)) and self._cleanup:
            final = [deletion(names, statement)]
            self.emit(make(ast.Try, statement, body=[statement], handlers=[], orelse=[], finalbody=final))
        else:
            self.emit(statement)

    # Structure

    def nested(self, blocks: int = 0, indent: int = 1) -> "_Nested":
        """Return a context in which statements go to a new block."""
        return _Nested(self, blocks, indent)

    def region(self, at: ast.AST) -> "_Region":
        """Return a context that drops the temporaries made within, if an exception leaves it."""
        return _Region(self, at)

    def fork(
        self,
        test: ast.expr,
        mark: int,
        then: Arm,
        otherwise: Arm = None,
        *,
        is_elif: bool = False,
        at: ast.AST | None = None,
    ) -> None:
        """Emit an `if` whose test consumes the temporaries above `mark`."""
        consumed = self.take(mark)
        body = self._arm(then, consumed, test, 1)
        orelse = self._arm(otherwise, consumed, test, 0 if is_elif and not consumed else 1)
        self.emit(make(ast.If, at or test, test=test, body=filled(body, test), orelse=orelse))

    def _arm(self, arm: Arm, consumed: list[str], at: ast.AST, indent: int) -> Block:
        block: Block = [deletion(consumed, at)] if consumed and self._cleanup else []
        if arm:
            outer = self.block, self._guard, self.indent
            self.block, self._guard, self.indent = block, None, self.indent + indent
            arm()
            self.block, self._guard, self.indent = outer
        return block

    def branch(self, test: ast.expr, mark: int, then: Arm, otherwise: Arm = None) -> None:
        """Like `fork`, for the parts of an expression. These can nest without limit, so deep ones are laid out flat."""
        self.conditions += 1
        if self.indent < FLAT_INDENT:
            self.fork(test, mark, then, otherwise)
        else:
            self._flat_branch(test, mark, then, otherwise)
        self.conditions -= 1

    def _flat_branch(self, test: ast.expr, mark: int, then: Arm, otherwise: Arm) -> None:
        """If-conversion: each arm gets a flag that is true just when it runs, and all are tested at one level."""
        outer = self._guard
        level = outer[0] if outer else self.block
        flags = self.temporary(), self.temporary()
        self._write_under(level, None, test)
        for flag in flags:
            self.set_flag(flag, False, test)
        self._write_under(level, outer and outer[1], test)
        self.fork(test, mark, lambda: self.set_flag(flags[0], True, test), lambda: self.set_flag(flags[1], True, test))
        for flag, arm in zip(flags, (then, otherwise), strict=True):
            if arm:
                self._write_under(level, flag, test)
                arm()
        self._write_under(level, None, test)
        self.delete(list(flags), test)
        self._write_under(level, outer and outer[1], test)

    def _write_under(self, level: Block, flag: str | None, at: ast.AST) -> None:
        """Go on at the end of `level`, under `if flag:` if there is a flag."""
        if self._guard:
            self.indent -= 1
            if not self.block:
                level.pop()
        self.block, self._guard = level, None
        if flag:
            self.block, self._guard = [], (level, flag)
            self.indent += 1
            level.append(make(ast.If, at, test=load(flag, at), body=self.block, orelse=[]))


class _Nested:
    __slots__ = ("_blocks", "_code", "_indent", "_outer")

    def __init__(self, code: Code, blocks: int, indent: int) -> None:
        self._code, self._blocks, self._indent = code, blocks, indent

    def __enter__(self) -> Block:
        code = self._code
        self._outer = code.block, code._guard, code.blocks, code.indent
        code.block, code._guard = [], None
        code.blocks += self._blocks
        code.indent += self._indent
        return code.block

    def __exit__(self, *exception: object) -> None:
        code = self._code
        code.block, code._guard, code.blocks, code.indent = self._outer


class _Region(_Nested):
    __slots__ = ("_at", "_names")

    def __init__(self, code: Code, at: ast.AST) -> None:
        self._code, self._blocks, self._indent, self._at = code, 1, 1, at
        self._names, code._region = code._region, []

    def __exit__(self, *exception: object) -> None:
        code, at = self._code, self._at
        body, names, code._region = code.block, code._region, self._names
        code.block, code._guard, code.blocks, code.indent = self._outer
        if names and code._cleanup:
            handler = make(ast.ExceptHandler, at, body=[*_discarding(names[::-1], at), make(ast.Raise, at)])
            code.block.append(make(ast.Try, at, body=body, handlers=[handler], orelse=[], finalbody=[]))
        else:
            code.block += body


def _discarding(names: list[str], at: ast.AST) -> Block:
    deleting = deletion(names, at)
    return [assignment(variables(names, deleting.targets[0], STORE), constant(None, at)), deleting]
