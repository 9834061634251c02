"""`pytest --checked`, as a user runs it."""

import json
import os
from xml.etree import ElementTree

import pytest

from tests.checked.project import PRICES, TEST_PRICES, VERDICTS, Project

XDIST = ("-p", "xdist.plugin", "-n", "2")


def test_without_flags_nothing_is_imported_or_written(tmp_path):
    test = """
        import sys

        def test_modules():
            assert {name for name in sys.modules if "clew" in name} == {"clew", "clew.errors", "clew.pytest_plugin"}
    """
    run = Project(tmp_path, {"test_it.py": test}).pytest()
    assert run.returncode == 0, run.stdout
    assert not list(tmp_path.glob(".checked*"))


def test_beside_pytest_cov_and_leaving_no_trace(tmp_path):
    project = Project(tmp_path)
    kinds = ("--checked-report=term-missing", "--checked-report=xml:out/c.xml", "--cov-report=json")
    run = project.pytest("--checked=prices", "--checked-fail-under=61", "-p", "pytest_cov", "--cov=prices", *kinds)
    assert run.returncode == 1
    assert "2 passed" in run.stdout
    assert "prices.py      5     1          1      80%      60%  20%  2; missing 4" in run.stdout
    assert "checked coverage of 60% is less than the required 61%" in run.stdout
    assert ElementTree.parse(tmp_path / "out/c.xml").getroot().get("line-rate") == "0.6"
    assert json.loads((tmp_path / "coverage.json").read_text())["files"]["prices.py"]["missing_lines"] == [4]
    project.write(
        {"test_clean.py": "import test_prices as t\ndef test(): assert b'' not in t.test_price.__code__.co_consts"}
    )
    assert "3 passed" in project.pytest().stdout


@pytest.mark.parametrize("mode", ["prepend", "append", "importlib"])
def test_a_source_that_a_conftest_puts_on_the_path(tmp_path, mode):
    files = {
        "src/shop/__init__.py": "",
        "src/shop/prices.py": PRICES,
        "src/shop/unused.py": "x = 1\n",
        "src/shop/tests/__init__.py": "",
        "src/shop/tests/same.py": "def same(a, b):\n    assert a == b\n",
        "src/shop/tests/test_inside.py": "",
        "tests/conftest.py": "import sys\nsys.path.insert(0, 'src')\nimport shop.prices\n",
        "tests/test_it.py": """
            from shop import prices
            from shop.tests.same import same

            def test():
                same(prices.price(2), 4)
        """,
    }
    assert Project(tmp_path, files).measure("--checked=shop", f"--import-mode={mode}", "tests")["files"] == {
        "src/shop/__init__.py": {"checked": [], "unchecked": [], "missing": []},
        "src/shop/prices.py": VERDICTS,
        "src/shop/unused.py": {"checked": [], "unchecked": [], "missing": [1]},
    }


def test_coverage_settings(tmp_path):
    settings = """
        [tool.coverage.run]
        source = ["shop"]
        omit = ["*/generated.py"]
        relative_files = true
        branch = true
        [tool.coverage.report]
        exclude_also = ["audit ="]
    """
    files = {
        "pyproject.toml": settings,
        "shop/__init__.py": "from . import generated\nfrom .prices import price",
        "shop/prices.py": PRICES,
        "shop/generated.py": "x = 1",
        "other.py": "y = 1",
        "test_it.py": "import other\n" + TEST_PRICES.replace("import prices", "import shop as prices"),
    }
    report = Project(tmp_path, files).measure("--checked", "--checked-report=lcov")
    assert list(report["files"]) == ["shop/__init__.py", "shop/prices.py"]
    branches = {"checked_branches": [[3, 5]], "unchecked_branches": [], "missing_branches": [[3, 4]]}
    assert report["files"]["shop/prices.py"] == {**VERDICTS, "unchecked": [], **branches}
    assert f"SF:shop{os.sep}prices.py\nDA:1,1\nDA:3,1\nDA:4,0\nDA:5,1\n" in (tmp_path / "checked.lcov").read_text()


def test_workers_agree_and_a_dead_one_is_reported(tmp_path):
    project = Project(tmp_path)
    project.write({"test_z.py": "import os\ndef test_dies(): os._exit(3)"})
    report = project.measure("--checked", *XDIST, "--max-worker-restart=0", "--dist=loadfile", status=1)
    assert report["files"] == {"prices.py": VERDICTS}
    assert report["tests_checking_nothing"] == ["test_prices.py::test_runs"]
    assert "died" in report["caveats"][0]


def test_an_interruption_keeps_the_finished_tests(tmp_path):
    project = Project(tmp_path)
    stops = "import prices\ndef test():\n    assert prices.price(11) == 0\n    raise KeyboardInterrupt"
    project.write({"test_z.py": stops})
    report = project.measure("--checked=prices", status=2)
    assert report["files"]["prices.py"] == {"checked": [1, 3, 5], "unchecked": [2, 4], "missing": []}
    assert "cut short" in report["caveats"][0]


def test_appending(tmp_path):
    project = Project(tmp_path)
    project.write(
        {"test_more.py": "import os, prices\ndef test():\n    os.chdir('..')\n    assert prices.price(11) == 0"}
    )
    project.measure("--checked=prices", "test_prices.py")
    appended = project.measure("--checked=prices", "--checked-append", "test_more.py")
    assert appended["files"]["prices.py"] == {"checked": [1, 3, 4, 5], "unchecked": [2], "missing": []}
    project.write({"prices.py": PRICES + "# changed\n"})
    run = project.pytest("--checked=prices", "--checked-append", "--checked-report=json", "test_more.py")
    assert "prices.py has changed since the earlier runs" in run.stdout
    assert project.report()["files"]["prices.py"]["missing"] == [5]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--checked=nowhere"], "the source 'nowhere' matches nothing"),
        (["--checked=unused"], "no measured file, such as unused.py, was ever imported"),
        (["--checked", "--checked-report=pdf"], "there is no report of type 'pdf'"),
        (["--checked", "--checked-fail-under=most"], "must be a number from 0 to 100"),
        (["--checked", "--checked-append"], ".checked is damaged"),
    ],
)
def test_mistakes_are_told_and_lose_nothing(tmp_path, flags, message):
    project = Project(tmp_path)
    project.write({"unused.py": "x = 1", ".checked": "earlier"})
    run = project.pytest(*flags)
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
    assert message in run.stdout + run.stderr
    assert "TOTAL" not in run.stdout
    assert (tmp_path / ".checked").read_text() == "earlier"


def test_odd_files_and_misnamed_oracles(tmp_path):
    files = {
        "my shop/__init__.py": "",
        "my shop/crlf.py": b"\xef\xbb\xbf" + PRICES.replace("\n", "\r\n").encode(),
        "my shop/latin.py": f"# coding: latin-1\n{PRICES}\f# é\n".encode("latin-1"),
        "my shop/broken.py": "def (",
        "pyproject.toml": "[tool.clew]\noracles = ['os.nothing', 'operator.index']",
        "test_it.py": """
            import importlib

            def test():
                for name in ("crlf", "latin"):
                    assert importlib.import_module(f"my shop.{name}").price(2) == 4
        """,
    }
    report = Project(tmp_path, files).measure("--checked=my shop")
    assert report["files"]["my shop/crlf.py"] == VERDICTS
    assert report["files"]["my shop/latin.py"] == {"checked": [2, 4, 6], "unchecked": [3], "missing": [5]}
    assert report["caveats"] == [
        "[tool.clew] oracles: there is no function 'os.nothing'",
        "[tool.clew] oracles: write 'operator.index' as '_operator.index', which is where it is defined",
        "my shop/broken.py:1: syntax error: invalid syntax; it is left out",
    ]
