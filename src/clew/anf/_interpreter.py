"""What the running interpreter does where versions differ, found by trying it. Converted code does the same."""

import ast
import types
from collections.abc import Iterator


def _events(source: str) -> list[str]:
    """Evaluate `source`, and return what happened to `x`, a false and empty object."""
    events = []

    class Witness:
        def __bool__(self) -> bool:
            events.append("test")
            return False

        def __repr__(self) -> str:
            events.append("repr")
            return ""

        def __call__(self) -> str:
            events.append("call")
            return ""

        def __iter__(self) -> Iterator[None]:
            events.append("iter")
            return self

        def __next__(self) -> None:
            raise StopIteration

    eval(source, {"x": Witness()})
    return events


# One truth test serves both operators: in 3.11 if they start on one line, never in 3.12 and 3.13, always from 3.14.
SHARES_TESTS_ON_A_LINE = _events("(x and x) or x") == ["test"]
SHARES_TESTS_ACROSS_LINES = _events("(x or\n(x and x) or x)") == ["test", "test"]

# From 3.13.
CONVERTS_BEFORE_FORMAT_SPEC = _events("f'{x!r:{x()}}'") == ["repr", "call"]

# Later releases of 3.13 ask each iterator of a comprehension for an iterator again.
COMPREHENSIONS_ITERATE_TWICE = _events("[y for y in x]") == ["iter", "iter"]

# From 3.12 (PEP 709).
_INLINES = types.CodeType not in map(type, compile("[x for x in y]", "", "eval").co_consts)

# The compiler keeps at most this many items of a display on the stack, and adds those of a longer one as they come.
STACKED_ITEMS = 30


def is_inlined_by_compiler(node: ast.AST) -> bool:
    """Tell whether a node is a comprehension that runs in the frame around it."""
    return _INLINES and isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp)
