"""Conditionals, loops, `try` and `with`, laid out as CPython's compiler lays them out."""

from collections.abc import Iterator
from contextlib import contextmanager

from clew.bytecode.builder._blocks import Block, Blocks, Exit, Label
from clew.bytecode.builder._jumps import MARK
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.fragment import misuse
from clew.bytecode.versions import OPS, VERSION

ITERATOR_SLOTS = len(OPS["FOR_ITER"].effect().peeks)
_RECEIVER_SLOTS = len(OPS["SEND"].effect().peeks)
_EXIT_SLOTS = len(OPS["WITH_EXCEPT_START"].effect().peeks) - 3

MOST_COPIES = 4096
"""How often one `finally` clause may be emitted. Each that it is nested in at least doubles the number."""


def new_handler(depth: int, lasti: bool = False) -> Handler:
    """Return a handler whose target is a new mark."""
    return Handler(Instruction(MARK), depth, lasti)


class _Forked(Block):
    """A construct that may have an `else_`."""

    def __init__(self, name: str, base: int, floor: int, outer: Handler | None) -> None:
        super().__init__(name, base, floor, outer)
        self.otherwise, self.end = Label(self.region), Label(None)
        self.has_else = False


class _Loop(_Forked):
    def __init__(self, base: int, floor: int, outer: Handler | None) -> None:
        super().__init__("loop", base, floor, outer)
        self.start, self.otherwise = Label(None), Label(self.region, base)
        self.ending: str | None = None
        """The idiom that disposes of an exhausted iterator, whose code starts at `exhausted`."""
        self.exhausted = Instruction(MARK)
        self.received: Instruction | None = None


class _Try(_Forked):
    def __init__(self, base: int, outer: Handler | None) -> None:
        super().__init__("try", base, base, outer)
        self.exits = {}
        self.to_except, self.to_finally = new_handler(base), new_handler(base)
        self.clause: Block | None = None
        self.next_clause = Label(None)
        self.restore = new_handler(base + 1, lasti=True)
        self.has_except = self.has_finally = False


class Control(Blocks):
    """The structured constructs. Each is a `with` block, which the clause methods such as `else_` divide."""

    def __init__(self, flat: FlatCode) -> None:
        super().__init__(flat)
        self._awaits = False
        self._copies = 1
        self._loops: list[_Loop] = []
        # Each handler that turned out to have no code, and the one that stands in for it. Inner ones come first.
        self._stand_ins: dict[Handler | None, Handler | None] = {}

    @contextmanager
    def if_(self) -> Iterator[None]:
        """`condition --`, and run the body if it is true. Both arms must leave the stack equally deep."""
        block = _Forked("conditional", self._top.floor, self._top.floor, self._handler)
        block.region = self._top.region
        self._jump_if(False, block.otherwise)
        with self._inside(block):
            yield
        self._place(block.end if block.has_else else block.otherwise)

    def else_(self) -> None:
        """Start the `else` clause of the innermost conditional, loop or `try`."""
        block = self._innermost()
        if not isinstance(block, _Forked) or block.has_else or (isinstance(block, _Try) and block.has_finally):
            raise misuse(f"this {block.name} cannot have an `else_` here")
        block.has_else = True
        if isinstance(block, _Try):
            self._end_clauses(block)
        elif isinstance(block, _Loop):
            self._end_passes(block)
        else:
            self._jump(block.end)
            self._place(block.otherwise)

    def _innermost(self) -> Block:
        """Return the construct that a clause method belongs to."""
        below = self._blocks[-2:][0]
        return below if isinstance(below, _Try) and below.clause is self._top else self._top

    # Loops

    @contextmanager
    def loop(self) -> Iterator[Label]:
        """Repeat the body until a `break_`, or a jump to the label that this gives, which runs the `else_`."""
        block = _Loop(self._depth, self._depth, self._handler)
        self._place(block.start)
        with self._looping(block):
            yield block.otherwise

    @contextmanager
    def for_(self, *, is_async: bool = False) -> Iterator[None]:
        """`iterable --`, and run the body with each item on top of the stack."""
        self._get_iterator(is_async)
        with self._looping(self._iterate(is_async)):
            yield

    def _get_iterator(self, is_async: bool) -> None:
        self._operate(1, 1 if is_async else ITERATOR_SLOTS, "GET_AITER" if is_async else "GET_ITER")

    def _iterate(self, is_async: bool) -> _Loop:
        """Start a loop over the iterator on top, and push its next item."""
        block = _Loop(self._depth - (1 if is_async else ITERATOR_SLOTS), self._depth, self._handler)
        self._place(block.start)
        if is_async:
            self._handler = Handler(block.exhausted, self._depth, False)
            self._operate(0, 1, "GET_ANEXT")
            block.received = self._await()
            self._handler, block.ending = block.outer, "END_ASYNC_FOR"
            self._emit("not_taken")
        else:
            self._emit("FOR_ITER", target=block.exhausted)
            self._depth, block.ending = self._depth + 1, "end_loop"
        return block

    @contextmanager
    def _looping(self, block: _Loop) -> Iterator[None]:
        self._loops.append(block)
        with self._inside(block):
            yield
            if not block.has_else:
                self._end_passes(block)
        self._place(block.end)

    def _end_passes(self, block: _Loop) -> None:
        self._left_over()
        self._jump(block.start)
        self._loops.pop()
        block.floor, block.region = block.base, object()
        if block.ending:
            self._code.append(block.exhausted)
            self._emit(block.ending, target=block.received)
            self._depth, self._reachable = block.base, block.start._reached
        self._place(block.otherwise)

    def _innermost_loop(self, statement: str) -> _Loop:
        if not self._loops:
            raise misuse(f"'{statement}' is outside a loop")
        return self._loops[-1]

    def break_(self, *, carry: bool = False) -> None:
        """Leave the innermost loop. With `carry`, take the top value along; the `else_` must then leave one too."""
        loop = self._innermost_loop("break")
        self._unwind(Exit(loop.end, loop, int(carry), loop.base))

    def continue_(self) -> None:
        """Start the next pass of the innermost loop."""
        loop = self._innermost_loop("continue")
        self._unwind(Exit(loop.start, loop, 0, loop.floor))

    # Exceptions

    def raise_(self, *, cause: bool = False) -> None:
        """`exception --`, or `exception cause --`."""
        self._operate(2 if cause else 1, 0, "RAISE_VARARGS", 2 if cause else 1)
        self._reachable = False

    def reraise(self) -> None:
        """Raise the exception that is being handled."""
        self._operate(0, 0, "RAISE_VARARGS", 0)
        self._reachable = False

    @contextmanager
    def try_(self) -> Iterator[None]:
        """Protect the body, up to `except_`, `else_` or `finally_`. Every way to the end may leave one value."""
        block = self._open(_Try(self._depth, self._handler))
        self._handler = block.to_except
        yield
        if not block.has_finally:
            self._stand_ins[block.to_finally] = block.outer
            for _ in self._end_try(block, None):
                pass
        elif self._blocks[-1:] != [block]:
            raise misuse("the loop over `finally_()` ended early")
        self._close(block)

    def _innermost_try(self, clause: str) -> _Try:
        block = self._innermost()
        if not isinstance(block, _Try) or block.has_finally or (block.has_else and clause != "finally_"):
            raise misuse(f"`{clause}` is out of place in this {block.name}")
        return block

    def except_(self) -> None:
        """`-- exception`. Start a clause, which catches everything unless `match_exception` comes first in it."""
        block = self._innermost_try("except_")
        if block.has_except:
            self._end_clause(block)
        else:
            block.has_except = True
            self._left_over(1)
            self._jump(block.otherwise)
            self._start_handling(block.to_except, block.restore)
        block.next_clause = Label(None, block.base + 2)
        block.clause = self._open(self._handling("except clause", block.base, 1, block.to_finally))

    def match_exception(self) -> None:
        """`exception class -- exception`, or go on to the next clause if it does not match."""
        block = self._innermost_try("match_exception")
        if not block.clause or (self._reachable and self._depth != block.base + 3):
            raise misuse("`match_exception` needs the exception of an `except_`, with only a class on top of it")
        self._emit("CHECK_EXC_MATCH")
        self._jump_if(False, block.next_clause)

    def _start_handling(self, handler: Handler, restore: Handler) -> None:
        self._catch(handler)
        self._handler = restore
        self._emit("PUSH_EXC_INFO")
        self._depth += 1

    def _handling(self, name: str, base: int, slots: int, outer: Handler | None) -> Block:
        """Return a block in which an exception is being handled. Its first slot is the one handled before."""

        def clean_up(carried: int) -> None:
            self._drop_to(base + 1, carried)
            if carried:
                self._emit("SWAP", 2)
            self._emit("POP_EXCEPT")
            self._depth -= 1

        block = Block(name, base, base + slots, outer)
        block.clean_up = clean_up
        return block

    def _end_handling(self, restore: Handler, outer: Handler | None, lasti_depth: int = 0) -> None:
        """Raise the exception again; and put back the earlier one, for whatever is raised while handling it."""
        self._emit("RERAISE", lasti_depth)
        self._catch(restore)
        self._handler = outer
        self._emit("COPY", 3)
        self._emit("POP_EXCEPT")
        self._emit("RERAISE", 1)
        self._reachable = False

    def _end_clause(self, block: _Try) -> None:
        assert block.clause
        self._leave(block.clause, self._left_over(1))
        self._close(block.clause)
        self._jump(block.end)
        self._handler, block.clause = block.restore, None
        self._place(block.next_clause)

    def _end_clauses(self, block: _Try) -> None:
        """End the body and any `except_` clauses, and go on where the body left off."""
        if block.has_except:
            self._end_clause(block)
            self._end_handling(block.restore, block.to_finally)
        else:
            self._stand_ins[block.to_except] = block.to_finally
        self._handler, block.region = block.to_finally, object()
        self._place(block.otherwise)

    def finally_(self) -> Iterator[None]:
        """Start the `finally` clause. Loop over the result, and emit the clause in each pass: one for each way out."""
        block = self._innermost_try("finally_")
        block.has_finally = True
        return self._end_try(block, new_handler(block.base + 1, lasti=True))

    def _end_try(self, block: _Try, restore: Handler | None) -> Iterator[None]:
        if not block.has_else:
            self._end_clauses(block)
        self._left_over(1)
        self._jump(block.end)
        assert block.exits is not None
        exits, copies = list(block.exits.values()), self._copies
        self._close(block)
        self._handler = block.outer
        if restore:
            self._copies *= len(exits) + 2
            if self._copies > MOST_COPIES:
                raise misuse(f"'finally' clauses nest so deeply that one would be copied over {MOST_COPIES} times")
            self._start_handling(block.to_finally, restore)
            with self._inside(self._handling("finally clause", block.base, 2, block.outer)):
                yield
                self._left_over()
            self._end_handling(restore, block.outer)
        for exit in [*exits, None]:
            self._place(exit.stubs[block] if exit else block.end)
            with self._inside(Block("finally clause", block.base, self._depth, block.outer)):
                yield
                self._left_over()
            if exit:
                self._unwind(exit)
        self._copies, block.exits, block.floor = copies, None, self._depth
        self._open(block)

    @contextmanager
    def with_(self, *, is_async: bool = False) -> Iterator[None]:
        """`manager --`, and run the body with the result of entering on top of the stack.

        The body may leave one value. If the manager suppresses an exception, None takes its place.
        """

        def call_exit(carried: int) -> None:
            for depth in range(_EXIT_SLOTS + 1, 1, -1) if carried else ():
                self._emit("SWAP", depth)
            self._emit("exit_with", self._constant(None))
            self._depth = block.base + carried + 1
            if is_async:
                self._await(2)
            self._emit("POP_TOP")
            self._depth -= 1

        self._operate(1, _EXIT_SLOTS + 1, "enter_async_with" if is_async else "enter_with")
        if is_async:
            self._await(1)
        block = Block("with block", self._depth - _EXIT_SLOTS - 1, self._depth - 1, self._handler)
        block.clean_up = call_exit
        self._handler = failed = new_handler(block.floor, lasti=True)
        position, entered = self._position, self._reachable
        with self._inside(block):
            yield
            carried = self._left_over(1)
        self._position = position
        self._leave(block, carried)
        end, suppressed, restore = Label(None), Label(None), new_handler(block.floor + 2, lasti=True)
        self._jump(end)

        self._start_handling(failed, restore)
        self._reachable = entered
        self._operate(0, 1, "WITH_EXCEPT_START")
        if is_async:
            self._await(2)
        self._jump_if(True, suppressed)
        self._end_handling(restore, block.outer, lasti_depth=2)
        self._place(suppressed)
        self._emit("POP_TOP")
        self._emit("POP_EXCEPT")
        self._depth -= 2
        self._drop_to(block.base, 0)
        if carried:
            self.load_const(None)
        self._place(end)

    # Delegation

    def _await(self, purpose: int | None = None) -> Instruction:
        """Await the top value. `purpose` is the argument of GET_AWAITABLE, or None if it has been through that."""
        self._awaits = True
        self._check_kind()
        if purpose is not None:
            self._emit("GET_AWAITABLE", purpose)
        self._emit("start_await")
        return self._delegate(3)

    def _check_kind(self) -> None:
        """Refuse a mix of yields and awaits that no kind of code allows."""

    def _delegate(self, resume: int) -> Instruction:
        """Pass values between the caller and the receiver on top, and leave its result. Return the mark at the end."""
        start, end, outer = Instruction(MARK), Instruction(MARK), self._handler
        self._emit("LOAD_CONST", self._constant(None))
        self._code.append(start)
        self._emit("SEND", target=end)
        thrown = None if VERSION.throw_reads_send else new_handler(self._depth - 1 + _RECEIVER_SLOTS + 1)
        self._handler = thrown or outer
        self._emit("delegate_yield")
        self._handler = outer
        self._emit("RESUME", resume)
        self._emit("JUMP_BACKWARD_NO_INTERRUPT", target=start)
        if thrown:
            self._code.append(thrown.target)
            self._emit("CLEANUP_THROW")
        self._code.append(end)
        self._emit("end_send")
        return end
