"""How the operating system starts, limits and ends a tree of processes. Both modules have the same functions."""

import os
import sys

if sys.platform == "win32":
    from clew.mutation.system.windows import confine, connection_of, end, has_children, limit_space, limit_time, start
else:
    from clew.mutation.system.posix import confine, connection_of, end, has_children, limit_space, limit_time, start

__all__ = ["HAS_FORK", "confine", "connection_of", "end", "has_children", "limit_space", "limit_time", "start"]

HAS_FORK = hasattr(os, "fork")
