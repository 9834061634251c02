"""The tests of the running version that PyPI `bytecode` offers its clients. clew itself uses `versions`."""

import sys

PY312, PY313, PY314, PY315 = (sys.version_info >= (3, minor) for minor in range(12, 16))
