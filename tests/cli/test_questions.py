"""Each question gets the same answer from a run and from its recording."""

import json
import os
import sys
import zipfile

import pytest

import clew
from tests.questions import answer, ask, copy_cases, recorded, refusal
from tests.running import Project
from tests.systems import IS_WINDOWS


def both(project, script, *question, status=0):
    copy_cases(project)
    ended = project.clew(*question, "-o", "live.txt", script)
    assert ended.returncode == status, ended.stderr
    path = recorded(project, script, status=status)
    (project.directory / script).write_text("the source has changed\n")
    live = (project.directory / "live.txt").read_text("utf-8")
    assert answer(path, *question) == live
    return live


@pytest.mark.parametrize(
    ("script", "question", "steps"),
    [
        ("did_not_run.py", ["--not", "did_not_run.py:8"], ["→ False, as tier = 'Gold'", "did_not_run.py:11"]),
        ("when.py", ["--at", "when.py:8:cents", "--when", "cents < 2000"], ["cents = 1998", "price = 19.99"]),
        ("values.py", ["--var", "result"], ["order.tier = 'Gold'", "Decimal('3.30')", "2024-02-01", "[1, 2, 3]"]),
        ("report.py", ["--printed", "EU:"], ["text = '1.20000'  (a rare path, in 200 laps)", "text = '1,200.00'"]),
    ],
)
def test_chains(project, script, question, steps):
    shown = both(project, script, "why", *question)
    assert [each for each in steps if each not in shown] == []


def test_an_exceptions_chain_begins_where_it_was_raised(project):
    (raised,) = json.loads(both(project, "deep_raise.py", "why", "--format", "json", status=1))["causes"]
    assert (raised["line"], raised["raised"]) == (6, True)
    assert raised["causes"][0]["values"] == [{"expression": "key", "repr": "'A'", "hidden": False}]


@pytest.mark.parametrize(
    ("script", "question"),
    [
        ("expression.py", ["--var", 'report["rows"][1].cents']),
        ("part_of_output.py", ["--printed", "Tax", "--part", "2.40"]),
    ],
)
def test_parts(project, script, question):
    copy_cases(project)
    source = list(enumerate((project.directory / script).read_text().splitlines(), 1))
    lines = json.loads(both(project, script, "slice", "--format", "json", *question))["files"][script]["lines"]
    labelled = {number: line.endswith("# in") for number, line in source if line.endswith(("# in", "# out"))}
    assert {number: number in lines for number in labelled} == labelled


SHOP = """\
import logging, sys
def audit(total):
    return total * 2
def refund(total):
    return -audit(total)
prices = [5, 70, 9]
items, total = [], 0
for price in prices:
    items.append(price)
    total += price
    count = len(items)
if total < 0:
    refund(total)
name = "ann".title()
label = f"{name} owes {total:.2f}"
print("sum", total)
print("count", count, file=sys.stderr)
logging.warning("name %s", name)
sys.stdout.buffer.write(b"raw %d" % prices[0])
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.write(SHOP)
    return recorded(project, "--at", "main.py:11:items", "--hit", "2", "main.py")


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        ({"var": "total"}, [6, 7, 8, 10]),
        ({"var": ["name", "prices[-1]"]}, [6, 14]),
        ({"var": "label", "part": "Ann"}, [14, 15]),
        ({"var": "label", "part": "84.00"}, [6, 7, 8, 10, 15]),
        ({"printed": "count 3"}, [1, 6, 7, 8, 9, 11, 17]),
        ({"printed": "name Ann"}, [1, 14, 18]),
        ({"at": "main.py:10:total", "hit": 1, "data_only": True}, [7, 10]),
        ({"at": "main.py:10:price", "when": "price > 10 and abs(total) == 5"}, [6, 8, 10]),
        ({"not_": "main.py:3"}, [6, 7, 8, 10, 12]),
        ({"at": "main.py:14", "forward": True}, [14, 15, 18]),
    ],
)
def test_one_recording_answers_many_questions_from_python(shop, question, lines):
    (found,) = clew.open_recording(shop).slice(**question).lines.values()
    assert found == lines


def test_chains_from_python(shop):
    (cause,) = clew.open_recording(shop).why(at="main.py:10", when="price == 70").causes[:1]
    assert (cause.line, cause.values) == (10, [("total", 75)])


def test_a_function_that_was_never_called_is_followed_to_what_would_have_called_it(shop):
    assert answer(shop, "why", "--not", "main.py:3").splitlines()[-4:-1] == [
        "main.py:2 defines audit, which was never called.",
        "main.py:4 defines refund, which was never called.",
        "main.py:12 went the other way.",
    ]


def test_every_format(shop):
    assert "total += price" in answer(shop, "slice", "--var", "total", "--format", "dot")
    assert '"84"' in answer(shop, "slice", "--var", "total", "--format", "html")
    exec(answer(shop, "slice", "--var", "total", "--format", "py"), namespace := {})
    assert (namespace["total"], "name" in namespace) == (84, False)
    route = json.loads(answer(shop, "why", "--var", "label", "--line", "main.py:14", "--format", "json"))
    assert (route["causes"][0]["line"], route["causes"][0]["causes"][0]["line"]) == (15, 14)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (["--at", "main.py:10", "--when", "price == 71"], "ran 3 times, and never with price == 71"),
        (["--at", "main.py:10", "--when", "price / 0"], "that raised ZeroDivisionError"),
        (["--at", "main.py:10", "--when", "count > 1"], "'count', which the line does not use"),
        (["--at", "main.py:11", "--when", "items[0] == 5"], "only numbers and short strings"),
        (["--at", "main.py:10", "--when", "price >"], "not an expression"),
        (["--at", "main.py:9:items"], "what 'items' held at that moment; run the program again"),
        (["--at", "main.py:10", "--hit", "4"], "ran 3 times"),
        (["--at", "main.py:13"], "never ran"),
        (["--not", "main.py:10"], "did run"),
        (["--not", "main.py:99"], "has no code"),
        (["--var", "prices[3]"], "is not there"),
        (["--var", "len(prices)"], "constant subscripts"),
        (["--var", "total", "--part", "8"], "needs a string"),
        (["--var", "label", "--part", "Bob"], "does not hold 'Bob'"),
        (["--part", "8"], "either --var or --printed"),
        (["--when", "1"], "needs --at"),
    ],
)
def test_refusals(shop, question, cause, monkeypatch):
    monkeypatch.chdir(shop.parent)
    assert cause in refusal(shop, "why", *question)


def test_a_line_that_was_named_when_recording_has_all_that_it_held(shop, monkeypatch):
    monkeypatch.chdir(shop.parent)
    assert "items.append(price)  → price = 70" in answer(shop, "why", "--at", "main.py:11:items", "--hit", "2")
    assert ask(shop, "why", "-o", str(shop))[0] == 2


def test_a_live_condition_can_use_anything_in_the_frame(project):
    project.write(SHOP)
    shown = project.clew("why", "--at", "main.py:11:count", "--when", "items[-1] == 70", "main.py").stdout
    assert "count = 2" in shown


def test_json_has_standard_output_to_itself(project):
    project.write("import os\nx = 1\nprint('hello')\nos.system('echo child')\n")
    ended = project.clew("slice", "--format", "json", "--var", "x", "main.py")
    assert json.loads(ended.stdout)["files"]["main.py"]["lines"] == [2]
    assert sorted(ended.stderr.split()) == ["child", "hello"]


def test_a_command_and_a_package_are_traced_where_they_are_installed(tmp_path):
    installed = Project(tmp_path / "site-packages")
    installed.write("def main():\n    total = len('abc') * 2\n    print(total)\n", "tool/cli.py")
    installed.write("from tool.cli import main\nmain()\n", "tool/__main__.py")
    installed.write("", "tool/__init__.py")
    launcher = f"#!{sys.executable}\nimport sys\nfrom tool.cli import main\nsys.exit(main())\n"
    if IS_WINDOWS:  # as pip makes one, with the script zipped at the end of a program
        with zipfile.ZipFile(Project(tmp_path / "bin").write(b"MZ", "tool.exe"), "a") as archive:
            archive.writestr("__main__.py", launcher)
    else:
        Project(tmp_path / "bin").write(launcher, "tool").chmod(0o755)
    (project := Project(tmp_path / "work")).directory.mkdir()
    env = {"PYTHONPATH": str(installed.directory), "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    for program in (["tool"], ["-m", "tool"]):
        assert "total = 6" in project.clew("why", *program, env=env).stdout
    assert "is not a Python script" in project.refusal("cmd" if IS_WINDOWS else "sh")


def test_bytes_that_were_written_count_as_printed(shop):
    assert "main.py:19" in answer(shop, "why", "--printed", "raw 5").split()[0]
