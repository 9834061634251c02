"""The packages that the faults are in, and a release of one with the tests of the next."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from benchmarks.harness import install, unpack_sdist

_BUILD_NEEDS = ("setuptools", "setuptools_scm", "wheel", "flit_core", "hatchling", "hatch-vcs", "poetry-core")
_TEST_NEEDS = (
    ("freezegun", "mock", "contextlib2", "pytz", "simplejson", "pyyaml", "wcwidth", "lxml", "text-unidecode"),
    ("markupsafe", "beautifulsoup4"),
)
FLAGS = ("-q", "-p", "no:cacheprovider", "-o", "addopts=", "-o", "filterwarnings=", "--continue-on-collection-errors")

RELEASES = {
    "boltons": "23.0.0 23.1.0 23.1.1 24.0.0 24.1.0 25.0.0",
    "cachetools": "5.3.1 5.3.2 5.3.3 5.4.0 5.5.0 5.5.1",
    "click": "8.1.3 8.1.4 8.1.6 8.1.7 8.1.8",
    "cssselect": "1.0.3 1.1.0 1.2.0 1.3.0",
    "humanize": "4.8.0 4.9.0 4.10.0 4.11.0 4.12.0 4.12.1 4.12.2 4.12.3",
    "marshmallow": "3.20.2 3.21.0 3.21.1 3.21.2 3.21.3 3.22.0 3.23.0 3.23.1 3.23.2",
    "mistune": "3.0.0 3.0.1 3.0.2 3.1.0 3.1.1 3.1.2 3.1.3",
    "parse": "1.19.0 1.19.1 1.20.0 1.20.1 1.20.2",
    "pathspec": "0.10.1 0.10.2 0.10.3 0.11.0 0.11.1 0.11.2 0.12.0 0.12.1",
    "prettytable": "3.9.0 3.10.0 3.10.2 3.11.0 3.12.0",
    "schema": "0.7.2 0.7.3 0.7.4 0.7.5",
    "sqlparse": "0.4.3 0.4.4 0.5.0 0.5.1 0.5.2 0.5.3",
    "tabulate": "0.8.9 0.8.10 0.9.0",
    "tomlkit": "0.12.0 0.12.1 0.12.2 0.12.3 0.12.4 0.12.5 0.13.0",
    "w3lib": "2.0.0 2.0.1 2.1.0 2.1.1 2.1.2 2.2.0 2.2.1",
    "jinja2": "3.1.4 3.1.5",
    "markdown": "3.5 3.5.1 3.5.2",
    "semver": "3.0.0 3.0.1 3.0.2 3.0.3",
    "soupsieve": "2.4 2.4.1 2.5",
    "validators": "0.28.0 0.28.1 0.28.3 0.29.0",
    "xmltodict": "0.13.0 0.14.2 0.15.1",
    "dictdiffer": "0.7.2 0.8.0 0.8.1 0.9.0",
    "inflection": "0.3.1 0.4.0",
    "itsdangerous": "2.1.0 2.1.1 2.1.2",
    "parso": "0.8.1 0.8.2 0.8.3",
    "rfc3986": "1.3.2 1.4.0 1.5.0 2.0.0",
    "schedule": "1.1.0 1.2.0 1.2.1 1.2.2",
}
GROUPS = {"tuned": list(RELEASES)[:21], "held-out": list(RELEASES)[21:]}
"""The ranking and the changes to try were chosen on the first."""


def _sources(root: Path, name: str) -> dict[str, str]:
    places = (root / layout / each for layout in ("src", ".") for each in (name, f"{name}.py"))
    top = next(each for each in places if each.exists())
    paths = sorted(top.rglob("*.py")) or [top]
    return {str(path.relative_to(root)): path.read_text(encoding="utf-8") for path in paths}


class Bug(NamedTuple):
    package: str
    release: str
    tests_of: str
    failing: list[str]
    lines: list[tuple[str, int]]
    """Those that the fix changed. For code that it only added, the statements just before and after."""
    seeded: str | None = None
    """For a seeded fault, what its line became."""


class Checkout:
    """The files of one release, with the package's own source from an earlier one."""

    def __init__(self, package: str, release: str, tests_of: str, directory: Path) -> None:
        self.root = unpack_sdist(f"{package}=={tests_of}", directory / "new", _BUILD_NEEDS)
        shutil.copy(self.root / "PKG-INFO", self.root / f"{package}.egg-info")  # it may look up its own version
        self.new = _sources(self.root, package)
        self.old = _sources(unpack_sdist(f"{package}=={release}", directory / "old", _BUILD_NEEDS), package)
        self.path = [str(self.root / "src"), str(self.root), *(str(install(*each)) for each in _TEST_NEEDS)]
        self.write(self.old)

    def write(self, sources: dict[str, str]) -> None:
        for name, text in sources.items():
            path = self.root / name
            if path.exists() and path.read_text(encoding="utf-8") != text:
                path.write_text(text, encoding="utf-8")
                for cached in path.parent.glob(f"__pycache__/{path.stem}.*"):
                    cached.unlink()

    def seed(self, bug: Bug) -> None:
        ((path, number),) = bug.lines
        lines = self.old[path].split("\n")
        lines[number - 1] = bug.seeded
        self.write(self.old | {path: "\n".join(lines)})

    def outcomes(self, *tests: str, seconds: int = 60) -> dict[str, str]:
        """Run plain pytest in a fork. Return each test's error, which is empty if it passed."""
        found: dict[str, str] = {}

        class Noting:
            def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
                if not report.passed or report.when == "call":
                    found[report.nodeid] = found.get(report.nodeid) or report.longreprtext[-300:]

        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                signal.alarm(seconds)
                os.chdir(self.root)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1), os.dup2(1, 2)
                os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
                sys.path[:0], sys.dont_write_bytecode = self.path, False
                pytest.main([*FLAGS, "--tb=line", "--assert=plain", *tests], [Noting()])
                with open(writing, "w") as pipe:
                    json.dump(found, pipe)
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading) as pipe:
            text = pipe.read()
        os.waitpid(child, 0)
        return json.loads(text or "{}")
