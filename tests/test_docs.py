"""The README's output is real, links lead somewhere, and help has examples."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clew.cli import main
from tests.checked.project import Project

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("flag", ["--why", "--checked"])
def test_the_output_in_the_readme(flag, tmp_path):
    shown = re.search(rf"\$ pytest ({flag}.*?)\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    shop = Project(shutil.copytree(ROOT / "examples" / "shop", tmp_path / "shop"), {})
    output = shop.pytest(*shown[1].split()).stdout
    assert [part for part in shown[2].split("...\n") if part not in output] == []


def test_the_demo():
    command = [sys.executable, "-m", "clew", "slice", "--printed", "Total due", "examples/invoice.py"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert ("percent_off = BULK_PERCENT" in output, "percent_off = 0" in output) == (True, False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, heading in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("command", ["slice", "why", "record", "cfg", "anf", "dis", "report", "combine"])
def test_each_command_has_an_example_in_its_help(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert re.search(rf"(?is)example.*clew {command}", capsys.readouterr().out)
