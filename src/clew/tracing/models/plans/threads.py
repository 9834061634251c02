"""What a new thread runs."""

from typing import Any

from clew.tracing.models.names import attribute, inherited
from clew.tracing.models.plans.accesses import (
    CALLS,
    READS,
    Access,
    Accesses,
    Arguments,
    Keywords,
    argument,
    plan,
    text_of,
)


@plan
def starts_thread(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """The arguments of a traced target are only unpacked: it reads them for itself."""
    thread = argument(arguments, 0, {})
    if text_of(attribute(run := inherited(type(thread), "run"), "__module__")) != "threading":
        yield Access(CALLS, run)
    yield from (Access(CALLS, attribute(thread, name)) for name in ("_target", "function"))
    yield from (Access(READS, attribute(thread, name)) for name in ("_args", "_kwargs", "args", "kwargs"))
