"""Turn the flags into plugins."""

import os

import pytest

from clew.checked.recorder import Recorder
from clew.checked.scope import Scope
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


def plugins(config: pytest.Config) -> list[object]:
    options, home = config.known_args_namespace, os.getcwd()
    settings = read_settings(home)
    project = [home, str(config.rootpath)]
    scope = Scope(_sources(options.checked or []), project, settings.untraced, config.getini("python_files"))
    recorder = Recorder(scope, settings, home, explains=options.why)
    collecting = Collecting(recorder)
    found: list[object] = [collecting]
    if options.checked:
        found.append(Reporting(options, collecting, home))
    if options.why:
        from clew.pytest_plugin._explaining import Explaining

        found.append(Explaining(recorder, collecting.results, home))
    return [*found, Recording(config, recorder, collecting.results)]
