import os

import pytest

from tests.running import Project

os.environ["CLEW_VERIFY"] = "1"  # every summary that a test makes, in this process or another
os.environ["PYTHONIOENCODING"] = "utf-8"  # what tests read from a pipe, which on Windows has a code page


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keep instrumented code out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLEW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
