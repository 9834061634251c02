"""No command or report loses a file of the user's."""

import os
import stat
import subprocess
import sys
import threading

import pytest

from clew import ClewError, files
from clew.checked.results import Results
from clew.files import Content
from tests.systems import LINKS, needs


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@needs("file modes", LINKS)
def test_a_file_keeps_its_mode_and_a_link_stays_a_link(tmp_path):
    (real := tmp_path / "real.md").write_text("old")
    real.chmod(0o640)
    (tmp_path / "link").symlink_to("real.md")
    (tmp_path / "dangling").symlink_to("new/made.md")
    files.write("link", b"new")
    files.write("dangling", b"made", mode=0o600)
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o640)
    assert stat.S_IMODE((tmp_path / "new/made.md").stat().st_mode) == 0o600
    assert all(map(os.path.islink, ("link", "dangling")))


@needs("FIFOs")
def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo("pipe")
    writer = threading.Thread(target=files.write, args=("pipe", bytes(200_000)))
    writer.start()
    assert (tmp_path / "pipe").read_bytes() == bytes(200_000)
    writer.join()
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("name", ["lib.py", "tool", pytest.param("link", marks=needs(LINKS)), "results", "input.txt"])
def test_source_and_results_are_not_replaced(tmp_path, name):
    (tmp_path / "lib.py").write_text("x = 1")
    (tmp_path / "tool").write_text("#!/usr/bin/env python3\n")
    (tmp_path / "input.txt").write_text("x = 1")
    if name == "link":
        (tmp_path / "link").symlink_to("lib.py")
    Results().save("results")
    before = (tmp_path / name).read_bytes()
    with pytest.raises(ClewError, match=f"will not write over {name}"):
        files.write(name, b"report", inputs=["input.txt"])
    assert (tmp_path / name).read_bytes() == before


def test_each_kind_may_replace_its_own(tmp_path):
    for text in (b"a = 1", b"a = 2"):
        files.write("cut.py", text, Content.SOURCE)
        Results(caveats=[text.decode()]).save("results")
    assert ((tmp_path / "cut.py").read_text(), Results.load("results").caveats) == ("a = 2", ["a = 2"])


@pytest.mark.parametrize(
    "command",
    [
        "slice --var result -o main.py -m main",
        "slice --var result --format py -o lib.py main.py",
        "why --var result -o lib.py main.py",
        "anf main.py -o main.py",
        "dis main.py -o lib.py",
        "cfg main.py -o lib.py",
    ],
)
def test_no_command_replaces_source(project, command):
    paths = project.write("import lib\nresult = lib.x\n"), project.write("x = 1\n", "lib.py")
    ended = project.clew(*command.split())
    assert (ended.returncode, "will not write over" in ended.stderr) == (2, True)
    assert [path.read_text() for path in paths] == ["import lib\nresult = lib.x\n", "x = 1\n"]


@needs("a limit on the size of files")
def test_a_write_that_fails_leaves_the_old_file(project):
    project.write("import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))\nresult = 1\n")
    page = project.write("old", "page.html")
    ended = project.clew("slice", "--var", "result", "--format", "html", "-o", "page.html", "main.py")
    assert (ended.returncode, "File too large" in ended.stderr) == (2, True)
    assert page.read_text() == "old"
    assert sorted(os.listdir()) == ["main.py", "page.html"]


def test_the_answer_does_not_go_where_the_program_sent_its_output(project):
    project.write(
        "import os\nlog = open('log', 'w')\nos.dup2(log.fileno(), 1)\nos.dup2(1, 2)\nprint(log.fileno())\nx = 1"
    )
    assert project.clew("slice", "--var", "x", "main.py").stdout.endswith("1 of 6 executed lines\n")
    assert "'y' is not set" in project.refusal("--var", "y", "main.py")
    assert (project.directory / "log").read_text() == "3\n"


@needs("/dev/stdout")
def test_standard_output_by_name_is_appended_to(project):
    project.write("x = 1")
    log = project.write("earlier\n", "log")
    subprocess.run(f"'{sys.executable}' -m clew anf main.py -o /dev/stdout >> log", shell=True, check=True)
    assert log.read_text() == "earlier\nx = 1\n"


@pytest.mark.parametrize("command", ["slice --var x", "why --var x", "cfg", "anf", "dis"])
@pytest.mark.parametrize(
    ("redirection", "reason"), [(">&-", "it is closed"), (">/dev/full", "No space left on device")]
)
@needs("/dev/full", "a shell that can close a descriptor")
def test_standard_output_that_cannot_be_written_is_one_line(project, command, redirection, reason):
    project.write("x = 1")
    line = f"'{sys.executable}' -m clew {command} main.py {redirection}"
    ended = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (2, f"clew: cannot write to standard output: {reason}\n")


@pytest.mark.parametrize("command", ["slice --var x", "why --var x", "cfg", "dis"])
def test_a_narrow_locale(project, command):
    project.write("x = '出口' + chr(0x5317)")
    narrow = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    assert r"\u51fa\u53e3" in project.clew(*command.split(), "main.py", env=narrow).stdout


def test_an_error_shows_control_characters(project):
    assert project.refusal("a\x1b[2J\nb.py").startswith("clew: cannot read a␛[2J␊b.py: ")
