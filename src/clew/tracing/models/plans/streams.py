"""The standard streams. The state "output" stands for all that is written to them."""

import sys
from typing import Any

from clew.tracing.models.names import attribute, inherited, is_traced
from clew.tracing.models.plans.accesses import (
    READS,
    UPDATES,
    WRITES,
    Access,
    Accesses,
    Arguments,
    Keywords,
    plan,
    state,
)

_SYS = vars(sys)
_OUTPUT = Access(WRITES, state("output"))


def _is_standard(stream: object) -> bool:
    output, errors = _SYS.get("stdout"), _SYS.get("stderr")
    if stream is None or type(stream) is str:
        return False
    return id(stream) in map(id, (output, errors, attribute(output, "buffer"), attribute(errors, "buffer")))


def write_to(stream: object, standard: str = "stdout") -> Accesses:
    """Write to a stream or, if that is None, to a standard one."""
    if stream is None:
        yield Access(READS, _SYS, standard)
        stream = _SYS.get(standard)
    if not is_traced(inherited(type(stream), "write")):
        yield Access(WRITES, stream)
    if _is_standard(stream):
        yield _OUTPUT


@plan
def prints(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return write_to(keywords.get("file", keywords.get("stream")))


@plan
def prints_error(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    return write_to(None, "stderr")


@plan
def writes_stream(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    if any(map(_is_standard, arguments[:2])):
        yield _OUTPUT


@plan
def reads_input(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    yield Access(READS, _SYS, "stdin")
    yield Access(UPDATES, _SYS.get("stdin"))
    yield from write_to(None)
