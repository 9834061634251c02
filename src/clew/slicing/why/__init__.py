"""Why-chains: the causes of a value, nearest first.

    chain = explain(recording, roots)       # the run was recorded with `Keeping()` and `Interest(values=True)`
    chain.causes[0].causes                  # what the value was directly made from, or decided by

`chain` grows the tree, `values` finds what each cause gave, and `suspects` ranks the lines behind failing tests.
"""

from clew.slicing.why.chain import STEPS, Cause, Chain, explain, route
from clew.slicing.why.values import Value

__all__ = ["STEPS", "Cause", "Chain", "Value", "explain", "route"]
