"""A gate passes only on results that are whole and current, however pytest is run."""

import os
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from clew.checked.combining import append
from clew.checked.results import Record, Results
from tests.checked.project import PRICES, TEST_PRICES, VERDICTS, Project
from tests.systems import LINKS, needs


def clew(project, *arguments, **variables):
    return project.python("-m", "clew", *arguments, **variables)


def test_an_edited_test_loses_its_checks(tmp_path):
    project = Project(tmp_path)
    project.pytest("--checked=prices")
    project.write({"test_prices.py": TEST_PRICES.replace("assert ", "")})
    stale = clew(project, "report", "--fail-under", "60")
    assert (stale.returncode, "test_prices.py has changed since it ran" in stale.stderr) == (1, True)
    assert project.pytest("--checked=prices", "--checked-append", "--checked-fail-under=60").returncode == 1


def test_every_command_reads_the_file_that_the_variable_names(tmp_path):
    project = Project(tmp_path)
    project.pytest("--checked=prices")
    project.pytest("--checked=prices", "-k", "runs", CLEW_CHECKED_FILE="ci")
    assert clew(project, "report", "--fail-under", "60").returncode == 0
    assert clew(project, "report", "--fail-under", "60", CLEW_CHECKED_FILE="ci").returncode == 1


def test_a_test_that_ran_a_file_which_has_changed_checks_no_other(tmp_path):
    front = "import prices\ndef total():\n    return prices.price(2)\n"
    tests = "import front\ndef test_total():\n    assert front.total() == 4\ndef test_nothing(): pass\n"
    project = Project(tmp_path, {"prices.py": PRICES, "front.py": front, "test_front.py": tests})
    assert 5 in project.measure("--checked")["files"]["prices.py"]["checked"]
    project.write({"front.py": front.replace("prices.price(2)", "4")})
    assert 5 in project.measure("--checked", "--checked-append", "-k", "nothing")["files"]["prices.py"]["missing"]


def test_appends_at_the_same_time_lose_nothing(tmp_path):
    path = str(tmp_path / "results")

    def add(number):
        append(Results(tests={f"test_{number}": Record(True)}), path, str(tmp_path))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(24)))
    assert len(Results.load(path).tests) == 24


@pytest.mark.parametrize("omit", ["", "[run]\nomit = other.py\n"])
@pytest.mark.parametrize(("flag", "reason"), [("--checked=app", "it is left out"), ("--checked=ap", "matches nothing")])
def test_no_gate_passes_with_code_left_out(tmp_path, flag, reason, omit):
    project = Project(tmp_path)
    project.write({"app/__init__.py": "", "app/old.py": "print 'a'\n", ".coveragerc": omit})
    run = project.pytest("--checked=prices", flag, "--checked-fail-under=1")
    assert (run.returncode, reason in run.stdout) == (1, True)
    assert clew(project, "report", "--fail-under", "1").returncode == 1


def test_a_body_on_the_line_of_its_def_is_judged(tmp_path):
    lib = "def used(x): return x\ndef idle(x): return x\ndef stub(): ...\n"
    tests = "import lib\ndef test():\n    lib.idle(1)\n    assert lib.used(1)\n"
    verdicts = Project(tmp_path, {"lib.py": lib, "test_lib.py": tests}).measure("--checked=lib")["files"]["lib.py"]
    assert (verdicts["checked"][0], verdicts["unchecked"]) == (1, [2])


def test_the_order_of_tests_changes_no_verdict(tmp_path):
    lib = """\
        import logging, pathlib, subprocess, sys
        def work():
            logging.warning("nobody reads this")
            pathlib.Path("unread.txt").write_text("nor this")
            subprocess.run([sys.executable, "-c", "pass"])
            return 1
    """
    tests = """
        import pathlib, subprocess, sys, lib
        def test_a():
            assert lib.work() == 1
        def test_b():
            assert subprocess.check_output([sys.executable, "-c", "print(1)"]) and pathlib.Path("lib.py").read_text()
    """
    project = Project(tmp_path, {"lib.py": lib, "test_lib.py": tests})
    for order in ("ab", "ba"):
        report = project.measure("--checked=lib", *(f"test_lib.py::test_{each}" for each in order))
        assert report["files"]["lib.py"]["unchecked"] == [3, 4, 5]


def test_a_file_that_a_shared_fixture_wrote_reaches_a_later_test(tmp_path):
    lib = "import pathlib\ndef save():\n    pathlib.Path('script.txt').write_text('print(7)')\n"
    tests = """
        import pytest, subprocess, sys, lib
        @pytest.fixture(scope="module", autouse=True)
        def saved():
            lib.save()
        def test_first():
            pass
        def test_second():
            assert subprocess.check_output([sys.executable, "script.txt"]).strip() == b"7"
    """
    report = Project(tmp_path, {"lib.py": lib, "test_lib.py": tests}).measure("--checked=lib")
    assert report["files"]["lib.py"]["unchecked"] == []


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", "--checked tests"),
        ("", "--checked tests/test_prices.py::test_price"),
        ("--checked", "tests"),
        ("", "--checked prices tests"),
    ],
)
def test_a_path_of_tests_is_not_taken_for_a_source(tmp_path, options, arguments):
    files = {"prices.py": PRICES, "tests/test_prices.py": TEST_PRICES, "tests/helper.py": "x = 1\n"}
    project = Project(tmp_path, files | {"test_other.py": "1 / 0\n", "pytest.ini": f"[pytest]\naddopts = {options}\n"})
    run = project.pytest("--checked-report=json", *arguments.split())
    assert (run.returncode, project.report()["files"]) == (0, {"prices.py": VERDICTS})


KIT = {
    "kit.py": "RATE = 3\nSPARE = 4\ndef scale(x):\n    return x * RATE\n",
    "test_kit.py": "import kit\ndef test():\n    assert kit.scale(2) == 6\n",
    "pytest.ini": "[pytest]\naddopts = -p kit\n",
}


@pytest.mark.parametrize("flags", [[], ["-p", "xdist", "-n", "1"]])
def test_code_that_a_plugin_imports_first_is_measured(tmp_path, flags):
    report = Project(tmp_path, KIT).measure("--checked=kit", *flags)
    assert (report["files"], report["caveats"]) == (
        {"kit.py": {"checked": [1, 3, 4], "unchecked": [2], "missing": []}},
        [],
    )


def test_code_that_was_imported_before_pytest_stays_in_the_total(tmp_path):
    project = Project(tmp_path, KIT)
    run = project.python(
        "-c", "import kit, pytest; print('once'); pytest.main(['-p', 'clew', '--checked=kit', '--checked-report=json'])"
    )
    assert (run.stdout.count("once"), "imported before pytest started" in run.stdout) == (1, True)
    assert project.report()["files"] == {"kit.py": {"checked": [4], "unchecked": [], "missing": [1, 2, 3]}}


@needs(LINKS)
def test_modules_that_are_linked_run_by_path_or_deleted(tmp_path):
    tests = """
        import importlib, pathlib, runpy
        from app import linked
        def test():
            made = pathlib.Path("app/made.py")
            made.write_text("x = 1")
            importlib.invalidate_caches()
            import app.made
            made.unlink()
            assert runpy.run_path("app/job.py")["wage"] == linked.price(42) + 84
    """
    job = "hours = 7\nspare = 1\nwage = hours * 12\n"
    project = Project(tmp_path / "project", {"app/__init__.py": "", "app/job.py": job, "test_app.py": tests})
    (tmp_path / "elsewhere.py").write_text(PRICES)
    (project.root / "app/linked.py").symlink_to(tmp_path / "elsewhere.py")
    report = project.measure("--checked=app")
    assert report["files"]["app/job.py"] == {"checked": [1, 3], "unchecked": [2], "missing": []}
    assert report["files"]["app/linked.py"] == {"checked": [1, 3, 4], "unchecked": [2], "missing": [5]}
    assert report["caveats"] == ["app/made.py was deleted during the run, so it is left out"]


@needs("fork")
def test_a_test_that_runs_in_a_forked_process(tmp_path):
    conftest = """
        import os, pathlib, pickle
        from _pytest import runner
        def pytest_runtest_protocol(item):
            kept = pathlib.Path("reports")
            if not os.fork():
                kept.write_bytes(pickle.dumps(runner.runtestprotocol(item, log=False)))
                os._exit(0)
            os.wait()
            for report in pickle.loads(kept.read_bytes()):
                item.ihook.pytest_runtest_logreport(report=report)
            return True
    """
    project = Project(tmp_path)
    project.write({"conftest.py": conftest})
    assert project.measure("--checked=prices")["files"] == {"prices.py": VERDICTS}


def test_pytest_within_pytest_with_mocks_and_warnings_as_errors(tmp_path):
    tests = """
        import pytest
        from unittest import mock
        def test_inner():
            with mock.patch("os.path.realpath") as realpath, mock.patch("builtins.open") as opened:
                import prices
            assert not realpath.called and not opened.called
            assert pytest.main(["-q", "-p", "clew", "-p", "no:cacheprovider", "inner/test_prices.py"]) == 0
    """
    settings = "[pytest]\naddopts = --checked=prices --why\nfilterwarnings = error\n"
    files = {"prices.py": PRICES, "inner/test_prices.py": TEST_PRICES, "test_outer.py": tests, "pytest.ini": settings}
    project = Project(tmp_path, files)
    run = project.pytest("test_outer.py", "--checked-report=json")
    assert (run.returncode, run.stderr, project.report()["files"]) == (0, "", {"prices.py": VERDICTS})


def test_reports_spare_the_users_files_and_clear_their_own(tmp_path):
    project = Project(tmp_path)
    project.write({"gone.py": "x = 1\n", "htmlchecked/notes_0123abcd.html": "mine"})
    project.pytest("--checked=prices", "--checked=gone", "--checked-report=html")
    assert len(os.listdir(tmp_path / "htmlchecked")) == 4
    project.pytest("--checked=prices", "--checked-report=html")
    assert sorted(name[:5] for name in os.listdir(tmp_path / "htmlchecked")) == ["index", "notes", "price"]
    for destination in ("prices.py", "test_prices.py", ".checked"):
        run = project.pytest("--checked=prices", f"--checked-report=json:{destination}")
        assert (run.returncode, f"will not write over {destination}" in run.stderr) == (4, True)


@needs("file names that are not Unicode")
def test_settings_and_names_that_are_not_utf_8(tmp_path):
    project = Project(tmp_path)
    project.write({"app/__init__.py": "", os.fsdecode(b"app/caf\xe9.py"): "x = 1\n", "app/a\x1bb.py": "x = 1\n"})
    run = project.pytest(
        "--checked=prices", "--checked=app", "--checked-report=xml", "--checked-report=term:skip-covered"
    )
    assert (run.returncode, "caf\ufffd.py" in run.stdout, "__init__" in run.stdout) == (0, True, False)
    names = {each.get("filename") for each in ElementTree.parse(tmp_path / "checked.xml").iter("class")}
    assert names == {"app/__init__.py", "app/caf\ufffd.py", "app/a␛b.py", "prices.py"}
    project.write({".coveragerc": b"# caf\xe9\n[run]\n"})
    (line,) = clew(project, "report").stderr.splitlines()
    assert line.startswith("clew: coverage.py cannot read .coveragerc")
