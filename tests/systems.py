"""What a test may need of the operating system."""

import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
LINKS = "symbolic links that need no privilege"
on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows has this")


def needs(*features):
    """Return a mark that skips a test on Windows, and says what that lacks."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows lacks {' and '.join(features)}")
