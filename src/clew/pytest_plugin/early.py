"""A plugin that starts tracing before any other is loaded. `start` has pytest load it when that is needed."""

import pytest

from clew.pytest_plugin import SERVING, internals


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    if not pluginmanager.has_plugin(SERVING):
        internals.stop_rewriting(config := internals.config_of(pluginmanager))
        from clew.pytest_plugin.start import recorder_of

        recorder_of(config)
