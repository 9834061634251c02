"""The real suites that checked coverage and `pytest --why` are measured on."""

import os
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from benchmarks.harness import unpack_sdist


class Project(NamedTuple):
    requirement: str
    package: str
    tests: tuple[str, ...]
    layout: str = "."


PROJECTS = {
    "schema": Project("schema==0.7.8", "schema", ("test_schema.py",)),
    "toolz": Project("toolz==1.2.0", "toolz", ("--doctest-modules", "toolz")),
    "cachetools": Project("cachetools==8.0.5", "cachetools", ("tests",), "src"),
    "tabulate": Project("tabulate==0.10.0", "tabulate", ("test",)),
    "click": Project("click==8.1.8", "click", ("-Wignore::pytest.PytestRemovedIn10Warning", "tests"), "src"),
    "more-itertools": Project("more-itertools==11.2.1", "more_itertools", ("tests",)),
}


class Checkout:
    """A fresh copy of a project. Only the plugins that a command names are loaded, so none pads the timings."""

    def __init__(self, name: str, directory: str) -> None:
        self.project = PROJECTS[name]
        self.root = unpack_sdist(self.project.requirement, Path(directory))
        path = os.pathsep.join(filter(None, [str(self.root / self.project.layout), os.environ.get("PYTHONPATH")]))
        variables = {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONHASHSEED": "0"}
        variables["PYTHONDONTWRITEBYTECODE"] = ""  # or no cache would ever be warm
        self.options = {"cwd": self.root, "env": os.environ | variables}
        self.checked = ("-p", "clew", f"--checked={self.project.package}")

    def command(self, *flags: str, tests: tuple[str, ...] | None = None) -> list[str]:
        return [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *flags, *(tests or self.project.tests)]

    def outcomes(self) -> dict[str, tuple[str, str]]:
        """Return how each test ended, and its message, from the last run with `--junitxml=junit.xml`."""
        cases = ElementTree.parse(self.root / "junit.xml").iter("testcase")
        (self.root / "junit.xml").unlink()
        return {
            f"{case.get('classname')}::{case.get('name')}": next(
                ((each.tag, each.get("message", "")) for each in case if each.tag in ("failure", "error", "skipped")),
                ("passed", ""),
            )
            for case in cases
        }
