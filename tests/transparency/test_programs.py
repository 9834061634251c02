"""Each program here prints what it can observe of itself, and must print the same when it is traced."""

import os
import py_compile
import shutil
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent.parent / "cases" / "transparency"


def ending(process):
    return process.stdout, process.stderr, process.returncode


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.py")), ids=lambda path: path.stem)
def test_tracing_changes_nothing(project, path):
    shutil.copy(path, project.directory / "main.py")
    plain = project.python("main.py")
    assert plain.stdout
    assert plain.returncode == 0, plain.stderr
    assert ending(project.clew("slice", "--var", "__name__", "-o", "slice.txt", "main.py")) == ending(plain)


def test_a_module_runs_as_it_would_with_dash_m(project):
    project.write(
        "import sys, traceback\nprint(sys.argv, __spec__.name, sorted(globals()), sorted(sys.modules))\n1 / 0",
        "app/tool.py",
    )
    assert ending(project.clew("slice", "-o", "slice.txt", "-m", "app.tool", "x")) == ending(
        project.python("-m", "app.tool", "x")
    )


def test_no_instrumented_code_is_left_for_a_plain_run(project):
    project.write("import helper\nresult = helper.VALUE\nprint(result, helper.f.__code__.co_consts[-1] == b'')")
    project.write("VALUE = 1\ndef f(): return 300", "helper.py")
    assert project.clew("slice", "main.py").stdout.startswith("1 True")
    assert not list(project.directory.rglob("*.pyc"))
    assert project.python("main.py").stdout == "1 False\n"


def test_a_pyc_is_passed_over_once_its_source_has_been_edited(project):
    project.write("import helper\nprint(helper.VALUE)")
    project.write("VALUE = 1", "helper.py")
    before = (helper := project.directory / "helper.py").stat()
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    assert "  1  VALUE = 1" in project.clew("slice", "main.py").stdout
    project.write("VALUE = 2", "helper.py")
    os.utime(helper, (before.st_atime, before.st_mtime + 0.999 - before.st_mtime % 1))
    assert project.python("main.py").stdout == "1\n"
    assert project.clew("slice", "main.py").stdout.startswith("2\n")


def test_functions_and_files_can_be_left_untraced(project):
    project.write("# clew: untraced\ndef f(): return 300\n", "marked.py")
    project.write("def f(): return 300\n", "kernels/listed.py")
    project.write('[tool.clew]\nuntraced = ["kernels/*.py"]\n', "pyproject.toml")
    project.write("""
        import marked, kernels.listed
        @staticmethod
        def f(
        ):  # clew: untraced
            return 300
        def g():
            return 300
        print([each.__code__.co_consts[-1] == b"" for each in (marked.f, kernels.listed.f, f.__func__, g)])
    """)
    assert project.clew("slice", "main.py").stdout.startswith("[False, False, False, True]")
