"""The builder itself: starting, nesting and finishing functions."""

import builtins
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any, Self

from clew.bytecode import depths, verifier
from clew.bytecode._linetable import NO_POSITION
from clew.bytecode.builder import _jumps, _locals, _peephole
from clew.bytecode.builder._calls import Calls
from clew.bytecode.builder._control import new_handler
from clew.bytecode.builder._signature import Signature
from clew.bytecode.flags import CompilerFlags
from clew.bytecode.flat import FlatCode, Handler, encode, pack
from clew.bytecode.fragment import checked_name, misuse
from clew.bytecode.versions import VERSION

_DEFAULTS, _KEYWORD_DEFAULTS, _CLOSURE = 1, 2, 8
_MOST_QUALNAME = 500  # Characters of prefix. Without a cap, deep nesting would take quadratic space.


class Builder(Calls):
    """Builds the code of a function, or of a module, for the running version of Python.

    `parameters` are written as in Python, such as `["a", "/", "b", "*rest", "c", "**options"]`. A yield makes the
    function a generator, and an await or `is_async` makes it asynchronous.
    """

    def __init__(
        self,
        name: str,
        parameters: Iterable[str] = (),
        *,
        doc: str | None = None,
        is_async: bool = False,
        filename: str = "<generated>",
        line: int = 1,
    ) -> None:
        self._begin(None, name, Signature(parameters), doc, is_async, filename, line)
        if self._signature.defaults or self._signature.keyword_defaults:
            raise misuse("only a nested function can have defaults: set `__defaults__` on the finished function")
        self._start()

    @classmethod
    def module(cls, *, filename: str = "<generated>") -> Self:
        """Return a builder of module code, in which `define` makes a global."""
        builder = cls("<module>", filename=filename)
        builder._is_module, builder._flat.flags = True, 0
        return builder

    def _begin(
        self,
        parent: "Builder | None",
        name: str,
        signature: Signature,
        doc: str | None,
        is_async: bool,
        filename: str,
        line: int,
    ) -> None:
        flat = FlatCode()
        super().__init__(flat, parent, signature.names)
        flat.name = flat.qualname = checked_name(name)
        flat.filename, flat.firstlineno = checked_name(filename), line
        flat.flags = CompilerFlags.OPTIMIZED | CompilerFlags.NEWLOCALS | (VERSION.docstring_flag * (doc is not None))
        signature.describe(flat)
        self._constant(doc)
        self._signature = signature
        self._family: list[Builder] = parent._family if parent else []
        self._family.append(self)
        self._awaits = is_async
        self._result: CodeType | None = None
        if parent:
            self._copies = parent._copies
            if not parent._is_module:
                flat.flags |= CompilerFlags.NESTED
                flat.qualname = f"{parent._flat.qualname[-_MOST_QUALNAME:]}.<locals>.{name}"
        self.at(line)
        self._later(self._emit_cells)

    def _start(self) -> None:
        self._later(self._emit_generator)
        self._emit("RESUME", 0)
        self._resume = self._code[-1]

    def at(
        self, line: int, column: int | None = None, end_line: int | None = None, end_column: int | None = None
    ) -> None:
        """Give what follows this source position. Lines count from 1, and columns count UTF-8 bytes from 0."""
        end_line = line if end_line is None else end_line
        if not 0 <= line <= end_line < 2**30 or not 0 <= (column or 0) < 2**30 or not 0 <= (end_column or 0) < 2**30:
            raise misuse(f"line {line}, column {column} to line {end_line}, column {end_column} is not a position")
        whole_lines = column is None or end_column is None
        self._position = (line, end_line, None, None) if whole_lines else (line, end_line, column, end_column)

    # Nested functions

    @contextmanager
    def function(
        self,
        name: str,
        parameters: Iterable[str] = (),
        *,
        doc: str | None = None,
        is_async: bool = False,
        qualname: str | None = None,
        filename: str | None = None,
    ) -> Iterator["Builder"]:
        """`default... -- function`. This gives the builder of its body.

        A parameter that ends in "=" takes a default from the stack, where they lie in the order of the parameters.
        """
        inner = self._nested(name, Signature(parameters), doc, is_async, filename)
        if qualname is not None:
            inner._flat.qualname = checked_name(qualname)
        inner._start()
        self._make_function(inner, self._gather_defaults(inner._signature))
        yield inner
        inner._end()

    @contextmanager
    def generator_expression(self, *names: str, is_async: bool = False) -> Iterator["Builder"]:
        """`iterable -- generator`. This gives the builder of the body of its loop, with an item on top of the stack.

        The iterator is made at once. `names` are its own variables; as with `:=`, others that it defines go outside.
        """
        inner = self._nested("<genexpr>", Signature([".0"]), None, is_async, None)
        inner._definer, inner._yields = self, True
        for name in map(checked_name, names):
            inner._body.declare(name)
            inner._shadowed[name] += 1
        if VERSION.generator_expressions_get_iterator:
            self._stack(1, 1)
            inner._emit("RESUME", 4)
            inner.load(".0")
            inner._get_iterator(is_async)
            inner._start()
        else:
            self._get_iterator(is_async)
            inner._start()
            inner.load(".0")
        self._make_function(inner, 0)
        self.swap()
        # With no NULL beside it, a callable takes its neighbour for `self`.
        self._operate(2, 1, "call", 0)
        with inner._looping(inner._iterate(is_async)):
            yield inner
        inner._end()

    def _nested(self, name: str, signature: Signature, doc: str | None, is_async: bool, filename: str | None) -> Self:
        inner = type(self).__new__(type(self))
        inner._begin(self, name, signature, doc, is_async, filename or self._flat.filename, self._position[0] or 0)
        return inner

    def _gather_defaults(self, signature: Signature) -> int:
        """Replace the defaults by a tuple, a dict or both, and return MAKE_FUNCTION's flags for those."""
        positional, keywords = signature.defaults, signature.keyword_defaults
        self._stack(positional + len(keywords), positional + len(keywords))
        if keywords:
            for index, name in enumerate(keywords):
                self.load_const(name)
                self.copy(len(keywords) + index + 1)
            self.build_dict(len(keywords))
            self._drop_to(self._depth - len(keywords) - 1, 1)
        if positional and keywords:
            for _ in range(positional):
                self.copy(positional + 1)
            self.build_tuple(positional)
            self.swap(positional + 2)
            self.pop()
            self._drop_to(self._depth - positional, 1)
        elif positional and all(load.op.name == "LOAD_CONST" for load in self._code[-positional:]):
            defaults = tuple(self._flat.consts[load.arg] for load in self._code[-positional:])
            del self._code[-positional:]
            self._operate(positional, 1, "LOAD_CONST", self._constant(defaults))
        elif positional:
            self.build_tuple(positional)
        return _DEFAULTS * bool(positional) | _KEYWORD_DEFAULTS * bool(keywords)

    def _make_function(self, inner: "Builder", flags: int) -> None:
        def emit() -> None:
            free = inner._frame.free
            for variable in free:
                self._emit("load_closure", self._frame.slots[variable])
            if free:
                self._emit("BUILD_TUPLE", len(free))
            self._emit("LOAD_CONST", self._constant(inner._result))
            attributes = flags | _CLOSURE * bool(free)
            self._emit("make_function", attributes)
            for attribute in (_CLOSURE, _KEYWORD_DEFAULTS, _DEFAULTS):
                if attributes & attribute:
                    self._emit("set_function_attribute", attribute)

        self._stack(flags.bit_count(), 1)
        self._later(emit)

    # Finishing

    def to_code(self, *, verify: bool = True) -> CodeType:
        """Finish, and return the code, which returns None at its end. Without `verify`, only depths are checked."""
        if self._host_cells:
            raise misuse("this code holds some of the host's objects, so only `to_function` can finish it")
        return self._finish(verify)

    def to_function(self, globals: dict[str, Any] | None = None, *, verify: bool = True) -> FunctionType:
        """Finish, and return a function with these globals, or with empty ones of its own."""
        code = self._finish(verify)
        closure = tuple(variable.cell for variable in self._frame.free if variable.cell is not None)
        globals = {} if globals is None else globals
        globals.setdefault("__builtins__", vars(builtins))  # As `exec` does. C code that imports looks for it.
        return FunctionType(code, globals, closure=closure)

    def _end(self) -> None:
        self._left_over()
        if len(self._blocks) > 1:
            raise misuse(f"a {self._top.name} is still open at the end of {self._flat.name!r}")
        self._emit("LOAD_CONST", self._constant(None))
        self._emit("RETURN_VALUE")
        if any(label._reached and not label._placed for label in self._labels):
            raise misuse(f"a label of {self._flat.name!r} is jumped to but never placed")
        self._blocks.clear()

    def _finish(self, verify: bool) -> CodeType:
        if self is not self._outermost:
            raise misuse("a nested function is finished with the code that holds it")
        if not self._result:
            if unfinished := next((builder for builder in self._family[1:] if builder._blocks), None):
                raise misuse(f"the function {unfinished._flat.name!r} is still open")
            self._end()
            self._body.resolve()
            for builder in reversed(self._family):
                builder._result = builder._assemble(verify)
        assert self._result
        return self._result

    def _assemble(self, verify: bool) -> CodeType:
        flat, parameters = self._flat, len(self._signature.names)
        self._frame.lay_out(flat, parameters, hides_names=self._is_module)
        self._fill_in()
        _jumps.thread(self._code)
        code = _jumps.prune(self._code)
        code = _locals.check_bindings(flat, code, parameters, self._clears, self._constant(None))
        code = _peephole.simplify(flat, code)
        _peephole.inline_small_integers(flat, code)
        _locals.borrow(code)
        _jumps.finish(flat, _peephole.pair_up(code))
        flat.flags = int(flat.flags)
        flat.stacksize = (verifier.check if verify else depths.measure)(pack(flat)).size
        return encode(flat)

    def _fill_in(self) -> None:
        """Emit what was put off, and settle the handler of each instruction."""
        converts = (self._yields or self._awaits) and VERSION.generators_have_handler
        converter = new_handler(0, lasti=True) if converts else None
        handlers: dict[Handler | None, Handler | None] = {}
        for handler, stand_in in reversed(self._stand_ins.items()):
            handlers[handler] = handlers.get(stand_in, stand_in)
        draft, self._code, outermost = self._code, [], None
        for instruction in draft:
            if instruction is self._resume:
                outermost = converter
            instruction.handler = handlers.get(instruction.handler, instruction.handler) or outermost
            if emit := self._deferred.get(instruction):
                self._position, self._handler = instruction.position, instruction.handler
                emit()
            else:
                self._code.append(instruction)
        if converter:
            self._position, self._handler = NO_POSITION, None
            self._code.append(converter.target)
            self._emit("convert_stop_iteration")
