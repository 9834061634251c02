"""What the engine runs in place of a code object's instructions. For `total = price * count` in a function:

    1: probe
        OPERATE site=1 result=t1 on=[r2 r3] left=$5 right=$6 operators=((1, '__mul__', '__rmul__', '__imul__'),) more=[]
    ...
        NODE site=2 result=r4 on=[t1]

`schema` is the format. `writer` writes it, `reader` reads and prints it, `verifier` checks it, and `headers` gives it
to the engine.
"""

from clew.tracing.summary.schema import FIRST_LOCAL, FLAGS, INPUT_COUNT, NOTHING, SCRATCH, WHERE, Layout, Summary
from clew.tracing.summary.writer import Writer

__all__ = ["FIRST_LOCAL", "FLAGS", "INPUT_COUNT", "NOTHING", "SCRATCH", "WHERE", "Layout", "Summary", "Writer"]
