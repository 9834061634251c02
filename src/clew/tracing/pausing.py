"""Run some of a traced program at full speed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType

from clew.tracing.engine import original_of


def _functions() -> list[FunctionType]:
    return [each for each in gc.get_objects() if type(each) is FunctionType]


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if type(each) is CodeType:
            yield from _within(each)


@contextmanager
def untraced() -> Iterator[None]:
    """Give each function its own code for a while. Then trace them again, with the closures that they have made."""
    traced = [(each, each.__code__) for each in _functions() if original_of(each.__code__) is not each.__code__]
    instrumented = {id(original_of(inner)): inner for _, code in traced for inner in _within(code)}
    while traced:
        function, code = traced.pop()
        function.__code__ = original_of(code)
    try:
        yield
    finally:
        for function in _functions():
            if id(function.__code__) in instrumented:
                function.__code__ = instrumented[id(function.__code__)]
