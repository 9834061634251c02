"""Makes a trial's changes in each Python process that it starts, and then imports any other module of this name."""

import os
import sys
from contextlib import suppress

sys.path.remove(os.path.dirname(__file__))
with suppress(ImportError, SyntaxError):  # it may be another installation of Python
    from clew.mutation.loading import inherit

    inherit()
_own = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _own
