"""Turn the flags into plugins."""

import os
import shlex
import signal
import subprocess
import sys

import pytest

from clew.checked.recorder import Recorder
from clew.checked.scope import Scope, TestNames, Wanted
from clew.pytest_plugin import internals
from clew.pytest_plugin.arguments import Request, give_back_paths, request_of
from clew.pytest_plugin.collecting import Collecting
from clew.pytest_plugin.following import Following
from clew.pytest_plugin.reporting import Reporting
from clew.tracing import Tracer, read_settings
from clew.tracing.isolation import isolate

_RECORDER = pytest.StashKey[Recorder]()
_EARLY = "clew.pytest_plugin.early"
_PYTEST = ("pytest", "py.test", "-mpytest")


def _wanted(request: Request, home: str) -> Wanted:
    """As with pytest-cov, a flag takes the place of `source`, and not of `source_pkgs` or `source_dirs`."""
    if not request.sources:
        return Wanted()
    from clew.checked.project import Project

    project, sources = Project(home, request.rcfile), [each for each in request.sources if each]
    if "" in request.sources:
        sources += request.covered if request.covered and all(request.covered) else project.sources()
    for name in project.option("run:plugins"):  # or one among the sources would seem to have been imported too early
        sys.modules.pop(name, None)
    return Wanted(
        [*sources, *project.option("run:source_dirs")],
        project.option("run:source_pkgs"),
        project.option("report:include_namespace_packages"),
        request.branches or project.option("run:branch"),
        bool(request.covered) or ("" in request.sources and project.chooses_files()),
    )


def _become(command: list[str]) -> None:
    """Windows cannot replace a process, so there this one waits for the new, and leaves Ctrl-C to it."""
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    os._exit(min(subprocess.call(command), 255))  # the status of a crash does not fit


def _restart_tracing_first(config: pytest.Config) -> None:
    """A plugin has imported measured code. If this process is pytest's own, start it again with clew loaded first.

    Under a debugger, or `pytest.main`, that would be to run somebody else's program twice.
    """
    arguments = list(map(str, config.invocation_params.args))
    command = sys.orig_argv[: len(sys.orig_argv) - len(arguments)]
    is_own = command + arguments == sys.orig_argv and os.path.basename(command[-1]).removesuffix(".exe") in _PYTEST
    if is_own and not sys.gettrace() and not any(_EARLY in each for each in arguments):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        arguments[end:end] = ["-o", f"addopts={shlex.join(['-p', _EARLY, *config.getini('addopts')])}"]
        _become([sys.executable, *command[1:], *arguments])


def recorder_of(config: pytest.Config) -> Recorder:
    """Start tracing, unless that has been done."""
    if _RECORDER not in config.stash:
        request, home = request_of(config), os.path.realpath(os.curdir)
        settings, tests = read_settings(home), TestNames(config.getini("python_files"))
        scope = Scope(_wanted(request, home), [home, str(config.rootpath)], settings.untraced, tests)
        if scope.already_imported():
            _restart_tracing_first(config)
        config.stash[_RECORDER] = Recorder(scope, settings, home, explains=request.why)
        config.add_cleanup(config.stash[_RECORDER].stop)
    return config.stash[_RECORDER]


def start(config: pytest.Config, arguments: list[str]) -> None:
    request = request_of(config)
    give_back_paths(arguments, request)
    internals.add_paths(config, request.paths)
    if Tracer.is_running() and _RECORDER not in config.stash:
        return  # a test has called `pytest.main`, and whatever that runs counts for the test
    collecting = Collecting(recorder := recorder_of(config))
    plugins: list[object] = []
    trying = None
    if request.confirms_checked or request.confirms_why:
        from clew.pytest_plugin.trying import Trying

        is_early = bool(recorder.too_early) or config.pluginmanager.has_plugin(_EARLY)
        trying = Trying(config, collecting, request.budget, is_early)
    if request.sources:
        plugins.append(Reporting(request, collecting, trying if request.confirms_checked else None))
    if request.why:
        from clew.pytest_plugin.explaining import Explaining
        from clew.pytest_plugin.junit import JUnit

        plugins.append(Explaining(request, collecting, trying if request.confirms_why else None))
        plugins.append(JUnit(config))
    isolate()
    for plugin in (*plugins, Following(recorder), collecting):  # the last wraps the others, and so acts after them
        config.pluginmanager.register(plugin)
