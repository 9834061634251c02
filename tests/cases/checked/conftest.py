import pytest

from subject import channels

@pytest.fixture(scope="session")
def lasting():
    return channels.for_session()
