"""Drives, backslashes and letter case; consoles and their keys; files that are open."""

import os
import subprocess
import sys
import threading
from functools import partial

import pytest

from clew import ClewError, files
from tests.checked.project import PRICES, TEST_PRICES, VERDICTS, Project
from tests.console import in_console
from tests.systems import on_windows

pytestmark = on_windows

WAITING = """
    import time
    result = 6 * 7
    open("ready", "w").close()
    time.sleep(60)
"""


def test_a_place_may_have_a_drive_either_slash_and_any_case(project):
    project.write("from Shop import basket\n")
    path = project.write("cents = 3\nspare = 4\ntotal = cents * 2\n", "Shop/basket.py")
    for name in (str(path), path.as_posix().swapcase(), r"shop\BASKET.py"):
        sliced = project.slice("--at", f"{name}:3:cents", "main.py")
        assert sliced["files"]["Shop/basket.py"]["lines"] == [1, 3]


def test_a_file_to_read_may_have_a_drive(project):
    path = project.write("def f():\n    return 1\n")
    for target in (str(path), f"{path}:f"):
        assert project.clew("dis", target).returncode == 0


def test_a_file_is_one_however_the_program_spells_it(project):
    project.write(r"""
        import os
        os.mkdir("Data")
        with open("Data/Rate.txt", "w") as file:
            file.write("3")
        with open("Data/other.txt", "w") as file:
            file.write("4")
        with open(os.path.abspath("data\\RATE.TXT")) as file:
            result = file.read()
    """)
    lines = project.lines("--var", "result")
    assert (4 in lines, 6 in lines) == (True, False)


def test_results_name_files_alike_wherever_the_prompt_is(tmp_path):
    """An editor may start its terminal in `c:` and not `C:`."""
    project = Project(tmp_path / "Work", {"app/prices.py": PRICES, "app/Test_prices.py": TEST_PRICES})
    project.root = type(project.root)(str(project.root).swapcase())
    run = project.pytest("--checked=APP", f"--checked-report=json:{tmp_path / 'Work' / 'checked.json'}")
    assert (run.returncode, project.report()["files"]) == (0, {"app/prices.py": VERDICTS})
    project.python("-m", "clew", "report", "--format", "lcov", "--format", "xml")
    assert "SF:app\\prices.py\n" in (project.root / "checked.lcov").read_text()
    assert 'filename="app/prices.py"' in (project.root / "checked.xml").read_text()


def test_combine_expands_what_the_shell_does_not(tmp_path):
    project = Project(tmp_path)
    project.pytest("--checked=prices", CLEW_CHECKED_FILE="shard1")
    assert project.python("-m", "clew", "combine", "shard*").stdout == "Combined 1 file into .checked\n"


def test_the_cache_is_among_the_user_s_local_data(project):
    project.write("result = 1")
    project.lines("--var", "result", env={"CLEW_CACHE_DIR": "", "LOCALAPPDATA": str(project.directory / "Local")})
    assert [each.suffix for each in (project.directory / "Local" / "clew").iterdir()] == [".clew-code"]


def test_a_file_that_is_open_is_waited_for_and_else_kept(tmp_path):
    (path := tmp_path / "report.txt").write_text("old")
    with path.open() as reader:
        with pytest.raises(ClewError, match="cannot write"):
            files.write(str(path), b"new")
        assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["report.txt"])
        threading.Timer(0.02, reader.close).start()
        files.write(str(path), b"new")
    assert path.read_text() == "new"


def test_source_is_not_replaced_under_another_case(project):
    path = project.write("x = 1\n", "LIB.PY")
    project.write("y = 2\n")
    assert "will not write over" in project.refusal("-o", "lib.py", "main.py")
    assert path.read_text() == "x = 1\n"


def test_the_null_device_takes_an_answer(project):
    project.write("result = 1")
    ended = project.clew("slice", "--var", "result", "-o", "NUL", "main.py")
    assert (ended.returncode, ended.stderr, os.listdir(project.directory)) == (0, "", ["main.py"])


def test_a_reader_that_has_gone_is_no_error(project):
    project.write("result = 1")
    command = [sys.executable, "-m", "clew", "dis", "main.py"]
    with subprocess.Popen(command, cwd=project.directory, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_console_shows_what_its_code_page_lacks(project):
    project.write("name = 'Ωмега'\nresult = name * 2\n")
    status, screen = in_console(project.directory, "-m", "clew", "why", "--var", "result", "main.py")
    assert (status, "└ name = 'Ωмега'" in screen) == (0, True), screen


def test_a_program_can_print_to_a_console_while_errors_go_to_a_file(project):
    project.write("print('hello')\nresult = 1\n")
    arguments = ("-m", "clew", "slice", "--format", "json", "--var", "result", "main.py")
    status, screen = in_console(project.directory, *arguments, errors="log")
    assert (status, '"main.py"' in screen) == (0, True), (project.directory / "log").read_text()


def test_ctrl_c_ends_the_program_as_it_would_a_plain_run_and_it_gets_its_slice(project):
    project.write(WAITING)
    plain = in_console(project.directory, "main.py", ending="Ctrl-C")
    (project.directory / "ready").unlink()
    traced = in_console(project.directory, "-m", "clew", "slice", "--var", "result", "main.py", ending="Ctrl-C")
    assert traced.status == plain.status != 0
    assert "result = 6 * 7" in traced.screen


HANGING = """
    import os, subprocess, sys, time
    import library

    def test():
        sum(range(2 * 10**7))  # so that a trial is given some time
        if not library.is_ready():
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(900)"])
            with open("started", "w") as file:
                print(os.getpid(), child.pid, file=file)
            os.rename("started", "ready")
            time.sleep(900)
        assert library.is_ready()
"""


def has_ended(process):
    import _winapi

    try:
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(process))
    except OSError:
        return True
    return _winapi.WaitForSingleObject(handle, 60_000) == _winapi.WAIT_OBJECT_0


@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_trials_end_with_pytest_and_so_does_all_that_they_started(tmp_path, ending):
    Project(tmp_path, {"library.py": "def is_ready():\n    return True\n", "test_library.py": HANGING})
    flags = ("-q", "-p", "clew", "--checked=library", "--checked-confirm")
    shown = in_console(tmp_path, "-m", "pytest", *flags, ending=ending)
    assert ("interrupted" in shown.screen) == (ending == "Ctrl-C"), shown.screen
    assert [has_ended(each) for each in (tmp_path / "ready").read_text().split()] == [True, True]


def test_the_launchers_that_pip_installs(tmp_path):
    """A plugin imports the measured code, so pytest is started again."""
    project = Project(tmp_path)
    flags = ("-p", "clew", "-p", "prices", "--checked=prices", "--checked-report=json", "--checked-fail-under=99")
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": "."}
    run = partial(subprocess.run, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
    assert (run(["pytest", *flags]).returncode, project.report()["files"]) == (1, {"prices.py": VERDICTS})
    assert "clew" in run(["clew", "report", "--help"]).stdout
