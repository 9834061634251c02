"""Run code while recording what depends on what. This package is not public: use `clew.slicing`.

    recording = record_module("report", "report.py", Interest(variables=["total"]))
    sites = recording.slice([recording.variables["total"]])
    places = map(recording.places.of, sites)            # the instructions that `report.total` depends on

`launch` runs a program under a `Tracer`. Its `Policy` says what is traced, `instrumenter` turns that code into probes
and a `summary`, and the engine runs the summaries and writes a graph to a sink. What comes out is a `Recording`.
"""

from clew.tracing.engine import Mark, origin
from clew.tracing.instrumenter import Options
from clew.tracing.isolation import isolate
from clew.tracing.policy import Policy
from clew.tracing.recording import Ending, Node, Recording, Watchpoint
from clew.tracing.recording.graph import Folding, Graph, Keeping, Sink
from clew.tracing.settings import Settings, read_settings
from clew.tracing.sources import Sources, find_module, locate
from clew.tracing.tracer import Tracer

__all__ = [
    "Ending",
    "Folding",
    "Graph",
    "Keeping",
    "Mark",
    "Node",
    "Options",
    "Policy",
    "Recording",
    "Settings",
    "Sink",
    "Sources",
    "Tracer",
    "Watchpoint",
    "find_module",
    "locate",
    "origin",
    "read_settings",
]

isolate()
