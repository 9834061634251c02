"""Turn the flags into plugins."""

import os

import pytest

from clew.checked.recorder import Recorder
from clew.checked.scope import Scope
from clew.errors import ClewError
from clew.pytest_plugin._collecting import Collecting
from clew.pytest_plugin._recording import Recording
from clew.pytest_plugin._reporting import Reporting
from clew.tracing import read_settings


def _sources(given: list[str]) -> list[str]:
    sources = [each for each in given if each]
    if "" in given:
        from clew.checked.analysis import configured_sources

        sources += configured_sources()
    return sources


def _plugins(config: pytest.Config) -> list[object]:
    options, home = config.known_args_namespace, os.getcwd()
    settings = read_settings(home)
    project = [home, str(config.rootpath)]
    scope = Scope(_sources(options.checked or []), project, settings.untraced, config.getini("python_files"))
    recorder = Recorder(scope, settings, home, explains=options.why)
    collecting = Collecting(recorder)
    plugins: list[object] = [collecting]
    if options.checked:
        plugins.append(Reporting(options, collecting, home))
    if options.why:
        from clew.pytest_plugin._explaining import Explaining

        plugins.append(Explaining(recorder, collecting.results, home))
    return [*plugins, Recording(config, recorder, collecting.results)]


def start(config: pytest.Config) -> None:
    try:
        for plugin in _plugins(config):
            config.pluginmanager.register(plugin)
    except ClewError as error:
        raise pytest.UsageError(f"clew: {error}") from None
