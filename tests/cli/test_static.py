import pytest


@pytest.fixture(autouse=True)
def script(project):
    project.write("open('ran', 'w')\na = 1\nb = 2\nc = a + b\nd = eval('c')\n", "app/main.py")
    project.write("x = 1\ncontinue\n", "bad.py")
    project.write("from bad import x\n", "imports_bad.py")


def lines(project, arguments):
    return {path: file["lines"] for path, file in project.slice("--static", *arguments.split())["files"].items()}


def test_criteria(project):
    assert lines(project, "--var c app/main.py") == {"app/main.py": [2, 3, 4]}
    assert lines(project, "--var a --var b app/main.py") == {"app/main.py": [2, 3]}
    assert lines(project, "--at main.py:4:b app/main.py") == {"app/main.py": [3, 4]}
    assert lines(project, "--forward --at ./app/main.py:2 app/main.py") == {"app/main.py": [2, 4, 5]}
    assumptions = project.slice("--static", "--var", "c", "app/main.py")["assumptions"]
    assert assumptions == ["line 5: `eval` is taken to assign no variable"]
    assert not (project.directory / "ran").exists()


def test_a_slice_and_its_criterion_may_be_in_imported_files(project):
    project.write("RATE = 2\nOTHER = 3\ndef price(n):\n    return n * RATE\n", "app/rates.py")
    project.write("from rates import price\nunused = 1\ntotal = price(3)\n", "app/shop.py")
    expected = {"app/shop.py": [1, 3], "app/rates.py": [1, 3, 4]}
    assert lines(project, "--var total app/shop.py") == lines(project, "--at rates.py:4 app/shop.py") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("app/main.py", "--static needs either --var NAME or --at"),
        ("--at bad.py:1 app/main.py", "app/main.py: bad.py is neither this file nor one of its project"),
        ("--var z app/main.py", "app/main.py: no global named 'z'"),
        ("--var x bad.py", "bad.py:2: syntax error: 'continue' not properly in loop"),
        ("--var x imports_bad.py", "/bad.py:2: syntax error"),
        ("--var x none.py", "cannot read none.py"),
    ],
)
def test_errors(project, arguments, message):
    assert message in project.refusal("--static", *arguments.split())
