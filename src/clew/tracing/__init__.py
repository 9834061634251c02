"""Run code while recording what depends on what. This package is not public: use `clew.slicing`.

    with Tracer(Sources([directory]), Settings()):
        import report                                   # instrumented on the way in
        total = engine.read_name(vars(report), "total")
    places = map(place_of, total.sites())               # the instructions that `report.total` depends on

Python decides and C executes: `instrumenter` and `models` say what everything means, and `engine/` runs what they say.
"""

from clew.tracing import _engine as engine
from clew.tracing._engine import Mark
from clew.tracing.instrumenter import Options
from clew.tracing.programs import Place, linked, original_of, place_of
from clew.tracing.settings import Settings, read_settings
from clew.tracing.sources import Sources, find_module, locate
from clew.tracing.tracer import Tracer

__all__ = [
    "Mark",
    "Options",
    "Place",
    "Settings",
    "Sources",
    "Tracer",
    "engine",
    "find_module",
    "linked",
    "locate",
    "original_of",
    "place_of",
    "read_settings",
]
