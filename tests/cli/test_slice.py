import codecs
import linecache
import re
import signal

import pytest

from clew.report.slice.sliced import Sliced

LOOP = """
    import sys
    rate = 2
    total = 0
    label = "sum"
    for n in (3, 4):
        if n > 3:
            rate = 5
        total += n * rate
    print(label)
    print("total:", total)
    if len(sys.argv) > 9:
        total = 0
"""


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--var", "total"], [2, 3, 5, 6, 7, 8]),
        (["--var", "total", "--data-only"], [2, 3, 5, 7, 8]),
        (["--at", "main.py:8"], [2, 3, 5, 6, 7, 8]),
        (["--at", "main.py:8", "--hit", "1"], [2, 3, 5, 8]),
        (["--at", "main.py:8:rate"], [5, 6, 7, 8]),
        (["--at", "main.py:8:rate", "--hit", "1"], [2, 5, 8]),
        (["--at", "main.py:4:label"], [4]),
        (["--printed", "sum"], [4, 9]),
        (["--printed", "total: 26"], [2, 3, 5, 6, 7, 8, 10]),
        ([], [2, 3, 4, 5, 6, 7, 8, 9, 10]),
        (["--forward", "--at", "main.py:2"], [2, 8, 10]),
        (["--forward", "--at", "main.py:6"], [6, 7, 8, 10]),
        (["--forward", "--at", "main.py:6", "--hit", "1"], [6]),
        (["--static", "--var", "label"], [4]),
    ],
    ids=lambda value: " ".join(map(str, value)),
)
def test_criteria(project, options, expected):
    project.write(LOOP)
    assert project.lines(*options) == expected


def test_the_text_view(project):
    project.write(LOOP)
    assert project.clew("slice", "--printed", "sum", "main.py").stdout.splitlines() == [
        *("sum", "total: 26", "main.py"),
        *('  4  label = "sum"', "...", "  9  print(label)"),
        *("", "2 of 11 executed lines"),
    ]


def test_hits_are_counted_as_line_events_are(project):
    project.write("""
        a, b, c = 1, 2, 3
        queue = [
            a,
        ]
        def work(n):
            return [n for _ in range(3)]
        while queue.pop() < 3:
            queue.append(work(b if len(queue) else c)[0])
    """)
    assert "ran 2 times" in project.refusal("--at", "main.py:7", "--hit", "3", "main.py")
    assert "ran 1 time," in project.refusal("--at", "main.py:6", "--hit", "2", "main.py")


def test_modules_arguments_and_sources(project):
    project.write(
        "import sys, helper\nspare = helper.B\nresult = sys.argv[1:] + [helper.A]\nprint(result)", "app/__main__.py"
    )
    project.write("A = 1\nB = 2\n", "lib/site-packages/helper.py")
    env = {"PYTHONPATH": "lib/site-packages"}
    assert list(project.slice("--var", "result", "-m", "app", env=env)["files"]) == ["app/__main__.py"]
    files = project.slice("--source", "helper", "--var", "result", "-m", "app", env=env)["files"]
    assert files["lib/site-packages/helper.py"] == {"lines": [1], "executed": [1, 2]}
    ended = project.clew("slice", "-m", "app", "--var", "--", "-o", "--f", env=env)
    assert ended.stdout.startswith("['--var', '--', '-o', '--f', 1]\n")


def test_an_unrelated_parse_stays_out(project):
    project.write("""
        import tomllib
        ratio = tomllib.loads("ratio = 1.5")["ratio"]
        name = tomllib.loads('name = "clew"')["name"]
    """)

    def parses_floats(variable):
        files = project.slice("--source", "tomllib", "--var", variable, "main.py")["files"]
        text = {linecache.getline(path, line) for path in files.keys() - {"main.py"} for line in files[path]["lines"]}
        assert any("parse_value(" in line for line in text)
        return any("parse_float(match" in line for line in text)

    assert (parses_floats("ratio"), parses_floats("name")) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "cannot read missing.py: No such file"),
        (["broken.py"], "broken.py:2: syntax error"),
        (["-m", "broken"], "broken.py:2: syntax error"),
        (["-m", "missing"], "there is no module 'missing'"),
        ([], "name a script"),
        (["--var", "nothing", "main.py"], "the variable 'nothing' is not set"),
        (["--at", "main.py:12", "main.py"], "main.py:12 never ran; the nearest line that did is 11"),
        (["--at", "main.py:8:label", "main.py"], "did not read or set 'label'"),
        (["--at", "other.py:1", "main.py"], "no traced code ran from other.py"),
        (["--at", "main.py", "main.py"], "expected FILE:LINE"),
        (["--hit", "2", "main.py"], "--hit needs --at"),
        (["--printed", "absent", "main.py"], "never printed 'absent'"),
        (["--source", "nowhere", "main.py"], "'nowhere' is neither a path nor a package"),
        (["-o", "no/such/file", "main.py"], "cannot write no/such/file"),
        (["-o", "main.py", "main.py"], "will not write over main.py"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(project, arguments, message):
    project.write(LOOP)
    project.write("x = 1\ndef (\n", "broken.py")
    assert message in project.refusal(*arguments)


def test_an_unknown_interpreter_is_refused(project):
    project.write(LOOP)
    pretend = (
        "import sys; from clew.cli import main; sys.implementation.name = 'other'; sys.exit(main(['slice', 'main.py']))"
    )
    ended = project.python("-c", pretend)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert "does not know the bytecode of other 3." in ended.stderr


@pytest.mark.parametrize(
    ("ending", "status", "expected"),
    [
        ("1 / zero", 1, [3, 4, 5]),
        ("undefined", 1, [3, 4, 5]),
        ("raise KeyError([spare])", 1, [2, 3, 4, 5]),
        ("sys.exit(zero + 3)", 3, [1, 3, 4, 5]),
        ("sys.exit('stopped')", 1, [1, 3, 4, 5]),
        ("signal.raise_signal(signal.SIGINT)", -signal.SIGINT, [1, 3, 4, 5]),
        ("import broken", 1, [3, 4, 5]),
    ],
)
def test_a_program_that_ends_early_keeps_its_traceback_and_status(project, ending, status, expected):
    project.write(f"import signal, sys\nspare = 1\nzero = 0\nif not zero:\n    {ending}\n")
    project.write("def (", "broken.py")
    plain, traced = project.python("main.py"), project.clew("slice", "main.py")
    assert (traced.returncode, traced.stderr) == (plain.returncode, plain.stderr)
    assert project.lines(status=status) == expected


SOURCE = '#\ngröße = "ü€"\n\x0cif größe:\n\tergebnis = (lambda ä, b: b)("ñ", größe)\n'
FORMS = {
    "plain": SOURCE.encode(),
    "bom": codecs.BOM_UTF8 + SOURCE.encode(),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "coding": SOURCE.replace("#", "# coding: cp1252").encode("cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
def test_highlights_do_not_depend_on_how_a_file_is_saved(project, form):
    project.write(FORMS[form], "a b/c d.py")
    output = project.clew("slice", "--var", "ergebnis", "a b/c d.py", env={"FORCE_COLOR": "1"}).stdout
    marked = ["".join(re.findall(r"\x1b\[1;4[;\d]*m([^\x1b]*)", line)) for line in output.splitlines()[1:4]]
    assert marked[0] == 'größe"ü€"'
    assert "größe" in marked[1]
    assert marked[2] == "ergebnis(lambda ä, b: b)(, größe)"


def test_source_cannot_drive_the_terminal(project):
    project.write('result = "\x1b[2J[bold]"\n')
    for env in ({}, {"FORCE_COLOR": "1", "NO_COLOR": "1"}):
        assert '"␛[2J[bold]"' in project.clew("slice", "--var", "result", "main.py", env=env).stdout
    assert "\x1b[2J" not in project.clew("slice", "--var", "result", "main.py", env={"FORCE_COLOR": "1"}).stdout


def test_what_was_not_followed_is_listed_only_if_it_mattered(project):
    project.write("# clew: untraced\ndef twice(n):\n    return n * 2\n", "lib/vendor.py")
    project.write("import vendor\na = vendor.twice(1)\nb = 2\n")
    env = {"PYTHONPATH": "lib"}
    (assumption,) = project.slice("--var", "a", "main.py", env=env)["assumptions"]
    assert assumption.startswith("main.py:2: vendor.twice has no model")
    assert project.slice("--var", "b", "main.py", env=env)["assumptions"] == []


def test_an_assumption_is_shown_once():
    assumptions = ["a is whole", "m.py:2: a is whole", "m.py:3: b: is not", "m.py:9: a is whole"]
    assert Sliced([], assumptions).caveats() == ["m.py:2: a is whole (and at 1 more line)", "m.py:3: b: is not"]


def test_the_report_survives_what_the_program_does_to_its_surroundings(project):
    project.write("raise SystemExit('not the real one')", "json.py")
    project.write("import os, sys\nresult = 1\nos.chdir('/')\nsys.stdout.close()\nsys.path.clear()\n")
    assert (
        '"main.py": {"lines": [2]'
        in project.python("-P", "-m", "clew", "slice", "--var", "result", "--format=json", "main.py").stdout
    )
