"""What a new thread runs."""

from typing import Any

from clew.tracing.models.names import attribute, inherited, is_traced
from clew.tracing.models.plans.accesses import CALLS, READS, Access, Accesses, Arguments, Keywords, argument, plan


@plan
def starts_thread(callee: Any, arguments: Arguments, keywords: Keywords) -> Accesses:
    """The arguments of a traced target are only unpacked: it reads them for itself."""
    thread = argument(arguments, 0, {})
    if is_traced(run := inherited(type(thread), "run")):
        yield Access(CALLS, run)
    yield from (Access(CALLS, attribute(thread, name)) for name in ("_target", "function"))
    yield from (Access(READS, attribute(thread, name)) for name in ("_args", "_kwargs", "args", "kwargs"))
