"""`--why-confirm` and `--checked-confirm`, which run changed code."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from clew.checked.results import Progress, Results
from clew.mutation.changes import Change
from tests.checked.project import Project
from tests.mutation.test_operators import on_disk
from tests.systems import needs

SHOP = """\
def price(count):
    net = count * 2
    if count > 100:
        net -= 5
    return net

def initials(names):
    found = ""
    for name in names:
        if name:
            found += name[0]
    return found

import functools, re

SPELLINGS = {
    "day": "[0-9]{2}",
    "hour": "[0-9]{2}",
    "minute": "[0-9]{2}",
    "second": "[0-9]{2}",
    "us": "[0-9]{6}",
}

def fits(unit, text):
    return bool(re.fullmatch(SPELLINGS[unit], text))

@functools.cache
def limit():
    return 9
"""
TEST_SHOP = """\
import os, pytest
import shop

def test_small():
    assert shop.price(99) == 198

def test_large():
    assert shop.price(101) == 197

def test_bulk():
    assert shop.price(100) == 195

def test_initials():
    assert shop.initials(["ann", "#note", "bob", "eve"]) == "abe"

def test_flaky():
    with open("runs", "a") as file:
        file.write("x")
    assert shop.initials(["ann"]) == "a" * (os.path.getsize("runs") % 2 == 0)

def test_pattern():
    assert shop.fits("us", "123")

def test_cached():
    if not shop.limit():
        pytest.skip()
    assert shop.limit() == 10
"""


def without_fork(root):
    """Return the variables under which Python has no `fork`, as on Windows."""
    Project(root, {"forkless/sitecustomize.py": "import os\nvars(os).pop('fork', None)\n"})
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(root / "forkless"), os.environ.get("PYTHONPATH")]))}


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("why"), {"shop.py": SHOP, "test_shop.py": TEST_SHOP})
    run = project.pytest("--why-confirm", "--why-report=json:out/why.json", "-p", "xdist.plugin", "-n", "1")
    assert "5 failed, 2 passed" in run.stdout, run.stdout + run.stderr
    failures = json.loads((project.root / "out/why.json").read_text())["failures"]
    return run.stdout, {name.partition("::")[2]: each for name, each in failures.items()}


def test_the_line_with_a_cure_comes_first_with_its_evidence(explained):
    output, failures = explained
    assert next(each["line"] for each in failures["test_bulk"]["suspects"]) == 3
    assert {each["line"] for each in failures["test_bulk"]["suspects"]} == {2, 3, 5}
    assert failures["test_bulk"]["chain"][0] == {"path": "test_shop.py", "line": 11}
    assert "+ if count >= 100:\n      With this change the test passes, and so do the 2 others" in output


def test_a_missing_condition_is_found_by_flipping_one_execution(explained):
    output, failures = explained
    assert failures["test_initials"]["suspects"][0]["line"] == 10
    assert "goes the other way at execution 2 of 4" in output


@pytest.mark.parametrize(("test", "line", "replacement"), [("test_pattern", 21, '".*"'), ("test_cached", 29, "10")])
def test_a_line_is_changed_whose_work_is_done_once(explained, test, line, replacement):
    changed = {each["line"]: each["change"] for each in explained[1][test]["suspects"] if "change" in each}
    assert changed[line]["replacement"] == replacement


def test_a_flaky_test_is_not_taken_for_cured(explained):
    flaky = explained[1]["test_flaky"]
    assert "flaky" in flaky["remark"]
    assert not any("change" in each for each in flaky["suspects"])


LIBRARY = """\
def check(age):
    if age > 150:
        raise ValueError

def register(name, age):
    check(age)
    return name.title()

def count(n):
    while n:
        n -= 1
    return n

def settings():
    return {"size": 1, "name": "x"}

def double(n):
    return n + n
"""
TEST_LIBRARY = """\
import subprocess, sys
import pytest
import library

@pytest.fixture(scope="module")
def settings():
    return library.settings()

def test_register():
    assert library.register("ann", 30) == "Ann"

def test_count():
    assert library.count(3) == 0

def test_name(settings):
    assert settings["name"] == "x"

def test_only_crashes(settings):
    "ab"[settings["size"]]

def test_double():
    assert library.double(0) == 0

def test_elsewhere():
    subprocess.run([sys.executable, "-c", "import library; assert library.double(1) == 2"], check=True, env={})
"""


@pytest.fixture(scope="module")
def confirmed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("gaps"), {"library.py": LIBRARY, "test_library.py": TEST_LIBRARY})
    reports = [f"--checked-report={each}" for each in ("term", "json", "html")]
    run = project.pytest("--checked=library", "--checked-confirm", *reports)
    assert run.returncode == 0, run.stdout + run.stderr
    return project, run.stdout, project.report()


def test_only_what_the_whole_suite_misses_survives(confirmed):
    """On line 15 a test crashes by way of a fixture, and on 18 another process notices."""
    assert [each["line"] for each in confirmed[2]["files"]["library.py"]["survivors"]] == [2, 6]
    assert confirmed[2]["caveats"] == []


def test_a_run_that_starts_a_process_may_have_reached_any_line(confirmed):
    results = Results.load(confirmed[0].root / ".checked")
    assert results.tried[results.suite()] == Progress(0, False)


def test_a_survivor_passes_on_disk(confirmed, tmp_path):
    survivor = confirmed[2]["files"]["library.py"]["survivors"][1]
    text = on_disk(LIBRARY, Change("", survivor["start"], survivor["end"], survivor["replacement"]))
    assert Project(tmp_path, {"library.py": text, "test_library.py": TEST_LIBRARY}).pytest().returncode == 0


def test_survivors_are_shown_and_stored(confirmed):
    project, output, _ = confirmed
    diff = "library.py:6\n  - check(age)\n  + pass\n"
    assert diff in output
    assert diff in project.python("-m", "clew", "report").stdout
    assert "- if age &gt; 150:\n+ if False:" in next(project.root.glob("htmlchecked/library*")).read_text()


def test_a_second_run_retries_only_what_changed(confirmed):
    project = confirmed[0]
    project.write({"library.py": "\n" + LIBRARY.replace("name.title()", "name.capitalize()")})
    run = project.pytest("--checked=library", "--checked-confirm")
    assert "to 8 checked lines, of which 5 were known from the last run" in run.stdout
    assert "library.py:7\n  - check(age)" in run.stdout


def test_survivors_of_some_tests_are_not_shown_for_more(confirmed):
    project = confirmed[0]
    project.write({"test_more.py": "import library\ndef test(): assert library.check(1) is None"})
    output = project.pytest("--checked=library", "--checked-append", "test_more.py").stdout
    assert "if age > 150" not in output
    assert "survivors are not shown" in output


ENTANGLED = {
    "library.py": """\
        import os

        def unlock():
            return os.environ.pop("__")

        def enter():
            if "__" in os.environ: raise OSError
            return 1

        def numbers():
            yield 1

        def count():
            return 1

        NUMBERS = numbers()
        """,
    "test_library.py": """\
        import os, pytest, library

        def test_unlock():
            os.environ["__"] = "yes"
            assert library.unlock() != 0

        def test_enter():
            assert library.enter() == 1

        def test_numbers():
            assert next(library.numbers())
            assert list(library.NUMBERS) == [1]

        @pytest.mark.parametrize("n", range(library.count()))
        def test_count(n):
            assert n == 0 and library.count()
        """,
}


def test_no_change_survives_that_fails_on_disk(tmp_path):
    """The guard's survivor would hide the loss of line 4, a generator keeps its code, and line 14 can add a test.

    The variable's name has no letter, as Windows ignores their case.
    """
    project = Project(tmp_path, ENTANGLED)
    report = project.measure("--checked=library", "--checked-confirm")
    assert [each["line"] for each in report["files"]["library.py"]["survivors"]] == [7]
    assert not [each for each in report["caveats"] if "confirmed" in each or "flaky" in each]


def test_a_test_that_never_runs_the_line_still_counts_if_it_can_tell(tmp_path):
    """With the limit not put back, one test passes and spoils the next. Nothing in Python's memory shows it."""
    files = {
        "library.py": """\
            import csv

            def rows(lines, most):
                old = csv.field_size_limit(most)
                found = list(csv.reader(lines))
                restored = csv.field_size_limit(old)
                return found, restored
            """,
        "test_library.py": """\
            import csv, library
            def test_first(): pass
            def test_rows(): assert library.rows(["a"], 9) != ([], 9)
            def test_long_field(): next(csv.reader(["a" * 20]))
            """,
    }
    report = Project(tmp_path, files).measure("--checked=library", "--checked-confirm")
    lines = {each["line"] for each in report["files"]["library.py"]["survivors"]}
    assert (5 in lines, 6 in lines) == (True, False)


def test_both_searches_work_without_fork(tmp_path):
    files = {
        "loop.py": "def last(n):\n    while n > 1:\n        n -= 1\n    return n\n",
        "test_loop.py": """\
            import os, loop
            def test_some(): assert loop.last(1) == 1 and not hasattr(os, "fork")
            def test_none(): assert loop.last(3) == 2
            """,
    }
    flags = "--checked=loop", "--checked-confirm", "--why-confirm"
    output = Project(tmp_path, files).pytest(*flags, **without_fork(tmp_path)).stdout
    assert "+ while n > 2:\n      With this change the test passes, and so does the one other" in output
    assert "loop.py:2\n  - while n > 1:\n  + while False:" in output


HANGING = {
    "library.py": "def is_ready():\n    return True\n",
    "test_library.py": """\
        import os, subprocess, sys, tempfile, time
        import library

        def test():
            if not library.is_ready():
                child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"], start_new_session=True)
                with open("started", "w") as file:
                    print(os.getppid(), os.getpid(), child.pid, tempfile.mkdtemp(), file=file)
                os.rename("started", "left")
                time.sleep(99)
            assert library.is_ready()
        """,
}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@needs("/proc", "SIGKILL")
@pytest.mark.skipif(sys.platform == "darwin", reason="there a process can leave its group for good")
@pytest.mark.parametrize(
    ("ending", "forks"), [("SIGINT", True), ("SIGKILL", True), (None, True), ("SIGINT", False), ("SIGKILL", False)]
)
def test_nothing_is_left_behind(tmp_path, ending, forks):
    Project(tmp_path, HANGING)
    flags = ["-p", "clew", "--checked=library", "--checked-confirm", f"--confirm-budget={60 if ending else 1}"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | ({} if forks else without_fork(tmp_path))
    command = [sys.executable, "-m", "pytest", *flags]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as run:
        if ending:
            eventually((tmp_path / "left").exists)
            run.send_signal(signal.Signals[ending])
        output = run.communicate()[0]
    if ending:
        *processes, directory = (tmp_path / "left").read_text().split()
        eventually(lambda: not any(map(os.path.exists, [directory, *(f"/proc/{each}" for each in processes)])))
    assert (tmp_path / "library.py").read_text() == HANGING["library.py"]
    if ending != "SIGKILL":
        reason = "the run was interrupted" if ending else "the budget of 1 s is spent"
        assert f"1 of 1 lines are not confirmed (library.py:2), as {reason}" in output


@pytest.mark.parametrize("flag", ["--confirm-budget=soon", "--why-report=xml", "--why-report=json:prices.py"])
def test_bad_flags_are_refused_before_the_tests_run(tmp_path, flag):
    run = Project(tmp_path).pytest("--why-confirm", flag)
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
    assert flag.rpartition("=")[2].removeprefix("json:") in run.stderr
