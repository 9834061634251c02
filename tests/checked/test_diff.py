"""The gate on changed lines, in a real git history."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from clew.cli import main
from tests.checked.project import PRICES, TEST_PRICES, Project
from tests.systems import IS_WINDOWS

pytestmark = pytest.mark.skipif(IS_WINDOWS and not shutil.which("git"), reason="this Windows lacks git")

GATE = ("--checked=shop", "--checked-diff=main", "--checked-fail-under=100")


def git(root, *arguments):
    settings = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "core.autocrlf=false")
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(["git", *settings, *arguments], cwd=root, env=environment, stderr=subprocess.STDOUT)


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--message=Change")


def uses(module):
    return {"test_prices.py": TEST_PRICES.replace("import prices", f"from shop import {module} as prices")}


@pytest.fixture
def project(tmp_path):
    """It is below the repository's root, on a branch. Since that began, main has removed the old unchecked line."""
    project = Project(tmp_path / "repository" / "app", {"shop/prices.py": PRICES, **uses("prices")})
    project.write({".gitignore": "__pycache__\n.checked\nchecked.*\n"})
    git(project.root.parent, "init", "--initial-branch=main")
    commit(project.root)
    git(project.root, "branch", "topic")
    project.write({"shop/prices.py": PRICES.replace("    audit = count * 100\n", "")})
    commit(project.root)
    git(project.root, "switch", "topic")
    return project


def test_an_old_line_passes_and_a_new_one_fails_through_a_rename_with_crlf(project):
    (project.root / "shop/prices.py").unlink()
    changed = PRICES.replace("count * 2", "2 * count") + "# A comment.\n"
    project.write({"shop/tarif é,1.py": "", "shop/costs.py": changed.replace("\n", "\r\n").encode(), **uses("costs")})
    status = git(project.root, "status", "--short")
    assert project.measure(*GATE)["files"] == {"shop/costs.py": {"checked": [5], "unchecked": [], "missing": []}}
    assert git(project.root, "status", "--short") == status

    commit(project.root)
    changed = changed.replace("    if", "    spare = (\n        1)\n    if")
    project.write(
        {"shop/costs.py": changed.replace("\n", "\r\n").encode(), "shop/new,%.py": "", "shop/né.py": "x = 1\n"}
    )
    run = project.pytest(*GATE, "--checked-report=github", PYTHONIOENCODING="utf-8")
    assert run.returncode == 1 and "33.33% on the lines changed since main is less than" in run.stdout
    assert [line.rpartition("::")[0] for line in run.stdout.splitlines() if line.startswith("::")] == [
        "::warning file=app/shop/costs.py,line=3,endLine=4,title=Unchecked",
        "::warning file=app/shop/né.py,line=1,endLine=1,title=Missing",
    ]
    commit(project.root)
    for ref, status in (("main", 1), ("HEAD", 0)):
        assert project.python("-m", "clew", "report", "--diff", ref, "--fail-under=100").returncode == status


def test_only_changed_lines_are_confirmed(project):
    project.write({"shop/prices.py": PRICES.replace("count * 2", "count * 3")})
    project.write({name: text.replace("== 4", "> 0") for name, text in uses("prices").items()})
    output = project.pytest(*GATE, "--checked-confirm").stdout
    assert "to 1 checked line" in output and re.findall(r"^shop/prices.py:(\d)", output, re.MULTILINE) == ["5"]


def test_what_git_lacks_is_told_with_what_to_do(project, tmp_path, monkeypatch, capsys):
    def message(directory, ref):
        monkeypatch.chdir(directory)
        assert main(["report", f"--checked-diff={ref}"]) == 2
        return capsys.readouterr().err

    assert "no commit 'origin/main'; fetch it" in message(project.root, "origin/main")
    assert "no commit '--all'" in message(project.root, "--all")
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", project.root.parent.as_uri(), "shallow")
    assert "fetch-depth: 0" in message(tmp_path / "shallow", "origin/main~1")
    git(tmp_path / "shallow", "switch", "--orphan", "alone")
    Path(tmp_path, "shallow", "file").touch()
    commit(tmp_path / "shallow")
    assert "no merge base; this clone is shallow" in message(tmp_path / "shallow", "origin/main")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "not a git repository" in message(tmp_path, "main")
