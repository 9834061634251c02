import ast
import importlib.util
import sys
import traceback

import pytest

from clew.flow import analyze
from tests.flow.programs import sections

PROGRAMS = sections("unbound.txt")


@pytest.mark.parametrize("title", PROGRAMS)
def test_the_names_reported_are_those_that_fail(title, tmp_path):
    source, _, calls = PROGRAMS[title].partition("#: calls\n")
    (path := tmp_path / "program.py").write_text(source, encoding="utf-8")
    spec = importlib.util.spec_from_file_location("program", path)
    module, failures = importlib.util.module_from_spec(spec), set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "program", module)
        spec.loader.exec_module(module)
    for call in calls.splitlines():
        try:
            exec(call, vars(module))
        except NameError as error:
            failures.add((traceback.extract_tb(error.__traceback__)[-1].lineno, str(error).split("'")[1]))
        except (SystemExit, ValueError):
            pass
    assert {(use.lineno, use.id) for use in analyze(ast.parse(source)).possibly_unbound} == failures


def test_a_package_gets_the_names_of_the_submodules_that_it_imports():
    source = "from .events import Event\nevents, tasks"
    assert [use.id for use in analyze(ast.parse(source)).possibly_unbound] == ["tasks"]
