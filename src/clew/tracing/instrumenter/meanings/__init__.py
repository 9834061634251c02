"""What each instruction means for dependence, as operations of a summary. `MEANINGS` has a function for each action."""

from clew.tracing.instrumenter.meanings import calls, control, objects, variables  # noqa: F401 (they fill MEANINGS)
from clew.tracing.instrumenter.meanings.registry import MEANINGS

__all__ = ["MEANINGS"]
