"""Libraries' Python code is traced from each function's first call, and its lines are hidden."""

import ast
import sqlite3
import string
import sys
from contextlib import closing
from pathlib import Path

import pytest

from clew.tracing.engine import original_of
from tests.slicing.test_cases import labelled
from tests.tracing.recorded import lines_of, record


def is_standard(path):
    """The rest need packages, and are run by benchmarks/libraries.py."""
    imports = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = [getattr(node, "module", None) or node.names[0].name for node in imports]
    return all(name.partition(".")[0] in sys.stdlib_module_names for name in names)


PROGRAMS = list(filter(is_standard, sorted((Path(__file__).parents[1] / "cases" / "libraries").glob("*.py"))))
SHOP = """
    import functools, os
    RATES = {}
    UNIT = os.environ.get("UNIT", "kg")
    class Basket:
        def __init__(self, count, note):
            self.count, self.note = count, note
        def __str__(self):
            return f"{self.count * RATES['tax']}"
    def set_rate(name, rate):
        if rate < 0:
            raise ValueError(rate)
        RATES[name] = rate
    def count_of(basket):
        return basket.count
    @functools.cache
    def rate(name):
        return RATES[name]
    def parse(text):
        int(text)
"""
USE = """
    import shop
    shop.set_rate("tax", 2)
    shop.set_rate("tip", 3)
    note = "n" * 2
    basket = shop.Basket(1, note)
    basket.count += 1
"""


@pytest.fixture
def shop(project):
    """Install a library. Return a function that slices a program that uses it."""
    project.write(SHOP, "site-packages/shop.py")

    def sliced(program, *options):
        project.write(program)
        return project.slice(*options, "--var", "result", "main.py", env={"PYTHONPATH": "site-packages"})

    return sliced


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_labelled_programs(path, project):
    """Each has a process of its own, as they change their libraries' settings."""
    project.write(path.read_bytes())
    files = project.slice("--var", "result", "main.py")["files"]
    lines = set(files.pop("main.py")["lines"])
    assert (labelled(path, "in") - lines, labelled(path, "out") & lines, files) == (set(), set(), {})


@pytest.mark.parametrize(
    ("last", "expected"),
    [("str(basket)", [1, 2, 5, 6, 7]), ("shop.rate('tip')", [1, 3, 7]), ("shop.count_of(basket)", [1, 5, 6, 7])],
)
def test_state_is_followed_whether_python_or_c_makes_the_first_call(shop, last, expected):
    found = shop(f"{USE}    result = {last}\n")
    assert ({path: file["lines"] for path, file in found["files"].items()}, found["assumptions"]) == (
        {"main.py": expected},
        [],
    )


def test_source_shows_the_lines(shop):
    assert (
        14
        in shop(f"{USE}    result = shop.count_of(basket)\n", "--source", "shop")["files"]["site-packages/shop.py"][
            "lines"
        ]
    )


def test_a_library_that_is_left_alone_is_assumed(shop, project):
    project.write('[tool.clew]\nuntraced = ["site-packages"]\n', "pyproject.toml")
    found = shop(f"{USE}    result = shop.rate('tip') + shop.count_of(basket)\n")
    assert {3, 6} <= set(found["files"]["main.py"]["lines"])
    assert any("shop.count_of has no model" in each for each in found["assumptions"])


def test_a_row_reads_the_objects_of_a_traced_library(shop, project):
    project.write('[tool.clew.models]\n"shop.count_of" = "value"\n', "pyproject.toml")
    assert 6 in shop(f"{USE}    result = shop.count_of(basket)\n")["files"]["main.py"]["lines"]


def test_an_import_reads_the_environment(shop):
    found = shop("import os\nos.environ['UNIT'] = 'g'\nimport shop\nresult = shop.UNIT\n")
    assert found["files"]["main.py"]["lines"] == [1, 2, 3, 4]


def test_that_a_library_did_not_raise_rests_on_its_arguments(shop):
    program = """
        import shop
        text = "1" + "2"
        try:
            shop.parse(text)
            result = True
        except ValueError:
            result = False
    """
    assert 2 in shop(program)["files"]["main.py"]["lines"]


def test_a_file_that_unknown_code_has_written_is_owned_up_to(project):
    project.write("# clew: untraced\ndef save(path, text):\n    return open(path, 'w', 1).write(text)\n", "store.py")
    project.write("import store\ntext = 'a' * 2\nsize = store.save('kept', text)\nresult = open('kept').read()\n")
    found = project.slice("--var", "result", "main.py")
    assert found["files"]["main.py"]["lines"] == [1, 2, 3, 4]
    assert "store.save has no model" in found["assumptions"][0]


def test_a_module_that_the_program_has_written(project):
    project.write("with open('made.py', 'w') as file:\n    file.write('N = 4')\nimport made\nresult = made.N\n")
    assert project.lines("--var", "result") == [1, 2, 3, 4]


def test_a_library_is_left_as_it_was():
    recording, _ = record("import string\ntext = 'a b'\nresult = string.capwords(text)")
    assert lines_of(recording) == [1, 2, 3]
    assert original_of(string.capwords.__code__) is string.capwords.__code__


def test_a_database_from_before_the_run_may_have_views(project):
    with closing(sqlite3.connect(project.directory / "old.db")) as database:
        database.executescript("create table prices (n); create view dear as select n from prices where n > 1")
    project.write("""
        import sqlite3
        database = sqlite3.connect("old.db")
        database.execute("insert into prices values (2)")
        result = database.execute("select n from dear").fetchall()
    """)
    assert project.lines("--var", "result") == [1, 2, 3, 4]
