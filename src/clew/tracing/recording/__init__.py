"""A run as a value. Slices, why-chains, checked coverage and the views read nothing else.

    tape = Tape.of([Dependences(site=2, control=0, data=[]), Dependences(3, 0, [1])])
    Recording(tape, Places()).slice([2])        # {2, 3}

A `Tape` has every node, in compressed `blocks`, and `notes` has their values. A `Graph` is an excerpt of a tape that is
small enough to walk about in. `file` stores all of it. A folded run has no tape, and loads none of those.
"""

from clew.tracing.recording.graph import Dependences, Graph, Node, Site
from clew.tracing.recording.places import Places
from clew.tracing.recording.run import Assumption, Ending, Origin, Recording, Watched, Watchpoint, Write

__all__ = [
    "Assumption",
    "Dependences",
    "Ending",
    "Graph",
    "Node",
    "Origin",
    "Places",
    "Recording",
    "Site",
    "Watched",
    "Watchpoint",
    "Write",
]
