"""A plugin that starts tracing before any other is loaded. `start` has pytest load it when that is needed."""

import pytest

from clew.pytest_plugin import SERVING, internals, start


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    if not pluginmanager.has_plugin(SERVING):
        start.recorder_of(internals.config_of(pluginmanager))
