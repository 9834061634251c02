"""The engine, which is written in C. `_native.pyi` documents it, and docs/architecture.md has its layers."""

import sys

from clew.errors import ClewError

if "free-threading" in sys.version:  # to load the engine there would turn the GIL on
    raise ClewError("tracing needs the GIL, and this Python is a free-threaded build; use the ordinary build")

from clew.tracing.engine._native import *  # noqa: F403
