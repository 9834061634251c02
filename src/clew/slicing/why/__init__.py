"""Why-chains: the causes of a value, nearest first.

    chain = explain(recording, roots)       # the run was recorded with `Keeping()` and `Interest(values=True)`
    chain.causes[0].causes                  # what the value was directly made from, or decided by

`chain` grows the tree, `leads` finds where it is worth starting, `routes` finds the way from one line, and
`suspects` ranks the lines behind failing tests, in part by their `distances`.
"""

from clew.slicing.values import Value
from clew.slicing.why.causes import Cause
from clew.slicing.why.chain import STEPS, Chain, explain
from clew.slicing.why.routes import route

__all__ = ["STEPS", "Cause", "Chain", "Value", "explain", "route"]
