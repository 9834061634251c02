"""Windows gives the answers that Linux gives, and each opens what the other has stored."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tools.windows import ROOT

SYSTEMS = ("linux", "windows")
CODE_PAGE = "cp1252"
"""What a pipe has on Windows. Linux is given it too."""
PYTEST = ("pytest", "-q", "-p", "clew", "-p", "no:cacheprovider")
TESTS = """\
from shop.basket import parcel, total

def test_{system}():
    assert {check}
"""
POSTAGE = "def is_free(cents):\n    return cents > 50\n\n\ndef stamps(grams):\n    return grams * 2\n"
TEST_POSTAGE = """\
from shop.postage import is_free, stamps

def test_free():
    assert is_free(50)

def test_stamps():
    assert stamps(0) == 0
"""


class Checkout:
    """The examples on one system. On Windows they have the line endings that git gives them there."""

    def __init__(self, root, python, environment, newline):
        self.root, self._python = root, python
        self._environment = environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CLEW_CACHE_DIR": "cache"}
        shutil.copytree(ROOT / "examples", root, ignore=shutil.ignore_patterns("__pycache__"))
        for path in root.rglob("*.py"):
            path.write_text(path.read_text(), newline=newline)

    def run(self, *arguments, status=0):
        command = [*self._python, "-m", *arguments]
        ended = subprocess.run(
            command, cwd=self.root, env=self._environment, input="", capture_output=True, encoding=CODE_PAGE
        )
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended.stdout

    def report(self, name):
        return json.loads((self.root / name).read_text())


@pytest.fixture
def both(windows, tmp_path):
    return (
        Checkout(tmp_path / "linux", [sys.executable], os.environ | {"PYTHONIOENCODING": CODE_PAGE}, "\n"),
        Checkout(tmp_path / "on Windows", ["wine", windows.home / "python.exe"], windows.environment, "\r\n"),
    )


def test_the_demo(both):
    linux, windows = (each.run("clew", "slice", "--printed", "Total due", "invoice.py") for each in both)
    assert "percent_off = BULK_PERCENT" in linux
    assert windows == linux


def reports(both, *arguments):
    """Return the checked coverage and the explained failures, which are to be the same on both systems."""
    for each in both:
        each.run(*PYTEST, "--checked-report=json", "--why-report=json:why.json", *arguments, status=1)
    linux, windows = ([each.report(name) for name in ("checked.json", "why.json")] for each in both)
    assert windows == linux
    return linux[0]["files"], list(linux[1]["failures"].values())


def test_checked_coverage_and_a_failure(both):
    files, (failure,) = reports(both, "--checked=shop", "--why", "shop/test_basket.py")
    assert files["shop/basket.py"]["unchecked"] == [8, 14, 15, 16, 17]
    assert {"path": "shop/basket.py", "line": 8} in failure["chain"]


def test_the_changes_that_are_tried(both):
    for each in both:
        (each.root / "shop/postage.py").write_text(POSTAGE)
        (each.root / "test_postage.py").write_text(TEST_POSTAGE)
    flags = ("--checked=shop.postage", "--checked-confirm", "--why-confirm", "--confirm-budget=3600")
    files, (failure,) = reports(both, *flags, "test_postage.py")
    assert 6 in [each["line"] for each in files["shop/postage.py"]["survivors"]]
    assert (failure["suspects"][0]["line"], "change" in failure["suspects"][0]) == (2, True)


def test_a_recording_opens_on_either(both):
    for maker, name in zip(both, SYSTEMS, strict=True):
        (maker.root / "main.py").write_text("from shop import basket\nprint('due', basket.total([('pen', 10)]))\n")
        maker.run("clew", "record", "-o", f"../{name}.clew", "main.py")
    for each in both:
        shutil.rmtree(each.root / "shop")
    for question in (["slice", "--printed", "due"], ["why", "--at", "shop/basket.py:10:cents"]):
        answers = [each.run("clew", *question, "--from", f"../{name}.clew") for each in both for name in SYSTEMS]
        assert ("shop/basket.py" in answers[0], "percent_off = 20" in answers[0]) == (True, True)
        assert answers == answers[:1] * 4


def test_results_from_both_combine_on_either(both):
    checks = ("total([('pen', 10)]) == 1200", "parcel([('pen', 1)]) == ('light', 1)")
    for maker, system in zip(both, SYSTEMS, strict=True):
        for name, check in zip(SYSTEMS, checks, strict=True):
            (maker.root / f"test_{name}.py").write_text(TESTS.format(system=name, check=check))
        maker.run(*PYTEST, "--checked=shop", f"test_{system}.py")
        (maker.root / ".checked").rename(maker.root.parent / f".checked.{system}")
    for each in both:
        each.run("clew", "combine", "..")
        each.run("clew", "report", "--format", "json")
        verdicts = each.report("checked.json")["files"]["shop/basket.py"]
        assert (verdicts["unchecked"], verdicts["missing"]) == ([], [])
