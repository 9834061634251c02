"""The real suites that checked coverage and `pytest --why` are measured on."""

import os
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from benchmarks.harness import Process, install, measure, unpack_sdist


class Project(NamedTuple):
    requirement: str
    package: str
    tests: tuple[str, ...]
    layout: str = "."
    needs: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


PROJECTS = {
    "schema": Project("schema==0.7.8", "schema", ("test_schema.py",)),
    "toolz": Project("toolz==1.2.0", "toolz", ("--doctest-modules", "toolz")),
    "cachetools": Project("cachetools==8.0.5", "cachetools", ("tests",), "src"),
    "tabulate": Project("tabulate==0.10.0", "tabulate", ("test",)),
    "click": Project("click==8.1.8", "click", ("-Wignore::pytest.PytestRemovedIn10Warning", "tests"), "src"),
    # Its own settings report only on an installed copy.
    "python-dotenv": Project(
        "python-dotenv==1.1.1", "dotenv", ("tests",), "src", ("click", "sh==2.2.2"), (("COVERAGE_RCFILE", os.devnull),)
    ),
    "more-itertools": Project("more-itertools==11.2.1", "more_itertools", ("tests",)),
}
_DJANGO = ("django==5.2.7", "pytest-django==4.11.1")
# These are measured as their own settings say. An empty package leaves even the source to those.
ADOPTERS = {
    "django-model-utils": Project(
        "django-model-utils==5.0.0",
        "",
        ("-ppytest_django.plugin", "tests"),
        needs=(*_DJANGO, "time-machine==2.19.0"),
        variables=(("SQLITE", "1"),),
    ),
    "simplejwt": Project(
        "djangorestframework-simplejwt==5.5.1",
        "rest_framework_simplejwt",
        ("-ppytest_django.plugin", "tests"),
        needs=(*_DJANGO, "djangorestframework==3.16.1", "pyjwt[crypto]==2.10.1", "python-jose", "freezegun"),
    ),
    "flask-sqlalchemy": Project(
        "flask-sqlalchemy==3.1.1", "", ("tests",), "src", ("flask==3.0.3", "sqlalchemy==2.0.21")
    ),
    "autoflake": Project("autoflake==2.3.1", "autoflake", ("test_autoflake.py",), needs=("pyflakes==3.2.0",)),
    "vulture": Project("vulture==2.14", "vulture", ("-oaddopts=", "tests"), needs=("pint",)),
    "flask-migrate": Project(
        "Flask-Migrate==4.1.0",
        "flask_migrate",
        ("tests",),
        "src",
        ("flask==3.1.2", "flask-sqlalchemy==3.1.1", "alembic==1.16.5"),
    ),
    "fastapi-users": Project(
        "fastapi-users==14.0.1",
        "fastapi_users",
        ("-ppytest_asyncio.plugin", "-ppytest_mock", "tests"),
        needs=(
            "fastapi-users[oauth,redis]==14.0.1",
            "fastapi==0.115.6",
            "pytest-asyncio",
            "pytest-mock",
            "asgi-lifespan",
            "respx",
        ),
    ),
}


class Checkout:
    """A fresh copy of a project. Only the plugins that a command names are loaded, so none pads the timings."""

    def __init__(self, name: str, directory: str) -> None:
        self.project = (PROJECTS | ADOPTERS)[name]
        self.root = unpack_sdist(self.project.requirement, Path(directory))
        needs = str(install(*self.project.needs)) if self.project.needs else ""
        path = os.pathsep.join(
            filter(None, [str(self.root / self.project.layout), needs, os.environ.get("PYTHONPATH")])
        )
        variables = {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONHASHSEED": "0"}
        variables["PATH"] = os.pathsep.join([*[os.path.join(needs, "bin")] * bool(needs), os.environ["PATH"]])
        variables["PYTHONDONTWRITEBYTECODE"] = ""  # or no cache would ever be warm
        self.options = {"cwd": self.root, "env": os.environ | variables | dict(self.project.variables)}
        self.checked = ("-p", "clew", f"--checked={self.project.package}")

    def command(self, *flags: str, tests: tuple[str, ...] | None = None) -> list[str]:
        return [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *flags, *(tests or self.project.tests)]

    def ending(self, *flags: str) -> tuple[Process, dict[str, str]]:
        """Run the suite, and return how each test ended."""
        process = measure(self.command("--junitxml=junit.xml", *flags), **self.options)
        return process, {test: outcome for test, (outcome, _) in self.outcomes().items()}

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
