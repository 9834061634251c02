"""What a call touches when that depends on more than which argument is where.

    @plan
    def reads_input(callee, arguments, keywords):       # for a row that ends in `; plan reads_input`
        yield Access(UPDATES, attribute(sys, "stdin"))

A plan is given the callable and its arguments just before the call. For a callback it is given only those that are
already bound. It must not run the program's code, import or raise: it leaves bad arguments for the call to complain of.
"""

from clew.tracing.models.plans import (  # noqa: F401
    arrays,
    databases,
    files,
    imports,
    logs,
    namespaces,
    settings,
    streams,
    tables,
    threads,
)
from clew.tracing.models.plans.accesses import PLANS, Access, Arguments, Keywords, plan, state
from clew.tracing.models.plans.aliases import stands_for

__all__ = ["PLANS", "Access", "Arguments", "Keywords", "files", "imports", "plan", "stands_for", "state"]
