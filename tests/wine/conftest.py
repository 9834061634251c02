"""These tests run on Linux, beside a Python for Windows. `make test-windows` installs that and runs them."""

import os

import pytest

from tools.windows import VERSION, Windows


@pytest.fixture(scope="session")
def windows():
    return Windows(os.environ[VERSION])
