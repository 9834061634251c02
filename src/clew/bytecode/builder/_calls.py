"""Passing control to other code: calls, formatting, returns, yields and awaits."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

from clew.bytecode.builder._blocks import Block, Exit
from clew.bytecode.builder._variables import Variables
from clew.bytecode.flags import CompilerFlags
from clew.bytecode.fragment import checked_name, choose, misuse
from clew.bytecode.versions import VERSION

_CONVERSIONS = {"": 0, "s": 1, "r": 2, "a": 3}


class Calls(Variables):
    """A call is a `with` block that pushes the arguments, as some versions need to know of it before those."""

    _yields = _delegates = False

    @contextmanager
    def call(self, keywords: Sequence[str] = ()) -> Iterator[None]:
        """`callable -- result`. The body pushes the arguments, of which the last have the names in `keywords`."""
        return self._call(None, keywords)

    @contextmanager
    def call_method(self, name: str, keywords: Sequence[str] = ()) -> Iterator[None]:
        """`owner -- result`. As `load_attribute` and then `call`, but faster."""
        return self._call(self._name(name), keywords)

    @contextmanager
    def call_unpacked(self) -> Iterator[None]:
        """`callable -- result`. The body pushes an iterable of arguments, and then perhaps a dict of keywords."""
        count = yield from self._arguments("call with unpacking", None)
        if count not in (1, 2) and self._reachable:
            raise misuse(f"`call_unpacked` takes an iterable and perhaps a dict, not {count} values")
        self._emit("call_unpacked_keywords" if count == 2 else "call_unpacked")

    def merge_keywords(self) -> None:
        """`mapping --`, into the dict of keywords in a `call_unpacked`. A repeated key is a TypeError."""
        if self._reachable and (self._top.name != "call with unpacking" or self._depth != self._top.floor + 3):
            raise misuse("`merge_keywords` needs an iterable, a dict and a mapping, directly in `call_unpacked`")
        self._operate(1, 0, "DICT_MERGE", 1)

    def _call(self, method: int | None, keywords: Sequence[str]) -> Iterator[None]:
        names = tuple(map(checked_name, keywords))
        if isinstance(keywords, str) or len(set(names)) < len(names):
            raise misuse(f"the keywords must be a list of different names, not {keywords!r}")
        count = yield from self._arguments("call", method)
        if count < len(names) and self._reachable:
            raise misuse(f"a call has {len(names)} keywords but only {count} arguments")
        if names:
            self._emit("name_keywords", self._constant(names))
        self._emit("call_keywords" if names else "call", max(count, 0))

    def _arguments(self, name: str, method: int | None) -> Generator[None, None, int]:
        """Let the body push arguments above the two slots of a callable, and return how many it does.

        One of those slots may be NULL, which cannot be popped. So if a `break` or a `return` can abandon the call, None
        stands in for NULL until the arguments are complete.
        """
        abandoned = False

        def abandon(carried: int) -> None:
            nonlocal abandoned
            abandoned = True

        def prepare() -> None:
            if not abandoned:
                self._emit("prepare_call" if method is None else "load_method", method or 0)
                return
            if method is not None:
                self._emit("LOAD_ATTR", method)
            self._emit("LOAD_CONST", self._constant(None))
            if VERSION.null_goes_before_callable:
                self._emit("SWAP", 2)

        self._stack(1, 2)
        self._later(prepare)
        with self._inside(Block(name, self._depth - 2, self._depth, self._handler)) as block:
            block.clean_up = abandon
            yield
        count, self._depth = self._depth - block.floor, block.base + 1
        if abandoned:
            self._emit("PUSH_NULL")
            self._emit("SWAP", max(count, 0) + 2 + VERSION.null_goes_before_callable)
            self._emit("POP_TOP")
        return count

    @contextmanager
    def format(self, conversion: str = "") -> Iterator[None]:
        """`value -- string`, as `{value!conversion:spec}` in an f-string. The body may push the spec."""
        number = choose(_CONVERSIONS, conversion, "a conversion")
        self._stack(1, 1)
        if number:
            self._emit("convert", number)
        with self._inside(Block("format", self._depth - 1, self._depth, self._handler)) as block:
            yield
            has_spec = self._left_over(1)
        self._emit("format_with_spec" if has_spec else "format", number)
        self._depth = block.floor

    # Returning and suspending

    def return_(self) -> None:
        """`value --`, and return it once every open construct has cleaned up."""
        if self._is_module or self._definer:
            raise misuse("'return' is outside a function")
        self._unwind(Exit(None, None, 1, 0))

    def _emit_return(self) -> None:
        def drop_result() -> None:
            if self._yields and self._awaits:
                self._emit("POP_TOP")
                self._emit("LOAD_CONST", self._constant(None))

        self._later(drop_result)
        self._emit("RETURN_VALUE")

    def yield_(self) -> None:
        """`value -- sent`"""
        self._stack(1, 1)
        self._yields = True
        self._check_kind()
        self._later(lambda: self._emit("wrap_async_yield") if self._awaits else None)
        self._emit("protected_yield" if self._handler else "yield")

    def yield_from(self) -> None:
        """`iterable -- result`"""
        self._stack(1, 1)
        self._yields = self._delegates = True
        self._check_kind()
        self._emit("start_yield_from")
        self._delegate(2)

    def await_(self) -> None:
        """`awaitable -- result`"""
        self._stack(1, 1)
        self._await(0)

    def _check_kind(self) -> None:
        if self._is_module:
            raise misuse(f"'{'yield' if self._yields else 'await'}' is outside a function")
        if self._delegates and self._awaits:
            raise misuse("'yield from' is in an asynchronous function")

    def _emit_generator(self) -> None:
        if self._yields or self._awaits:
            kinds = (CompilerFlags.GENERATOR, CompilerFlags.COROUTINE, CompilerFlags.ASYNC_GENERATOR)
            self._flat.flags |= kinds[self._yields + 2 * self._awaits - 1]
            self._emit("RETURN_GENERATOR")
            self._emit("POP_TOP")
