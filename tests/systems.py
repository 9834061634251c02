"""What a test may need of the operating system."""

import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
_LACKED_BY_WINDOWS = (
    "fork",
    "file modes",
    "resource limits",
    "POSIX signals",
    "FIFOs",
    "/dev",
    "/proc",
    "a POSIX shell",
)


def needs(*features):
    """Return a mark that skips a test, and says what is lacking."""
    if features == ("Windows",):
        return pytest.mark.skipif(not IS_WINDOWS, reason="only Windows has this")
    assert set(features) <= set(_LACKED_BY_WINDOWS)
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows lacks {' and '.join(features)}")
