"""Windows gives the answers that Linux gives, and each opens what the other has stored."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tools.windows import ROOT

SYSTEMS = ("linux", "windows")
PYTEST = ("pytest", "-q", "-p", "clew", "-p", "no:cacheprovider")
TESTS = """\
from shop.basket import parcel, total

def test_{system}():
    assert {check}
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
        ended = subprocess.run(command, cwd=self.root, env=self._environment, input="", capture_output=True, text=True)
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended.stdout

    def report(self, name):
        return json.loads((self.root / name).read_text())


@pytest.fixture
def both(windows, tmp_path):
    return (
        Checkout(tmp_path / "linux", [sys.executable], dict(os.environ), "\n"),
        Checkout(tmp_path / "on Windows", ["wine", windows.home / "python.exe"], windows.environment, "\r\n"),
    )


def test_the_demo(both):
    linux, windows = (each.run("clew", "slice", "--printed", "Total due", "invoice.py") for each in both)
    assert "percent_off = BULK_PERCENT" in linux
    assert windows == linux


def test_checked_coverage_and_the_changes_that_are_tried(both):
    flags = ("--checked=shop", "--checked-confirm", "--checked-report=json", "--why-confirm", "--why-report=json:why")
    for each in both:
        each.run(*PYTEST, *flags, "--confirm-budget=900", "--rootdir=.", "shop/test_basket.py", status=1)
    (linux, linux_why), (windows, windows_why) = ((each.report("checked.json"), each.report("why")) for each in both)
    assert linux["files"]["shop/basket.py"]["unchecked"] == [8, 14, 15, 16, 17]
    assert linux["files"]["shop/basket.py"]["survivors"]
    assert windows == linux
    assert [failure["suspects"][0]["path"] for failure in linux_why["failures"].values()] == ["shop/basket.py"]
    assert windows_why == linux_why


def test_the_changes_that_make_a_test_pass(both):
    outputs = (each.run(*PYTEST, "--why-confirm", "--confirm-budget=900", "shop", status=1) for each in both)
    linux, windows = (text[text.index("shop/basket.py:") : text.index("short test summary")] for text in outputs)
    assert "passes" in linux
    assert windows.rstrip("= ") == linux.rstrip("= ")


def test_a_recording_opens_on_either(both):
    for maker, name in zip(both, SYSTEMS, strict=True):
        (maker.root / "main.py").write_text("from shop import basket\nprint('due', basket.total([('pen', 10)]))\n")
        maker.run("clew", "record", "-o", f"../{name}.clew", "main.py")
    for each in both:
        shutil.rmtree(each.root / "shop")
    for question in (["slice", "--printed", "due"], ["why", "--at", "shop/basket.py:9:cents"]):
        answers = [each.run("clew", *question, "--from", f"../{name}.clew") for each in both for name in SYSTEMS]
        assert ("shop/basket.py" in answers[0], "percent_off = 20" in answers[0]) == (True, True)
        assert [each.replace("\\", "/") for each in answers] == answers[:1] * 4


def test_results_from_both_combine_on_either(both):
    checks = ("total([('pen', 10)]) == 1200", "parcel([('pen', 1)]) == ('light', 1)")
    for maker, system in zip(both, SYSTEMS, strict=True):
        for name, check in zip(SYSTEMS, checks, strict=True):
            (maker.root / f"test_{name}.py").write_text(TESTS.format(system=name, check=check))
        maker.run(*PYTEST, "--checked=shop", f"test_{system}.py")
        (maker.root / ".checked").rename(maker.root.parent / f".checked.{system}")
    for each in both:
        each.run("clew", "combine", "..")
        verdicts = json.loads(each.run("clew", "report", "--format", "json"))["files"]["shop/basket.py"]
        assert (verdicts["unchecked"], verdicts["missing"]) == ([], [])
